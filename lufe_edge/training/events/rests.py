"""Events as they might have been in a stream, with rest on either side.

A recording is often cut so close to its event that the window reaches past it. `predict` repeats
the recording's ends there, but in the field the sensor goes on reading. A model that had seen only
the repeats would learn their perfect stillness.
"""

from collections.abc import Sequence

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.model import Events
from lufe_edge.model.fronts.window import last_readings
from lufe_edge.model.recordings import final_rows, first_rows

_BLOCK, _QUIETEST = 8, 0.1  # samples; and the quantile of such blocks that is taken as rest
_QUIETEST_NOISE = 0.55  # what that quantile is, for white noise of size 1
_NOISES = 0.1, 1.5  # the range of a made-up rest's noise, as multiples of the recordings'
_MOST_NOISE = 1 / 6  # of a threshold, so that a made-up rest starts no event


def readings(samples: Table, channels: Sequence[str]) -> Floats:
    """With every gap bridged."""
    values = samples.dense(np.array([samples.names.index(name) for name in channels]))
    held = last_readings(np.where(np.isfinite(values), values, np.nan), samples.starts())
    return np.where(np.isnan(held), np.nanmedian(held, axis=0), held)


def resting_noise(values: Floats, starts: Bools) -> Floats:
    """Of each channel, from its second differences, which a smooth movement hardly adds to.

    It is at least half the channel's smallest step, since a reading that is stuck may flicker.
    """
    steps = np.abs(np.diff(values, axis=0))[~starts[1:]]
    smallest = np.nan_to_num(steps.min(axis=0, where=steps > 0, initial=np.inf), posinf=0)
    bends = np.diff(values, 2, axis=0)[~(starts[1:-1] | starts[2:])]
    if len(bends) < _BLOCK:
        return np.asarray(smallest / 2)
    blocks = bends[: len(bends) // _BLOCK * _BLOCK].reshape(-1, _BLOCK, values.shape[1])
    quietest = np.quantile(np.sqrt(np.square(blocks).mean(axis=1) / 6), _QUIETEST, axis=0)
    return np.asarray(np.maximum(quietest / _QUIETEST_NOISE, smallest / 2))


def margin(front: Events) -> int:
    """The rows that `between_rests` gives on each side of an event's window."""
    return front.trigger.baseline + front.window // 2


def between_rests(samples: Table, front: Events, onsets: Ints, seed: int) -> Floats:
    """Onsets x rows x channels: what was recorded around each, and beyond that a made-up rest."""
    values, starts = readings(samples, front.channels), samples.starts()
    rng, n = np.random.default_rng(seed), len(onsets)
    rows = onsets[:, None] + np.arange(-margin(front), front.window + margin(front))
    firsts, finals = first_rows(starts)[onsets, None], final_rows(starts)[onsets, None]
    recorded = values[rows.clip(firsts, finals)]

    # Where a recording was cut in mid-movement, its end says little about where the sensor rests.
    active = front.trigger.active(front.samples(values, starts)[0], starts)
    near = np.arange(front.trigger.baseline)
    cut_first = active[np.minimum(firsts + near, finals)][:, : len(near) // 2 + 1].any(axis=1)
    cut_final = active[np.maximum(finals - near, firsts)][:, : len(near) // 2 + 1].any(axis=1)
    returns = rng.uniform(size=n) < 0.5
    moved = np.where(rows < firsts, (cut_first & returns)[:, None], (cut_final & returns)[:, None])
    levels = np.where(moved[..., None], np.median(values, axis=0), recorded)

    noise, sizes = resting_noise(values, starts), front.thresholds
    loudest = max(noise[front.channels.index(name)] / size for name, size in sizes.items())
    low, high = np.log(_NOISES)
    scales = np.exp(rng.uniform(low, high, (n, 1, 1))) / max(1, loudest / _MOST_NOISE)
    rests = levels + scales * noise * rng.normal(size=recorded.shape)
    is_beyond = (rows < firsts) | (rows > finals)
    return np.asarray(np.where(is_beyond[..., None], rests, recorded))
