"""Which columns are measurements worth learning from."""

import hashlib
import logging
import re
from collections.abc import Iterable
from itertools import compress

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.data.interpret.clock import is_clock, runs_on
from lufe_edge.data.interpret.roles import flag_to_use
from lufe_edge.data.read import cells
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import ENOUGH_TO_JUDGE, argument, counted, fold, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

LARGEST = float(np.finfo(np.float32).max)  # a device takes its inputs as float

_SURELY_ROW_NUMBER = re.compile(r"unnamed: \d+|(row|sample|record)[ _]?(id|no\.?|number)|id")
_PERHAPS_ROW_NUMBER = re.compile(r"|#|i|n|no\.?|nr\.?|idx|index|row|sample|seq|counter|frame")
_DRESSED_NUMBER = re.compile(r"\s*([^\W\d]\w*\s*[:=]\s*)?[-+]?\d+([.,]\d+)?\D{0,6}")


def measurements(sheet: Sheet, places: Iterable[int]) -> dict[str, Floats]:
    """The columns that hold readings. The others are left out, with a notice of why."""
    kept: dict[str, Floats] = {}
    left_out: dict[str, list[str]] = {}
    for place in places:
        values, words = cells.numbers(sheet.columns[place], sheet.mark)
        why = bookkeeping(sheet, place, values) or _identifier(sheet, place, values)
        if why is None and words.any():
            why = _text_or_refuse(sheet, place, words)
        if why is None:
            _refuse_infinite(sheet, place, values)
            sheet.find(sheet.names[place])  # refuses a name that two columns share
            kept[sheet.names[place]] = values
        elif why != "empty" or (sheet.header and sheet.header[place].strip()):
            left_out.setdefault(why, []).append(sheet.names[place])
    for why, names in left_out.items():
        log.info(f"Left out {listed(names)} ({why})")
    return kept


def bookkeeping(sheet: Sheet, place: int, values: Floats) -> str | None:
    """Says so if a column tells when or where a row was logged, not what was measured."""
    if np.isnan(values).all() and not any(map(str.strip, cells.texts(sheet.columns[place]))):
        return "empty"
    if is_clock(sheet, place, values):
        return "timestamp"
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(values)
    long_enough = len(values) >= ENOUGH_TO_JUDGE
    if sheet.header:
        name = fold(sheet.header[place])
        if _SURELY_ROW_NUMBER.fullmatch(name):
            return "row number"
        if _PERHAPS_ROW_NUMBER.fullmatch(name) and (values == np.round(values)).all():
            shuffled = long_enough and len(np.unique(values)) == len(values)
            if shuffled or runs_on(steps):
                return "row number"
    if long_enough and np.mean(steps == 1) >= 0.95:
        return "row number"
    return None


def informative(columns: dict[str, Floats], expendable: frozenset[str]) -> list[str]:
    """The columns that vary and copy no other. Of two copies, an expendable one goes."""
    constant, copies = [], []
    originals: dict[bytes, str] = {}
    for name in sorted(columns, key=expendable.__contains__):
        column = columns[name]
        if not np.fmin.reduce(column) < np.fmax.reduce(column):
            constant.append(name)
        elif originals.setdefault(hashlib.sha256(column.tobytes()).digest(), name) != name:
            copies.append(name)
    for why, names in ("constant", constant), ("the same as another column", copies):
        if names:
            log.info(f"Left out {listed(names)} ({why})")
    kept = set(originals.values())
    return [name for name in columns if name in kept]


def report_gaps(table: Table) -> None:
    if gaps := [int(count) for count in np.isnan(table.values).sum(axis=0) if count]:
        log.info(
            f"{counted(sum(gaps), 'empty cell')} in {counted(len(gaps), 'column')} "
            "will be filled, by the rule that the device uses"
        )


def warn_of_giveaways(table: Table) -> None:
    """A column in which no two classes overlap is more often the label again than a sensor."""
    if table.labels is None or len(table) < ENOUGH_TO_JUDGE:
        return
    extremes = []
    for label in np.unique(table.labels):
        rows = table.values[table.labels == label]
        extremes.append((np.fmin.reduce(rows), np.fmax.reduce(rows)))
    lows, highs = np.sort(extremes, axis=0).swapaxes(0, 1)
    apart = compress(table.names, (highs[:-1] < lows[1:]).all(axis=0))
    if names := [name for name in apart if name not in table.privileged]:
        log.warning(
            f"{'Each of ' * (len(names) > 1)}{listed(names)} alone gives the label away. If the "
            "device will not measure it, leave it out with --ignore"
        )


def _identifier(sheet: Sheet, place: int, values: Floats) -> str | None:
    """Nothing is numbered in fractions, so motor_id, a current, is a measurement."""
    name = sheet.names[place]
    if (flag := flag_to_use(name)) is None or (values > np.floor(values)).any():
        return None
    return f"not a measurement; to use it, add {flag} {argument(name)}"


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
    row = int(unread.argmax())
    example = f"such as {quoted(written[row])} in {sheet.where(row)}"
    if all(map(_DRESSED_NUMBER.fullmatch, words)):
        return f"numbers with a name or a unit, {example}; only bare numbers are read"
    return f"mostly text, {example}" if numeric else "text"


def _refuse_infinite(sheet: Sheet, place: int, values: Floats) -> None:
    if (beyond := abs(values) > LARGEST).any():
        row = int(beyond.argmax())
        raise LufeError(
            f"Column {quoted(sheet.names[place])} holds {values[row]} in {sheet.where(row)}, "
            "which is too large to learn from",
            "Correct that cell, or empty it",
        )
