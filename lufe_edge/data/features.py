"""Which columns are measurements worth learning from."""

import hashlib
import logging
import re
from collections.abc import Iterable, Sequence

import numpy as np

from lufe_edge.arrays import Bools, Floats, Strings
from lufe_edge.data import cells
from lufe_edge.data.sheet import Sheet
from lufe_edge.data.words import fold, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

LARGEST = float(np.finfo(np.float32).max)  # a device takes its inputs as float

_UNIT = r"([ _]?[\[(]?(s|secs?|seconds|[mnu\u03bc]s|utc|unix)[\])]?)?"
_SURELY_TIME = re.compile(rf"(.*[ _])?(time[ _]?stamp|date[ _]?time){_UNIT}|date|millis|micros")
_PERHAPS_TIME = re.compile(rf"(t|ts|time|zeit|epoch|ticks?|uptime|elapsed([ _]time)?|ms){_UNIT}")
_SURELY_ROW_NUMBER = re.compile(r"unnamed: \d+|(row|sample|record)[ _]?(id|no\.?|number)|id")
_PERHAPS_ROW_NUMBER = re.compile(r"|#|i|n|no\.?|nr\.?|idx|index|row|sample|seq|counter|frame")
_ROLE_FLAGS = {"group": "--group", "subject": "--group", "recording": "--recording"}
_ENOUGH_TO_JUDGE = 20  # rows; fewer show a pattern by chance


def measurements(sheet: Sheet, places: Iterable[int]) -> dict[int, Floats]:
    """The columns that hold readings. The others are left out, with a notice of why."""
    kept: dict[int, Floats] = {}
    left_out: dict[str, list[str]] = {}
    for place in places:
        values, words = cells.numbers(sheet.columns[place], sheet.mark)
        why = _role_left_open(sheet, place) or bookkeeping(sheet, place, values)
        if why is None and words.any():
            why = _text_or_refuse(sheet, place, words)
        if why is None:
            _refuse_infinite(sheet, place, values)
            kept[place] = values
        elif why != "empty" or (sheet.header and sheet.header[place].strip()):
            left_out.setdefault(why, []).append(sheet.names[place])
    for why, names in left_out.items():
        log.info(f"Left out {listed(names)} ({why})")
    return kept


def bookkeeping(sheet: Sheet, place: int, values: Floats) -> str | None:
    """Says so if a column tells when or where a row was logged, not what was measured."""
    name = fold(sheet.header[place]) if sheet.header else None
    if name is not None and _SURELY_TIME.fullmatch(name):
        return "timestamp"
    if name is not None and _SURELY_ROW_NUMBER.fullmatch(name):
        return "row number"
    if np.isnan(values).all():
        return None if any(map(str.strip, cells.texts(sheet.columns[place]))) else "empty"
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(values)
    # Clocks and counters start again after a reset and in each recording, hence "mostly".
    rises = _mostly(steps >= 0, 0.8) and 4 * (steps < 0).sum() < (steps > 0).sum()
    if name is not None and _PERHAPS_TIME.fullmatch(name) and rises:
        return "timestamp"
    if name is not None and _PERHAPS_ROW_NUMBER.fullmatch(name):
        shuffled = len(values) >= _ENOUGH_TO_JUDGE and len(np.unique(values)) == len(values)
        if (values == np.round(values)).all() and (rises or shuffled):
            return "row number"
    if len(values) < _ENOUGH_TO_JUDGE or not rises:
        return None
    if _mostly(steps == 1, 0.95):
        return "row number"
    if place == 0 and _mostly(steps > 0, 0.95):
        usual = np.nanmedian(steps)
        if _mostly(abs(steps - usual) <= usual / 4, 0.9) or np.nanmin(values) > 1e9:
            return "timestamp"
    return None


def informative(names: Sequence[str], values: Sequence[Floats], last: frozenset[str]) -> list[int]:
    """Indices of the columns that vary and copy no other. Of two copies, one in `last` goes."""
    constant, copies = [], []
    firsts: dict[bytes, int] = {}
    for index in sorted(range(len(names)), key=lambda index: names[index] in last):
        column = values[index]
        if not np.fmin.reduce(column) < np.fmax.reduce(column):
            constant.append(names[index])
        elif (first := firsts.setdefault(hashlib.sha1(column).digest(), index)) != index:
            copies.append(f"{names[index]} = {names[first]}")
    if constant:
        log.info(f"Left out {listed(constant)} (constant)")
    if copies:
        log.info(f"Left out {listed(copies)} (duplicate)")
    return sorted(firsts.values())


def warn_of_giveaways(names: Sequence[str], values: Floats, labels: Strings) -> None:
    """A column in which no two classes overlap is more often the label again than a sensor."""
    if len(labels) < _ENOUGH_TO_JUDGE:
        return
    extremes = []
    for label in np.unique(labels):
        rows = values[labels == label]
        extremes.append((np.fmin.reduce(rows), np.fmax.reduce(rows)))
    lows, highs = np.sort(extremes, axis=0).swapaxes(0, 1)
    if (apart := (highs[:-1] < lows[1:]).all(axis=0)).any():
        log.warning(
            f"{listed(np.array(names)[apart])} alone gives the label away. If the device will not "
            "measure it, leave it out with --ignore"
        )


def _mostly(marks: Bools, share: float) -> bool:
    return bool(len(marks) and marks.mean() >= share)


def _role_left_open(sheet: Sheet, place: int) -> str | None:
    name = fold(sheet.names[place])
    if name not in _ROLE_FLAGS:
        return None
    return f"not a measurement; {_ROLE_FLAGS[name]} {name} keeps each on one side of every split"


def _text_or_refuse(sheet: Sheet, place: int, unread: Bools) -> str:
    """A column of text is left out, but a column of numbers with words in it is an error."""
    written = sheet.columns[place].tolist()
    distinct = set(written)
    numeric, words = (
        set(filter(cells.looks_numeric, distinct)),
        set(filter(cells.is_word, distinct)),
    )
    balance = sum((cell in numeric) - (cell in words) for cell in written)
    if balance >= 0 or len(numeric) > len(words):
        raise sheet.stray_word(place, unread)
    if not numeric:
        return "text"
    row = int(unread.argmax())
    return f"mostly text, such as {quoted(written[row])} in {sheet.where(row)}"


def _refuse_infinite(sheet: Sheet, place: int, values: Floats) -> None:
    if (beyond := abs(values) > LARGEST).any():
        row = int(beyond.argmax())
        raise LufeError(
            f"Column {quoted(sheet.names[place])} holds {values[row]} in {sheet.where(row)}, "
            "which is too large to learn from",
            "Correct that cell, or empty it",
        )
