"""Finding where a sound begins and ends, among columns of levels, as lufe_sound.h does.

Each band has a floor, which is its mean level at rest, and a spread about that floor. A column's
rise is the sum of what its bands have beyond both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Ints

# In columns.
SETTLING = 4  # after a reset, before a sound can begin
BEFORE = 2  # that are kept from before the first active one
PAUSE = 7  # with no activity, which end a clear sound; the answer comes with the next
FADING = 9  # with none of its body, which end any sound; noise may hide the middle of a faint one
LONGEST = 80  # what lasts longer is a change in the room, whose floor is then learnt afresh
SLOTS = 28  # that can be kept; a longer sound is kept at a half or a quarter of the detail

# In steps of level.
MARGIN = 6  # above the floor and twice the spread, from which a band counts
TO_BEGIN, TO_GO_ON = 24, 20  # of rise
FAINTEST = 92  # no fainter band begins a sound: a converter's last bit may flicker in silence
DROP = 60  # below a sound's peak, all is its echo or its background
JUMP = 50  # above the peak so far, the sound proper begins
BODY = 36  # below its peak lies its body. After it, nothing fainter begins, until that has sunk
CLEAR = 2000  # of summed rise

FIRST_SPREAD, _LARGEST_STEP = 48, 255  # in sixteenths, as floors and spreads are


@dataclass(frozen=True)
class Heard:
    """One sound. Its places are columns of the recording."""

    first: int
    last: int
    answered: int
    peak: int  # its highest level
    levels: Ints  # slots x bands
    floor: Ints
    rise: int  # summed over its active columns


def listen(levels: NDArray[Any], least_rise: int) -> Iterator[Heard]:
    """The sounds of one recording, whose rises sum to `least_rise` or more."""
    room, kept = _Room(), _Kept()
    first: int | None = None
    last = last_of_body = peak = total = echo = 0
    due: Heard | None = None
    for now, row in enumerate(levels):
        if due:  # a chip spends this column's time on the answer, so that fewer samples must wait
            yield due
            due = None
            continue
        column = row.tolist()
        rise, top = room.measure(column)
        echo = max(0, echo - 1)
        if first is None:
            begins = rise > TO_BEGIN and top > max(echo - BODY, FAINTEST)
        else:
            begins = top > peak + JUMP
        if begins:
            first, peak, total = now, top, 0
        if begins or first is None:
            kept.forget_all_but_latest()
        peak = max(peak, top)
        is_active = begins or (first is not None and rise > TO_GO_ON and top > peak - DROP)
        kept.add(column, is_active)
        if is_active:
            last, total = now, total + rise
            last_of_body = now if top > peak - BODY else last_of_body

        if first is None:
            room.follow(column)
        elif now - last_of_body >= FADING or (now - last >= PAUSE and total >= CLEAR):
            if total >= least_rise:
                floor = np.array(room.floor) >> 4
                due = Heard(first, last, now + 1, peak, kept.sound(), floor, total)
                echo = max(echo, peak)
            first, kept = None, _Kept()
        elif now - first >= LONGEST:
            first, kept, room = None, _Kept(), _Room()


class _Room:
    def __init__(self) -> None:
        self.floor: list[int] = []
        self._spread: list[int] = []
        self._limits: list[int] = []  # none until it has settled
        self._age = 0

    def measure(self, column: list[int]) -> tuple[int, int]:
        """The rise, and the highest level of the bands that have a share in it."""
        rise = top = 0
        for level, limit in zip(column, self._limits, strict=False):
            if level > limit:
                rise += level - limit
                top = level if level > top else top  # quicker than max
        return rise, top

    def follow(self, column: list[int]) -> None:
        """Quickly at first, and then over about a second."""
        if not self._age:
            self.floor = [level << 4 for level in column]
            self._spread = [FIRST_SPREAD] * len(column)
        self._age += 1
        slowness = min(self._age.bit_length(), 5)
        of_floor, of_spread = min(slowness, 4), max(slowness, 3)
        floor, spread = self.floor, self._spread
        for band, level in enumerate(column):
            step = (level << 4) - floor[band]
            size = abs(step)
            if size > _LARGEST_STEP:  # the floor may still fall by more
                step, size = min(step, _LARGEST_STEP), _LARGEST_STEP
            floor[band] += step >> of_floor
            spread[band] += (size - spread[band]) >> of_spread
        if self._age >= SETTLING:
            self._limits = [((f + 2 * s) >> 4) + MARGIN for f, s in zip(floor, spread, strict=True)]


class _Kept:
    """The columns of the sound in hand. A slot holds the highest levels of `stride` of them."""

    def __init__(self) -> None:
        self._slots: list[list[int]] = []
        self._stride, self._room_in_last, self._n_active = 1, 0, 0

    def forget_all_but_latest(self) -> None:
        self._slots, self._stride, self._room_in_last = self._slots[-BEFORE:], 1, 0

    def add(self, column: list[int], is_active: bool) -> None:
        slots = self._slots
        if self._room_in_last:
            slots[-1] = list(map(max, slots[-1], column))
            self._room_in_last -= 1
        elif len(slots) < SLOTS or is_active:
            if len(slots) == SLOTS:
                slots[:] = [list(map(max, *slots[i : i + 2])) for i in range(0, SLOTS, 2)]
                self._stride *= 2
            slots.append(column)
            self._room_in_last = self._stride - 1
        if is_active:
            self._n_active = len(slots)

    def sound(self) -> Ints:
        return np.array(self._slots[: self._n_active + 1])
