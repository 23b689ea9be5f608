"""Which column is the clock, and what it says in seconds."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data.read import cells
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Clock
from lufe_edge.data.words import ENOUGH_TO_JUDGE, fold, words_in

_UNIT = r"([ _]?[\[(]?(s|secs?|seconds|[mnu\u03bc]s|utc|unix)[\])]?)?"
_SURELY_TIME = re.compile(
    rf"(time|(.*[ _])?(time[ _]?stamp|date[ _]?time)|date|millis|micros|seconds_elapsed){_UNIT}"
)
_PERHAPS_TIME = re.compile(rf"(ts?|ms|zeit|epoch?|ticks?|seconds){_UNIT}|.*(time|elapsed).*")
_IN_SECONDS = re.compile(r".*[\[(](s|secs?|seconds|[mnu\u03bc]s)[\])]")
_COPY_NUMBER = re.compile(r"[ ._]?\(?\d+\)?$")  # as in X[s].1, time_2 and Time (3)
_PACKED = re.compile(  # 20170224_145003, and the forms that file names take
    r"((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])[-_ T]?"
    r"([01]\d|2[0-3])[-_.:]?([0-5]\d)[-_.:]?([0-5]\d)(?:[-_.,:](\d{1,9})|(\d{3}|\d{6}))?Z?"
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d:\d\d([.,:]\d+)?")
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}([ T,]+\d\d?:\d\d.*)?")
TIME_UNITS = {  # seconds in each, and how it is written
    "nanoseconds": (1e-9, r"ns(ec)?|nano(s|sec|seconds)?"),
    "microseconds": (1e-6, r"[u\u03bc]s(ec)?|micro(s|sec|seconds)"),
    "milliseconds": (1e-3, r"ms(ec)?|milli(s|sec|seconds)"),
    "seconds": (1.0, r"s|secs?|seconds"),
    "minutes": (60.0, r"mins?|minutes"),
    "hours": (3600.0, r"h|hours"),
}
EVEN_STEPS = 0.9  # of a clock's steps lie within a quarter of the usual one
_DATES = "dates and times"  # in place of a unit
_CLOCKS_AMONG = 16  # first columns, where one is looked for that another keeps time with
_UNIX_TIMES = 1e9, 4e9  # seconds, from 2001 to 2096


def is_named_as_clock(name: str) -> bool:
    return bool(_SURELY_TIME.fullmatch(fold(name)))


def is_written_as_time(cell: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(cell) or _DATE.fullmatch(cell) or _PACKED.fullmatch(cell))


def is_clock(sheet: Sheet, place: int, values: Floats) -> bool:
    """By its name; by a likely name on values that run forwards; or first, and rising evenly.

    A second clock is known by its name too, or by keeping time with the first.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(values)
    if _is_named(sheet, place, steps):
        return True
    if (
        len(values)
        and values[0] > 1e13
        and _PACKED.fullmatch(cells.first_filled(sheet.columns[place]))
    ):
        return runs_on(steps)
    if len(values) < ENOUGH_TO_JUDGE or np.count_nonzero(steps > 0) < 0.95 * len(steps):
        return False
    if place:
        return _keeps_time(sheet, place, steps)
    if np.mean(steps == 1) >= 0.95:  # a row number
        return False
    is_whole = (values == np.round(values)).all()
    return bool(are_even(steps) or is_whole or np.nanmin(values) > _UNIX_TIMES[0])


def _is_named(sheet: Sheet, place: int, steps: Floats) -> bool:
    name = fold(sheet.header[place]) if sheet.header else ""
    if is_named_as_clock(name):
        return True
    if _has_likely_name(name):
        return runs_on(steps)
    with_unit = (_COPY_NUMBER.sub("", name), f"[{fold(sheet.unit(place)).strip('[]()')}]")
    return any(map(_IN_SECONDS.fullmatch, with_unit)) and runs_on(steps) and are_even(steps)


def _has_likely_name(name: str) -> bool:
    names = fold(name), _COPY_NUMBER.sub("", fold(name))
    is_sensor = re.fullmatch(r"(ts?|ms)[ _]?\d+", names[0])  # T1 is a temperature
    return not is_sensor and any(is_named_as_clock(n) or _PERHAPS_TIME.fullmatch(n) for n in names)


def are_even(steps: Floats) -> bool:
    steps = steps[~np.isnan(steps)]  # a slower sensor's column ends sooner
    usual = np.median(steps)
    return bool(np.mean(abs(steps - usual) <= usual / 4) >= EVEN_STEPS)


def _keeps_time(sheet: Sheet, place: int, steps: Floats) -> bool:
    """Whether it gains as much as a column that is plainly a clock, in any unit from s to ns."""
    for other in range(min(len(sheet.columns), _CLOCKS_AMONG)) if are_even(steps) else ():
        if other == place:
            continue
        values = sheet.values(other)[0]
        is_text = np.isnan(values[0]) or values[0] > 1e13
        if is_text and is_written_as_time(first := cells.first_filled(sheet.columns[other])):
            values = _from_text(cells.texts(sheet.columns[other]), first)
        elif not _is_named(sheet, other, np.diff(values)):
            continue
        theirs = np.diff(values)
        both = (steps > 0) & (theirs >= 0) & (np.diff(sheet.blocks) == 0)
        gains = theirs[both].sum() * 1000.0 ** np.arange(-3, 4)
        if both.any() and np.isclose(gains, steps[both].sum(), rtol=0.02, atol=0).any():
            return True
    return False


def runs_on(steps: Floats) -> bool:
    """As a clock or a counter does: forwards, but for the odd leap back when it starts again."""
    forwards, back = steps[steps > 0], -steps[steps < 0]
    return len(forwards) > 3 * len(back) and bool((back > 2 * np.median(forwards)).all())


def timed(sheet: Sheet, places: Iterable[int]) -> Sheet:
    """With its rows' times, if its format or one of these columns gives them."""
    if sheet.times is not None:
        return sheet
    found = [reading for place in places if (reading := read_clock(sheet, place))]
    if not found:
        return sheet
    # Of a date and a time of day, the one that ticks more often.
    times, clock = max(found, key=lambda each: (np.sum(np.diff(each[0]) > 0), each[1].stated))
    return replace(sheet, times=times, clock=clock)


def in_unit_of(other: Sheet, sheet: Sheet) -> Sheet:
    """Where nothing states its clock's unit: a reading each second would pass for milliseconds."""
    own, theirs = sheet.clock, other.clock
    if not own or own.stated or sheet.times is None or not theirs or theirs.column != own.column:
        return sheet
    if theirs.unit in (own.unit, _DATES):
        return sheet
    times = sheet.times / TIME_UNITS[own.unit][0] * TIME_UNITS[theirs.unit][0]
    return replace(sheet, times=times, clock=theirs)


def read_clock(sheet: Sheet, place: int) -> tuple[Floats, Clock] | None:
    """The column in seconds, if it is a clock that mostly runs forwards."""
    column, name = sheet.columns[place], sheet.names[place]
    first = cells.first_filled(column)
    dates = _from_text(cells.texts(column), first) if is_written_as_time(first) else None
    if dates is not None and not (first.isdigit() and np.isnan(dates).mean() > 0.1):
        times, clock = dates, Clock(name, _DATES)
    elif place == 0 or _has_likely_name(name) or _IN_SECONDS.fullmatch(fold(name)):
        values = sheet.values(place)[0]
        values = np.where(np.isinf(values), np.nan, values)
        if np.isnan(values).all() or not is_clock(sheet, place, values):
            return None
        unit = _named_unit(f"{name} {sheet.unit(place)}") or _unix_unit(values)
        clock = Clock(name, unit or _likely_unit(values), stated=unit is not None)
        times = values * TIME_UNITS[clock.unit][0]
    else:
        return None
    return (times, clock) if len(times) == 1 or _forwards(times) > 0 else None


def _forwards(times: Floats) -> int:
    steps = np.diff(times)
    return int(np.sum(steps > 0) - 3 * np.sum(steps < 0))


def _named_unit(name: str) -> str | None:
    written = words_in(name)[::-1]  # in "seconds_elapsed [ms]", the last word is right
    units = (
        u for word in written for u, (_, form) in TIME_UNITS.items() if re.fullmatch(form, word)
    )
    return next(units, None)


def _unix_unit(values: Floats) -> str | None:
    """Times since 1970 show their unit by their size."""
    first, last = _UNIX_TIMES
    usual = np.nanmedian(values)
    fitting = (
        unit for unit, (size, _) in TIME_UNITS.items() if size <= 1 and first < usual * size < last
    )
    return next(fitting, None)


def _likely_unit(values: Floats) -> str:
    """Milliseconds, unless the numbers rule them out."""
    if np.nanmedian(values) * 1e-3 > _UNIX_TIMES[1]:  # Android counts from the phone's start
        return "nanoseconds"
    steps = np.diff(values)
    return "seconds" if (steps > 0).any() and np.median(steps[steps > 0]) < 1 else "milliseconds"


def _from_text(written: list[str], first: str) -> Floats:
    import pandas as pd

    if _PACKED.fullmatch(first) and not _DATE.fullmatch(first):
        found = map(_PACKED.fullmatch, map(str.strip, written))
        written = [m.expand(r"\1-\2-\3T\4:\5:\6.\7\8").rstrip(".") if m else "" for m in found]
        first = next(filter(None, written))
    series = pd.Series(written, dtype=object).str.strip()
    series = series.str.replace(r"(?<=:\d\d:\d\d)[,:](?=\d)", ".", regex=True)
    if _TIME_OF_DAY.fullmatch(first):
        times = pd.to_timedelta(series, errors="coerce").dt.total_seconds().to_numpy(np.float64)
        past_midnight = np.diff(times, prepend=np.nan) < -23 * 3600
        return np.asarray(times + 24 * 3600 * np.cumsum(past_midnight))

    def parsed(**how: Any) -> Floats:
        with warnings.catch_warnings(action="ignore"):  # of a format that it has to guess
            dates = pd.to_datetime(series, errors="coerce", utc=True, **how)
        return np.asarray((dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), np.float64)

    if re.match(r"\d{4}-", first):
        return parsed(format="ISO8601")
    # 01/02/2024 may be in January or in February: take the order that reads most, and evenly.
    return min(
        (parsed(dayfirst=False), parsed(dayfirst=True)),
        key=lambda times: (np.isnan(times).sum(), np.nansum(abs(np.diff(times)))),
    )
