"""One way to build a model. The search compares recipes, and the best is trained on all rows."""

from dataclasses import dataclass

from lufe_edge.model import Bits
from lufe_edge.model.decision import Decision
from lufe_edge.training.centres import Smoothing
from lufe_edge.training.options import Kernel


@dataclass(frozen=True)
class Recipe:
    selector: str
    k: int
    centres: int  # 0 for a linear model
    smoothing: Smoothing | None  # how the centres are learnt
    decision: Decision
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
        return self.learner not in ("svm", "softmax")
