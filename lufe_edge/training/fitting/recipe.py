"""One way to build a model. The search compares recipes, and the best is trained on all rows."""

from dataclasses import dataclass, replace

from lufe_edge.learn.kernels import Kernel
from lufe_edge.learn.learners import EVERY_LEARNER, PRIVILEGED, WITH_TEACHER
from lufe_edge.learn.selectors import WITHOUT_TEACHER
from lufe_edge.model import Bits
from lufe_edge.training.fitting.centres import CentreSettings


@dataclass(frozen=True)
class Recipe:
    """A model file keeps its recipe, so a new field needs a default."""

    selector: str
    k: int
    centres: int  # 0 for a linear model
    smoothing: CentreSettings | None  # how the centres are learnt
    head: str  # which of the task's ways to turn scores into an answer
    bits: Bits = 16
    learner: str = "softmax"
    C: float = 1.0
    delta: float = 1.0
    privileged_C: float = 10.0  # how closely the privileged features are fitted

    @property
    def kernel(self) -> Kernel:
        return "rbf" if self.centres else "linear"

    @property
    def is_privileged(self) -> bool:
        return self.learner in PRIVILEGED

    @property
    def has_teacher(self) -> bool:
        """Whether a model of every feature guides its selection or its weights."""
        return self.selector in WITHOUT_TEACHER or self.learner in WITH_TEACHER

    def control(self, learner: str) -> "Recipe":
        """With no such model. `learner` takes the place of a learner that had a teacher."""
        # Where only the selection was taught, there is no teacher of the weights to narrow.
        return replace(
            self,
            selector=WITHOUT_TEACHER.get(self.selector, self.selector),
            learner=learner if self.learner in WITH_TEACHER else self.learner,
        )


def needs_cvxopt(learner: str | None) -> bool:
    return getattr(EVERY_LEARNER.get(learner or ""), "needs_cvxopt", False)
