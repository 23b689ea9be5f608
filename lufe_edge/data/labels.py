"""Labels: how they are spelt, whether they can be learnt, and which column holds them."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from unicodedata import normalize

import numpy as np

from lufe_edge.arrays import Bools, Ints, Strings
from lufe_edge.data.clock import is_named_as_clock, is_written_as_time
from lufe_edge.data.columns import flag_to_use, names_a_setting, says_who_or_when
from lufe_edge.data.read import cells
from lufe_edge.data.read.cells import Column, Mark, Numbered, number, texts
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import (
    argument,
    counted,
    fold,
    listed,
    nearest_first,
    quoted,
    tidy,
    words_in,
)
from lufe_edge.errors import LufeError
from lufe_edge.model.fields import MAX_CLASSES

log = logging.getLogger(__name__)


_NUMERAL = re.compile(r"[-+.\d]*|nan", re.IGNORECASE)  # among these, NaN is a gap and not a class
_FEW_ROWS = 10
_MANY_CLASSES = 20
_LONGEST_LABEL = 200
_NAME_THE_LABEL = "Name the column that holds the classes with --label"


def spell(column: Column | Numbered, mark: Mark = ".") -> Strings:
    """Labels as written, less the spaces round them. A row with no label has an empty one."""
    places, written = column if isinstance(column, Numbered) else cells.numbered(column, str)
    spelt = {cell: tidy(cell) for cell in written}
    if len(set(spelt.values()) - {""}) < sum(map(bool, spelt.values())):
        padded = (cell for cell, label in spelt.items() if label and cell != label)
        log.info(
            f"Labels that differ only in the spaces round them are one class: {listed(padded)}"
        )
    if mark == "," and all(number(label, mark) is not None for label in spelt.values()):
        spelt = {cell: label.replace(",", ".") for cell, label in spelt.items()}
    if all(_NUMERAL.fullmatch(label) for label in spelt.values()):
        spelt = {cell: "" if label.lower() == "nan" else label for cell, label in spelt.items()}
    if len(longest := max(spelt.values(), key=len, default="")) > _LONGEST_LABEL:
        raise LufeError(
            f"The label {quoted(longest)} is past the limit of {_LONGEST_LABEL} characters",
            _NAME_THE_LABEL,
        )
    return np.array(list(spelt.values()), dtype=np.str_)[places]


def classes_of(labels: Strings) -> tuple[Strings, Ints]:
    """As `np.unique` with its inverse, but a sample finds most, which spares sorting them all."""
    seen = np.unique(labels[:: len(labels) // 500 + 1])
    places = np.searchsorted(seen, labels)
    if (missed := seen.take(places, mode="clip") != labels).any():
        seen = np.union1d(seen, labels[missed])
        places = np.searchsorted(seen, labels)
    return seen, places


def renamed(labels: Strings, renames: Mapping[str, str], required: Collection[str] = ()) -> Strings:
    """Each label is renamed once, so two may swap. The old names in `required` must occur."""
    if not renames:
        return labels
    seen, places = classes_of(labels)
    names = seen.tolist()
    # An old name that no label has exactly stands for those that are spelt like it.
    loose = {label_key(old): new for old, new in renames.items() if old not in names}
    keys = set(map(label_key, names))
    if absent := [old for old in required if label_key(old) not in keys]:
        raise LufeError(
            f"--rename names {listed(absent)}, which no row has as its label",
            f"Choose among {listed(nearest_first(absent[0], list(filter(None, names))))}",
        )
    new = (renames.get(name) or loose.get(label_key(name), name) for name in names)
    return np.array(list(new), dtype=np.str_)[places]


def labelled(labels: Strings, where: Callable[[int], str]) -> Bools:
    """Which rows have a label."""
    present: Bools = labels != ""
    if present.any() and not present.all():
        count = counted(int((~present).sum()), "row")
        log.warning(
            f"Left out {count} with no label, the first being {where(int(present.argmin()))}"
        )
    return present


def learnable(
    labels: Strings, origin: str, where: Callable[[int], str], apart: Collection[str] = ()
) -> Bools:
    """Which rows to train on. `origin` says where the labels came from."""
    rows = labelled(labels, where)
    classes, places = classes_of(labels if rows.all() else labels[rows])
    counts = np.bincount(places)
    _refuse_unless_classes(classes.tolist(), int(rows.sum()), origin)
    if len(lone := classes[counts == 1]) and (counts > 1).sum() > 1:
        alone = np.isin(labels, lone)
        log.warning(
            f"Left out {listed(lone)}: one row is too few for a class, and may be a slip or a "
            f"cut-off line. See {where(int(alone.argmax()))}"
        )
        rows &= ~alone
    elif len(lone):
        raise LufeError(
            f"{origin} has only one row of {listed(lone)}, which leaves nothing to tell apart",
            "Record more rows of each class, or name another column with --label",
        )
    commonest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)]
    check_lookalikes(classes[commonest_first].tolist(), apart)
    if len(few := classes[(counts > 1) & (counts < _FEW_ROWS)]):
        log.warning(f"With under {_FEW_ROWS} rows, figures for {listed(few)} will be rough")
    return rows


def respell(labels: Strings, classes: Sequence[str], source: str) -> Strings:
    """Labels in the training data's spelling, where only one class can be meant."""
    by_key: dict[str | float, list[str]] = {}
    for name in classes:
        by_key.setdefault(label_key(name), []).append(name)
    seen, places = classes_of(labels)
    spelt = []
    for label in seen.tolist():
        meant = by_key.get(label_key(label), [])
        if len(meant) == 1 and meant[0] != label:
            log.info(f"Taking the label {quoted(label)} in {source} as {quoted(meant[0])}")
        spelt.append(meant[0] if len(meant) == 1 else label)
    if unknown := sorted(set(spelt) - {"", *classes}):
        log.warning(f"{source} has labels that training did not see: {listed(unknown)}")
    return np.array(spelt, dtype=np.str_)[places]


def are_among(column: Column, classes: Sequence[str]) -> bool:
    """Whether most of a column's cells are these labels."""
    keys = set(map(label_key, classes))
    cells = texts(column[:1000])
    return 2 * sum(label_key(cell) in keys for cell in cells) > len(cells)


def could_be_classes(column: Column, mark: Mark) -> bool:
    """Whether a column has a few values, which repeat."""
    written = [cell for cell in map(str.strip, texts(column)) if cell]
    distinct = set(written)
    mostly_empty = 2 * len(written) < len(column)
    if mostly_empty or not 1 < len(distinct) <= min(MAX_CLASSES, len(written) / 2):
        return False
    values = (number(cell, mark) for cell in distinct)
    return not _are_continuous([value for value in values if value is not None], len(written))


def _are_continuous(numbers: list[float], n_rows: int) -> bool:
    """`numbers` holds each different number of a column once."""
    fractional = any(value % 1 > 0 for value in numbers)
    if len(numbers) <= _MANY_CLASSES:
        return fractional and len(numbers) == n_rows
    return fractional or 3 * len(numbers) > n_rows


def label_key(label: str) -> str | float:
    """Equal for Walk and walk, with a full stop or in full-width letters, and for 1 and 1.0."""
    if (value := number(label)) is not None and np.isfinite(value):
        return value
    return fold(normalize("NFKC", label)).replace(" ", "").removesuffix(".") or label.strip()


def _refuse_unless_classes(classes: list[str], n_rows: int, origin: str) -> None:
    if not classes:
        raise LufeError(f"{origin} is empty", _NAME_THE_LABEL)
    if len(classes) == 1:
        raise LufeError(
            f"{origin} has only one class, {quoted(classes[0])}",
            "Add rows of another class, or name another column with --label",
        )
    if _are_continuous([key for key in map(label_key, classes) if isinstance(key, float)], n_rows):
        raise LufeError(
            f"{origin} looks continuous, with {len(classes):,} different numbers in "
            f"{n_rows:,} rows",
            "To predict the number, give --task regress. Otherwise name the column that holds the "
            "classes with --label; if none does, give a folder with a file for each class",
        )
    if len(classes) > MAX_CLASSES:
        raise LufeError(
            f"{origin} has {len(classes):,} classes, past the limit of {MAX_CLASSES}",
            f"{_NAME_THE_LABEL}, or merge some with --rename",
        )


def check_lookalikes(classes: list[str], apart: Collection[str] = ()) -> None:
    """Walk and walk are one class, but Co and CO may be two. So may any that is to stay `apart`."""
    alike: dict[str | float, list[str]] = {}
    for name in classes:
        alike.setdefault(label_key(name), []).append(name)
    for key, (usual, *others) in alike.items():
        names = sorted([usual, *others])
        if not others or any(name in apart for name in names):
            continue
        merge = " ".join(f"--rename {argument(f'{name}={usual}')}" for name in others)
        cause = f"The labels {listed(names)} differ only in case, spaces or notation"
        if isinstance(key, str) and len(key) <= 2:
            log.warning(f"{cause}, and are kept apart. If they are one class, give {merge}")
        else:
            keep = f"--rename {argument(f'{usual}={usual}')}"
            raise LufeError(cause, f"Give {merge} if they are one class, and {keep} if not")


# Which column holds the labels, where the user has not said.

_SURE_WORDS = {"label", "labels", "class", "classes"}
_LIKELY_WORDS = {"target", "activity", "gesture", "anomaly", "fault"}
_POSSIBLE_WORDS = {"category", "state", "status", "condition", "tag"}  # or a feature's
_ANSWERS = {"y", "output", "result", "outcome"}  # as the last column's whole name
# A detector that missed such a column would learn the faults in it as normal.
_ILL = re.compile(r"fault[sy]?|fail(ed|ure)?|broken|abnormal|anomal(y|ous)|defect(ive)?|outlier")
_HEALTH = re.compile(rf"(is |machine )?(healthy|normal|ok|good|{_ILL.pattern})")
_SURE, _LIKELY, _POSSIBLE, _NEUTRAL, _IDENTIFIER = 3, 2, 1, 0, -1
_FEW_NUMBERS = 10
_FAULTS = 1 / 3  # the most rows that a fault is expected to have, for each of the commonest state
_FEW_MARKS, _RARE = 10, 0.02  # below both, a value marks a few rows and is no class


def last_column(sheet: Sheet, free: Sequence[int]) -> int:
    """Past what loggers and spreadsheets add at the right: a clock, or an empty column."""
    if len(sheet.columns) == 1:
        if sheet.wav_bits:
            raise LufeError(
                f"{sheet.source} is one recording, with no labels",
                "Give a folder with a file for each class, or label its ranges with --labels",
            )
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
    last_is_marks = sum(counts[1:]) < min(_FEW_MARKS, _RARE * len(sheet))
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
    """Where labels are optional: a column that is named like them, or holds one that is plain."""
    keys = set(map(label_key, normal))

    def holds_states(place: int) -> bool:
        column, name = sheet.columns[place], sheet.names[place]
        is_named = _name_rank(name) > _NEUTRAL or _HEALTH.fullmatch(" ".join(words_in(name)))
        if not (is_named or keys or cells.is_word(cells.first_filled(column))):
            return False
        values = {label_key(cell) for cell in set(cells.texts(column))}
        if not (is_named or keys) and not any(map(names_a_fault, values)):
            return False
        return (len(values) == 1 or could_be_classes(column, sheet.mark)) and (
            not keys or bool(keys & values)
        )

    def merit(place: int) -> tuple[int, int]:
        return _name_rank(sheet.names[place]), place

    return max(filter(holds_states, free), key=merit, default=None)


def names_a_fault(label: str | float) -> bool:
    return bool(_ILL.fullmatch(str(label).casefold()))


def refuse_unclear_states(sheet: Sheet, free: Sequence[int]) -> None:
    """Whatever the words are, faults are rarer than running, where sites or shifts are not."""
    for place in free:
        column, name = sheet.columns[place], sheet.names[place]
        is_text = cells.is_word(cells.first_filled(column)) and could_be_classes(column, sheet.mark)
        if not is_text or flag_to_use(name) or names_a_setting(name):
            continue
        counts = Counter(filter(None, map(str.strip, cells.texts(column)))).most_common()
        (usual, most), (rare, fewest) = counts[0], counts[-1]
        if len(counts) <= _FEW_MARKS and fewest < _FAULTS * most:
            raise LufeError(
                f"{quoted(rare)} is rare in the column {quoted(name)} of {sheet.source}, so it may "
                "mark a fault, which must not be learnt as normal",
                f"If so, name each normal word, as in --normal {argument(usual)}. If every row is "
                "normal, give --normal all",
            )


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
