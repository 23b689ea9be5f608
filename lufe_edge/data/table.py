"""What every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.model.fronts.bands import Rate

_BOUNDARIES = "labels", "groups", "recordings", "stretches"
_PER_ROW = *_BOUNDARIES, "targets", "times", "row_numbers", "files", "timeline", "ends", "serials"
_LONGEST_STEP = 2.5  # usual steps; a longer one is a pause, and says nothing of the rate
_RATE_DIGITS = 5
# A radio link or a sensor's buffer hands over a few samples at a time, at least once a second.
_FEWEST_BURSTS, _LARGEST_BURST = 4, 48
_SHORTEST_WAIT, _LONGEST_WAIT, _LONGEST_STEP_IN_BURST = 0.005, 1.1, 0.0025  # seconds


@dataclass(frozen=True)
class Clock:
    """Where the rows' times came from."""

    column: str | None = None  # None where the format states its rate, as WAV does
    unit: str = "seconds"  # that the column was taken in, in words
    stated: bool = True  # False where nothing in the data names the unit


@dataclass(frozen=True)
class Roles:
    """The parts that the source's columns were given."""

    label: str | None = None
    group: str | None = None
    recording: str | None = None
    group_guessed: bool = False  # by a column's name or by the paths, with no flag
    kept: frozenset[str] = frozenset()  # the features that --keep vouches for
    full_width: tuple[str, ...] = ()  # the features with the constant and duplicate ones still in


@dataclass(frozen=True)
class AsRead:
    """How the source was read, so that later data can be read alike."""

    gap_markers: tuple[str, ...] = ()  # cells that were read as empty
    line_channels: int | None = None  # where each line held a window of so many channels
    path_pattern: str | None = None  # by which a folder's paths were read
    renames: tuple[tuple[str, str], ...] = ()  # classes' old names, each with its new one
    wav_bits: Literal[16] | None = None  # the scale that WAV samples were put on, if there were any
    units: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # as the files state them
    sound_rate: Rate | None = None  # where the rows are columns of levels, their samples' rate
    has_test_half: bool = False  # whether `read_like` finds other rows in the same source


@dataclass(frozen=True)
class Table:
    """Numeric columns, with what is known about each row."""

    source: str  # how messages name the data
    names: tuple[str, ...]
    values: Any  # rows x names, float64, NaN where empty: an ndarray, or a scipy CSR array
    labels: Strings | None = None  # spelt as in the file
    groups: Ints | None = None
    recordings: Ints | None = None  # numbered by a column, by file, or by blank lines
    targets: Floats | None = None  # a regressor's, in place of `labels`; NaN where empty
    stretches: Ints | None = None  # rises wherever rows of the source were left out
    times: Floats | None = None  # seconds, NaN where empty; may start again with each recording
    row_numbers: Ints | None = None  # each row's place in its file, as an editor counts it
    files: NDArray[Any] | None = None  # in a folder, the path of each row's file

    privileged: frozenset[str] = frozenset()  # names that exist only at training time
    group_names: tuple[str, ...] = ()  # by the numbers in `groups`
    recording_names: tuple[str, ...] = ()  # by the numbers in `recordings`
    clock: Clock | None = None  # there with `times`
    window: int | None = None  # the shortest recording's samples, where each is one example
    roles: Roles = Roles()
    as_read: AsRead = AsRead()

    still: tuple[str, ...] = ()  # set by a detector: columns that normal running never moves
    timeline: Floats | None = None  # set by a split: rows within 1 are never on both sides
    ends: Ints | None = None  # where the rows are windows, each one's last row among the samples
    serials: Ints | None = None  # set by training: each row's place in the table that it was given

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def columns(self) -> tuple[str, ...]:
        """What a full-width row holds at prediction time, in order."""
        names = self.roles.full_width or self.names
        return tuple(name for name in names if name not in self.privileged)

    @property
    def rate(self) -> float | None:
        """Rows a second, by the clock. For one recording's rate, `take` its rows first."""
        if self.times is None:
            return None
        return rate_of(np.where(self.starts()[1:], np.nan, np.diff(self.times)))

    def where(self, row: int) -> str:
        number = row + 1 if self.row_numbers is None else self.row_numbers[row]
        return f"row {number} of {self.source if self.files is None else self.files[row]}"

    def dense(self, columns: Ints | None = None) -> Floats:
        """All columns, or those at the given indices, as an ordinary array."""
        values = self.values if columns is None else self.values[:, columns]
        return np.asarray(values if isinstance(values, np.ndarray) else values.toarray())

    def as_inputs(self, names: tuple[str, ...]) -> Self:
        """With only these columns. Levels stand together for their sound, and stay as they are."""
        if self.as_read.sound_rate:
            return self
        values = self.dense(np.array([self.names.index(name) for name in names]))
        return replace(self, names=names, values=values)

    def take(self, rows: Ints | Bools) -> Self:
        """The same columns, with only these rows."""
        taken = {name: column[rows] for name, column in self._present(_PER_ROW).items()}
        return replace(self, values=self.values[rows], **taken)

    def with_roles(self, **changes: Any) -> Self:
        return replace(self, roles=replace(self.roles, **changes))

    def keeping(self, kept: Bools) -> Self:
        """Only these rows, remembering that those either side of a gap are not neighbours."""
        return replace(self, stretches=np.cumsum(~kept, dtype=np.int64)).take(kept)

    def starts(self) -> Bools:
        """The rows that no window may reach back across: a new recording, group or label, a gap."""
        starts: Bools = np.arange(len(self)) == 0
        for column in self._present(_BOUNDARIES).values():
            starts[1:] |= column[1:] != column[:-1]
        return starts

    def _present(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: column for name in names if (column := getattr(self, name)) is not None}


def rate_of(steps: Floats) -> float | None:
    """From the seconds between rows. By their mean, since a coarse clock gives 3, 3, 4 ms."""
    if not (steps > 0).any():
        return None
    if len(waits := waits_between_bursts(steps)):
        periods = np.add.reduceat(steps, waits)[:-1]  # NaN across a break
        whole = (periods > 0) & (periods <= 2 * _LONGEST_STEP * np.median(steps[waits]))
        if whole.any():
            return float(f"{np.diff(waits)[whole].sum() / periods[whole].sum():.{_RATE_DIGITS}g}")
    usual = steps[(steps >= 0) & (steps <= _LONGEST_STEP * np.median(steps[steps > 0]))]
    return float(f"{1 / usual.mean():.{_RATE_DIGITS}g}")


def waits_between_bursts(steps: Floats) -> Ints:
    """Which steps lie between bursts, if rows were stamped as they arrived. Otherwise none."""
    forwards, none = steps[steps >= 0], np.empty(0, np.int64)
    if not len(forwards) or (usual := np.median(forwards)) > _LONGEST_STEP_IN_BURST:
        return none
    waits = np.flatnonzero(steps > max(5 * usual, _SHORTEST_WAIT))
    if len(waits) < max(_FEWEST_BURSTS, len(forwards) // _LARGEST_BURST):
        return none
    wait, size = np.median(steps[waits]), np.median(np.diff(waits))
    return waits if size * usual < wait <= _LONGEST_WAIT and size > 1 else none
