"""The form of `evaluate`'s results, and the parts that are the same for every task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data.words import counted
from lufe_edge.evaluation.answered import Answered, names_by_number
from lufe_edge.evaluation.separation import Separation
from lufe_edge.report.tables import Section, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Facts = dict[str, Any]  # plain JSON

WORST = 10  # how many mistakes, recordings or groups are shown
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class Findings:
    score: float | None  # higher is better; None if the labels do not say what is right
    facts: Facts  # what `--json` prints
    sentences: list[str]  # the verdict first
    sections: list[Section]
    charts: Callable[[], dict[str, "Figure"]] = dict  # by title; drawn only for a page

    def as_text(self) -> str:
        opening = "\n".join(map(printable, self.sentences))
        return "\n\n".join([opening, *(section.as_text() for section in self.sections)])


def with_common_findings(found: Findings, judged: Answered, n_answers: int) -> Findings:
    model, flags = judged.model, judged.flag_shares
    facts = {
        "task": model.head.task,
        "hash": model.hash,
        "rows": len(judged),
        **found.facts,
        "unknown_share": flags.get("unknown", 0.0),
        "flags": flags,
    }
    sentences = list(found.sentences)
    if common := [
        f"{share:.1%} {flag}" for flag, share in flags.items() if share >= _NOTABLE_SHARE
    ]:
        sentences.append(f"Flagged answers: {', '.join(common)}.")
    if unlabelled := n_answers - len(judged):
        sentences.append(f"Left out {counted(unlabelled, model.front.unit)} with no label.")
    return replace(found, facts=facts, sentences=sentences)


def measured_on(answered: Answered, units: Separation) -> str:
    """Such as "240 windows in 12 recordings"."""
    words = counted(len(answered), answered.model.front.unit)
    count = len(answered) if units.table.groups is None else len(np.unique(units.table.groups))
    return words if count == len(answered) else f"{words} in {counted(count, units.unit)}"


def by_recording_and_group(
    answered: Answered, figures: Callable[[Ints], Facts], *, with_silent: bool = False
) -> dict[str, list[Facts]]:
    """`figures` of the answers of each, under "recordings" and "groups" if the data has them.

    `with_silent` numbers the recordings that started no event on from the answers.
    """
    table, silent, found = answered.table, answered.silent, {}
    recordings = table.recordings if "recording" in answered.details or len(silent) else None
    for key, numbers, more, names in (
        ("recordings", recordings, silent.recordings, table.recording_names),
        ("groups", table.groups, silent.groups, table.group_names),
    ):
        if numbers is not None:
            if with_silent and more is not None:
                numbers = np.append(numbers, more)
            present, sizes = np.unique(numbers, return_counts=True)
            members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(sizes)[:-1])
            found[key] = [
                {"name": name, "rows": len(rows), **figures(rows)}
                for name, rows in zip(names_by_number(present, names), members, strict=True)
            ]
    return found


def details_of(answered: Answered, rows: Ints) -> list[Facts]:
    """These answers as `predict --details` prints them."""
    cells = answered.model.head.cells({name: each[rows] for name, each in answered.fields.items()})
    details = answered.details
    return [
        {name: column[row] for name, column in details.items()}
        | {name: column[place] for name, column in cells.items()}
        for place, row in enumerate(rows.tolist())
    ]


def section_of(
    title: str, entries: list[Facts], headings: dict[str, str], note: str = ""
) -> Section:
    """A row for each entry, and a column for each key of `headings` that any of them fills."""
    keys = [key for key in headings if any(entry.get(key) not in (None, "") for entry in entries)]
    rows = [[_cell(entry[key]) for key in keys] for entry in entries]
    return Section(title, [headings[key] for key in keys], rows, note)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
