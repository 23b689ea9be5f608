"""Several sensors' sheets side by side, joined on time."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data.interpret.columns.clock import in_unit_of, is_written_as_time, timed
from lufe_edge.data.interpret.columns.features import bookkeeping
from lufe_edge.data.interpret.columns.roles import flag_to_use
from lufe_edge.data.interpret.folder.stacking import with_points
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import rate_of
from lufe_edge.data.words import LABEL_NAMES, fold
from lufe_edge.errors import LufeError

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
    header, columns = [], []
    covered = np.ones(len(base), bool)
    for sensor, sheet in sensors.items():
        rows, heard = latest(sheet, base)
        if 2 * rates[sensor] >= max(rates.values()):  # a slow one has gaps instead
            covered &= heard
        for place in measured[sensor]:
            name, full = sheet.names[place], f"{sensor}.{sheet.names[place]}"
            header.append(full if counts[fold(name)] > 1 or fold(full) in expected else name)
            column = sheet.columns[place][rows]
            columns.append(np.where(rows < 0, "" if column.dtype == cells.TEXT else np.nan, column))
    if not covered.any():
        raise LufeError(
            f"The times in {' and '.join(each.source for each in sensors.values())} do not overlap",
            _SAME_CLOCK,
        )
    header += [base.names[place] for place in about]
    columns += [base.columns[place] for place in about]
    return replace(base, header=tuple(header), columns=columns, units=()).take(covered)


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
