"""Which samples of a recording lie in each labelled range."""

import logging
from collections.abc import Sequence

import numpy as np

from lufe_edge.arrays import Floats, Strings
from lufe_edge.data.interpret.columns.clock import read_clock
from lufe_edge.data.interpret.folder.joining import with_times
from lufe_edge.data.interpret.folder.listings import CLOCK, SAMPLES, Entry, Range
from lufe_edge.data.read.cells import TEXT
from lufe_edge.data.read.sheet import Sheet, typed_sheet
from lufe_edge.data.words import counted, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_OVERRUN = 0.1  # of a recording's length. A range that is drawn by hand may pass its end by so much
_NAME_THE_UNIT = (
    "Times are in seconds, unless the header has names such as start_ms or start_sample. If each "
    "label is for a whole file, remove those columns"
)


def labels_in_ranges(sheet: Sheet, entries: Sequence[Entry]) -> Strings:
    """Each sample's label, which is empty outside every range and where two disagree."""
    ranges = [entry.range for entry in entries if entry.range]
    axis, spans, unit = _axis(with_times(sheet), ranges, entries[0].where)
    step, first, last = _extent(axis)
    slack = _OVERRUN * (last - first)
    order = np.argsort(axis, kind="stable")
    rising = axis[order]
    names = list(dict.fromkeys(["", *(entry.label or "" for entry in entries)]))
    codes, disputed = np.zeros(len(sheet), np.int64), np.zeros(len(sheet), bool)
    notices: dict[str, str] = {}
    for entry, (start, end) in zip(entries, spans.tolist(), strict=True):
        what = f"The range {quoted(entry.label or '')} ({entry.where})"
        if not start <= end:
            raise LufeError(f"{what} ends before it starts", "Correct its start or its end")
        if start > last or end < first or start < first - slack or end > last + slack:
            side = "starts before the start" if start < first else "runs past the end"
            raise LufeError(
                f"{what} {side} of {sheet.source}, which lasts {last - first:,.6g} {unit}",
                f"Correct it. {_NAME_THE_UNIT}",
            )
        if end > last + step:
            notices.setdefault(
                "end", f"{what} runs past the end of {sheet.source}, and is cut there"
            )
        # A moment early, so that rounding cannot move a sample that lies on a boundary.
        rows = order[slice(*np.searchsorted(rising, np.array([start, end]) - step / 100))]
        if not len(rows):
            notices.setdefault("empty", f"{what} holds no sample, and is passed over")
        elif code := names.index(entry.label or ""):
            if (before := codes[rows]).any():
                other = names[before[before > 0][0]]
                notices.setdefault("overlap", f"{what} overlaps one of {quoted(other)}")
                disputed[rows] |= (before > 0) & (before != code)
            codes[rows] = code
    if disputed.any():
        count = counted(int(disputed.sum()), "sample")
        notices["overlap"] += f". Ranges that disagree leave {count} with no label"
    for notice in notices.values():
        log.warning(notice)
    return np.array(names)[np.where(disputed, 0, codes)]


def _axis(sheet: Sheet, ranges: list[Range], where: str) -> tuple[Floats, Floats, str]:
    """Each sample's place and each range's ends in one measure, and the name of that measure."""
    unit, is_dated = ranges[0].unit, isinstance(ranges[0].start, str)
    spans = np.array([[_seconds(each.start), _seconds(each.end)] for each in ranges])
    if unit == SAMPLES or (unit == CLOCK and sheet.times is None and not is_dated):
        return np.arange(len(sheet), dtype=np.float64), spans, "samples"
    if sheet.times is None:
        raise LufeError(
            f"{sheet.source} has no clock to find the range of {where} by",
            "Give it a column of times, or count samples under the header start_sample, "
            "end_sample and label",
        )
    if (np.diff(sheet.times) < -10 * _extent(sheet.times)[0]).any():
        raise LufeError(
            f"The clock starts again in {sheet.source}, so a range could mean two places",
            "Give each recording a file of its own",
        )
    place = sheet.find(sheet.clock.column) if sheet.clock and sheet.clock.column else None
    if unit in (None, CLOCK) and place is not None and not is_dated:
        written = sheet.values(place)[0]
        if not np.isnan(written).all() and (unit == CLOCK or _fits(written, spans)):
            return written, spans, f"in its column {quoted(sheet.names[place])}"
    if unit not in (None, CLOCK) and not is_dated:
        spans = spans * float(unit or 1)
    is_absolute = _fits(sheet.times, spans)
    return sheet.times - (0 if is_absolute else np.nanmin(sheet.times)), spans, "seconds"


def _extent(axis: Floats) -> tuple[float, float, float]:
    """The usual step, the first place, and the place after the last."""
    steps = np.diff(axis)
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0
    return step, float(np.nanmin(axis)), float(np.nanmax(axis)) + step


def _fits(axis: Floats, spans: Floats) -> bool:
    """Whether the ranges read as this clock's values, and not as the time since it began."""
    step, first, last = _extent(axis)
    inside = (spans[:, 0] >= first - step) & (spans[:, 0] < last)
    return bool(inside.mean() > 0.5 and np.median(np.diff(spans)) > 2 * step)


def _seconds(moment: float | str) -> float:
    if not isinstance(moment, str):
        return moment
    clock = read_clock(typed_sheet("", None, [np.array([moment], dtype=TEXT)]), 0)
    return float(clock[0][0]) if clock else np.nan
