"""Settling the one sample rate that a signal's model is for."""

import logging
from dataclasses import replace

from lufe_edge.data import Table
from lufe_edge.data.resampling import Factors, factor_between, for_model_at, resampled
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

_STRAY = 0.05  # of the samples; a rate that has fewer does not decide the model's


def at_one_rate(samples: Table, asked: float | None) -> tuple[Table, float | None]:
    """The samples and their rate: `asked`, to which they are resampled, or else the clock's.

    A model would learn a difference of rate in place of the signal, so there is never one left.
    """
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
        if not others:
            return samples, usual
        common = (
            rate
            for rate in others
            if sum(len(run.rows) for run in rates[rate]) > _STRAY * len(samples)
            and not is_misread(samples, rate, usual)
        )
        asked = min([usual, *common])
        log.info(f"The recordings differ in rate, so {hertz(asked)} is taken; --rate sets another")

    if not any(same_rate(rate, asked) for rate in rates):
        misread = [rate for rate in rates if is_misread(samples, rate, asked)]
        if misread and samples.times is not None:
            log.info(f"The clock names no unit, so it is read in the one that gives {hertz(asked)}")
            samples = replace(samples, times=samples.times * misread[0] / asked, clock=None)
            return at_one_rate(samples, asked)
    factors: Factors = {}
    for rate, runs in rates.items():
        if same_rate(rate, asked) or is_misread(samples, rate, asked):
            continue
        if (factor := factor_between(rate, asked)) is None:
            raise LufeError(
                f"The samples of {names_of(runs, samples)}, at {hertz(rate)}, are too far from "
                f"--rate {asked:g} to be resampled",
                "Give --rate in samples a second. If the clock was misread, name its unit in the "
                "column's heading, as in 'time [us]'",
            )
        factors |= {run.rows.start: factor for run in runs}
    if not factors:
        return samples, asked
    log.info(f"Resampling to {hertz(asked)}. The rate, {how_read(samples)}, is {each}")
    if others and max(factors.values()) > 1:
        log.warning(
            f"What was recorded at {hertz(min(rates))} has nothing above {hertz(min(rates) / 2)}, "
            f"and a model can learn that. --rate {min(rates):.4g} is safer"
        )
    return resampled(samples, factors, asked), asked


def like_training(test: Table, rate: float | None, *, resample: bool) -> Table:
    """Samples to test on, treated as those were that a model for `rate` is trained on."""
    if resample:
        return at_one_rate(test, rate)[0]
    return test if rate is None else for_model_at(rate, test)
