"""What the search for a detector tries: only the features and the number of centres vary."""

from collections.abc import Callable
from dataclasses import dataclass

from lufe_edge.learn.kernels import Kernel
from lufe_edge.training.fitting.recipe import Recipe

LEARNER = "k-means"


@dataclass(frozen=True)
class DetectorRecipes:
    knows_faults: bool

    kernels: tuple[Kernel, ...] = ("rbf",)  # the search's word for any model with centres
    selector_lead: float = 0

    @property
    def selectors(self) -> tuple[str, ...]:
        return ("steady", "contrast") if self.knows_faults else ("steady",)

    def first_learners(self, selector: str) -> tuple[str, ...]:
        return (LEARNER,)

    def first(self, selector: str, k: int, centres: int) -> Recipe:
        return Recipe(selector, k, centres, smoothing=None, head="alarm", learner=LEARNER)

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        return []

    def other_learners(self, recipe: Recipe) -> list[Recipe]:
        return []

    def plain_svms(self, recipe: Recipe, fits: Callable[[Recipe], bool]) -> list[Recipe]:
        return []

    def privileged_twins(self, svm: Recipe, has_privileged: bool) -> list[Recipe]:
        return []
