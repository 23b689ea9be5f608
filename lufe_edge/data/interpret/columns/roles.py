"""The columns that say who or what a row belongs to: its group and its recording."""

import logging
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from lufe_edge.arrays import Ints, Strings
from lufe_edge.data.interpret.columns.patterns import how_to_keep
from lufe_edge.data.read.cells import Column, texts
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import quoted, words_in
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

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


class Numbered(NamedTuple):
    numbers: Ints  # of each row, counted from 0 in the order that they appear
    names: tuple[str, ...]  # by number


def numbered(column: Column) -> Numbered:
    seen: dict[str, int] = {}
    numbers = [seen.setdefault(cell.strip(), len(seen)) for cell in texts(column)]
    return Numbered(np.array(numbers, np.int64), tuple(seen))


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


def likely_group(sheet: Sheet, free: Sequence[int], labels: Strings | None) -> int | None:
    """A column named as one, unless holding a group out would always take a whole class away."""
    for place in _dividing(sheet, free, _GROUP):
        groups = numbered(sheet.columns[place]).numbers.tolist()
        classes = [""] * len(groups) if labels is None else labels.tolist()
        if len(set(zip(classes, groups, strict=True))) > len(set(classes)):
            _say_role("Groups", sheet.names[place])
            return place
    return None


def likely_recording(sheet: Sheet, free: Sequence[int]) -> int | None:
    for place in _dividing(sheet, free, _RECORDING):
        _say_role("Recordings", sheet.names[place])
        return place
    return None


def _say_role(role: str, name: str) -> None:
    log.info(
        f"{role} come from the column {quoted(name)}, so it is no feature. {how_to_keep([name])}"
    )


def _dividing(sheet: Sheet, free: Sequence[int], name: re.Pattern[str]) -> list[int]:
    """The columns of such a name that put every row in one of several sets."""
    named = (place for place in free if name.fullmatch(" ".join(words_in(sheet.names[place]))))
    values = {place: numbered(sheet.columns[place]).names for place in named}
    return [place for place, seen in values.items() if 1 < len(seen) < len(sheet) and all(seen)]


def require_groups(sheet: Sheet, place: int) -> None:
    groups = numbered(sheet.columns[place])
    if "" in groups.names:
        row = int(np.argmax(groups.numbers == groups.names.index("")))
        raise LufeError(
            f"Column {quoted(sheet.names[place])} is empty in {sheet.where(row)}",
            "Give every row its group",
        )


def recordings_in(sheet: Sheet, place: int | None) -> Numbered:
    """By a column, or else by files and blank lines. Named `7`, `walk.csv` or `walk.csv #2`."""
    if place is None:
        _, firsts, numbers = np.unique(sheet.blocks, return_index=True, return_inverse=True)
        files = [_file_name(sheet, row) for row in firsts]
        return Numbered(numbers, _told_apart(files))
    named = numbered(sheet.columns[place])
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
    counts: dict[str, int] = {}
    places = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        places.append(counts[name])
    pairs = zip(names, places, strict=True)
    return tuple(name if counts[name] == 1 else f"{name} #{place}" for name, place in pairs)
