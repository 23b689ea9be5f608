"""What training returns: the model, and the evidence for it. Shares run from 0 to 1."""

import math
from dataclasses import dataclass, field
from typing import Self

from lufe_edge.boards import Board
from lufe_edge.codegen.cost import Cost, Shape
from lufe_edge.data.words import counted
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Model
from lufe_edge.training.budget import Budget
from lufe_edge.training.sources.specimens import SignalResult
from lufe_edge.training.tasks.base import PairedTest, Scores


@dataclass(frozen=True)
class Contrast:
    """A model that learnt from privileged features, and one that differs in no more than that."""

    plain: Scores
    privileged: Scores
    test: PairedTest

    @property
    def gain(self) -> float:
        return self.privileged.score - self.plain.score

    @property
    def p_value(self) -> float:
        return self.test.p_value

    @property
    def verdict(self) -> str:
        """`helped`, `hurt`, or `made no clear difference`."""
        if self.p_value >= 0.05 or self.gain * self.test.lead <= 0:
            return "made no clear difference"
        return "helped" if self.gain > 0 else "hurt"


@dataclass(frozen=True, kw_only=True)
class PrivilegedEffect(Contrast):
    """Of a learner such as SVM+, against the plain SVM."""

    learner: str
    validation_gain: float


@dataclass(frozen=True)
class TeacherEffect:
    """Of the best taught recipe, against the two controls."""

    no_teacher: Contrast  # the same synthetic rows, with their parents' labels
    selected_only: Contrast  # a teacher that sees only the selected features
    was_chosen: bool
    n_unlabelled: int

    @property
    def verdict(self) -> str:
        """The unselected features get credit, or blame, only beyond both controls."""
        first, second = self.no_teacher.verdict, self.selected_only.verdict
        return first if first == second else "made no clear difference"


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

    @property
    def size(self) -> str:
        return counted(self.centres, "centre") if self.centres else "linear"


@dataclass(frozen=True)
class BoardFit:
    board: Board
    named: bool  # false where the user named no board, and the Uno stands in
    model: Cost
    firmware: Cost  # with the Arduino core and the serial loop
    misfit: str | None  # why it does not fit with room for a sketch; never so for a named board

    @classmethod
    def of(cls, shape: Shape, budget: Budget) -> Self:
        costs = budget.cost(shape), budget.firmware_cost(shape)
        return cls(budget.board, budget.must_fit_board, *costs, budget.misfit(shape))


@dataclass(frozen=True)
class TrainingResult:
    model: Model
    selector: str
    learner: str
    metric: str
    n_rows: int  # that the model was trained on
    n_features: int  # that it could choose from
    n_privileged: int  # unselected and training-only features
    validation: Scores  # of the chosen recipe, on the search's own folds
    held_out: Scores
    changed: dict[str, Scores]  # on the same windows of a signal, after each kind of change
    held_out_by: str  # which rows those were, in words
    split: str | None  # how they were chosen and why, as a sentence; None for a test file
    unit: str  # what a split keeps whole, such as "recording" or "row"
    cross_validated: bool  # true if every row was held out in turn, from a search of its own
    refitted: bool  # true if the model was then trained again, with the held-out rows too
    plain_svm: Scores | None  # on the same features and centres; None if it collapsed
    all_features_svm: Scores | None  # None if the task has no such baseline
    privileged: PrivilegedEffect | None  # None if no such learner gave a model
    teacher: TeacherEffect | None  # None if the learner "taught" gave no model
    no_privileged: bool  # whether both were left out at the user's wish
    fidelity: float  # on the held-out rows
    fit: BoardFit
    candidates: tuple[Candidate, ...]
    answers_per_second: float | None = field(default=None, kw_only=True)  # None with no clock
    signal: SignalResult | None = field(default=None, kw_only=True)  # where the rows are windows
    on_test_file: Answered | None = field(default=None, kw_only=True)  # as `evaluate` has them

    @property
    def trade_off(self) -> list[Candidate]:
        """By rising flash: the chosen candidate, and each that beats all smaller ones."""
        front, best = [], -math.inf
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
