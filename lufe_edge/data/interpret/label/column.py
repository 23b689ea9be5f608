"""Which column holds the labels, where the user has not said."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lufe_edge.data.interpret.columns.clock import is_named_as_clock, is_written_as_time
from lufe_edge.data.interpret.columns.roles import flag_to_use, says_who_or_when
from lufe_edge.data.interpret.label.classes import could_be_classes, label_key
from lufe_edge.data.read import cells
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import fold, quoted, words_in
from lufe_edge.errors import LufeError

_SURE_WORDS = {"label", "labels", "class", "classes"}
_LIKELY_WORDS = {"target", "activity", "gesture", "anomaly", "fault"}
_POSSIBLE_WORDS = {"category", "state", "status", "condition", "tag"}  # or a feature's
_ANSWERS = {"y", "output", "result", "outcome"}  # as the last column's whole name
_SURE, _LIKELY, _POSSIBLE, _NEUTRAL, _IDENTIFIER = 3, 2, 1, 0, -1
_FEW_NUMBERS = 10
_FEW_ROWS, _RARE = 10, 0.02  # below both, a value marks a few rows and is no class


def last_column(sheet: Sheet, free: Sequence[int]) -> int:
    """Past what loggers and spreadsheets add at the right: a clock, or an empty column."""
    if len(sheet.columns) == 1:
        raise LufeError(
            f"{sheet.source} has only one column, {quoted(sheet.names[0])}",
            "Give it a column of labels too. If a spreadsheet has put each whole row in one "
            "cell, split them with Text to Columns",
        )
    if not free:
        raise LufeError(
            f"{sheet.source} has no column left for the labels", "Name one with --label"
        )
    return next((place for place in reversed(free) if _may_be_labels(sheet, place)), free[-1])


def likely_classes(sheet: Sheet, free: Sequence[int]) -> int:
    """The last column, unless another looks more like classes."""
    last = last_column(sheet, free)
    last_could_be = could_be_classes(sheet.columns[last], sheet.mark)
    counts = sorted(Counter(cells.texts(sheet.columns[last])).values(), reverse=True)
    last_is_marks = sum(counts[1:]) < min(_FEW_ROWS, _RARE * len(sheet))
    last_is_doubtful = says_who_or_when(sheet.names[last]) or _looks_measured(sheet, last)

    def is_text(place: int) -> bool:
        first = cells.first_filled(sheet.columns[place])
        return cells.is_word(first) and not is_written_as_time(first)

    def is_rival(place: int) -> bool:
        rank = _name_rank(sheet.names[place])
        if not last_could_be:  # the UCR archive and others put a numeric class first
            unnamed_first = sheet.header is None and place == 0
            return rank > _NEUTRAL or (rank == _NEUTRAL and is_text(place)) or unnamed_first
        if last_is_doubtful and rank >= _NEUTRAL and is_text(place):
            return True
        if rank <= max(_NEUTRAL, _name_rank(sheet.names[last])):
            return False
        if flag_to_use(sheet.names[last]) or (last_is_marks and rank > _POSSIBLE):
            return True
        if rank == _POSSIBLE and (len(counts) == 2 or fold(sheet.names[last]) in _ANSWERS):
            return False
        return is_text(place) > is_text(last) or (rank == _SURE and is_text(place) == is_text(last))

    rivals = [
        place
        for place in free
        if place != last and is_rival(place) and could_be_classes(sheet.columns[place], sheet.mark)
    ]
    return max(
        rivals,
        key=lambda place: (_name_rank(sheet.names[place]), is_text(place), place),
        default=last,
    )


def likely_states(sheet: Sheet, free: Sequence[int], normal: Sequence[str]) -> int | None:
    """Where labels are optional: a column that is named like them, or holds a normal one."""
    keys = set(map(label_key, normal))

    def holds_states(place: int) -> bool:
        column, name = sheet.columns[place], sheet.names[place]
        if _name_rank(name) <= _NEUTRAL and not keys:
            return False
        values = {label_key(cell) for cell in set(cells.texts(column))}
        return (len(values) == 1 or could_be_classes(column, sheet.mark)) and (
            not keys or bool(keys & values)
        )

    def merit(place: int) -> tuple[int, int]:
        return _name_rank(sheet.names[place]), place

    return max(filter(holds_states, free), key=merit, default=None)


def named_classes(sheet: Sheet, free: Sequence[int]) -> int | None:
    """In a folder, a column that is plainly the label and says more than the files' names."""
    assert sheet.labels is not None
    # LOG001 and LOG002 may be classes, but less likely so than a last column that varies in each.
    only_numbered = len({re.sub(r"\d+", "", name) for name in set(sheet.labels.tolist())}) == 1
    for place in free:
        column, name = sheet.columns[place], sheet.names[place]
        is_text, rank = cells.is_word(cells.first_filled(column)), _name_rank(name)
        named = is_text and (rank == _SURE or fold(name) in ("activity", "gesture"))
        likely = only_numbered and place == free[-1] and (is_text or rank > _NEUTRAL)
        if (named or likely) and could_be_classes(column, "."):
            pairs = set(zip(column.tolist(), sheet.labels.tolist(), strict=True))
            if len(pairs) > min(len(set(side)) for side in zip(*pairs, strict=True)):
                return place
    return None


def _looks_measured(sheet: Sheet, place: int) -> bool:
    """Many different numbers, which do not count from 0 or 1 as those of classes would."""
    name, (values, words) = sheet.names[place], sheet.values(place)
    distinct = np.unique(values[~np.isnan(values)])
    named = _name_rank(name) > _NEUTRAL or fold(name) in _ANSWERS
    if named or words.any() or len(distinct) <= _FEW_NUMBERS:
        return False
    is_whole = (distinct == np.round(distinct)).all()
    return not (is_whole and distinct[0] in (0, 1) and distinct[-1] < 1.25 * len(distinct))


def _name_rank(name: str) -> int:
    words = set(words_in(name))
    if words & _SURE_WORDS:
        return _SURE
    if words & _LIKELY_WORDS:
        return _LIKELY
    if words & _POSSIBLE_WORDS:
        return _POSSIBLE
    return _IDENTIFIER if flag_to_use(name) else _NEUTRAL


def _may_be_labels(sheet: Sheet, place: int) -> bool:
    first = cells.first_filled(sheet.columns[place])
    return bool(first) and not (first[:1].isdigit() and is_named_as_clock(sheet.names[place]))
