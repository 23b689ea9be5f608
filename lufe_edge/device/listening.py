"""Listening to a sketch that prints its readings, and answering them as they come."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data.matching import Wanted, locate
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read import cells
from lufe_edge.data.read.printed import Reading, ReadingFinder
from lufe_edge.data.read.sheet import typed_sheet
from lufe_edge.data.timing import same_rate
from lufe_edge.data.words import counted, listed
from lufe_edge.device.link.transport import POLL_SECONDS, Transport
from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.model.heads import Fields
from lufe_edge.model.smoothing import smoothed

log = logging.getLogger(__name__)

_LONGEST_LINE = 2**16
_SILENT_READS = 3  # the first line is trusted only after a silence
_MOST_ROWS_KEPT = 4096  # for the sake of a channel's last reading
_LEAST_PAUSE = 0.5  # seconds; a shorter one may be only the computer's delay
_FEW_PERIODS = 4
_SECONDS_TO_JUDGE, _LINES_TO_JUDGE = 3, 10  # a rate by
_SECONDS_BETWEEN_WARNINGS = 10  # of one kind


class Listener:
    """Readings from the bytes of a port, which may be opened in the middle of a line."""

    def __init__(self, finder: ReadingFinder) -> None:
        self._finder = finder
        self._unfinished = b""
        self._silences_wanted = _SILENT_READS

    def readings_in(self, data: bytes) -> Iterator[Reading | None]:
        """Takes what one read gave, even if that is nothing. None marks a gap in the signal."""
        if not data and not self._unfinished:
            self._silences_wanted -= 1
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for line in lines:
            is_whole = self._silences_wanted <= 0 and len(line) < _LONGEST_LINE
            self._silences_wanted = 0
            yield from self._finder.feed(line.decode(errors="replace"), is_whole=is_whole)

    def no_readings(self, port: str) -> LufeError:
        heard = self._finder.last_skipped
        return LufeError(
            f"No readings came from {port}" + (heard and f"; it printed {heard[:60]!r}"),
            "Check --baud, and that the sketch prints lines of numbers, as that of "
            "`lufe-edge logger` does",
        )


def column_names(printed: Iterable[str]) -> list[str]:
    """What `record` calls the values of a line."""
    return [name or f"channel{number}" for number, name in enumerate(printed, 1)]


class Follower:
    """Answers rows a few at a time, as `Model.answer` would answer them all at once."""

    def __init__(self, model: Model, *, use_float: bool = False, smooth: int = 1) -> None:
        self._model, self._use_float, self._smooth = model, use_float, smooth
        self.restart()

    def restart(self) -> None:
        """The next row begins a recording. As on a device, an event that has begun is dropped."""
        self._rows: Floats = np.empty((0, len(self._model.inputs)))
        self._recent = self._model.answer(self._rows).fields
        self._smoothed(self._recent)  # refuses a `smooth` that does not suit the model

    def answers(self, rows: Floats) -> tuple[Floats, Fields]:
        """The answers that these rows complete, and the row that completes each."""
        front, n_old = self._model.front, len(self._rows)
        spent, rows = front.first_needed(self._rows), np.vstack([self._rows, rows])
        # A window that begins in a gap rests on a reading from before it.
        if front.keeps_samples and np.isnan(rows[spent:][:1]).any() and spent < _MOST_ROWS_KEPT:
            spent = 0
        self._rows = rows = rows[spent:]
        due = front.due(rows, _first_of(len(rows)))
        new = np.flatnonzero(due >= n_old - spent)
        if not len(new):
            return rows[:0], _taken(self._recent, slice(0))
        fields = self._model.answer(rows, _first_of(len(rows)), use_float=self._use_float).fields
        return rows[due[new]], self._smoothed(_taken(fields, new))

    def _smoothed(self, new: Fields) -> Fields:
        n_old = len(self._recent["flags"])
        fields = {name: np.concatenate([self._recent[name], new[name]]) for name in new}
        self._recent = _taken(fields, slice(-self._smooth, None))
        if self._smooth == 1:
            return new
        starts = _first_of(len(fields["flags"]))
        return _taken(fields, smoothed(self._model, fields, starts, self._smooth)[n_old:])


def _first_of(count: int) -> Bools:
    return np.asarray(np.arange(count) == 0)


def _taken(fields: Fields, which: slice | np.ndarray) -> Fields:
    return {name: values[which] for name, values in fields.items()}


class LiveAnswers:
    """A model's answers to a board that runs the logger, with a watch on its rate and sensors."""

    def __init__(
        self,
        model: Model,
        options: ReadOptions,
        *,
        use_float: bool = False,
        smooth: int = 1,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.count = 0  # of the answers so far
        self.model, self._wanted, self._clock = model, Wanted.by(model, options), clock
        self._follower = Follower(model, use_float=use_float, smooth=smooth)
        self._finder = ReadingFinder(first_name=model.columns[0])
        self._listener = Listener(self._finder)
        self._places: list[int] = []  # of the model's inputs in a line
        self._few_periods = _FEW_PERIODS / (model.front.sample_rate or math.inf)
        self._heard_at = self._sensed_at = -math.inf  # the last reading, and the last with a number
        self._timed_from: float | None = None
        self._lines_timed = 0
        self._warned_at: dict[str, float] = {}

    def run(
        self, port: Transport, should_stop: Callable[[], bool], timeout: float
    ) -> Iterator[Fields]:
        """Until told to stop, or until the board or its sensors have failed for `timeout` s."""
        self._sensed_at, silent_reads = self._clock(), 0
        try:
            while not should_stop():
                data = port.read()
                silent_reads = 0 if data else silent_reads + 1
                if silent_reads * POLL_SECONDS > _LEAST_PAUSE + self._few_periods:
                    self._after_a_pause()
                yield from self._answer(list(self._listener.readings_in(data)), port.name)
                if self._clock() - self._sensed_at > timeout + self._few_periods:
                    raise self._failure(port.name, timeout)
        except LufeError as error:
            if not self.count:
                raise
            cause = f"Stopped after {counted(self.count, 'answer')}: {error.cause}"
            raise LufeError(cause, error.remedy) from error

    def _after_a_pause(self) -> None:
        """As when the board is reset. Without the model's rate, a pause may be the usual one."""
        if self.model.front.sample_rate and self._timed_from is not None:
            self._warn(
                "pause",
                f"The readings paused, where the model needs {self.model.front.sample_rate:g} a "
                "second, so the window starts again",
            )
            self._follower.restart()
            self._timed_from = None

    def _answer(self, readings: list[Reading | None], port: str) -> Iterator[Fields]:
        rows: list[list[float]] = []
        for reading in readings:
            if reading is not None:
                rows.append(self._inputs_in(reading, port))
            elif self.model.front.keeps_samples:
                yield from self._answer_rows(rows)
                rows = []
                self._follower.restart()
                text = self._finder.last_skipped[:60]
                self._warn("gap", f"The readings broke off at {text!r}, so the window starts again")
        yield from self._answer_rows(rows)
        self._check_rate(sum(reading is not None for reading in readings))

    def _inputs_in(self, reading: Reading, port: str) -> list[float]:
        if not self._places:
            names = column_names(reading.names)
            is_named = any(reading.names) or set(self.model.inputs) <= set(names)
            columns = [np.array([value], cells.TEXT) for value in reading.values]
            sheet = typed_sheet(f"The sketch on {port}", names if is_named else None, columns)
            try:
                self._places = locate(sheet, self._wanted).inputs
            except LufeError as error:
                raise LufeError(
                    f"The model reads {listed(self.model.inputs)}, but the sketch on {port} "
                    f"prints {listed(names) if is_named else counted(len(names), 'value')}",
                    "Upload the logger that the data was recorded with",
                ) from error
        gaps = self._wanted.options.missing
        values = (cells.reading(reading.values[place], ".", gaps) for place in self._places)
        return [math.nan if value is None else value for value in values]

    def _answer_rows(self, rows: list[list[float]]) -> Iterator[Fields]:
        if not rows:
            return
        values, self._heard_at = np.array(rows), self._clock()
        if not (has_failed := np.isnan(values).all(axis=1)).all():
            self._sensed_at = self._heard_at
        if has_failed.any():
            self._warn("NaN", "The sensors give only NaN, and get no answer. Check their wiring")
        last_rows, fields = self._follower.answers(values)
        if len(sensed := np.flatnonzero(~np.isnan(last_rows).all(axis=1))):
            self.count += len(sensed)
            yield _taken(fields, sensed)

    def _check_rate(self, n_lines: int) -> None:
        if not n_lines or not (needed := self.model.front.sample_rate):
            return
        if self._timed_from is None:
            self._timed_from, self._lines_timed = self._clock(), 0
            return
        self._lines_timed += n_lines
        seconds = self._clock() - self._timed_from
        if seconds < _SECONDS_TO_JUDGE or self._lines_timed < _LINES_TO_JUDGE:
            return
        if not same_rate(rate := self._lines_timed / seconds, needed):
            self._warn(
                "rate",
                f"The board prints {rate:.4g} readings a second, and the model needs {needed:g}, "
                "so its answers will be wrong. Correct SAMPLES_PER_SECOND in my_sensors.h",
            )

    def _warn(self, kind: str, sentence: str) -> None:
        if self._clock() - self._warned_at.get(kind, -math.inf) > _SECONDS_BETWEEN_WARNINGS:
            self._warned_at[kind] = self._clock()
            log.warning(sentence)

    def _failure(self, port: str, timeout: float) -> LufeError:
        if not self._places:
            return self._listener.no_readings(port)
        if self._heard_at > self._sensed_at:
            return LufeError(
                f"The sensors on {port} have given only NaN for {timeout:g} s",
                "Check their wiring and their power",
            )
        return LufeError(
            f"No reading has come from {port} for {timeout:g} s",
            "Check the board and its sensors, or raise --timeout",
        )
