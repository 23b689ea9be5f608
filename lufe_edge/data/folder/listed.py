"""Finding the files of labels among the data, and the samples that each entry means."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from lufe_edge.arrays import Floats, Strings
from lufe_edge.data.clock import read_clock
from lufe_edge.data.folder.choosing import by_kind, without_ending
from lufe_edge.data.folder.joining import with_times
from lufe_edge.data.folder.listings import CLOCK, COLUMNS, SAMPLES, Entry, Range, read_entries
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT, looks_numeric
from lufe_edge.data.read.content import Member, content_at
from lufe_edge.data.read.sheet import Sheet, typed_sheet
from lufe_edge.data.words import counted, fold, listed, quoted, words_in
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_OVERRUN = 0.1  # of a recording's length. A range that is drawn by hand may pass its end by so much
_NAME_THE_UNIT = (
    "Times are in seconds, unless the header has names such as start_ms or start_sample. If each "
    "label is for a whole file, remove those columns"
)


def labels_in_ranges(sheet: Sheet, entries: Sequence[Entry]) -> Strings:
    """Each sample's label, which is empty outside every range and where two disagree."""
    ranges = [entry.range for entry in entries if entry.range]
    axis, spans, unit = _axis(with_times(sheet), ranges, entries[0].where)
    step, first, last = _extent(axis)
    slack = _OVERRUN * (last - first)
    order = np.argsort(axis, kind="stable")
    rising = axis[order]
    names = list(dict.fromkeys(["", *(entry.label or "" for entry in entries)]))
    codes, disputed = np.zeros(len(sheet), np.int64), np.zeros(len(sheet), bool)
    notices: dict[str, str] = {}
    for entry, (start, end) in zip(entries, spans.tolist(), strict=True):
        what = f"The range {quoted(entry.label or '')} ({entry.where})"
        if not start <= end:
            raise LufeError(f"{what} ends before it starts", "Correct its start or its end")
        if start > last or end < first or start < first - slack or end > last + slack:
            side = "starts before the start" if start < first else "runs past the end"
            raise LufeError(
                f"{what} {side} of {sheet.source}, which lasts {last - first:,.6g} {unit}",
                f"Correct it. {_NAME_THE_UNIT}",
            )
        if end > last + step:
            notices.setdefault(
                "end", f"{what} runs past the end of {sheet.source}, and is cut there"
            )
        # A moment early, so that rounding cannot move a sample that lies on a boundary.
        rows = order[slice(*np.searchsorted(rising, np.array([start, end]) - step / 100))]
        if not len(rows):
            notices.setdefault("empty", f"{what} holds no sample, and is passed over. Widen it")
        elif code := names.index(entry.label or ""):
            if (before := codes[rows]).any():
                other = names[before[before > 0][0]]
                notices.setdefault("overlap", f"{what} overlaps one of {quoted(other)}")
                disputed[rows] |= (before > 0) & (before != code)
            codes[rows] = code
    if disputed.any():
        count = counted(int(disputed.sum()), "sample")
        notices["overlap"] += f". Ranges that disagree leave {count} with no label"
    for notice in notices.values():
        log.warning(notice)
    return np.array(names)[np.where(disputed, 0, codes)]


def _axis(sheet: Sheet, ranges: list[Range], where: str) -> tuple[Floats, Floats, str]:
    """Each sample's place and each range's ends in one measure, and the name of that measure."""
    unit, is_dated = ranges[0].unit, isinstance(ranges[0].start, str)
    spans = np.array([[_seconds(each.start), _seconds(each.end)] for each in ranges])
    if unit == SAMPLES or (unit == CLOCK and sheet.times is None and not is_dated):
        return np.arange(len(sheet), dtype=np.float64), spans, "samples"
    if sheet.times is None:
        raise LufeError(
            f"{sheet.source} has no clock to find the range of {where} by",
            "Give it a column of times, or count samples under the header start_sample, "
            "end_sample and label",
        )
    if (np.diff(sheet.times) < -10 * _extent(sheet.times)[0]).any():
        raise LufeError(
            f"The clock starts again in {sheet.source}, so a range could mean two places",
            "Give each recording a file of its own",
        )
    place = sheet.find(sheet.clock.column) if sheet.clock and sheet.clock.column else None
    if unit in (None, CLOCK) and place is not None and not is_dated:
        written = sheet.values(place)[0]
        if not np.isnan(written).all() and (unit == CLOCK or _fits(written, spans)):
            return written, spans, f"in its column {quoted(sheet.names[place])}"
    if unit not in (None, CLOCK) and not is_dated:
        spans = spans * float(unit or 1)
    is_absolute = _fits(sheet.times, spans)
    return sheet.times - (0 if is_absolute else np.nanmin(sheet.times)), spans, "seconds"


def _extent(axis: Floats) -> tuple[float, float, float]:
    """The usual step, the first place, and the place after the last."""
    steps = np.diff(axis)
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0
    return step, float(np.nanmin(axis)), float(np.nanmax(axis)) + step


def _fits(axis: Floats, spans: Floats) -> bool:
    """Whether the ranges read as this clock's values, and not as the time since it began."""
    step, first, last = _extent(axis)
    inside = (spans[:, 0] >= first - step) & (spans[:, 0] < last)
    return bool(inside.mean() > 0.5 and np.median(np.diff(spans)) > 2 * step)


def _seconds(moment: float | str) -> float:
    if not isinstance(moment, str):
        return moment
    clock = read_clock(typed_sheet("", None, [np.array([moment], dtype=TEXT)]), 0)
    return float(clock[0][0]) if clock else np.nan


# Finding the files of labels among the data, and the recording that each entry means.

_TEXT = re.compile(r"\.(csv|tsv|tab|txt|jsonl?|lab|labels)(\.gz)?$", re.I)
_SAYS_LABELS = re.compile(r"[-_. ]*(labels?|annotations?)(?![a-z])", re.I)
_UPLOAD = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts it before a file's name
_FILE_NAME = re.compile(r'[^\s,;|"]{1,200}\.[a-zA-Z]{3,4}\b')
_UNNAMED = re.compile(rb"(?:\s*+[\d.,]++\t[\d.,]++\t(?:\s*+\\.*+)?)++\s*")  # Audacity's ranges
_TOP_BYTES = 4096

_Key = tuple[str, ...]


@dataclass
class Listed:
    """What files of labels say."""

    sources: list[str] = field(default_factory=list)  # of those files
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # by the sources of the data
    is_asked: bool = False  # by --labels
    unclear: list[str] = field(default_factory=list)  # tables that name the files, and no label
    unnamed: list[str] = field(default_factory=list)  # files of ranges, none of which has a label

    @property
    def is_whole(self) -> bool:
        """Whether a file that is not listed has no label. Edge Impulse goes by its name."""
        return not all(source.endswith(".labels") for source in self.sources)

    @property
    def origin(self) -> str:
        return ", ".join(self.sources[:2]) + " and others" * (len(self.sources) > 2)

    @property
    def columns(self) -> frozenset[str]:
        headers = {its[0].header for its in self.entries.values()}
        return frozenset(fold(name) for header in headers for name in header)

    def is_test(self, source: str) -> bool | None:
        return next((entry.is_test for entry in self.entries.get(source, ())), None)

    def of(self, sources: Iterable[str]) -> list[Entry]:
        """Those of one recording, which may have a file for each sensor."""
        return list(dict.fromkeys(e for source in sources for e in self.entries.get(source, ())))


@dataclass(frozen=True)
class Meaning:
    """A recording's label, which is empty if it has none; or its labelled ranges."""

    label: str
    ranges: Sequence[Entry] = ()

    def per_row(self, sheet: Sheet) -> Strings:
        if self.ranges:
            return labels_in_ranges(sheet, self.ranges)
        return np.repeat(self.label, len(sheet))


def meaning_of(source: str, entries: Sequence[Entry]) -> Meaning | None:
    """None if the entries do not say."""
    if ranges := [entry for entry in entries if entry.range]:
        entries = [entry for entry in entries if entry.label or entry.range]
    stated = {entry.label: entry for entry in entries if entry.label and not entry.range}
    if len(stated) + bool(ranges) > 1:
        first, second = [*stated.values(), *ranges][:2]
        raise LufeError(
            f"{source} is {quoted(first.label or '')} by {first.where}, and "
            f"{quoted(second.label or '')} by {second.where}",
            "Give it one label, or give each label a start and an end",
        )
    if all(entry.label is None for entry in entries):
        return None
    return Meaning(next(iter(stated), ""), ranges)


def find_listed(members: Sequence[Member], source: str, options: ReadOptions) -> Listed:
    """From the file that --labels names, or else from any among the members."""
    sources = [member.source for member in members]
    if options.labels is not None:
        asked = _asked(options.labels, sources, options)
        if asked.entries:
            return asked
        if not options.trained_on:
            raise _names_no_file(options.labels, source, sources)
    index, found, n_bytes, whole = _Index(sources), {}, 0, Listed()
    for member in members:
        is_named = bool(_SAYS_LABELS.search(member.path.name))
        if _TEXT.search(member.path.name) or (is_named and member.path.suffix == ".xlsx"):
            try:
                content = member.content()
            except LufeError:
                continue  # the step that reads the data reports it, or skips it
            limits.BYTES.check(n_bytes := n_bytes + len(content), source)
            if entries := _found_in(content, member.source, index, options, is_named):
                found[member.source] = _in_half(entries, member.path.name)
            elif _UNNAMED.fullmatch(content) and index.partners(member.source):
                whole.unnamed.append(member.source)
            elif index.are_named_in(content, member.source):
                if is_named:
                    raise names_no_label(member.source)
                if not re.match(r"read_?me|notes", member.path.name, re.I):
                    whole.unclear.append(member.source)
    if whole.unnamed:
        log.warning(f"Passed over {listed(whole.unnamed)}, in which no range has a name")
    data = [file.source for kind in by_kind(members) for file in kind if file.source not in found]
    index = _Index(data)
    for listing, entries in found.items():
        if meant := _resolved(listing, entries, index, is_asked=False):
            whole.sources.append(listing)
            for file, its in meant.items():
                whole.entries.setdefault(file, []).extend(its)
        elif data and entries[0].file and _SAYS_LABELS.search(Path(listing).name):
            raise _names_no_file(listing, source, data)
    return whole


def names_no_label(listing: str) -> LufeError:
    return LufeError(
        f"{listing} names files, but no column of it is plainly the label",
        "Name that column with --label, under a header. If the table holds no labels, move it away",
    )


def _names_no_file(listing: str, source: str, files: list[str]) -> LufeError:
    return LufeError(
        f"{listing} names no file of {source}",
        f"Write the names as they are there, such as {quoted(Path(files[0]).name)}",
    )


def _in_half(entries: list[Entry], name: str) -> list[Entry]:
    """test.csv and test_labels.csv list the files to test on."""
    if {"test", "testing"}.isdisjoint(words_in(name)) or entries[0].is_test is not None:
        return entries
    return [replace(entry, is_test=entry.file is not None) for entry in entries]


def _asked(name: str, sources: list[str], options: ReadOptions) -> Listed:
    """Test data has those entries that do not mean the training data."""
    own = [source for source in sources if _absolute(source) == _absolute(name)]
    here = set(sources) - set(own)
    index = _Index([*here, *(elsewhere := options.trained_on - here)])
    entries = read_entries(content_at(Path(name)), name, index.has, options, surely=True)
    if not entries:
        raise LufeError(f"No labels of files or of ranges were found in {name}", COLUMNS)
    if elsewhere:
        entries = [e for e in entries if e.file and here.issuperset(index.find(e.file, name).files)]
    meant = _resolved(name, entries, index, is_asked=True) if entries else {}
    return Listed(own or [name], {s: each for s, each in meant.items() if s in here}, is_asked=True)


def _found_in(
    content: bytes, source: str, index: "_Index", options: ReadOptions, is_named: bool
) -> list[Entry]:
    """Only a file whose top looks like labels is read whole, so that data is not parsed twice."""
    is_other = partial(index.is_other, source)
    if source.endswith(("info.labels", "structured_labels.labels")):
        return read_entries(content, source, is_other, options, surely=True)
    has_partner = bool(index.partners(source))
    surely = is_named or (has_partner and source.lower().endswith(".txt"))

    try:
        top = content if surely else _top_if_labels(content)
        if not top or (
            top is not content and not read_entries(top, source, is_other, options, surely=False)
        ):
            return []
        entries = read_entries(content, source, is_other, options, surely=surely)
    except LufeError:
        if surely or index.are_named_in(content, source):
            raise
        return []
    files = Counter(entry.file or "" for entry in entries if not entry.range)
    # Data may hold its file's name in each row, and readings that are other files' names.
    is_list = any(e.header for e in entries) and sum(map(is_other, files)) > 0.9 * len(files)
    are_readings = not is_list and any(map(looks_numeric, files))
    is_data = not is_named and (files.total() > 2 * len(files) or are_readings)
    return [] if is_data or _is_key(entries) or not any(e.label for e in entries) else entries


def _is_key(entries: list[Entry]) -> bool:
    """Whether it only gives each class a number, as in "0 jog" and "1 sit"."""
    pairs = [sorted((entry.file or "", entry.label or "")) for entry in entries if not entry.range]
    are_numbered = all(number.isdigit() and not re.search(r"[\d.]", name) for number, name in pairs)
    return are_numbered and 0 < len(pairs) == len({entry.label for entry in entries})


def _top_if_labels(content: bytes) -> bytes:
    """Enough of it to tell whether it holds labels; nothing if it plainly does not."""
    top = content[:_TOP_BYTES]
    if re.match(rb'\W{0,9}\{\s*"', top):
        may_be = b'"payload"' not in top and re.search(rb"label|annotation|choice", top)
        return content if may_be else b""
    lines = top.replace(b"\0", b"").splitlines()
    n_worded = sum(bool(re.search(rb"[a-zA-Z]{2}", line)) for line in lines)
    is_wordy = 2 * n_worded > sum(bool(line.strip(b",;|\t ")) for line in lines)
    if not is_wordy and not re.search(rb"(?i)start|begin|onset|^\W*\w+\W+(class|label)", top):
        return b""
    if len(content) == len(top) or b'[{""' in top:
        return content
    return b"\n".join(lines[:-1]).decode("ascii", "ignore").encode()


def _resolved(
    listing: str, entries: list[Entry], index: "_Index", is_asked: bool
) -> dict[str, list[Entry]]:
    """The entries by the files that they mean. Each file goes to the name that fits it best."""
    if entries[0].file is None:
        partners = index.partners(listing) or index.beside(listing, anywhere=is_asked)
        return dict.fromkeys(partners, entries)
    found = {name: index.find(name, listing) for name in {entry.file or "" for entry in entries}}
    best: dict[str, int] = {}
    for fit, _, files in found.values():
        best |= {file: max(fit, best.get(file, 0)) for file in files}
    # Where ann/a01 is found with its folder, bo/a02 does not mean ann/a02.
    least_lost: dict[int, int] = {}
    for name, (fit, lost, _) in found.items():
        if fit:
            least_lost[len(_key(name))] = min(lost, least_lost.get(len(_key(name)), lost))
    meant: dict[str, list[Entry]] = {}
    absent: dict[str, None] = {}
    for entry in entries:
        fit, lost, named = found[entry.file or ""]
        is_elsewhere = fit and lost > least_lost[len(_key(entry.file or ""))]
        named = [file for file in named if best[file] == fit and not is_elsewhere]
        if len(folders := sorted({str(Path(file).parent) for file in named})) > 1:
            raise LufeError(
                f"{quoted(entry.file or '')} ({entry.where}) could be in {listed(folders, 3)}",
                "Write each file's folder before its name",
            )
        for file in named:
            meant.setdefault(file, []).append(entry)
        absent |= {} if named else {entry.file or "": None}
    if absent and meant:
        log.warning(f"{listing} lists {counted(len(absent), 'absent file')}: {listed(absent)}")
    return meant


def _key(path: str) -> _Key:
    """Label Studio writes an underscore for a space."""
    parts = [fold(part).replace(" ", "_") for part in re.split(r"[/\\]", path) if part.strip(".")]
    return without_ending(PurePosixPath(*parts)).parts if parts else ()


def _absolute(source: str) -> str:
    """By its name alone, since a zip's members are on no disk."""
    return os.path.normpath(Path(source).absolute())


@lru_cache(maxsize=16)  # a listing's is asked for with each of its entries
def _key_at(source: str) -> _Key:
    return _key(_absolute(source))


class _Found(NamedTuple):
    fit: int  # parts of the files' paths that the name gives
    lost: int  # folders at the name's start that they are not in
    files: list[str]


class _Index:
    """The data's files, and their folders, by every end of their paths."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._keys = {source: _key_at(source) for source in sorted(sources)}
        self._files: dict[_Key, list[str]] = {}
        self._folders: dict[_Key, list[str]] = {}
        for source, key in self._keys.items():
            for start in range(len(key)):
                self._files.setdefault(key[start:], []).append(source)
                self._folders.setdefault(key[start:-1], []).append(source)

    def has(self, name: str) -> bool:
        return self.find(name, "").fit > 0

    def is_other(self, listing: str, name: str) -> bool:
        return self.has(name) and listing not in self.find(name, listing).files

    def are_named_in(self, content: bytes, listing: str) -> bool:
        top = content[:_TOP_BYTES].replace(b"\0", b"").decode(errors="ignore")
        return sum(self.is_other(listing, name) for name in set(_FILE_NAME.findall(top))) > 1

    def find(self, name: str, listing: str) -> _Found:
        """Files near the listing are preferred."""
        if not (key := _key(unquote(name).rpartition("?d=")[2])):
            return _Found(0, 0, [])
        home = _key_at(listing)[:-1]
        for each in key, (*key[:-1], _UPLOAD.sub("", key[-1])):
            for lost, form in (0, home + each), *((n, each[n:]) for n in range(len(each))):
                if files := self._files.get(form):
                    near = [file for file in files if self._keys[file][: len(home)] == home]
                    return _Found(len(form), lost, near or files)
        in_folder = self._folders.get(key, [])  # a recording with a file for each sensor
        return _Found(0, 0, [file for file in in_folder if self._keys[file][:-1] != home])

    def partners(self, listing: str) -> set[str]:
        """shop1.wav for shop1.txt, shop1_labels.csv or labels/shop1.txt."""
        *home, stem = _key_at(listing)
        name = _key(
            _SAYS_LABELS.sub("", re.sub(r"\.(lab|table\.\d+\.selections)$", "", stem)).strip("-_.")
        )
        files = set(self._files.get((*home, *name), ())) - {listing} if name else set()
        elsewhere = set(self._files.get(name, ())) - {listing}
        is_apart = any(map(_SAYS_LABELS.search, home[-1:])) or len(self._keys) == 1
        return files or (elsewhere if is_apart and len(elsewhere) == 1 else set())

    def beside(self, listing: str, anywhere: bool) -> set[str]:
        """The files that ranges with no file's name can be for."""
        if anywhere:
            return set(self._keys)
        files = set(self._folders.get(_key_at(listing)[:-1], ()))
        return files if len(files) == 1 or _SAYS_LABELS.search(Path(listing).name) else set()
