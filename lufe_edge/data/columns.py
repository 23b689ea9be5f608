"""What each column is: a group, a recording, bookkeeping, or a measurement to learn from."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import PurePath

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.data.clock import is_clock, is_written_as_time, runs_on
from lufe_edge.data.read import cells
from lufe_edge.data.read.cells import Column, Numbered, numbered
from lufe_edge.data.read.rows import report_bad_rows
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.units import require_sign
from lufe_edge.data.words import (
    ENOUGH_TO_JUDGE,
    LABEL_NAMES,
    argument,
    counted,
    fold,
    listed,
    nearest_first,
    quoted,
    words_in,
)
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


Globs = str | Iterable[str]

_MOST_OFFERED = 3


def columns_matching(globs: Globs, names: Sequence[str], source: str, flag: str) -> frozenset[str]:
    matched: set[str] = set()
    for glob in [globs] if isinstance(globs, str) else map(str, globs):
        if not (found := _matches(glob, names)):
            raise LufeError(
                f"{flag} {quoted(glob)} matches no column of {source}",
                f"Choose among {listed(nearest_first(glob, names))}",
            )
        matched.update(found)
    return frozenset(matched)


def how_to_keep(names: Sequence[str]) -> str:
    """The end of a notice that these columns are no features."""
    flags = " ".join(f"--keep {argument(name)}" for name in names[:_MOST_OFFERED])
    more = " and so on" * (len(names) > _MOST_OFFERED)
    return f"To read {'them' if len(names) > 1 else 'it'}, give {flags}{more}"


def _matches(glob: str, names: Sequence[str]) -> list[str]:
    """The most literal reading wins: `* [mg]` means a unit, and `lab*` spares the label."""
    if glob in names:
        return [glob]
    pattern, folded = fold(glob), {name: fold(name) for name in names}
    others = [name for name in names if folded[name] not in LABEL_NAMES]
    return (
        [name for name in names if folded[name] == pattern]
        or [name for name in others if fnmatchcase(folded[name], pattern.replace("[", "[[]"))]
        or [name for name in others if fnmatchcase(folded[name], pattern)]
    )


# The columns that say who or what a row belongs to: its group and its recording.

_NUMBER = r"( ?(id|no|nr|num|number|name))"
_GROUP = re.compile(rf"(group|subject|participant|user|person|patient){_NUMBER}?")
_RECORDING = re.compile(rf"recording{_NUMBER}?")
_SESSION = re.compile(rf"(session|trial|take|run|experiment|file){_NUMBER}|session|trial")
_IDENTIFIER = re.compile(rf"(batch|device|unit|machine|serial){_NUMBER}|.+ id")
_SETTING = re.compile(
    r"(.* )?(firmware|fw|version|ver|revision|rev|build|config|serial|sn|mac|address|addr|device"
    r"|node|model|site|station|location|latitude|longitude|lat|lon|year|month|day|weekday|hour"
    r"|setpoint|set point|gain|baud|odr|interval|sampl(e|ing) rate)( (no|nr|number|hz|ms|s))?"
)


def flag_to_use(name: str) -> str | None:
    """The flag that would use this column, if its name says that it is no measurement."""
    spelt = " ".join(words_in(name))
    if _RECORDING.fullmatch(spelt):
        return "--recording"
    return "--group" if says_who_or_when(name) or _IDENTIFIER.fullmatch(spelt) else None


def names_a_setting(name: str) -> bool:
    """Whether a constant of this name says how the logger was set up, and watches nothing."""
    return bool(_SETTING.fullmatch(" ".join(words_in(name))))


def says_who_or_when(name: str) -> bool:
    """Whether it is the name of a column of subjects, sessions or recordings."""
    spelt = " ".join(words_in(name))
    return any(form.fullmatch(spelt) for form in (_GROUP, _SESSION, _RECORDING))


def classes_recur(groups: Ints, classes: Strings | None) -> bool:
    """Otherwise, holding a group out would always take a whole class away."""
    labels = [""] * len(groups) if classes is None else classes.tolist()
    return len(set(zip(labels, groups.tolist(), strict=True))) > len(set(labels))


def likely_group(sheet: Sheet, free: Sequence[int], classes: Strings | None) -> int | None:
    found = (p for p, groups in _dividing(sheet, free, _GROUP) if classes_recur(groups, classes))
    return _said("Groups", sheet, next(found, None))


def likely_recording(sheet: Sheet, free: Sequence[int]) -> int | None:
    return _said(
        "Recordings", sheet, next((p for p, _ in _dividing(sheet, free, _RECORDING)), None)
    )


def _said(role: str, sheet: Sheet, place: int | None) -> int | None:
    if place is not None:
        name, keep = quoted(sheet.names[place]), how_to_keep([sheet.names[place]])
        log.info(f"{role} come from the column {name}, so it is no feature. {keep}")
    return place


def _dividing(
    sheet: Sheet, free: Sequence[int], name: re.Pattern[str]
) -> Iterator[tuple[int, Ints]]:
    """The columns of such a name that put every row in one of several sets, with the sets."""
    for place in free:
        if name.fullmatch(" ".join(words_in(sheet.names[place]))):
            sets, seen = sheet.numbered(place)
            if 1 < len(seen) < len(sheet) and all(seen):
                yield place, sets


def require_groups(sheet: Sheet, place: int) -> None:
    groups = sheet.numbered(place)
    if "" in groups.names:
        row = int(np.argmax(groups.numbers == groups.names.index("")))
        raise LufeError(
            f"Column {quoted(sheet.names[place])} is empty in {sheet.where(row)}",
            "Give every row its group",
        )


def recordings_in(sheet: Sheet, place: int | None) -> Numbered:
    """By a column, or else by files and blank lines. Named `7`, `walk.csv` or `walk.csv #2`."""
    if place is None:
        starts = np.diff(sheet.blocks, prepend=-1) != 0
        files = [_file_name(sheet, row) for row in np.flatnonzero(starts).tolist()]
        return Numbered(np.cumsum(starts) - 1, _told_apart(files))
    named = sheet.numbered(place)
    if sheet.files is None:
        return named
    # Each file of a folder may count its recordings from 1.
    pairs = numbered(sheet.files).numbers * len(sheet) + named.numbers
    _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    names = (f"{_file_name(sheet, row)} #{named.names[named.numbers[row]]}" for row in firsts)
    return Numbered(numbers, tuple(names))


def _file_name(sheet: Sheet, row: int) -> str:
    if sheet.files is None:
        return PurePath(sheet.source).name
    return PurePath(sheet.files[row]).relative_to(sheet.source).as_posix()


def _told_apart(names: list[str]) -> tuple[str, ...]:
    numbers = {name: count(1) for name, total in Counter(names).items() if total > 1}
    return tuple(f"{name} #{next(numbers[name])}" if name in numbers else name for name in names)


# Which columns are measurements worth learning from.

LARGEST = float(np.finfo(np.float32).max)  # a device takes its inputs as float

_TELLING_SHARE = 0.25  # of rows with a gap, by which two classes differ
_SURELY_ROW_NUMBER = re.compile(r"unnamed: \d+|(row|sample|record)[ _]?(id|no\.?|number)|id")
_PERHAPS_ROW_NUMBER = re.compile(r"|#|i|n|no\.?|nr\.?|idx|index|row|sample|seq|counter|frame")
_DRESSED_NUMBER = re.compile(r"\s*([^\W\d]\w*\s*[:=]\s*)?[-+]?\d+([.,]\d+)?\D{0,6}")


def asked_to_keep(sheet: Sheet, globs: Collection[str], ignored: frozenset[str]) -> frozenset[str]:
    """The columns of numbers that --keep matches. Against --ignore, only a whole name wins."""
    kept = set()
    for name in sorted(columns_matching(globs, sheet.names, sheet.source, "--keep")):
        is_named = fold(name) in map(fold, globs)
        values, words = sheet.values(sheet.names.index(name))
        has_numbers = 2 * words.sum() <= len(sheet) and not np.isnan(values).all()
        if is_named and not has_numbers:
            raise LufeError(
                f"--keep names {quoted(name)}, but a device can read only a column of numbers",
                "Write it as bare numbers, or leave out that flag",
            )
        if has_numbers and (is_named or name not in ignored):
            kept.add(name)
    return frozenset(kept)


def measurements(sheet: Sheet, places: Iterable[int], keep: frozenset[str]) -> dict[str, Floats]:
    """The columns that hold readings. The others are left out, with a notice of why."""
    kept: dict[str, Floats] = {}
    left_out: dict[tuple[str, bool], list[str]] = {}
    for place in places:
        name, (values, words), why = sheet.names[place], sheet.values(place), None
        if name not in keep:
            why = bookkeeping(sheet, place, values) or _identifier(sheet, place, values)
        if why is None and words.any():
            why = _text_or_refuse(sheet, place, words)
        if why is None:
            _refuse_infinite(sheet, place, values)
            if name not in keep:
                require_sign(name, values, sheet.where)
            sheet.find(name)  # refuses a name that two columns share
            kept[name] = values
        elif why != "empty" or (sheet.header and sheet.header[place].strip()):
            is_readable = not (words.any() or np.isnan(values).all())
            left_out.setdefault((why, is_readable), []).append(name)
    for (why, is_readable), names in left_out.items():
        log.info(f"Left out {listed(names)} ({why})" + f". {how_to_keep(names)}" * is_readable)
    return kept


def readable_rows(sheet: Sheet, places: Iterable[int]) -> Bools:
    """The rows with no word in any of these columns that hold numbers. The rest are counted."""
    bad = np.zeros(len(sheet), bool)
    for place in places:
        values, words = sheet.values(place)
        if words.any():  # 1,234 is no bad reading, but one that needs the user's decision
            words[words] = list(map(cells.is_word, sheet.columns[place][words].tolist()))
            written = set(sheet.columns[place].tolist())
            numeric = _holds_numbers(sheet.columns[place], words)
            if (
                numeric
                and not cells.look_hexadecimal(written)
                and not is_clock(sheet, place, values)
            ):
                bad |= words
    if bad.all():
        raise LufeError(
            f"Every row of {sheet.source} has a word among its numbers",
            "Name the word with --missing, if it marks a gap",
        )
    if bad.any():
        row = int(bad.argmax())
        text = " ".join(cells.texts(column[row : row + 1])[0] for column in sheet.columns[:20])
        report_bad_rows(int(bad.sum()), sheet.where(row), text)
    return ~bad


def bookkeeping(sheet: Sheet, place: int, values: Floats) -> str | None:
    """Says so if a column tells when or where a row was logged, not what was measured."""
    is_gap = np.isnan(values[0])
    if (
        is_gap
        and np.isnan(values).all()
        and not any(map(str.strip, cells.texts(sheet.columns[place])))
    ):
        return "empty"
    if is_clock(sheet, place, values) or (
        is_gap and is_written_as_time(cells.first_filled(sheet.columns[place]))
    ):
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
    if long_enough and np.count_nonzero(steps == 1) >= 0.95 * len(steps):
        return "row number"
    return None


def informative(
    columns: dict[str, Floats],
    expendable: frozenset[str],
    classes: Strings | None,
    keep: frozenset[str],
    *,
    watches_constants: bool,
) -> list[str]:
    """The columns that vary and copy no other. Of two copies, an expendable one goes.

    Where a change is itself the news, constants stay too, so long as some column varies.
    """
    constant, copies = [], []
    first_like: dict[bytes, str] = {}
    originals: dict[bytes, str] = {}
    for name in sorted(columns, key=expendable.__contains__):
        column = columns[name]
        varies = np.fmin.reduce(column) < np.fmax.reduce(column)
        if not varies and not _gaps_differ_by_class(column, classes):
            constant.append(name)
            continue
        # A few rows tell most columns apart, so only the others are compared whole.
        alike = first_like.setdefault(column[:: len(column) // 500 + 1].tobytes(), name)
        if alike != name:
            originals.setdefault(hashlib.sha256(columns[alike].tobytes()).digest(), alike)
            if originals.setdefault(hashlib.sha256(column.tobytes()).digest(), name) != name:
                copies.append(name)
    left_out = {"constant": constant, "the same as another column": copies}
    if watches_constants and first_like:
        del left_out["constant"]
        left_out["constant, and named like a setting"] = list(filter(names_a_setting, constant))
    gone: set[str] = set()
    for why, found in left_out.items():
        if names := [name for name in found if name not in keep]:
            log.info(f"Left out {listed(names)} ({why}). {how_to_keep(names)}")
            gone.update(names)
    return [name for name in columns if name not in gone]


def _gaps_differ_by_class(column: Floats, classes: Strings | None) -> bool:
    """As where a beacon is logged as 1 when it is heard, and not at all otherwise."""
    gaps = np.isnan(column)
    if classes is None or not gaps.any():
        return False
    places = np.unique(classes, return_inverse=True)[1]
    return bool(np.ptp(np.bincount(places, gaps) / np.bincount(places)) >= _TELLING_SHARE)


def report_gaps(columns: Iterable[Floats]) -> None:
    if gaps := [n for column in columns if (n := int(np.count_nonzero(np.isnan(column))))]:
        log.info(
            f"{counted(sum(gaps), 'empty cell')} in {counted(len(gaps), 'column')} "
            "will be filled, by the rule that the device uses"
        )


def _identifier(sheet: Sheet, place: int, values: Floats) -> str | None:
    """Nothing is numbered in fractions, so motor_id, a current, is a measurement."""
    name = sheet.names[place]
    if (flag := flag_to_use(name)) is None or (values > np.floor(values)).any():
        return None
    return f"not a measurement; to split by it, add {flag} {argument(name)}"


def _holds_numbers(column: Column, unread: Bools) -> bool:
    """Whether it is a column of numbers with words in it, and not one of text."""
    written = column.tolist()
    numeric = set(filter(cells.looks_numeric, set(written)))
    words = set(filter(cells.is_word, set(column[unread].tolist())))
    balance = sum((cell in numeric) - (cell in words) for cell in written)
    return balance >= 0 or len(numeric) > len(words)


def _text_or_refuse(sheet: Sheet, place: int, unread: Bools) -> str:
    """A column of text is left out, but a column of numbers with words in it is an error."""
    written = sheet.columns[place]
    if _holds_numbers(written, unread):
        raise sheet.stray_word(place, unread)
    distinct = set(written.tolist())
    words = set(filter(cells.is_word, distinct))
    row = int(unread.argmax())
    example = f"such as {quoted(written[row])} in {sheet.where(row)}"
    if cells.look_hexadecimal(distinct):
        return f"values that look hexadecimal, {example}; only decimal is read"
    if all(map(_DRESSED_NUMBER.fullmatch, words)):
        return f"numbers with a name or a unit, {example}; only bare numbers are read"
    return f"mostly text, {example}" if any(map(cells.looks_numeric, distinct)) else "text"


def _refuse_infinite(sheet: Sheet, place: int, values: Floats) -> None:
    if (beyond := abs(values) > LARGEST).any():
        row = int(beyond.argmax())
        raise LufeError(
            f"Column {quoted(sheet.names[place])} holds {values[row]} in {sheet.where(row)}, "
            "which is too large to learn from",
            "Correct that cell, or empty it",
        )
