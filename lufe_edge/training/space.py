"""The recipes that the user's flags and the budget allow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lufe_edge.codegen.cost import Cost
from lufe_edge.codegen.shape import Shape
from lufe_edge.model import Bits, Signal
from lufe_edge.model.decision import Decision
from lufe_edge.training.budget import Budget
from lufe_edge.training.centres import Smoothing
from lufe_edge.training.effort import Effort
from lufe_edge.training.lesson import Lesson
from lufe_edge.training.options import Kernel, TrainingOptions
from lufe_edge.training.recipe import Recipe

# In each list the most generally useful comes first, and a lower effort stops sooner.
_SMOOTHINGS = (
    Smoothing(gamma=2, C=10),
    Smoothing(gamma=4, C=100, patience=2),
    Smoothing(gamma=2, C=5, jitter=0.4),
    Smoothing(gamma=0.5, C=2),
    Smoothing(gamma=2, C=2),
    Smoothing(gamma=8, C=10),
    Smoothing(gamma=4, C=1000, patience=2),
    Smoothing(gamma=1, C=10, jitter=0.7),
)
_LINEAR_CS = (1.0, 0.1, 10.0, 0.01, 0.3, 3.0, 0.03, 100.0)
_SVM_SHARES = (0.3, 3.0, 0.03, 1.0, 0.1, 10.0)  # of the C that suited the softmax
_PRIVILEGED_SETTINGS = ((1.0, 10.0), (4.0, 3.0), (1.0, 100.0), (16.0, 0.3))  # delta, and C
_FIRST_K, _FIRST_CENTRES, _FEWEST_CENTRES = 16, 32, 2
_MOST_PAIR_WEIGHTS = 16_000  # past this, votes among pairs cost more than they are worth
_FEW_SCORES = 16


@dataclass(frozen=True)
class Space:
    options: TrainingOptions
    effort: Effort
    budget: Budget
    lesson: Lesson  # whose features stand for a recipe's when it is costed
    signal: Signal | None
    label_size: int

    def shape(self, recipe: Recipe) -> Shape:
        selected = self.lesson.selected(recipe)
        columns = self.lesson.columns[selected].tolist()
        return Shape(
            recipe.k,
            recipe.centres,
            self.lesson.rows.n_classes,
            recipe.decision,
            recipe.bits,
            int(np.count_nonzero(self.lesson.scaling.knee[selected])),
            None if self.signal is None else self.signal.keeping(columns),
            self.label_size,
        )

    def cost(self, recipe: Recipe) -> Cost:
        return self.budget.cost(self.shape(recipe))

    def allows(self, recipe: Recipe) -> bool:
        return self.budget.allows(self.shape(recipe))

    def openings(self) -> list[Recipe]:
        """For each selector and kernel, the recipe nearest a middling size that fits."""
        # Selectors differ only where they must leave something out.
        middling = min(_FIRST_K, len(self.lesson.columns) // 2)
        counts = [k for k in self._feature_counts if k <= max(middling, self._feature_counts[0])]
        openings = []
        for selector in self._selectors:
            for kernel in self.options.kernels:
                sizes = (self._shrunk(self._first(selector, kernel, k)) for k in counts[::-1])
                if (recipe := next(filter(None, sizes), None)) is not None:
                    openings += [replace(recipe, learner=each) for each in self._quick_learners]
        if not openings:
            raise self.budget.refusal(map(self.shape, self._smallest()))
        return openings

    def other_feature_counts(self, recipe: Recipe) -> list[Recipe]:
        centres = self._first(recipe.selector, recipe.kernel, recipe.k).centres
        sizes = (self._shrunk(replace(recipe, k=k, centres=centres)) for k in self._feature_counts)
        return list(filter(None, sizes))

    def other_smoothings(self, recipe: Recipe) -> list[Recipe]:
        count = self.effort.settings
        if recipe.kernel == "linear":
            return [replace(recipe, C=C) for C in _LINEAR_CS[:count]]
        return [replace(recipe, smoothing=each, C=each.C) for each in _SMOOTHINGS[:count]]

    def other_centre_counts(self, recipe: Recipe) -> list[Recipe]:
        """The usual counts, and the most that the budget allows at each number of bits."""
        if recipe.kernel == "linear" or self.options.centres is not None:
            return []
        counts = sorted({self._at_most_rows(count) for count in self.effort.centre_counts})
        recipes = [self._fitted(replace(recipe, centres=count)) for count in counts]
        for bits in self._bits:
            largest = self._most_centres(replace(recipe, centres=counts[-1], bits=bits))
            recipes.append(largest and self._fitted(largest))
        return list(filter(None, recipes))

    def plain_svms(self, recipe: Recipe) -> list[Recipe]:
        """SVMs on the same features and centres: by votes among pairs, if those fit."""
        shape = self.shape(paired := replace(recipe, decision="votes"))
        if shape.n_scores * shape.n_basis <= _MOST_PAIR_WEIGHTS and self.allows(paired):
            recipe = paired
        shares = _SVM_SHARES[: self._settings(recipe, cheap=3 / 4, dear=1 / 2)]
        return [replace(recipe, learner="svm", C=recipe.C * share) for share in shares]

    def privileged_twins(self, svm: Recipe) -> list[Recipe]:
        """The plain SVM's recipe, with each learner that uses privileged features."""
        asked = replace(svm, learner=self.options.learner or "svm+")
        if not asked.is_privileged or asked.learner == "mimic":
            return []
        if self.lesson.privileged(svm) is None:  # each of them is then a plain SVM
            return [asked] if self.options.learner else []
        learners = (asked.learner,) if self.options.learner else self.effort.privileged_learners
        count = self._settings(svm, cheap=1 / 2, dear=1 / 4)
        return [
            replace(svm, learner=learner, delta=delta, privileged_C=C)
            for learner in learners
            for delta, C in _PRIVILEGED_SETTINGS[:count]
        ]

    @property
    def _selectors(self) -> tuple[str, ...]:
        if self.options.selector is not None:
            return (self.options.selector,)
        if self._feature_counts == (len(self.lesson.columns),):
            return self.effort.selectors[:1]
        return (*self.effort.selectors, "teacher") if self._taught else self.effort.selectors

    @property
    def _quick_learners(self) -> tuple[str, ...]:
        """Those that settle the features and the centres, before any SVM is trained."""
        if self.options.learner == "mimic":
            return ("mimic",)
        return ("softmax", "mimic") if self._taught and not self.options.learner else ("softmax",)

    @property
    def _taught(self) -> bool:
        # A bank of window features is highly redundant, which is where a teacher has most to add.
        return self.effort.taught or self.signal is not None

    @property
    def _feature_counts(self) -> tuple[int, ...]:
        return self.lesson.terms.feature_counts

    @property
    def _bits(self) -> tuple[Bits, ...]:
        return (16, 8) if self.options.bits is None else (self.options.bits,)

    def _settings(self, recipe: Recipe, *, cheap: float, dear: float) -> int:
        """A share of the effort's settings. Each score is one more problem for the solver."""
        share = cheap if self.shape(recipe).n_scores <= _FEW_SCORES else dear
        return max(1, int(self.effort.settings * share))

    def _first(self, selector: str, kernel: Kernel, k: int) -> Recipe:
        decision: Decision = "votes" if self.lesson.rows.n_classes == 2 else "largest"
        if kernel == "linear":
            return Recipe(selector, k, 0, None, decision, C=_LINEAR_CS[0])
        centres = min(
            self.options.centres or self._at_most_rows(_FIRST_CENTRES), len(self.lesson.rows)
        )
        return Recipe(selector, k, centres, _SMOOTHINGS[0], decision, C=_SMOOTHINGS[0].C)

    def _smallest(self) -> Iterator[Recipe]:
        for selector in self._selectors:
            for kernel in self.options.kernels:
                recipe = self._first(selector, kernel, self._feature_counts[0])
                if recipe.centres and self.options.centres is None:
                    recipe = replace(recipe, centres=_FEWEST_CENTRES)
                yield from (replace(recipe, bits=bits) for bits in self._bits)

    def _at_most_rows(self, centres: int) -> int:
        return min(centres, max(_FEWEST_CENTRES, len(self.lesson.rows) // 2))

    def _fitted(self, recipe: Recipe) -> Recipe | None:
        """At the most bits that fit."""
        return next(filter(self.allows, (replace(recipe, bits=bits) for bits in self._bits)), None)

    def _shrunk(self, recipe: Recipe) -> Recipe | None:
        """Made to fit by giving up centres, or failing that, bits."""
        if not recipe.centres or self.options.centres is not None:
            return self._fitted(recipe)
        sizes = (self._most_centres(replace(recipe, bits=bits)) for bits in self._bits)
        return next(filter(None, sizes), None)

    def _most_centres(self, recipe: Recipe) -> Recipe | None:
        sizes = [replace(recipe, centres=n) for n in range(recipe.centres, _FEWEST_CENTRES - 1, -1)]
        return next(filter(self.allows, sizes), None)
