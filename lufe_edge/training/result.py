"""What training returns: the model, and the evidence for it. Shares run from 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from lufe_edge.arrays import Floats, Ints
from lufe_edge.boards import Board
from lufe_edge.codegen.cost import Cost
from lufe_edge.model import Model
from lufe_edge.training.options import Metric


@dataclass(frozen=True)
class Evaluation:
    """One model's answers to rows that neither it nor the search had seen."""

    truth: Ints  # indices into the classes; -1 for a label that training did not see
    answers: Ints
    n_classes: int
    metric: Metric

    @property
    def n_rows(self) -> int:
        return len(self.truth)

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.truth == self.answers))

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(self._recalls()[0]))

    @property
    def score(self) -> float:
        """Whichever of the two the search went by."""
        return self.balanced_accuracy if self.metric == "balanced" else self.accuracy

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for `score`. It takes the rows to be independent."""
        _, counts = self._recalls()
        rows = self.n_rows if self.metric == "accuracy" else len(counts) ** 2 / (1 / counts).sum()
        pull = 1.96**2 / rows
        half = math.sqrt(pull * self.score * (1 - self.score) + pull**2 / 4)
        middle = self.score + pull / 2
        return max(0, (middle - half) / (1 + pull)), min(1, (middle + half) / (1 + pull))

    @property
    def confusion(self) -> Ints:
        """Rows of each true class (down) that were given each answer (across)."""
        known = self.truth >= 0
        cells = self.truth[known] * self.n_classes + self.answers[known]
        return np.bincount(cells, minlength=self.n_classes**2).reshape(self.n_classes, -1)

    def _recalls(self) -> tuple[Floats, Ints]:
        _, places, counts = np.unique(self.truth, return_inverse=True, return_counts=True)
        return np.bincount(places, self.truth == self.answers) / counts, counts


@dataclass(frozen=True)
class PrivilegedEffect:
    """A learner that saw the privileged features, against a plain SVM that differs in no more."""

    learner: str
    validation_gain: float
    plain: Evaluation
    privileged: Evaluation

    @property
    def gain(self) -> float:
        return self.privileged.score - self.plain.score

    @property
    def p_value(self) -> float:
        """McNemar's exact test, on the rows that only one of the two got right."""
        ours, theirs = (each.truth == each.answers for each in (self.privileged, self.plain))
        wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
        return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0

    @property
    def verdict(self) -> str:
        """`helped`, `hurt`, or `made no clear difference`."""
        agrees = self.gain * (self.privileged.accuracy - self.plain.accuracy) > 0
        if self.p_value >= 0.05 or not agrees:
            return "made no clear difference"
        return "helped" if self.gain > 0 else "hurt"


@dataclass(frozen=True)
class Candidate:
    """A recipe that the search tried. Its score is by cross-validation, so it flatters a little."""

    selector: str
    learner: str
    k: int
    centres: int  # 0 for a linear model
    bits: int
    score: float
    fidelity: float
    cost: Cost
    chosen: bool

    @property
    def kernel(self) -> str:
        return "rbf" if self.centres else "linear"


@dataclass(frozen=True)
class BoardFit:
    board: Board
    named: bool  # false where the user named no board, and the Uno stands in
    model: Cost
    firmware: Cost  # with the Arduino core and the serial loop
    misfit: str | None  # why it does not fit with room for a sketch; never so for a named board


@dataclass(frozen=True)
class TrainingResult:
    model: Model
    selector: str
    learner: str
    metric: Metric
    n_rows: int  # that the model was trained on
    n_features: int  # that it could choose from
    n_privileged: int  # unselected and training-only features
    held_out: Evaluation
    held_out_by: str  # which rows those were, in words
    refitted: bool  # true if the model was then trained again, with the held-out rows too
    plain_svm: Evaluation | None  # on the same features and centres; None if it collapsed
    all_features_svm: Evaluation
    privileged: PrivilegedEffect | None  # None if no such learner gave a model
    fidelity: float  # on the held-out rows
    fit: BoardFit
    candidates: tuple[Candidate, ...]

    @property
    def trade_off(self) -> list[Candidate]:
        """By rising flash: the chosen candidate, and each that beats all smaller ones."""
        front, best = [], -1.0
        for candidate in sorted(self.candidates, key=lambda each: (each.cost.flash, -each.score)):
            if candidate.score > best or candidate.chosen:
                front.append(candidate)
            best = max(best, candidate.score)
        return front

    @property
    def by_k(self) -> list[Candidate]:
        """The best candidate at each number of features."""
        rising = sorted(self.candidates, key=lambda each: (each.k, each.score))
        return list({candidate.k: candidate for candidate in rising}.values())
