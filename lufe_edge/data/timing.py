"""What a signal's clock says: where its recordings break off, and the rate of each."""

import logging
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data.table import Table, waits_between_bursts
from lufe_edge.data.words import counted, listed, quoted

log = logging.getLogger(__name__)


_JUMP = 5  # long steps; a few lost samples end nothing
_LONG_STEP = 0.9  # a quantile, since a radio link delivers its samples in bursts
_SAME_RATE = 1.1  # a loop that is timed by delay() drifts by several percent
_FEWEST_TICKS, _FEWEST_EVEN_TICKS = 8, 3  # of the clock, to tell a rate by


@dataclass(frozen=True)
class Run:
    """Samples with no break among them."""

    rows: range
    rate: float | None  # None if the clock ticks too seldom to tell


def runs_of(table: Table) -> list[Run]:
    """If all are too short to tell their own rates, they share the table's."""
    ranges, times = _ranges(table.starts()), table.times
    rates = [None if times is None else _rate(times[rows.start : rows.stop]) for rows in ranges]
    shared = None if any(rates) else table.rate
    return [Run(rows, rate or shared) for rows, rate in zip(ranges, rates, strict=True)]


def ended_at_jumps(table: Table) -> Table:
    """With a start wherever the clock leaps forwards or back, so that no window spans the leap."""
    if table.times is None:
        return table
    starts, jumps = table.starts(), np.zeros(len(table), bool)
    for rows in _ranges(starts):
        jumps[rows.start + 1 : rows.stop] = _jumps(np.diff(table.times[rows.start : rows.stop]))
    if not jumps.any():
        return table
    log.info(
        f"The clock jumps {counted(int(jumps.sum()), 'time')}, first at "
        f"{table.where(int(jumps.argmax()))}. Each jump ends a recording"
    )
    return replace(table, stretches=np.cumsum(starts | jumps))


def same_rate(first: float, second: float) -> bool:
    return 1 / _SAME_RATE <= first / second <= _SAME_RATE


def by_rate(runs: list[Run]) -> dict[float, list[Run]]:
    """The runs that share a rate, under its mean. The rate with the most samples comes first."""
    alike: list[list[tuple[float, Run]]] = []
    for rate, run in sorted(((r.rate, r) for r in runs if r.rate), key=lambda timed: timed[0]):
        if not (alike and same_rate(rate, alike[-1][len(alike[-1]) // 2][0])):
            alike.append([])
        alike[-1].append((rate, run))
    found = {}
    for members in sorted(alike, key=lambda each: -sum(len(run.rows) for _, run in each)):
        mean = np.average([rate for rate, _ in members], weights=[len(r.rows) for _, r in members])
        found[float(f"{mean:.5g}")] = sorted((r for _, r in members), key=lambda r: r.rows.start)
    return found


def hertz(rate: float) -> str:
    return f"{rate:,.0f} Hz" if rate >= 100 else f"{rate:.3g} Hz"


def name_of(run: Run, table: Table) -> str:
    """Its file if that holds no other, or else its recording, or else where it starts."""
    row, files = run.rows.start, table.files
    if files is not None and np.count_nonzero(files == files[row]) == len(run.rows):
        return str(files[row])
    if table.recordings is not None and table.recording_names and table.roles.recording:
        return f"recording {quoted(table.recording_names[table.recordings[row]])}"
    return table.source if len(run.rows) == len(table) else f"the run from {table.where(row)}"


def names_of(runs: list[Run], table: Table, most: int = 3) -> str:
    names = ", ".join(dict.fromkeys(name_of(run, table) for run in runs[:most]))
    return names + (f" and {len(runs) - most:,} more" if len(runs) > most else "")


def how_read(table: Table) -> str:
    """Completes "The rate is 100 Hz, ..."."""
    clock = table.clock
    if clock is None or clock.column is None:
        return "as the file states"
    column = f"by the column {listed([clock.column])}"
    return f"{column}, {'in' if clock.stated else 'taken to be in'} {clock.unit}"


def is_misread(table: Table, rate: float, known: float) -> bool:
    """Whether a clock with no stated unit gives `known` in another unit, or only counts rows."""
    if table.clock is None or table.clock.stated or table.times is None:
        return False
    counts_rows = np.mean(np.isclose(np.diff(table.times), 1e-3)) > _LONG_STEP
    return bool(counts_rows) or any(same_rate(rate * 1000.0**n, known) for n in (-2, -1, 1, 2))


def _ranges(starts: Bools) -> list[range]:
    return [range(*ends) for ends in pairwise([*np.flatnonzero(starts).tolist(), len(starts)])]


def _jumps(steps: Floats) -> Bools:
    forwards = steps[steps > 0]
    if not len(forwards):
        return steps < 0
    long = np.quantile(forwards, _LONG_STEP, method="lower")
    if len(waits := waits_between_bursts(steps)):
        long = max(long, np.median(steps[waits]))
    return np.asarray((steps > _JUMP * long) | (steps < -long))


def _rate(times: Floats) -> float | None:
    """From tick to tick, so that a clock which is coarser than the samples gives it too."""
    timed = np.flatnonzero(~np.isnan(times))
    ticks = timed[1:][np.diff(times[timed]) > 0]
    if len(waits := waits_between_bursts(np.diff(times))):
        return float((waits[-1] - waits[0]) / (times[waits[-1]] - times[waits[0]]))
    if len(ticks) < _FEWEST_EVEN_TICKS or (steps := np.diff(times[ticks])).sum() <= 0:
        return None
    if len(ticks) < _FEWEST_TICKS and steps.max() > _SAME_RATE * steps.min():
        return None
    return float((ticks[-1] - ticks[0]) / (times[ticks[-1]] - times[ticks[0]]))
