"""What training asks of a task. The search and the splits know no more of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from pydantic import JsonValue

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen.cost import ConversionShape, FrontShape, Shape
from lufe_edge.data import Table
from lufe_edge.evaluation.intervals import Interval
from lufe_edge.learn.kernels import Kernel
from lufe_edge.learn.selectors import Discounts
from lufe_edge.model import Columns, FloatModel, Model, Signal
from lufe_edge.model.heads import AnyHead
from lufe_edge.training.examples import Examples, Fitted, Predictions
from lufe_edge.training.quantise import Quantised
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.training_set import TrainingSet

if TYPE_CHECKING:
    from lufe_edge.training.options import TrainingOptions

ValidationFold = tuple[TrainingSet, Examples]
"""Rows to train on, and rows to test on."""


class Scores(Protocol):
    """How well a model answered rows that it had not seen. Each task adds figures of its own."""

    @property
    def n_rows(self) -> int: ...

    @property
    def score(self) -> float:
        """By the task's metric. Higher is better, and 1 is perfect."""

    @property
    def interval(self) -> Interval: ...


class PairedTest(NamedTuple):
    lead: float  # of the first model over the second, in the quantity that was tested
    p_value: float


@dataclass(frozen=True)
class Advice:
    """The next step, in the task's own words, for each way in which training can fail."""

    too_few_rows: str
    too_few_groups: str
    no_model: str


class Recipes(Protocol):
    """What each stage of the search should try. The search sets k, the centres and the bits."""

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """`Task.of` should refuse options that leave none of them."""

    @property
    def selectors(self) -> tuple[str, ...]:
        """The most generally useful first."""

    @property
    def selector_lead(self) -> float:
        """The standard errors by which another selector must beat the first, to displace it."""

    def first_learners(self, selector: str) -> tuple[str, ...]:
        """Quick ones, which settle the features and the centres."""

    def first(self, selector: str, k: int, centres: int) -> Recipe:
        """The most generally useful settings for this size."""

    def tunings(self, recipe: Recipe) -> list[Recipe]:
        """The same size, with other settings."""

    def other_learners(self, recipe: Recipe) -> list[Recipe]:
        """The same features and size, learnt with a teacher if it has none, and else without."""

    def plain_svms(self, recipe: Recipe, fits: Callable[[Recipe], bool]) -> list[Recipe]:
        """SVMs on the same features and centres; none if the task has no SVM."""

    def privileged_twins(self, svm: Recipe, has_privileged: bool) -> list[Recipe]:
        """A plain SVM's recipe, with each learner that uses privileged features."""


class Task(Protocol):
    """An instance holds what it learnt of the target, such as the classes. It must pickle."""

    choices: ClassVar[dict[str, tuple[str, ...]]]  # for --selector, --learner and --metric
    own_options: ClassVar[tuple[str, ...]]  # that mean nothing to some other task
    is_guarded: ClassVar[bool]  # whether its models flag what they never saw as unknown
    takes_copies: ClassVar[bool]  # whether it learns from changed copies of a signal's windows
    advice: ClassVar[Advice]

    @staticmethod
    def prepared(
        table: Table, options: "TrainingOptions", *, is_signal: bool
    ) -> tuple[Table, "TrainingOptions"]:
        """The rows or samples to learn from, and the options with what those settle."""

    @classmethod
    def of(cls, table: Table, options: "TrainingOptions") -> Self:
        """Refuses a table whose target does not suit the task."""

    @property
    def metric(self) -> str: ...

    # The target.

    def examples(self, table: Table) -> Examples:
        """With the targets, and the strata that splits keep even and scaling tells apart.

        It is called more than once for a table, so it prints nothing.
        """

    def weights(self, examples: Examples) -> Floats:
        """Each row's share of the score, with a mean of 1."""

    def check_seen(self, seen: Examples) -> None:
        """Warns of anything that holding rows out has left the search unable to learn."""

    # Fitting.

    @staticmethod
    def candidates(signal: Signal) -> Bools:
        """Which features of a signal's bank are worth selecting from."""

    def recipes(self, options: "TrainingOptions", signal: Signal | None) -> Recipes: ...

    def rank(
        self, selector: str, rows: TrainingSet, counts: tuple[int, ...], discounts: Discounts
    ) -> Ints:
        """Places in `rows.columns`, whose first k are the choice for each k of `counts`."""

    def shape(self, recipe: Recipe, front: FrontShape, conversion: ConversionShape) -> Shape: ...

    def fit(self, recipe: Recipe, rows: TrainingSet) -> Fitted | None:
        """None if the recipe gives no usable model on these rows."""

    def model(
        self, fitted: Any, validation: Predictions, table: Table, options: "TrainingOptions"
    ) -> Model:
        """What `fit` gave, named after `table`, with its head calibrated on `validation`."""

    # Measuring.

    def scores(self, predictions: Predictions) -> Scores: ...

    def failed(self, examples: Examples) -> Predictions:
        """What stands for the answers on a fold where a recipe gave no model."""

    def paired_test(self, first: Predictions, second: Predictions) -> PairedTest: ...

    def quick_score(
        self, X: Floats, train: Examples, new_X: Floats, new: Examples, k: int
    ) -> float:
        """How well k of these scaled columns serve a very quick learner, summed over `new`."""

    def baseline(
        self, rows: TrainingSet, folds: list[ValidationFold], held_out: Examples, settings: int
    ) -> Predictions | None:
        """The answers of an ordinary model on every feature, tuned on `folds` among `settings`."""

    def summary(self, scores: Any) -> dict[str, JsonValue]:
        """The figures of its `scores` that a model file keeps."""


# Putting a fitted scorer and its head together as a model of a table's columns.


def assemble(
    table: Table, columns: Ints, floating: FloatModel, integer: Quantised, head: AnyHead
) -> Model:
    return Model(
        columns=table.columns,
        features=tuple(table.names[column] for column in columns),
        label_column=table.roles.label,
        group_column=table.roles.group,
        recording_column=table.roles.recording,
        front=Columns(),
        conversion=integer.conversion,
        scorer=integer.scorer,
        head=head,
        floating=floating,
    )
