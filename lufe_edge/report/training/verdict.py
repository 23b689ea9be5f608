"""What a task says of a training run. The terminal and the page add what all tasks share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lufe_edge.data.words import counted
from lufe_edge.evaluation.scores import Interval
from lufe_edge.report.data import groups_counted
from lufe_edge.report.tables import Section
from lufe_edge.training.result import TrainingResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Scale:
    """How to write the score that the search went by."""

    name: str  # as it stands within a sentence, such as "balanced accuracy" or "AUROC"
    is_share: bool  # a share is written in percent, and any other score as a decimal

    @property
    def heading(self) -> str:
        return self.name[0].upper() + self.name[1:]

    def score(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else f"{value:.3f}"

    def gain(self, value: float) -> str:
        return f"{100 * value:+z.1f} points" if self.is_share else f"{value:+z.3f}"

    def with_interval(self, score: float, interval: Interval) -> str:
        if math.isinf(interval.low):
            return f"{self.score(score)} (from too little data to say how sure that is)"
        low, high = (self.score(end).removesuffix("%") for end in interval)
        return f"{self.score(score)} (95% interval {low} to {high})"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    scale: Scale
    answers: str  # what the model answers with, such as "3 classes"
    headline: str  # a sentence on the unseen rows
    warnings: list[str] = field(default_factory=list)  # reasons not to ship the model
    findings: list[str] = field(default_factory=list)  # that everybody should read
    remarks: list[str] = field(default_factory=list)  # for --verbose and the page
    svm: str | None = None  # what the baseline is, and its privileged kin; None if there is none
    trivial: tuple[str, float] | None = None  # a model that reads nothing, and its score
    sections: list[Section] = field(default_factory=list)  # only the page has room for them
    charts: Callable[[], dict[str, "Figure"]] = dict  # by title; drawn only for the page


def tested_on(result: TrainingResult) -> str:
    """The rows behind the score, to follow it in a sentence."""
    rows, model = result.measured.rows, result.model
    count = counted(rows.count, model.front.unit)
    if rows.test_file is not None:
        return f"on {count} of {rows.test_file}"
    if rows.n_units and rows.unit == "group":
        count = groups_counted(rows.n_units, model.group_column)
    elif rows.n_units and rows.unit != "block":
        count = counted(rows.n_units, rows.unit)
    return f"on {count}, each held out in turn" if rows.in_turn else f"on {count} held out"
