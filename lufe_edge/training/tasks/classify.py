"""The task of answering with a class: its targets, the recipes to try, and its scores."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self, cast

import numpy as np
from pydantic import JsonValue
from sklearn.svm import SVC

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.codegen.cost.heads import ClassShape
from lufe_edge.codegen.cost.scorers import LinearShape, RbfShape
from lufe_edge.data import Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.scores import (
    ClassScores,
    Metric,
    accuracy,
    class_numbers,
)
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.learn import DEPLOYABLE, SELECTORS, selectors
from lufe_edge.learn.multiclass import class_means
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model import ClassHead
from lufe_edge.model.heads.classes import score_count
from lufe_edge.model.scorers.rbf import squared_distances
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.examples import Examples, Predictions
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import EFFORTS, Menu, Recipe
from lufe_edge.training.sources.base import FeatureSource, Needs
from lufe_edge.training.tasks.base import Advice, Task, Unseen
from lufe_edge.training.tasks.classifier import (
    Classifier,
    accepting,
    calibrate,
    decision_of,
    fit_classifier,
)
from lufe_edge.training.training_set import TrainingSet

log = logging.getLogger(__name__)

_DOMINANT_SHARE = 0.75
_DOMINANT_RATIO = 10
_FEW_ROWS = 10  # a smaller class is too small to steer the search

_SELECTORS = {
    "quick": ("discriminant", "anova"),
    "normal": ("discriminant", "sparse", "trees"),
    "thorough": ("discriminant", "forward", "sparse", "trees", "anova", "bahsic"),
}
_COST_AWARE = ("forward", "discriminant")  # the selectors that weigh what a feature costs
_THOROUGH_LEARNERS = ("svm", "svm+", "dsvm+", "svm-delta+", "margin-transfer", "distill")
# For each try of those: C, as a share of the one that suited the softmax; delta; and the C with
# which the privileged features are fitted.
_RIVAL_SETTINGS = ((0.3, 1.0, 10.0), (3.0, 1.0, 10.0), (0.03, 1.0, 10.0), (0.3, 4.0, 3.0))
# On designed features, a search chooses worse than this one recipe, since few recordings judge it.
_FIXED_K, _FIXED_C = 48, 0.3
_FEW_FOR_A_PLANE = 32  # with fewer features, centres are worth trying
_SHRINKAGE = 0.05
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
_MOST_PAIR_WEIGHTS = 16_000  # past this, votes among pairs cost more than they are worth


_BASELINE_ROWS = 4000  # the kernel is held whole
_TUNING_ROWS = 500
_BASELINE_SETTINGS = ((1.0, 10.0), (0.1, 10.0), (1.0, 1.0), (0.1, 100.0))  # gamma x features, and C


@dataclass(frozen=True)
class Classify(Task):
    """Its targets are indices into the classes, and -1 for a label that training did not see."""

    classes: tuple[str, ...]
    metric: Metric

    choices: ClassVar[dict[str, tuple[str, ...]]] = {
        "selector": SELECTORS,
        "learner": DEPLOYABLE,
        "metric": ("accuracy", "balanced"),
    }
    needs: ClassVar[Needs] = Needs(copies=True, guard=True)
    advice: ClassVar[Advice] = Advice(
        too_few_rows="Record at least 5 rows of each class; 50 or more give useful figures",
        too_few_groups="Record each class in more groups",
        no_model="Check that the features tell the classes apart",
    )

    @classmethod
    def of(cls, table: Table, options: Options) -> Self:
        if table.labels is None:
            raise LufeError(f"{table.source} has no labels", "Name their column with --label")
        names, counts = np.unique(table.labels, return_counts=True)
        classes = tuple(names.tolist())
        return cls(classes, cast("Metric | None", options.metric) or _metric(counts, classes))

    def examples(self, table: Table) -> Examples:
        assert table.labels is not None
        labels = class_numbers(table.labels, self.classes)
        return Examples(table, labels, Splitter.of(table, labels, len(self.classes)))

    def unlearnt(self, seen: Examples) -> list[str]:
        return [self.classes[each] for each in np.setdiff1d(range(len(self.classes)), seen.targets)]

    def menu(self, options: Options, source: FeatureSource) -> Menu:
        count = source.effort(options.effort).settings
        blank = Recipe("", 0, 0, None, head="votes" if len(self.classes) == 2 else "largest")
        linear = tuple(replace(blank, C=C) for C in _LINEAR_CS[:count])
        rbf = tuple(replace(blank, smoothing=each, C=each.C) for each in _SMOOTHINGS[:count])
        if usual := source.usual:
            # Clean rows cannot show that it stands noise better, so only a limit brings in a rival.
            is_limited = options.max_flash or options.max_ram or options.max_latency
            straight = (replace(blank, C=_FIXED_C),) if is_limited or options.kernel else ()
            curved = (replace(blank, smoothing=usual.smoothing, C=usual.C),)
            return Menu((usual.selector,), straight, curved, usual.k, bits=(usual.bits,))
        selectors = _COST_AWARE if source.is_made else _SELECTORS[options.effort]
        if options.effort == "thorough":
            return Menu(selectors, linear, rbf)
        if not source.is_made:
            # These centres are slow to learn, and trying more kinds of them gains nothing.
            return Menu(selectors, linear, rbf[:2], tries_fewer_centres=False, rows_per_centre=10)
        is_short = options.k is not None and options.k < _FEW_FOR_A_PLANE
        curves = options.kernel == "rbf" or options.centres or is_short
        return Menu(selectors[:1], (replace(blank, C=_FIXED_C),), rbf if curves else (), _FIXED_K)

    def rivals(
        self, leader: Recipe, options: Options, fits: Callable[[Recipe], bool]
    ) -> list[Recipe]:
        """They decide by votes among pairs of classes, if those fit."""
        paired = replace(leader, head="votes")
        n_weights = score_count("votes", len(self.classes)) * (leader.centres or leader.k)
        if n_weights <= _MOST_PAIR_WEIGHTS and fits(paired):
            leader = paired
        is_thorough = options.effort == "thorough"
        usual = _THOROUGH_LEARNERS if is_thorough else ("svm+",)
        count = EFFORTS[options.effort].settings if options.learner or is_thorough else 1
        return [
            replace(leader, learner=name, C=leader.C * share, delta=delta, privileged_C=C)
            for name in ((options.learner,) if options.learner else usual)
            for share, delta, C in _RIVAL_SETTINGS[:count]
        ]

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
            discounts=discounts,
            ridge=rows.source.ridge(max(counts)),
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

    def fit(self, recipe: Recipe, rows: TrainingSet, selected: Ints) -> Classifier | None:
        return fit_classifier(recipe, rows, selected, len(self.classes))

    def head(self, fitted: Classifier, unseen: Unseen, table: Table, options: Options) -> ClassHead:
        counts = np.bincount(self.examples(table).targets, minlength=len(self.classes))
        unit = fitted.integer.scorer.unit
        calibration = calibrate(unseen.searched, counts, unit, options.unsure_below)
        if options.false_accepts is not None:
            other = self.classes.index(options.other) if options.other in self.classes else None
            calibration = accepting(
                options.false_accepts, calibration, unseen.searched, unit, other
            )
        return ClassHead(classes=self.classes, decision=fitted.decision, calibration=calibration)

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

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        """A linear discriminant. It is asked for hundreds of times, and the library's is slow."""
        classes, labels, counts = np.unique(train.targets, return_inverse=True, return_counts=True)
        best = selectors.rank_features("forward", X, labels, k)[:k]
        X, means = X[:, best], class_means(X[:, best], labels)
        within = np.atleast_2d(np.cov(X - means[labels], rowvar=False, bias=True))
        within += np.eye(len(best)) * (_SHRINKAGE * within.diagonal().mean() + 1e-9)
        planes = np.linalg.solve(within, means.T)
        scores = new_X[:, best] @ planes + np.log(counts) - (means.T * planes).sum(axis=0) / 2
        return float(np.sum(classes[scores.argmax(axis=1)] == new.targets))

    def baseline(
        self, rows: TrainingSet, folds: list[tuple[TrainingSet, Examples]], unseen: Examples
    ) -> Predictions | None:
        """An SVM needs two classes, which a fold of a short log may lack."""
        folds = [fold for fold in folds if fold[0].strata.any()] or [(rows, rows.originals)]
        return _bare(unseen, _all_features_svm(rows, folds, unseen)) if rows.strata.any() else None

    def summary(self, scores: ClassScores) -> dict[str, JsonValue]:
        return {
            "accuracy": round(scores.accuracy, 4),
            "balanced_accuracy": round(scores.balanced_accuracy, 4),
        }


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


def _all_features_svm(
    rows: TrainingSet, folds: list[tuple[TrainingSet, Examples]], unseen: Examples
) -> Ints:
    """What selecting k features is measured against: an RBF SVM, tuned on the first folds."""
    grid = _BASELINE_SETTINGS[: rows.settings.effort.settings]
    if len(grid) > 1:
        tested = np.cumsum([len(test) for _, test in folds])
        folds = folds[: np.searchsorted(tested, _TUNING_ROWS) + 1]
        truth = np.concatenate([test.targets for _, test in folds])
        answers = np.hstack([_svm_answers(*fold, grid) for fold in folds])
        grid = (
            grid[np.argmax([accuracy(truth, each, rows.settings.balanced) for each in answers])],
        )
    return np.asarray(_svm_answers(rows, unseen, grid)[0])


def _svm_answers(
    rows: TrainingSet, unseen: Examples, grid: tuple[tuple[float, float], ...]
) -> Ints:
    X, targets = rows.scaled, rows.examples.targets
    if len(X) > _BASELINE_ROWS:
        taken = rows.examples.splitter.sample(_BASELINE_ROWS, rows.settings.seed)
        X, targets = X[taken], targets[taken]

    def distances(values: Floats) -> Floats:
        return np.asarray(squared_distances(values, X) / X.shape[1])

    among, weight = distances(X), "balanced" if rows.settings.balanced else None
    svms = [
        (
            SVC(C=C, kernel="precomputed", class_weight=weight).fit(
                np.exp(-gamma * among), targets
            ),
            gamma,
        )
        for gamma, C in grid
    ]
    answers = []
    for part in np.array_split(np.arange(len(unseen)), len(unseen) // 1000 + 1):
        apart = distances(rows.scaled_like(unseen.table.take(part)))
        answers.append([svm.predict(np.exp(-gamma * apart)) for svm, gamma in svms])
    return np.hstack(answers)
