"""One way to build a model, and how hard the search tries to find the best."""

from dataclasses import dataclass

from lufe_edge.learn.kernels import Kernel
from lufe_edge.learn.learners import EVERY_LEARNER, PRIVILEGED
from lufe_edge.model import Bits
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


def needs_cvxopt(learner: str | None) -> bool:
    return getattr(EVERY_LEARNER.get(learner or ""), "needs_cvxopt", False)


@dataclass(frozen=True)
class Menu:
    """What a task offers the search, each list with its best guess first.

    The recipes are settings only: the search fills in the selector, the sizes and the bits.
    """

    selectors: tuple[str, ...]
    linear: tuple[Recipe, ...]
    rbf: tuple[Recipe, ...]  # the search's word for any model with centres
    fixed_k: int | None = None  # as many features as fit, up to this, with no other count tried
    tries_fewer_centres: bool = True  # than the first count
    rows_per_centre: int = 2  # the fewest, for more centres than the first count to be tried
    bits: tuple[Bits, ...] = (16, 8)  # to try, unless the user chose


@dataclass(frozen=True)
class Effort:
    """Counted in work, never in time, so that results repeat."""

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
