"""What training asks of a task. The search and the splits know no more of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from pydantic import JsonValue

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.data import Table
from lufe_edge.evaluation.scores import Interval
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model.heads import AnyHead
from lufe_edge.training.examples import Examples, Fitted, Predictions
from lufe_edge.training.options import Options
from lufe_edge.training.recipe import Menu, Recipe
from lufe_edge.training.sources.base import FeatureSource, Needs
from lufe_edge.training.training_set import TrainingSet


class Scores(Protocol):
    """How well a model answered rows that it had not seen. Each task adds figures of its own."""

    @property
    def n_rows(self) -> int: ...

    @property
    def score(self) -> float:
        """By the task's metric. Higher is better, and 1 is perfect."""

    @property
    def interval(self) -> Interval: ...


@dataclass(frozen=True)
class Advice:
    """The next step, in the task's own words, for each way in which training can fail."""

    too_few_rows: str
    too_few_groups: str
    no_model: str


class Unseen(NamedTuple):
    """A recipe's answers to rows that its models had not learnt."""

    searched: Predictions  # on the search's own folds
    afresh: Callable[[], Predictions]  # on more folds, of all the rows, which takes time


class Task(ABC):
    """An instance holds what it learnt of the target, such as the classes. It must pickle."""

    choices: ClassVar[dict[str, tuple[str, ...]]]  # for --selector, --learner and --metric
    needs: ClassVar[Needs]
    advice: ClassVar[Advice]
    metric: str

    # The target.

    @staticmethod
    def prepared(table: Table, options: Options, *, is_signal: bool) -> tuple[Table, Options]:
        """The rows or samples to learn from, and the options with what those settle."""
        return table, options

    @classmethod
    @abstractmethod
    def of(cls, table: Table, options: Options) -> Self:
        """Refuses a table whose target does not suit the task."""

    @abstractmethod
    def examples(self, table: Table) -> Examples:
        """With the targets, and the strata that splits keep even and scaling tells apart."""

    def unlearnt(self, seen: Examples) -> list[str]:
        """The answers that a model of only these rows could never give."""
        return []

    # Fitting.

    @abstractmethod
    def menu(self, options: Options, source: FeatureSource) -> Menu: ...

    def rivals(
        self, leader: Recipe, options: Options, fits: Callable[[Recipe], bool]
    ) -> list[Recipe]:
        """Slower learners to try, once a quick one has settled the features and the centres."""
        return []

    @abstractmethod
    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        """Places in `rows.columns`, whose first k are the choice for each k of `counts`."""

    @abstractmethod
    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape: ...

    @abstractmethod
    def fit(self, recipe: Recipe, rows: TrainingSet, selected: Ints) -> Fitted | None:
        """None if the recipe gives no usable model on these rows."""

    @abstractmethod
    def head(self, fitted: Any, unseen: Unseen, table: Table, options: Options) -> AnyHead:
        """For what `fit` gave on `table`, calibrated on answers to rows that were not learnt."""

    # Measuring.

    @abstractmethod
    def scores(self, predictions: Predictions) -> Scores: ...

    @abstractmethod
    def failed(self, examples: Examples) -> Predictions:
        """What stands for the answers on a fold where a recipe gave no model."""

    @abstractmethod
    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        """How well k of these scaled columns serve a very quick learner, summed over `new`."""

    def baseline(
        self, rows: TrainingSet, folds: list[tuple[TrainingSet, Examples]], unseen: Examples
    ) -> Predictions | None:
        """The answers of an ordinary model on every feature, tuned on `folds`."""
        return None

    @abstractmethod
    def summary(self, scores: Any) -> dict[str, JsonValue]:
        """The figures of its `scores` that a model file keeps."""
