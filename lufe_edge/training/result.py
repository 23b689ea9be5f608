"""What training returns: the model, and the evidence for it. Shares run from 0 to 1."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from lufe_edge.boards import Board
from lufe_edge.codegen.cost import Cost, Shape
from lufe_edge.data.words import counted
from lufe_edge.evaluation.adapting import Gain
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Model
from lufe_edge.training.budget import Budget
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.sources.specimens import Specimens, Spectrograms
from lufe_edge.training.tasks.base import Scores


@dataclass(frozen=True)
class Candidate:
    """A recipe that the search tried. Its score is by cross-validation, so it flatters a little."""

    recipe: Recipe
    score: float
    fidelity: float
    cost: Cost
    chosen: bool

    @property
    def size(self) -> str:
        return counted(self.recipe.centres, "centre") if self.recipe.centres else "linear"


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
class Searched:
    """What the search chose, and from what."""

    recipe: Recipe
    validation: Scores  # of that recipe, on the search's own folds
    candidates: tuple[Candidate, ...]
    n_rows: int  # that the model was trained on
    n_unlabelled: int  # that it learnt from too
    n_features: int  # that it could choose from
    n_privileged: int  # unselected and training-only features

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
        rising = sorted(self.candidates, key=lambda each: (each.recipe.k, each.score))
        return list({candidate.recipe.k: candidate for candidate in rising}.values())


@dataclass(frozen=True)
class TestedRows:
    """The rows that the reported score rests on."""

    count: int
    n_units: int  # 0 where each row stands alone
    unit: str  # what a split keeps whole, such as "recording" or "row"
    test_file: str | None
    reason: str  # for the split, as a sentence
    in_turn: bool  # true if every row was held out in turn, from a search of its own


@dataclass(frozen=True)
class Measured:
    """Scores on the same rows, which the search never saw."""

    rows: TestedRows
    scores: Scores
    fidelity: float
    changed: dict[str, Scores]  # after each kind of change to a signal
    baseline: Scores | None  # of an ordinary model on every feature, if the task has one
    refitted: bool  # true if the saved model was trained on these rows too
    on_test_file: Answered | None = None  # as `evaluate` has them


class Saving(NamedTuple):
    """The winning recipe on these sensors, at the rate over `divisor`, by cross-validation."""

    sensors: tuple[str, ...]
    divisor: int
    scores: Scores
    shape: Shape


class Savings(Protocol):
    @property
    def savings(self) -> list[Saving]: ...


@dataclass(frozen=True)
class TrainingResult:
    model: Model
    options: Options
    search: Searched
    measured: Measured
    fit: BoardFit
    answers_per_second: float | None  # None with no clock
    specimens: Specimens | Spectrograms | None  # where the rows are windows
    battery: Savings
    adapted: tuple[Gain, ...] = ()  # by the adapter, for each group that was held out
