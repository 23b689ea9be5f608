"""Checking a signal's recordings before training: their rate, their lengths and their units."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data import Table
from lufe_edge.data.resampling import Factors, factor_between, for_model_at, resampled
from lufe_edge.data.timing import (
    Run,
    by_rate,
    ended_at_jumps,
    hertz,
    how_read,
    is_misread,
    names_of,
    runs_of,
    same_rate,
)
from lufe_edge.data.words import counted, listed, quoted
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


# Naming the recordings that training cannot use, or that it should not.


_FAR = 8  # times the size of every usual recording; g against m/s² is the nearest slip of a unit
_FEWEST_TO_COMPARE = 4
_MOST_ODD_SHARE = 0.2
_SURELY_A_UNIT = 100  # times; within one class, no take is so much stronger than another
_GRAVITY = 8.5, 11.5  # the ratio of m/s² to g, give or take the movement


def check_recordings(samples: Table, window: int, *, needs_every_label: bool = True) -> None:
    runs = runs_of(samples)
    _check_lengths(runs, samples, window, needs_every_label)
    check_scales([run for run in runs if len(run.rows) >= window], samples)


def _check_lengths(runs: list[Run], samples: Table, window: int, needs_every_label: bool) -> None:
    if not (short := [run for run in runs if len(run.rows) < window]):
        return
    lengths = [len(run.rows) for run in short]
    advice = "Lower --window, give --window auto, or give --events if each recording is one gesture"
    if len(short) == len(runs):
        raise LufeError(
            f"No window of {window} samples fits {samples.source}: its longest run with one "
            f"recording and one label has {max(lengths)}",
            f"{advice}, and check that the rows are in time order",
        )
    among = f"{len(short):,} of {len(runs):,}"
    if samples.labels is not None:
        labels = samples.labels
        lost, every = (Counter(str(labels[run.rows.start]) for run in it) for it in (short, runs))
        gone = [label for label in lost if lost[label] == every[label]]
        if gone and needs_every_label:
            raise LufeError(f"No recording of {listed(gone)} is {window} samples long", advice)
        among = ", ".join(f"{n} of the {every[c]} of {quoted(c)}" for c, n in lost.most_common(5))
    log.warning(
        f"Left out for being shorter than the window of {window} samples: "
        f"{counted(len(short), 'recording')} ({among}), namely {names_of(short, samples)}. "
        f"The shortest has {min(lengths)}. {advice}"
    )


def check_scales(runs: list[Run], samples: Table) -> None:
    """Against the recordings with the same label, since one class may well be far louder."""
    values, labels = samples.dense(), samples.labels
    _refuse_two_units(runs, samples)
    alike: dict[str, list[Run]] = {}
    for run in runs:
        alike.setdefault("" if labels is None else labels[run.rows.start], []).append(run)
    if min(map(len, alike.values())) < _FEWEST_TO_COMPARE:
        alike = {"": runs}
    odd: list[tuple[float, Run]] = []
    for members in alike.values():
        sizes = np.array([_size(values[run.rows.start : run.rows.stop]) for run in members])
        odd += [(ratio, members[place]) for place, ratio in _far_from_the_rest(sizes).items()]
    for is_larger in (True, False):
        if found := [(ratio, run) for ratio, run in odd if (ratio > 1) == is_larger]:
            log.warning(
                f"The readings in {names_of([run for _, run in found], samples)} are about "
                f"{_times(found[0][0])} than those of the other recordings. If the unit differs, "
                "convert them or leave them out"
            )


def _refuse_two_units(runs: list[Run], samples: Table) -> None:
    """A gap in size that runs through a class. One between classes is what tells them apart."""
    if samples.labels is None or samples.files is None or samples.as_read.wav_bits:
        return
    every = samples.dense()
    sized = [(_size(every[run.rows.start : run.rows.stop]), run) for run in runs]
    sized = sorted((each for each in sized if each[0] > 0), key=lambda each: each[0])
    sizes, firsts = np.array([size for size, _ in sized]), [run.rows.start for _, run in sized]
    labels, files = samples.labels[firsts], samples.files[firsts]
    for cut in np.flatnonzero(sizes[1:] > _FAR * sizes[:-1]) + 1:
        sides = slice(cut), slice(cut, None)
        odd, usual = sorted(sides, key=lambda side: (len(set(labels[side])), len(sizes[side])))
        if not set(labels[odd]) <= set(labels[usual]) or set(files[odd]) & set(files[usual]):
            continue
        peers = np.isin(labels[usual], labels[odd])
        ratio = float(np.median(sizes[odd]) / np.median(sizes[usual][peers]))
        factor, named = max(ratio, 1 / ratio), [run for _, run in sized[odd]]
        # Gravity gives a steady level, which no stronger movement would multiply.
        level = np.nanmedian(every[named[0].rows.start : named[0].rows.stop], axis=0)
        is_steady = 2 * np.nanmax(np.abs(level)) > sizes[odd][0]
        if factor >= _SURELY_A_UNIT or (is_steady and _GRAVITY[0] < factor < _GRAVITY[1]):
            raise LufeError(
                f"The readings in {names_of(named, samples)} are about {_times(ratio)} than those "
                "of the same class in other files, so their unit seems to differ",
                "Convert them or move them away. If they are right, make them a class of their own",
            )


def _times(ratio: float) -> str:
    factor = float(f"{max(ratio, 1 / ratio):.2g}")
    return f"{factor:,.0f} times {'larger' if ratio > 1 else 'smaller'}"


def _size(values: Floats) -> float:
    """Of the largest channel, whatever a few glitches say."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    return float(np.quantile(sizes, 0.9, axis=0).max())


def _far_from_the_rest(sizes: Floats) -> dict[int, float]:
    """The few beyond a wide gap at either end, each with its ratio to the median."""
    order = np.array([place for place in np.argsort(sizes) if sizes[place] > 0], int)
    if len(order) < _FEWEST_TO_COMPARE:
        return {}
    rising, most = sizes[order], max(1, int(_MOST_ODD_SHARE * len(order)))
    odd: set[int] = set()
    for cut in np.flatnonzero(rising[1:] > _FAR * rising[:-1]) + 1:
        odd.update(*(side.tolist() for side in np.split(order, [cut]) if len(side) <= most))
    return {place: float(sizes[place] / np.median(rising)) for place in sorted(odd)}
