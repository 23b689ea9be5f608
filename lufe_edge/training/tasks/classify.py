"""The task of answering with a class: its targets, the recipes to try, and its scores."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self, cast

import numpy as np
from pydantic import JsonValue
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import ClassShape
from lufe_edge.codegen.cost.scorers import LinearShape, RbfShape
from lufe_edge.data import Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.classification import (
    ClassScores,
    Metric,
    accuracy,
    class_numbers,
    mcnemar,
    row_weights,
)
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn import DEPLOYABLE, SELECTORS, selectors
from lufe_edge.learn.kernels import KERNELS, Kernel
from lufe_edge.learn.learners import STUDENTS, WITH_TEACHER
from lufe_edge.learn.selectors import WITHOUT_TEACHER, Discounts
from lufe_edge.model import ClassHead, Model, Signal
from lufe_edge.model.heads.classes import score_count
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.recipe import Recipe, effort_of
from lufe_edge.training.tasks.base import Advice, PairedTest, ValidationFold, assemble
from lufe_edge.training.tasks.classifier import (
    Classifier,
    calibrate,
    decision_of,
    fit_classifier,
    teacher,
)
from lufe_edge.training.training_set import TrainingSet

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


# An ordinary SVM that reads every feature: what selecting k of them is measured against.


_BASELINE_ROWS = 4000  # the kernel is held whole
_TUNING_ROWS = 500
_SETTINGS = ((1.0, 10.0), (0.1, 10.0), (1.0, 1.0), (0.1, 100.0))  # gamma x features, and C


def all_features_svm(
    rows: TrainingSet, folds: list[ValidationFold], unseen: Examples, settings: int, balanced: bool
) -> Ints:
    """The answers to `unseen` of an RBF SVM, tuned on the first folds."""
    grid = _SETTINGS[:settings]
    if len(grid) > 1:
        tested = np.cumsum([len(test) for _, test in folds])
        folds = folds[: np.searchsorted(tested, _TUNING_ROWS) + 1]
        truth = np.concatenate([test.targets for _, test in folds])
        answers = np.hstack([_answers(*fold, grid, balanced) for fold in folds])
        grid = (grid[np.argmax([accuracy(truth, each, balanced) for each in answers])],)
    return np.asarray(_answers(rows, unseen, grid, balanced)[0])


def _answers(
    rows: TrainingSet, unseen: Examples, grid: tuple[tuple[float, float], ...], balanced: bool
) -> Ints:
    if len(rows.examples) > _BASELINE_ROWS:
        sample = rows.examples.sample(_BASELINE_ROWS, rows.settings.seed)
        rows = TrainingSet(sample, replace(rows.settings, copier=None))
    X = rows.scaled

    def distances(values: Floats) -> Floats:
        return np.asarray(squared_distances(values, X) / X.shape[1])

    among = distances(X)
    weight = "balanced" if balanced else None
    svms = [
        SVC(C=C, kernel="precomputed", class_weight=weight).fit(
            np.exp(-gamma * among), rows.examples.targets
        )
        for gamma, C in grid
    ]
    answers = []
    for part in np.array_split(np.arange(len(unseen)), len(unseen) // 1000 + 1):
        apart = distances(rows.scaling.apply(unseen.take(part).values(rows.columns)))
        answers.append(
            [
                svm.predict(np.exp(-gamma * apart))
                for svm, (gamma, _) in zip(svms, grid, strict=True)
            ]
        )
    return np.hstack(answers)


# Classification, as the search and the pipeline see it.


if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions

log = logging.getLogger(__name__)

_DOMINANT_SHARE = 0.75
_DOMINANT_RATIO = 10
_FEW_ROWS = 10  # a smaller class is too small to steer the search


@dataclass(frozen=True)
class Classify:
    """Its targets are indices into the classes, and -1 for a label that training did not see."""

    classes: tuple[str, ...]
    metric: Metric

    choices: ClassVar[dict[str, tuple[str, ...]]] = {
        "selector": SELECTORS,
        "learner": DEPLOYABLE,
        "metric": ("accuracy", "balanced"),
    }
    own_options: ClassVar[tuple[str, ...]] = ("unsure_below",)
    takes_copies: ClassVar[bool] = True
    is_guarded: ClassVar[bool] = True
    advice: ClassVar[Advice] = Advice(
        too_few_rows="Record at least 5 rows of each class; 50 or more give useful figures",
        too_few_groups="Record each class in more groups",
        no_model="Check that the features tell the classes apart",
    )

    @staticmethod
    def prepared(
        table: Table, options: "TrainingOptions", *, is_signal: bool
    ) -> tuple[Table, "TrainingOptions"]:
        return table, options

    @classmethod
    def of(cls, table: Table, options: "TrainingOptions") -> Self:
        if table.labels is None:
            raise LufeError(f"{table.source} has no labels", "Name their column with --label")
        names, counts = np.unique(table.labels, return_counts=True)
        classes = tuple(names.tolist())
        return cls(classes, cast("Metric | None", options.metric) or _metric(counts, classes))

    def examples(self, table: Table) -> Examples:
        assert table.labels is not None
        labels = class_numbers(table.labels, self.classes)
        return Examples(table, labels, Splitter.of(table, labels, len(self.classes)))

    def weights(self, examples: Examples) -> Floats:
        return row_weights(examples.targets, self._balanced)

    def check_seen(self, seen: Examples) -> None:
        if missing := np.setdiff1d(range(len(self.classes)), seen.targets).tolist():
            log.warning(
                f"Every row of {listed(self.classes[index] for index in missing)} is held out at "
                "once, so they all count as wrong. The saved model does learn them"
            )

    @staticmethod
    def candidates(signal: Signal) -> Bools:
        return np.ones(len(signal.features), bool)

    def recipes(self, options: "TrainingOptions", signal: Signal | None) -> ClassifierRecipes:
        return ClassifierRecipes(len(self.classes), options, signal)

    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        problem = selectors.SelectionProblem(
            rows.scaled,
            rows.strata,
            counts,
            rows.weights,
            rows.settings.seed,
            is_scaled=True,
            teacher=teacher(rows) if selector == "teacher" else None,
            discounts=discounts,
            student_rows=rows.student_rows,
        )
        return selectors.rank(selectors.RANKERS[selector], problem)

    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape:
        head = ClassShape.of_labels(self.classes, decision_of(recipe), len(self.classes))
        scorer = (
            RbfShape(recipe.k, recipe.centres, head.n_scores, recipe.bits)
            if recipe.centres
            else LinearShape(recipe.k, head.n_scores, recipe.bits)
        )
        return Shape(front, conversion, scorer, head)

    def fit(self, recipe: Recipe, rows: TrainingSet) -> Classifier | None:
        return fit_classifier(recipe, rows, len(self.classes), self._balanced)

    def model(
        self, fitted: Classifier, validation: Predictions, table: Table, options: "TrainingOptions"
    ) -> Model:
        counts = np.bincount(self.examples(table).targets, minlength=len(self.classes))
        calibration = calibrate(
            validation, counts, fitted.integer.scorer.unit, options.unsure_below
        )
        head = ClassHead(classes=self.classes, decision=fitted.decision, calibration=calibration)
        return assemble(table, fitted.columns, fitted.floating, fitted.integer, head)

    def scores(self, predictions: Predictions) -> ClassScores:
        return ClassScores(
            predictions.truth,
            predictions.answers,
            len(self.classes),
            self.metric,
            predictions.groups,
        )

    def failed(self, examples: Examples) -> Predictions:
        return _bare(examples, np.full(len(examples), -1))

    def paired_test(self, first: Predictions, second: Predictions) -> PairedTest:
        ours, theirs = self.scores(first), self.scores(second)
        p_value = mcnemar(ours.right, theirs.right, first.groups)
        return PairedTest(ours.accuracy - theirs.accuracy, p_value)

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        best = selectors.rank_features("forward", X, train.targets, k)[:k]
        with warnings.catch_warnings(action="ignore"):  # of classes with a single row
            learner = LinearDiscriminantAnalysis("lsqr", shrinkage=0.05)
            learner.fit(X[:, best], train.targets)
        return float(np.sum(learner.predict(new_X[:, best]) == new.targets))

    def baseline(
        self, rows: TrainingSet, folds: list[ValidationFold], held_out: Examples, settings: int
    ) -> Predictions:
        return _bare(held_out, all_features_svm(rows, folds, held_out, settings, self._balanced))

    def summary(self, scores: ClassScores) -> dict[str, JsonValue]:
        return {
            "accuracy": round(scores.accuracy, 4),
            "balanced_accuracy": round(scores.balanced_accuracy, 4),
        }

    @property
    def _balanced(self) -> bool:
        return self.metric == "balanced"


def _bare(examples: Examples, answers: Ints) -> Predictions:
    """Answers with no margins, and no float model to differ from."""
    size = len(examples)
    return Predictions(
        examples.targets, answers, np.zeros(size), np.ones(size, bool), examples.table.groups
    )


def _metric(counts: Ints, classes: tuple[str, ...]) -> Metric:
    share = counts.max() / counts.sum()
    smallest = counts[counts >= _FEW_ROWS].min(initial=counts.max())
    if share < _DOMINANT_SHARE and counts.max() < _DOMINANT_RATIO * smallest:
        return "accuracy"
    log.info(
        f"The classes are imbalanced ({listed([classes[counts.argmax()]])} has {share:.0%} of the "
        "rows), so the search goes by balanced accuracy. --metric accuracy overrides this"
    )
    return "balanced"
