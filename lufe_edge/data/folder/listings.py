"""Files of labels: tables, and what Audacity, Label Studio and Edge Impulse save."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from lufe_edge.data.clock import TIME_UNITS, is_written_as_time
from lufe_edge.data.options import PLAIN, ReadOptions
from lufe_edge.data.read import cells
from lufe_edge.data.read.content import Text, is_zip
from lufe_edge.data.read.file import read_file
from lufe_edge.data.read.layout import Row, commonest
from lufe_edge.data.read.limits import parsing
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import ENOUGH_TO_JUDGE, fold, listed, quoted, tidy, words_in
from lufe_edge.errors import LufeError

SAMPLES = "samples"  # a range's unit, where it counts them
CLOCK = "clock"  # the same, where it quotes the recording's clock, or its rows if it has none

COLUMNS = "Give it a header of file and label, or of file, start, end and label"

# What a column's name may be, with its words run together. Earlier names are preferred.
_LABEL = (
    "labels?|labelname",
    "class(es)?|classname",
    "category|activity|gesture|event(label)?|annotation|choices?|word|tags?|state|condition",
    "target|y",
)
_UNITS = {SAMPLES: "samples?|index|idx|rows?|frames?"} | {str(s): f for s, f in TIME_UNITS.values()}
_UNIT = "|".join(_UNITS.values())
_START, _END, _LENGTH = (
    rf"(t|time|{_UNIT})?({words})(t|time(stamp)?|date(time)?|at)?(in)?({_UNIT})?"
    for words in ("start|begin|onset|from", "end|stop|offset|to|until|finish", "duration|length")
)
_FILE = r"(?!profile)(.*(file|path|url)|clip|audio|sound|wav|csv|recording)(id|name)?|fname"
_GROUP = r"(group|subject|participant|user|person|patient|speaker)(id|no|number|name)?"
_HALF = r"split|set|subset|partition"
_IS_TEST = {"train": False, "training": False, "test": True, "testing": True}
_MINUTES = re.compile(r"(\d+):(\d\d(?:\.\d+)?)")
_MOST_OTHERS = 12  # columns, beside those that are understood
_TOP_ROWS = 30  # a header is looked for among these


class Range(NamedTuple):
    start: float | str  # text if it is a date, or a time of day
    end: float | str  # the first moment outside it
    unit: str | None  # SAMPLES, CLOCK or the seconds in one; None if nothing says


@dataclass(frozen=True)
class Entry:
    """A label for a file, or for a range of it."""

    where: str  # how messages name it
    file: str | None  # as it was written
    label: str | None  # empty for "has none", and None for "does not say"
    range: Range | None = None
    is_test: bool | None = None
    group: str | None = None
    header: tuple[str, ...] = ()  # of its table


IsFile = Callable[[str], bool]
"""Whether a cell names one of the data's files."""


def read_entries(
    data: bytes, source: str, is_file: IsFile, options: ReadOptions, *, surely: bool
) -> list[Entry]:
    """Unless it `surely` holds labels, a file that does not plainly do so gives no entries."""
    with parsing(source, "a file of labels"):
        if is_zip(data):
            rows = _workbook_rows(data, source)
        elif re.match(r'\s*(\{\s*"|\[\s*\{)', (text := Text.decode(data, source)).content):
            each_line = map(json.loads, filter(str.strip, text.lines()))
            document = list(each_line) if ".jsonl" in source else json.loads(text.content)
            if isinstance(document, dict) and {"files", "structuredLabels"} & document.keys():
                return list(_edge_impulse(document, source))
            rows = _json_rows(document)
        else:
            rows = _text_rows(text)
        return _table(rows, source, is_file, options, surely)


def _edge_impulse(document: dict[str, Any], source: str) -> Iterator[Entry]:
    ranges = document.get("structuredLabels", {}).items()
    for file in document.get("files") or [{"path": p, "label": {"labels": r}} for p, r in ranges]:
        path, label = str(file["path"]), file.get("label") or {}
        about = (file.get("metadata") or {}).items()
        group = next((str(value) for key, value in about if _is(_GROUP, key)), None)
        rest = _IS_TEST.get(file.get("category")), group
        where = f"{quoted(path)} in {source}"
        for each in label.get("labels", ()):
            span = Range(float(each["startIndex"]), float(each["endIndex"]) + 1, SAMPLES)
            yield Entry(where, path, str(each["label"]), span, *rest)
        if not label.get("labels"):
            yield Entry(where, path, str(label.get("label", "")) if label else None, None, *rest)


def _json_rows(document: Any) -> list[Row]:
    """As the same export would be in CSV, where Label Studio leaves its ranges as JSON."""
    if isinstance(document, dict):
        is_task = "data" in document
        document = [document] if is_task else [{"file": f, "label": c} for f, c in document.items()]
    records = [record for task in document for record in _flattened(task)]
    names = list(dict.fromkeys(name for record in records for name in record))

    def cell(value: Any) -> str:
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    rows = ([cell(record.get(name)) for name in names] for record in records)
    return [Row(line, row) for line, row in enumerate([names, *rows])]


def _flattened(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A record for each of a Label Studio task's annotations. Its predictions are no labels."""
    if not isinstance(task.get("data"), dict):
        yield task
        return
    made = task.get("annotations") or task.get("completions") or ()
    for each in [each for each in made if not each.get("was_cancelled")] or [{}]:
        values = [result.get("value", {}) for result in each.get("result", ())]
        ranges = [value for value in values if _labels_in(value) is not None]
        choices = [choice for value in values for choice in value.get("choices", ())]
        label = ranges or ({"choices": choices} if len(choices) > 1 else "".join(choices))
        yield {**task["data"], "label": label}


def _labels_in(value: dict[str, Any]) -> Any:
    return value.get("labels", value.get("timeserieslabels")) if "start" in value else None


def _text_rows(text: Text) -> list[Row]:
    def split(separator: str) -> list[Row]:
        reader = csv.reader(text.lines(), delimiter=separator, skipinitialspace=True)
        return [Row(reader.line_num, row) for row in reader]

    def merit(rows: list[Row]) -> int:
        return sum(row.width > 1 for row in rows)

    rows = max(map(split, "\t;|,"), key=merit)  # a comma loses ties, since it may be a decimal mark
    if 2 * merit(rows) > sum(row.width > 0 for row in rows):
        return rows
    # After a start and an end, the rest of the line is the label.
    return [
        Row(
            line,
            [*row[:2], " ".join(row[2:])] if row[2:] and None not in map(_time, row[:2]) else row,
        )
        for line, row in split(" ")
    ]


def _workbook_rows(data: bytes, source: str) -> list[Row]:
    if not isinstance(sheet := read_file(data, source, PLAIN), Sheet):
        return []
    rows = zip(sheet.lines.tolist(), *map(cells.texts, sheet.columns), strict=True)
    header = Row(int(sheet.lines[0]) - 1, list(sheet.header or ()))
    return [header, *(Row(line, row) for line, *row in rows)]


class _Columns(NamedTuple):
    label: int
    file: int | None = None
    start: int | None = None
    end: int | None = None
    length: int | None = None
    group: int | None = None
    half: int | None = None
    names: tuple[str, ...] = ()


def _table(
    rows: list[Row], source: str, is_file: IsFile, options: ReadOptions, surely: bool
) -> list[Entry]:
    # Audacity puts a label's frequencies on the next line, after a backslash.
    rows = [Row(line, list(map(tidy, row))) for line, row in rows if row[:1] != ["\\"]]
    rows = [row for row in rows if row.width]
    top = _header_place(rows[:_TOP_ROWS], is_file)
    if top is None:
        body = _below_titles(rows, is_file)
        columns = _by_content(body, is_file)
    else:
        header = list(map(fold, rows[top].cells))
        body = [row for row in rows[top + 1 :] if list(map(fold, row.cells)) != header]
        columns = _by_names(rows[top].cells, body, is_file, options, surely)
    if columns is None:
        return []
    width = len(columns.names) or _width(body)
    label = columns.label
    if all(cells.number(row.cell(label), ",") is not None for row in body):
        for row in body:  # targets with decimal commas
            row.cells[label : label + 1] = [row.cell(label).replace(",", ".")]
    entries: list[Entry] = []
    for row in body:
        where = f"row {row.line} of {source}"
        if row.width > width:
            raise LufeError(
                f"There are {row.width} cells in {where}, where the table has {width}",
                "Give each row one label, and put quotes round a cell that holds the separator",
            )
        entries += _entries(row, columns, where)
    return entries


def _is(form: str, name: str) -> bool:
    return bool(re.fullmatch(form, "".join(words_in(name))))


def _header_place(rows: list[Row], is_file: IsFile) -> int | None:
    """The last row with the most known names, since a title may have one too."""
    forms = "|".join((*_LABEL, _FILE, _START, _END))
    best, most = None, 1
    for place, row in enumerate(rows):
        if any(map(is_file, row.cells)) or sum(_time(cell) is not None for cell in row.cells) > 1:
            break
        n_known = sum(_is(forms, cell) for cell in row.cells if len(cell.split()) < 4)
        if row.width > 1 and n_known >= most and not row.has_number:
            best, most = place, n_known
    return best


def _file_column(body: list[Row], places: Sequence[int], is_file: IsFile) -> int | None:
    found = {p: sum(map(is_file, {row.cell(p) for row in body})) for p in places}
    return max(places, key=found.__getitem__) if any(found.values()) else None


def _by_names(
    names: list[str], body: list[Row], is_file: IsFile, options: ReadOptions, surely: bool
) -> _Columns | None:
    def named(*forms: str) -> int | None:
        return next((p for form in forms for p, n in enumerate(names) if _is(form, n)), None)

    def asked(name: str | None) -> list[str]:
        return [re.escape("".join(words))] if (words := words_in(name or "")) else []

    places = range(len(names))
    start, end, length, half = map(named, (_START, _END, _LENGTH, _HALF))
    group = named(*asked(options.group_column), _GROUP)
    ranges = (p for p in places if any(row.cell(p).startswith("[{") for row in body))
    label = next(ranges, named(*asked(options.label_column), *_LABEL))
    free = [p for p in places if p not in (label, start, end, length, group, half)]
    # Label Studio's tasks are numbered, and so may files be.
    likely = [p for p in free if _is(_FILE, names[p])]
    file = _file_column(body, likely, is_file)
    file = next(iter(likely), _file_column(body, free, is_file)) if file is None else file
    others = [p for p in free if p != file and names[p]]
    if label is None and start is not None:  # as the markers of an editor of sound are saved
        label = next((place for place in others if _is("name", names[place])), None)
    if label is None and len(others) == 1 and body:
        is_plain = surely or start is not None or cells.is_word(body[0].cell(others[0]))
        label = others[0] if is_plain else None
    if label is None or not body or (file is None and start is None):
        return None
    if not surely and len(others) > (2 if file is None else _MOST_OTHERS):  # they are features
        return None
    return _Columns(label, file, start, end, length, group, half, tuple(names))


def _below_titles(rows: list[Row], is_file: IsFile) -> list[Row]:
    def is_entry(row: Row) -> bool:
        names_file = any(is_file(c) or re.search(r"\.[^\W\d]{3}$", c) for c in row.cells)
        is_time = [_time(cell) is not None for cell in row.cells]
        # A range with one faulty end is no title.
        is_range = sum(is_time) > 1 or (row.width == 3 and any(is_time[:2]) and not is_time[2])
        return row.width > 1 and (names_file or is_range)

    return rows[next((n for n, row in enumerate(rows) if is_entry(row)), len(rows)) :]


def _width(body: list[Row]) -> int:
    """With the cells that are empty, as are those of Audacity's unnamed ranges."""
    usual = commonest(len(row.cells) for row in body) if body else 0
    return min(usual, max((row.width for row in body), default=0))


def _by_content(body: list[Row], is_file: IsFile) -> _Columns | None:
    """A file and a label; or a start, an end and a label, perhaps with a file."""
    width = _width(body)
    places = list(range(width))
    times = [p for p in places if 2 * sum(_time(r.cell(p)) is not None for r in body) > len(body)]
    if width in (2, 4):
        file = _file_column(body, [p for p in places if p not in times] or places[:1], is_file)
        file = _file_column(body, places[:1], is_file) if file is None else file
        if file is None:
            return None
        if width == 2:
            return _Columns(1 - file, file)
        times = [place for place in times if place != file]
    elif width != 3:
        return None
    else:
        file = None
    if len(times) < 2 or not _are_ranges(body, *times[:2]):
        return None
    (label,) = set(places) - {file, *times[:2]}
    return _Columns(label, file, times[0], times[1])


def _are_ranges(body: list[Row], start: int, end: int) -> bool:
    """Whether most run forwards and follow each other, as two columns of readings do not."""
    pairs = ((_time(row.cell(start)), _time(row.cell(end))) for row in body)
    spans = sorted((a, b) for a, b in pairs if isinstance(a, float) and isinstance(b, float))
    in_turn = sum(before[1] <= after[0] for before, after in pairwise(spans))
    forwards = 2 * sum(0 <= first <= last for first, last in spans) >= len(spans)
    return forwards and (len(spans) < ENOUGH_TO_JUDGE or 2 * in_turn > len(spans))


def _entries(row: Row, columns: _Columns, where: str) -> Iterator[Entry]:
    def at(place: int | None) -> str | None:
        return None if place is None else row.cell(place)

    file, label = at(columns.file), row.cell(columns.label)
    rest = _IS_TEST.get(fold(at(columns.half) or "")), at(columns.group) or None, columns.names
    if file == "":
        raise LufeError(f"No file is named in {where}", "Name one in every row")
    if label.startswith("[{"):
        for value in json.loads(label):
            if (labels := _labels_in(value)) is not None:
                unit = CLOCK if "timeserieslabels" in value else "1"
                start, end = (_moment(str(value[key]), where) for key in ("start", "end"))
                yield Entry(where, file, _only(labels, where), Range(start, end, unit), *rest)
    elif label.startswith(('{"choices"', '["')):
        choices = json.loads(label)
        choices = choices["choices"] if isinstance(choices, dict) else choices
        yield Entry(where, file, _only(choices, where), None, *rest)
    else:
        yield Entry(where, file, label, _range(row, columns, where), *rest)


def _only(labels: Sequence[Any], where: str) -> str:
    if len(labels) > 1:
        raise LufeError(
            f"There are several labels at once in {where}: {listed(map(str, labels))}",
            "Keep one, since a model gives one answer",
        )
    return "".join(map(str, labels))


def _range(row: Row, columns: _Columns, where: str) -> Range | None:
    last = columns.length if columns.end is None else columns.end
    if columns.start is None:
        return None
    if last is None:
        raise LufeError(f"There is a start and no end in {where}", COLUMNS)
    written = row.cell(columns.start), row.cell(last)
    if not any(written):
        return None
    start, end = (_moment(cell, where) for cell in written)
    units = {_unit(columns.names[p]) for p in (columns.start, last) if columns.names} - {None}
    if ":" in written[0]:
        units = {"1.0"}
    if len(units) > 1 or (columns.end is None and not isinstance(start, float)):
        raise LufeError(
            f"The times in {where} differ in their units", "Give a start and an end alike"
        )
    if columns.end is None:
        end = float(start) + float(end)
    return Range(start, end, next(iter(units), None))


def _unit(name: str) -> str | None:
    words = words_in(name)
    return next((u for u, form in _UNITS.items() if any(_is(form, w) for w in words)), None)


def _time(cell: str) -> float | str | None:
    if minutes := _MINUTES.fullmatch(cell.replace(",", ".")):
        return 60 * int(minutes[1]) + float(minutes[2])
    if is_written_as_time(cell):
        return cell
    value = cells.number(cell.replace(",", "."))
    return value if value is not None and abs(value) < float("inf") else None


def _moment(cell: str, where: str) -> float | str:
    if (time := _time(cell)) is None:
        raise LufeError(
            f"{quoted(cell)} in {where} is not a time",
            "Give seconds, such as 1.5, or a date and time",
        )
    return time
