"""One way to build a model, and how hard the search tries to find the best."""

import math
from dataclasses import dataclass, replace

from lufe_edge.learn.kernels import Kernel
from lufe_edge.learn.learners import EVERY_LEARNER, PRIVILEGED, WITH_TEACHER
from lufe_edge.learn.selectors import WITHOUT_TEACHER
from lufe_edge.model import Bits, Signal
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.scaling import KNEE_ROWS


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


# How hard the search tries. Effort is counted in work, never in time, so results repeat.


@dataclass(frozen=True)
class Effort:
    feature_counts: tuple[int, ...]
    centre_counts: tuple[int, ...]
    settings: int  # how many of each list of settings to try
    steps: int  # of the optimiser that moves the centres
    folds: int
    tested_rows: int  # small tables are split again, until about this many have been tested
    inner_folds: int  # at most, in a search that is itself being cross-validated
    search_rows: int
    final_rows: int
    rbf_features: range = range(1, MAX_INPUTS + 1)  # the counts, beside the first, to try RBF at
    rbf_lead: float = -math.inf  # over the linear model, without which an RBF one is not tuned
    knee_rows: int = KNEE_ROWS


EFFORTS = {
    "quick": Effort(
        feature_counts=(1, 2, 4, 8, 16),
        centre_counts=(16, 32),
        settings=1,
        steps=80,
        folds=3,
        tested_rows=0,
        inner_folds=1,
        search_rows=1500,
        final_rows=5000,
    ),
    "normal": Effort(
        feature_counts=(1, 2, 4, 8, 16, 32, 64),
        centre_counts=(8, 16, 32, 64, 128),
        settings=4,
        steps=150,
        folds=4,
        tested_rows=600,
        inner_folds=2,
        search_rows=3000,
        final_rows=20_000,
    ),
    "thorough": Effort(
        feature_counts=(1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256),
        centre_counts=(4, 8, 16, 24, 32, 48, 64, 96, 128, 256),
        settings=8,
        steps=400,
        folds=5,
        tested_rows=1200,
        inner_folds=5,
        search_rows=10_000,
        final_rows=100_000,
    ),
}

# A signal has thousands of columns, and copies multiply its rows, so each model costs more to try.
# Its bank has done much of what a kernel would do, so the saving is mostly in RBF models.
_ON_SIGNALS = {
    "quick": replace(EFFORTS["quick"], centre_counts=(16,), steps=40, knee_rows=150),
    "normal": replace(
        EFFORTS["normal"],
        feature_counts=(1, 2, 4, 8, 16, 24, 32, 48),
        centre_counts=(16, 32),
        settings=2,
        steps=60,
        tested_rows=200,
        rbf_features=range(4, 17),
        rbf_lead=0.01,
        knee_rows=150,
    ),
    "thorough": replace(EFFORTS["thorough"], settings=4, steps=150, tested_rows=600),
}


def effort_of(name: str, signal: Signal | None) -> Effort:
    return (EFFORTS if signal is None else _ON_SIGNALS)[name]
