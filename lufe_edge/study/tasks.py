"""All that a comparison does differently for classes and for a continuous target."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.scores import ValueScores, accuracy, macro_f1, row_weights
from lufe_edge.learn import selectors
from lufe_edge.learn.learners import LEARNERS, REGRESSORS
from lufe_edge.learn.selectors import regression
from lufe_edge.study.controls import untaught

Values = NDArray[Any]


class StudyTask(Protocol):
    plain: str  # the learner that all others are measured against; with a +, its privileged form
    learners: tuple[str, ...]
    selectors: tuple[str, ...]
    metric: str  # the key of `figures` that is tuned, unless classes are balanced
    has_classes: bool

    def encode(self, truth: Values) -> tuple[Values, Callable[[Values], Values]]:
        """What a learner is given, and the way back from its answers."""

    def rank(self, selector: str, X: Floats, y: Values, k: int, step: float, seed: int) -> Ints: ...

    def figures(self, truth: Values, answers: Values) -> dict[str, float]: ...

    def pack(self, truth: Values, answers: Values) -> bytes:
        """How well each row was answered, for a paired test."""

    def credit(self, packed: bytes, truth: Values, balanced: bool) -> Floats:
        """From that, a number for each row, whose mean is the score."""


class _Classify:
    plain, metric = "svm", "accuracy"
    has_classes = True
    learners, selectors = tuple(LEARNERS), selectors.SELECTORS

    def encode(self, truth: Values) -> tuple[Values, Callable[[Values], Values]]:
        classes, numbers = np.unique(truth, return_inverse=True)
        return numbers, classes.take

    def rank(self, selector: str, X: Floats, y: Values, k: int, step: float, seed: int) -> Ints:
        ranker = untaught if selector == "untaught" else selector
        return selectors.rank_features(ranker, X, y, k, step=step, seed=seed)

    def figures(self, truth: Values, answers: Values) -> dict[str, float]:
        return {
            "accuracy": accuracy(truth, answers),
            "balanced_accuracy": accuracy(truth, answers, balanced=True),
            "f1": macro_f1(truth, answers),
        }

    def pack(self, truth: Values, answers: Values) -> bytes:
        return np.packbits(answers == truth).tobytes()

    def credit(self, packed: bytes, truth: Values, balanced: bool) -> Floats:
        hits = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(truth))
        return np.asarray(hits * row_weights(truth, balanced))


class _Regress:
    plain, metric = "svr", "r2"
    has_classes = False
    learners, selectors = tuple(REGRESSORS), regression.SELECTORS

    def encode(self, truth: Values) -> tuple[Values, Callable[[Values], Values]]:
        """Standardised, so that one grid of C and one epsilon suit every unit."""
        mean, spread = truth.mean(), truth.std() or 1
        return (truth - mean) / spread, lambda answers: mean + spread * answers

    def rank(self, selector: str, X: Floats, y: Values, k: int, step: float, seed: int) -> Ints:
        return regression.rank_for_target(selector, X, y, (k,), step=step, seed=seed)

    def figures(self, truth: Values, answers: Values) -> dict[str, float]:
        scores = ValueScores(truth, answers)
        return {"r2": scores.score, "mae": scores.mae, "rmse": scores.rmse}

    def pack(self, truth: Values, answers: Values) -> bytes:
        return bytes((np.square(answers - truth) / (truth.var() or 1)).astype("<f4"))

    def credit(self, packed: bytes, truth: Values, balanced: bool) -> Floats:
        return 1 - np.frombuffer(packed, "<f4").astype(np.float64)


TASKS: dict[str, StudyTask] = {"classify": _Classify(), "regress": _Regress()}


def truth_of(table: Table) -> Values:
    truth = table.labels if table.targets is None else table.targets
    if truth is None:
        raise LufeError(f"{table.source} has no labels", "Name their column with --label")
    return truth
