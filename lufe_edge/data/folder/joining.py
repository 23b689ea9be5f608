"""Several sheets as one: below each other, or side by side and joined on time."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data import units
from lufe_edge.data.clock import in_unit_of, is_written_as_time, timed
from lufe_edge.data.columns import bookkeeping, flag_to_use
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.cells import TEXT, Column, holds, looks_numeric, number, texts
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import rate_of
from lufe_edge.data.words import LABEL_NAMES, counted, fold, quoted, tidy
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_LABELS_APART = (
    ". If one holds the other's labels, save both in one file: as its last column, or as X and y "
    "in an .npz"
)


def stacked(sheets: Sequence[Sheet], labels: Strings | None, source: str) -> Sheet:
    """`labels` has one for each row, and is used unless the format holds labels of its own."""
    first = next((sheet for sheet in sheets if sheet.header), sheets[0])
    stated = units.merged(sheet.stated_units for sheet in sheets)
    sheets = [with_points(_aligned(sheet, first)) for sheet in sheets]
    lengths = [len(sheet) for sheet in sheets]
    first_blocks = np.cumsum([0] + [sheet.blocks[-1] + 1 for sheet in sheets[:-1]])
    if len(own := [sheet.labels for sheet in sheets if sheet.labels is not None]) == len(sheets):
        labels = np.concatenate(own)
    times = [sheet.times for sheet in sheets if sheet.times is not None]
    return Sheet(
        source,
        first.header,
        [_end_to_end(parts) for parts in zip(*(sheet.columns for sheet in sheets), strict=True)],
        np.concatenate([sheet.lines for sheet in sheets]),
        np.concatenate([sheet.blocks for sheet in sheets]) + np.repeat(first_blocks, lengths),
        files=np.repeat(np.array([sheet.source for sheet in sheets], dtype=object), lengths),
        labels=labels,
        units=first.units,
        units_of_parts=stated,
        wav_bits=next(filter(None, (sheet.wav_bits for sheet in sheets)), None),
        times=np.concatenate(times) if len(times) == len(sheets) else None,
        clock=first.clock if len(times) == len(sheets) else None,
        window=min(sheet.window or 0 for sheet in sheets) or None,
    )


def _aligned(sheet: Sheet, first: Sheet) -> Sheet:
    """With its columns in the order of the folder's first file."""
    if sheet.names == first.names:
        return sheet
    if sheet.header is None and len(sheet.names) == len(first.names):
        log.info(f"{sheet.source} has no header, so it takes that of {first.source}")
        return sheet
    if sheet.header is None:
        may_be_labels = 1 in (len(sheet.names), len(first.names))
        raise LufeError(
            f"{sheet.source} has {counted(len(sheet.names), 'value')} on each line, and "
            f"{first.source} has {len(first.names):,}",
            "Give every file in the folder the same columns, or move the odd one away"
            + (_LABELS_APART if may_be_labels else ""),
        )
    found = [sheet.find(name) for name in first.names]
    places = [place for place in found if place is not None]
    if len(places) == len(first.names) == len(sheet.names):
        return replace(sheet, columns=[sheet.columns[place] for place in places])
    has, lacks = (first, sheet) if None in found else (sheet, first)
    name = next(name for name in has.names if lacks.find(name) is None)
    raise LufeError(
        f"{has.source} has a column {quoted(name)}, and {lacks.source} has not",
        "Give every file in the folder the same header, or move the odd one away",
    )


def with_points(sheet: Sheet) -> Sheet:
    """Files may differ in their decimal marks."""
    if sheet.mark == ".":
        return sheet
    for place, column in enumerate(sheet.columns):
        points = holds(column, ".")
        points[points] = [number(cell) is not None for cell in column[points].tolist()]
        if points.any():
            raise sheet.stray_word(place, points)
    columns = [
        np.strings.replace(column, ",", ".") if any(map(looks_numeric, column)) else column
        for column in sheet.columns
    ]
    return replace(sheet, columns=columns, mark=".")


def _end_to_end(parts: tuple[Column, ...]) -> Column:
    if any(part.dtype == TEXT for part in parts):
        parts = tuple(p if p.dtype == TEXT else np.array(texts(p), dtype=TEXT) for p in parts)
    return np.concatenate(parts)


# Several sensors' sheets side by side, joined on time.

_SAME_CLOCK = "Give each recording's sensors the same clock, or move the odd file away"


def with_times(sheet: Sheet) -> Sheet:
    return timed(sheet, range(len(sheet.columns)))


def joined(sensors: dict[str, Sheet], expected: Collection[str]) -> Sheet:
    """On the clock of the fastest sensor. Each of the others gives its latest reading."""
    sensors = {name: with_times(with_points(sheet)) for name, sheet in sensors.items()}
    longest = max(sensors.values(), key=len)
    sensors = {name: in_unit_of(longest, sheet) for name, sheet in sensors.items()}
    rates = {name: _rate(sheet) for name, sheet in sensors.items()}
    base = next(sensors[name] for name in sensors if rates[name] >= 0.9 * max(rates.values()))
    limits.check_shape(len(base), sum(len(each.columns) for each in sensors.values()), base.source)
    repeated = _repeated(list(sensors.values()), expected)
    measured = {name: _measured(sheet, repeated) for name, sheet in sensors.items()}
    counts = Counter(fold(sensors[name].names[p]) for name in sensors for p in measured[name])
    about = [p for p in range(len(base.columns)) if _describes_rows(base, p, repeated)]
    header, columns, stated = [], [], {}
    covered = np.ones(len(base), bool)
    for sensor, sheet in sensors.items():
        rows, heard = latest(sheet, base)
        if 2 * rates[sensor] >= max(rates.values()):  # a slow one has gaps instead
            covered &= heard
        for place in measured[sensor]:
            name, full = sheet.names[place], f"{sensor}.{sheet.names[place]}"
            header.append(full if counts[fold(name)] > 1 or fold(full) in expected else name)
            stated[fold(header[-1])] = {tidy(sheet.unit(place)): sheet.source}
            column = sheet.columns[place][rows]
            columns.append(np.where(rows < 0, "" if column.dtype == cells.TEXT else np.nan, column))
    if not covered.any():
        raise LufeError(
            f"The times in {' and '.join(each.source for each in sensors.values())} do not overlap",
            _SAME_CLOCK,
        )
    header += [base.names[place] for place in about]
    columns += [base.columns[place] for place in about]
    whole = replace(base, header=tuple(header), columns=columns, units=(), units_of_parts=stated)
    return whole.take(covered)


def _rate(sheet: Sheet) -> float:
    return 0.0 if sheet.times is None else rate_of(np.diff(sheet.times)) or 0.0


def _repeated(sheets: list[Sheet], expected: Collection[str]) -> set[str]:
    """The columns asked for by name that hold the same values in each file, as a label does."""

    def values(sheet: Sheet, name: str) -> frozenset[str] | None:
        place = sheet.find(name)
        return None if place is None else frozenset(cells.texts(sheet.columns[place]))

    asked = set(map(fold, sheets[0].names)).intersection(expected) if len(sheets) > 1 else ()
    return {name for name in asked if len({values(sheet, name) for sheet in sheets}) == 1}


def _describes_rows(sheet: Sheet, place: int, repeated: Collection[str]) -> bool:
    """A label or a subject, which each sensor's file repeats."""
    name, first = sheet.names[place], cells.first_filled(sheet.columns[place])
    if fold(name) in (*LABEL_NAMES, "activity", *repeated) or flag_to_use(name):
        return True
    is_text = cells.is_word(first) and not is_written_as_time(first)
    return is_text and bool(sheet.values(place)[1].all())


def _measured(sheet: Sheet, repeated: Collection[str]) -> list[int]:
    return [
        place
        for place in range(len(sheet.columns))
        if not _describes_rows(sheet, place, repeated)
        and not (sheet.clock and sheet.clock.column == sheet.names[place])
        and bookkeeping(sheet, place, sheet.values(place)[0]) in (None, "empty")
    ]


def latest(sheet: Sheet, base: Sheet) -> tuple[Ints, Bools]:
    """For each row of `base`: the sheet's latest row or -1, and whether its sensor was running."""
    if sheet.times is None or base.times is None or np.array_equal(sheet.times, base.times, True):
        if len(sheet) != len(base):
            raise LufeError(
                f"{sheet.source} and {base.source} differ in length, and one has no clock",
                _SAME_CLOCK,
            )
        return np.arange(len(base)), np.ones(len(base), bool)
    order = _in_time_order(sheet.times, sheet)
    times, step = sheet.times[order], 1 / (_rate(base) or np.inf)
    # A reading that comes within half a step belongs to this row, though it is a moment late.
    places = np.searchsorted(times, base.times + step / 2, "right") - 1
    last = times[-1] + max(step / 2, 0.99 / (_rate(sheet) or np.inf))
    return np.where(places < 0, -1, order[places]), (places >= 0) & (base.times <= last)


def _in_time_order(times: Floats, sheet: Sheet) -> Ints:
    if (back := np.diff(times) < -10 / (_rate(sheet) or np.inf)).any():
        raise LufeError(
            f"The clock starts again in {sheet.where(int(back.argmax()) + 1)}, so its rows cannot "
            "be joined to another sensor's",
            "Give each recording files of its own",
        )
    return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
