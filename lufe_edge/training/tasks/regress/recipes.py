"""The regressors that the search tries. In each list the most generally useful comes first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lufe_edge.learn.kernels import KERNELS, Kernel
from lufe_edge.learn.solver import has_cvxopt
from lufe_edge.training.effort import EFFORTS
from lufe_edge.training.fitting.centres import CentreSettings
from lufe_edge.training.fitting.recipe import Recipe

if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions

STRAIGHT, CURVED = "straight", "curved"  # a recipe's `head`: how the target is scaled

_SELECTORS = {
    "quick": ("forward",),
    "normal": ("forward", "trees"),
    "thorough": ("forward", "trees", "anova", "forest", "bahsic"),
}
_SMOOTHINGS = (
    CentreSettings(gamma=1, C=1),
    CentreSettings(gamma=1, C=30, patience=2),
    CentreSettings(gamma=1, C=0.03),
    CentreSettings(gamma=4, C=0.3),
    CentreSettings(gamma=0.3, C=1),
    CentreSettings(gamma=2, C=300, patience=2),
    CentreSettings(gamma=1, C=0.005),
    CentreSettings(gamma=4, C=5),
)
_LINEAR_CS = (1.0, 0.01, 0.1, 100.0, 0.001, 0.03, 10.0, 0.3)
_PRIVILEGED_SETTINGS = ((1.0, 10.0), (4.0, 3.0), (1.0, 100.0), (16.0, 0.3))  # delta, and C


@dataclass(frozen=True)
class RegressorRecipes:
    options: "TrainingOptions"
    may_curve: bool

    kernels: tuple[Kernel, ...] = KERNELS
    selector_lead: float = 0

    @property
    def selectors(self) -> tuple[str, ...]:
        return _SELECTORS[self.options.effort]

    def first_learners(self, selector: str) -> tuple[str, ...]:
        return ("ridge",)

    def first(self, selector: str, k: int, centres: int) -> Recipe:
        return self.tunings(Recipe(selector, k, centres, None, STRAIGHT, learner="ridge"))[0]

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        if recipe.centres:
            tuned = [replace(recipe, smoothing=s, C=s.C) for s in _SMOOTHINGS[: self._settings]]
        else:
            tuned = [replace(recipe, C=C) for C in _LINEAR_CS[: self._settings]]
        return tuned + [replace(each, head=CURVED) for each in tuned if self.may_curve]

    def other_learners(self, recipe: Recipe) -> list[Recipe]:
        return []

    def plain_svms(self, recipe: Recipe, fits: Callable[[Recipe], bool]) -> list[Recipe]:
        return [replace(recipe, learner="svr")] if has_cvxopt() else []

    def privileged_twins(self, svm: Recipe, has_privileged: bool) -> list[Recipe]:
        asked = replace(svm, learner=self.options.learner or "svr+")
        if not asked.is_privileged:
            return []
        if not has_privileged:  # it is then a plain SVR
            return [asked] if self.options.learner else []
        settings = _PRIVILEGED_SETTINGS[: max(1, self._settings // 2)]
        return [replace(asked, delta=delta, privileged_C=C) for delta, C in settings]

    @property
    def _settings(self) -> int:
        return EFFORTS[self.options.effort].settings
