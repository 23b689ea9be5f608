"""Bringing samples to another rate: a whole table, or a recording that is still arriving."""

import logging
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data.read import limits
from lufe_edge.data.table import Table
from lufe_edge.data.timing import (
    by_rate,
    ended_at_jumps,
    hertz,
    how_read,
    is_misread,
    names_of,
    runs_of,
    same_rate,
)
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_MOST_UP, _MOST_DOWN = 10, 1000  # times the rate; more is a mistake in a unit
_MOST_DOWN_IF_GUESSED = 30  # beyond this, the next unit would lie nearer
_FILTER_REACH = 10  # of `resample_poly`, in samples at the lower rate

Factors = dict[int, Fraction]
"""New samples for each old one, by the first row of each run that needs resampling."""


def for_model_at(trained: float, table: Table) -> Table:
    """Ended at its jumps as in training, and at the model's rate."""
    table = ended_at_jumps(table)
    factors, notices = factors_for_model(trained, table)
    for level, notice in notices:
        log.log(level, notice)
    return resampled(table, factors, trained) if factors else table


def factors_for_model(trained: float, table: Table) -> tuple[Factors, list[tuple[int, str]]]:
    """With what to tell the user, and at which level."""
    is_guessed = table.clock is not None and not table.clock.stated
    factors: Factors = {}
    notices = []
    for rate, runs in by_rate(runs_of(table)).items():
        if same_rate(rate, trained) or is_misread(table, rate, trained):
            continue
        found = f"The rate of {names_of(runs, table)} is {hertz(rate)}, {how_read(table)}"
        factor = factor_between(rate, trained)
        if factor is None or (is_guessed and factor * _MOST_DOWN_IF_GUESSED < 1):
            raise LufeError(
                f"{found}, too far from the model's {hertz(trained)} to be resampled",
                "If the clock was misread, name its unit in the column's heading, as in "
                f"'time [us]'. Otherwise record at {hertz(trained)}, or train with --rate",
            )
        factors |= {run.rows.start: factor for run in runs}
        notice = f"{found}, so it is resampled to the model's {hertz(trained)}"
        if factor > 1:
            notice += f". It holds nothing above {hertz(rate / 2)}, which the model may need"
        notices.append((logging.WARNING if factor > 1 else logging.INFO, notice))
    return factors, notices


def factor_between(rate: float, wanted: float) -> Fraction | None:
    """None if the two are too far apart."""
    if not 1 / _MOST_DOWN <= wanted / rate <= _MOST_UP:
        return None
    return Fraction(wanted / rate).limit_denominator(_MOST_DOWN)


def resampled(samples: Table, factors: Factors, rate: float) -> Table:
    """Each has the labels and row number of the old sample before it, which `serials` gives."""
    assert samples.times is not None
    runs = [(run.rows, factors.get(run.rows.start, Fraction(1))) for run in runs_of(samples)]
    counts = [int((len(rows) - 1) * factor) + 1 for rows, factor in runs]
    limits.CELLS.check(sum(counts) * len(samples.names), f"{samples.source} at {hertz(rate)}")
    old, sources, values, times = samples.dense(), [], [], []
    for (rows, factor), count in zip(runs, counts, strict=True):
        before = _before(count, factor)
        sources.append(rows.start + before)
        values.append(_interpolated(old[rows.start : rows.stop], factor, before))
        times.append(samples.times[rows.start] + np.arange(count) / rate)
    serials = np.arange(len(samples))
    numbers = serials + 1 if samples.row_numbers is None else samples.row_numbers
    taken = replace(samples, serials=serials, row_numbers=numbers).take(np.concatenate(sources))
    window = samples.window and min(counts)
    return replace(taken, values=np.vstack(values), times=np.concatenate(times), window=window)


class Resampler:
    """Of one recording, piece by piece. A new sample waits for the old ones that it rests on."""

    def __init__(self, factor: Fraction, n_channels: int) -> None:
        self._factor = factor
        self._reach = math.ceil(_FILTER_REACH / min(float(factor), 1))
        self._old = np.empty((0, n_channels))
        self._given = 0  # new samples, counted from the first of `_old`

    def more(self, values: Floats, *, has_ended: bool) -> Floats:
        """The new samples that these complete."""
        up, down = self._factor.as_integer_ratio()
        self._old = old = np.vstack([self._old, values])
        last = len(old) - 1 - (0 if has_ended else self._reach)
        if (count := last * up // down + 1) <= self._given:
            return old[:0]
        new = _interpolated(old, self._factor, _before(count, self._factor))[self._given :]
        spent = max(0, last - self._reach) // down  # whole cycles, which keeps the filter's phase
        self._old, self._given = old[spent * down :], count - spent * up
        return new


def _before(count: int, factor: Fraction) -> Ints:
    return np.arange(count) * factor.denominator // factor.numerator


def _interpolated(values: Floats, factor: Fraction, before: Ints) -> Floats:
    """Through a low-pass filter. A channel with gaps keeps its readings, each at its own time."""
    if factor == 1 or len(values) < 2:
        return values[before]
    has_reading = np.isfinite(values)
    read_at = np.where(has_reading, np.arange(len(values))[:, None], 0)
    latest = np.maximum.accumulate(read_at)[before]
    is_new = np.diff(latest, axis=0, prepend=-1) > 0
    found = np.where(is_new, np.take_along_axis(values, latest, axis=0), np.nan)
    if (whole := has_reading.all(axis=0)).any():
        from scipy.signal import resample_poly  # slow to import, and seldom needed

        level = values[:, whole].mean(axis=0)  # the filter's ripple would turn it into a tone
        varying = resample_poly(
            values[:, whole] - level, *factor.as_integer_ratio(), padtype="edge"
        )
        found[:, whole] = level + varying[: len(before)]
    return found
