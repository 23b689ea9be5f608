"""The classifiers that the search tries. In each list the most generally useful comes first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from lufe_edge.learn.kernels import KERNELS, Kernel
from lufe_edge.learn.learners import STUDENTS, WITH_TEACHER
from lufe_edge.learn.selectors import WITHOUT_TEACHER
from lufe_edge.model import Signal
from lufe_edge.model.heads.classes import Decision, score_count
from lufe_edge.training.effort import effort_of
from lufe_edge.training.fitting.centres import CentreSettings
from lufe_edge.training.fitting.recipe import Recipe

if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions

_SELECTORS = {
    "quick": ("discriminant", "anova"),
    "normal": ("discriminant", "forward", "sparse", "trees", "anova"),
    "thorough": ("discriminant", "forward", "sparse", "trees", "anova", "bahsic"),
}
_SELECTORS_ON_SIGNALS = {  # those that weigh what a feature costs
    "quick": ("forward",),
    "normal": ("forward",),
    "thorough": ("forward", "discriminant"),
}
_FIRST_LEARNERS = {  # by selector, where that is not softmax alone
    "teacher": ("softmax", "mimic"),
    "taught": ("taught",),
    "untaught": ("untaught",),
}
_PRIVILEGED_LEARNERS = {
    "quick": ("svm+",),
    "normal": ("svm+",),
    "thorough": ("svm+", "dsvm+", "svm-delta+", "margin-transfer", "distill"),
}
_SMOOTHINGS = (
    CentreSettings(gamma=2, C=10),
    CentreSettings(gamma=4, C=100, patience=2),
    CentreSettings(gamma=2, C=5, jitter=0.4),
    CentreSettings(gamma=0.5, C=2),
    CentreSettings(gamma=2, C=2),
    CentreSettings(gamma=8, C=10),
    CentreSettings(gamma=4, C=1000, patience=2),
    CentreSettings(gamma=1, C=10, jitter=0.7),
)
_LINEAR_CS = (1.0, 0.1, 10.0, 0.01, 0.3, 3.0, 0.03, 100.0)
_SVM_SHARES = (0.3, 3.0, 0.03, 1.0, 0.1, 10.0)  # of the C that suited the softmax
_PRIVILEGED_SETTINGS = ((1.0, 10.0), (4.0, 3.0), (1.0, 100.0), (16.0, 0.3))  # delta, and C
_MOST_PAIR_WEIGHTS = 16_000  # past this, votes among pairs cost more than they are worth
_FEW_SCORES = 16


def decision_of(recipe: Recipe) -> Decision:
    return cast("Decision", recipe.head)


@dataclass(frozen=True)
class ClassifierRecipes:
    n_classes: int
    options: "TrainingOptions"
    signal: Signal | None

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return KERNELS

    @property
    def selectors(self) -> tuple[str, ...]:
        usual = (_SELECTORS if self.signal is None else _SELECTORS_ON_SIGNALS)[self.options.effort]
        if self.options.no_privileged:
            return tuple(name for name in usual if name not in WITHOUT_TEACHER) or ("forward",)
        if self.options.has_unlabelled:  # the other selectors make no use of those rows
            return tuple(dict.fromkeys(("taught", *usual)))
        return usual

    @property
    def selector_lead(self) -> float:
        # Of a table's many selectors, one nearly always leads by luck. A signal has few.
        return 1 if self.signal is None else 0

    def first_learners(self, selector: str) -> tuple[str, ...]:
        if (named := self.options.learner) is not None:
            return (named,) if named == "mimic" or named in STUDENTS else ("softmax",)
        return _FIRST_LEARNERS.get(selector, ("softmax",))

    def first(self, selector: str, k: int, centres: int) -> Recipe:
        decision = "votes" if self.n_classes == 2 else "largest"
        return self.tunings(Recipe(selector, k, centres, None, decision))[0]

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        if recipe.centres:
            return [replace(recipe, smoothing=s, C=s.C) for s in _SMOOTHINGS[: self._settings]]
        return [replace(recipe, C=C) for C in _LINEAR_CS[: self._settings]]

    def other_learners(self, recipe: Recipe) -> list[Recipe]:
        if self.options.learner or self.options.no_privileged or not self._teaches:
            return []
        return [replace(recipe, learner=name) for name in ("softmax", "taught")]

    def plain_svms(self, recipe: Recipe, fits: Callable[[Recipe], bool]) -> list[Recipe]:
        """By votes among pairs, if those fit."""
        paired = replace(recipe, head="votes")
        n_weights = self._n_scores(paired) * (recipe.centres or recipe.k)
        if n_weights <= _MOST_PAIR_WEIGHTS and fits(paired):
            recipe = paired
        shares = _SVM_SHARES[: self._share_of_settings(recipe, cheap=3 / 4, dear=1 / 2)]
        return [replace(recipe, learner="svm", C=recipe.C * share) for share in shares]

    def privileged_twins(self, svm: Recipe, has_privileged: bool) -> list[Recipe]:
        named = self.options.learner
        asked = replace(svm, learner=named or "svm+")
        if not asked.is_privileged or asked.learner in WITH_TEACHER:
            return []
        if not has_privileged:  # each of them is then a plain SVM
            return [asked] if named else []
        count = self._share_of_settings(svm, cheap=1 / 2, dear=1 / 4)
        return [
            replace(svm, learner=learner, delta=delta, privileged_C=C)
            for learner in ((named,) if named else _PRIVILEGED_LEARNERS[self.options.effort])
            for delta, C in _PRIVILEGED_SETTINGS[:count]
        ]

    @property
    def _teaches(self) -> bool:
        return "taught" in self.selectors

    @property
    def _settings(self) -> int:
        return effort_of(self.options.effort, self.signal).settings

    def _n_scores(self, recipe: Recipe) -> int:
        return score_count(decision_of(recipe), self.n_classes)

    def _share_of_settings(self, recipe: Recipe, *, cheap: float, dear: float) -> int:
        """Each score is one more problem for the solver."""
        share = cheap if self._n_scores(recipe) <= _FEW_SCORES else dear
        return max(1, int(self._settings * share))
