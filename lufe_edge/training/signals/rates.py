"""Settling the one sample rate that a signal's model is for."""

import logging
from dataclasses import replace
from fractions import Fraction

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.read import limits
from lufe_edge.data.timing import (
    by_rate,
    ended_at_jumps,
    for_model_at,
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


def at_one_rate(samples: Table, asked: float | None) -> tuple[Table, float | None]:
    """The samples and their rate: `asked`, to which they are resampled, or else the clock's."""
    samples = ended_at_jumps(samples)
    rates = by_rate(runs_of(samples))
    if not rates:
        return samples, asked
    usual, *others = rates
    each = "; ".join(f"{hertz(rate)} in {names_of(runs, samples)}" for rate, runs in rates.items())
    if asked is None:
        advice = ". If that is wrong, name the unit in the column's heading, as in 'time [us]'"
        is_guessed = samples.clock is not None and not samples.clock.stated
        log.info(f"The rate is {hertz(usual)}, {how_read(samples)}{advice * is_guessed}")
        if others:
            log.warning(
                f"The recordings differ in rate: {each}. A model can learn the rate in place of "
                f"the signal. Give --rate {min(rates):.4g} to resample them all to that"
            )
        return samples, usual

    if not any(same_rate(rate, asked) for rate in rates):
        misread = [rate for rate in rates if is_misread(samples, rate, asked)]
        if misread and samples.times is not None:
            log.info(f"The clock names no unit, so it is read in the one that gives {hertz(asked)}")
            samples = replace(samples, times=samples.times * misread[0] / asked, clock=None)
            return at_one_rate(samples, asked)
    factors = {
        run.rows.start: _factor(rate, asked)
        for rate, runs in rates.items()
        if not same_rate(rate, asked)
        for run in runs
    }
    if not factors:
        return samples, asked
    log.info(f"Resampling to {hertz(asked)}. The rate, {how_read(samples)}, is {each}")
    if others and max(factors.values()) > 1:
        log.warning(
            f"What was recorded at {hertz(min(rates))} has nothing above {hertz(min(rates) / 2)}, "
            f"and a model can learn that. --rate {min(rates):.4g} is safer"
        )
    return _resampled(samples, factors, asked), asked


def like_training(test: Table, rate: float | None, *, resample: bool) -> Table:
    """Samples to test on, treated as those were that a model for `rate` is trained on."""
    if resample:
        return at_one_rate(test, rate)[0]
    return test if rate is None else for_model_at(rate, test)


def _factor(rate: float, asked: float) -> Fraction:
    if not 1 / _MOST_DOWN <= asked / rate <= _MOST_UP:
        raise LufeError(
            f"Samples at {hertz(rate)} are too far from --rate {asked:g} to be resampled",
            "Give --rate in samples a second. If the clock was misread, name its unit in the "
            "column's heading, as in 'time [us]'",
        )
    return Fraction(asked / rate).limit_denominator(_MOST_DOWN)


def _resampled(samples: Table, factors: dict[int, Fraction], rate: float) -> Table:
    """`factors` are by each run's first row. A new sample has the labels of the one before it."""
    assert samples.times is not None
    runs = [(run.rows, factors.get(run.rows.start, Fraction(1))) for run in runs_of(samples)]
    counts = [int((len(rows) - 1) * factor) + 1 for rows, factor in runs]
    limits.CELLS.check(sum(counts) * len(samples.names), f"{samples.source} at {hertz(rate)}")
    old, sources, values, times = samples.dense(), [], [], []
    for (rows, factor), count in zip(runs, counts, strict=True):
        before = np.arange(count) * factor.denominator // factor.numerator
        sources.append(rows.start + before)
        values.append(_interpolated(old[rows.start : rows.stop], factor, before))
        times.append(samples.times[rows.start] + np.arange(count) / rate)
    marked = replace(samples, stretches=np.cumsum(samples.starts()))
    taken = marked.take(np.concatenate(sources))
    window = samples.window and min(counts)
    return replace(taken, values=np.vstack(values), times=np.concatenate(times), window=window)


def _interpolated(values: Floats, factor: Fraction, before: Ints) -> Floats:
    """Through a low-pass filter. A channel with gaps keeps its readings, each at its own time."""
    if factor == 1 or len(values) < 2:
        return values[before]
    has_reading = np.isfinite(values)
    latest = np.maximum.accumulate(np.where(has_reading, np.arange(len(values))[:, None], 0))[
        before
    ]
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
