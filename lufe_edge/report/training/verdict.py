"""What a task says of a training run. The terminal and the page add what all tasks share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lufe_edge.report.tables import Section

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


@dataclass(frozen=True, kw_only=True)
class Verdict:
    scale: Scale
    answers: str  # what the model answers with, such as "3 classes"
    headline: str  # a sentence on the unseen rows, which leads with an interval
    warnings: list[str] = field(default_factory=list)  # reasons not to ship the model
    remarks: list[str] = field(default_factory=list)
    svm: str | None = None  # what `plain_svm` and `all_features_svm` are; None if there are none
    trivial: tuple[str, float] | None = None  # a model that reads nothing, and its score
    sections: list[Section] = field(default_factory=list)  # only the page has room for them
    charts: Callable[[], dict[str, "Figure"]] = dict  # by title; drawn only for the page
