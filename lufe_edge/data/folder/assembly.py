"""The steps from a list of files to one sheet: choose, read, join, name and stack."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from lufe_edge.arrays import Strings
from lufe_edge.data.folder import choosing
from lufe_edge.data.folder.joining import stacked
from lufe_edge.data.folder.listed import Meaning, find_listed
from lufe_edge.data.folder.meanings import Folder, Paths, Recordings, by_pattern, meanings
from lufe_edge.data.folder.paths import Parts, wrapping
from lufe_edge.data.folder.sensors import (
    Sheets,
    by_recording,
    with_rows_joined,
    with_sensors_joined,
)
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read import limits
from lufe_edge.data.read.content import Member, is_zip, members_of_zip, open_zip
from lufe_edge.data.read.file import read_file
from lufe_edge.data.read.limits import Damaged, NoReadings, refuse_known_others
from lufe_edge.data.read.sheet import Naming, Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_FILES_NAMED = 6  # of a folder with no data, these are tried for a format that is not read

Known = tuple[str, ...] | None
"""The classes that training has settled, in data to test on or for a model. None in training."""


class LabelledFile(NamedTuple):
    member: Member
    meaning: Meaning
    group: str | None


class FileList(NamedTuple):
    files: list[LabelledFile]
    naming: Naming
    has_test_half: bool


class _Choice(NamedTuple):
    """The files of one kind that are to be read."""

    files: list[Member]  # with no half in their paths
    whole: dict[str, PurePosixPath]  # the paths as they were, by source
    others: list[Member]  # of other kinds
    has_other_half: bool


def read_folder(
    members: Sequence[Member], source: str, options: ReadOptions, known: Known, zipped: bool
) -> Sheet | Table:
    """Of a folder in two halves, training gets the one and all else the other."""
    folder, members = _opened(members, source, options, known)
    for kind in choosing.by_kind(members):
        choice = _chosen(kind, members, folder, zipped)
        read, notes = _read_each(choice.files, source, options)
        if read:
            whole = _as_one(read, choice, folder, zipped or choice.has_other_half)
            choosing.report_skipped([*choice.others, *notes], source)
            return with_test_half(whole, known is None and choice.has_other_half)
    raise _no_data(members, source, options)


def list_files(
    members: Sequence[Member],
    source: str,
    options: ReadOptions,
    known: Known,
    *,
    zipped: bool,
    ending: str,
) -> FileList:
    """Those with that ending, each with the label and group that `read_folder` gives. Unread."""
    folder, members = _opened(members, source, options, known)
    kinds = choosing.by_kind(members)
    if not (kind := next((k for k in kinds if ending in k[0].path.name.lower()), None)):
        return FileList([], Naming(), False)
    choice = _chosen(kind, members, folder, zipped)
    paths = _paths((file.source for file in choice.files), choice, folder)
    recordings = {path: [file] for path, file in _by_path(paths.inner).items()}
    may_be_one = zipped or choice.has_other_half
    found, naming = meanings(recordings, paths, by_pattern(paths, folder), folder, may_be_one)
    if naming.doubt:
        raise naming.doubt
    choosing.report_skipped(choice.others, source)
    pairs = zip(choice.files, found or [Meaning("")] * len(recordings), strict=True)
    files = [LabelledFile(file, meaning, naming.groups.get(file.source)) for file, meaning in pairs]
    return FileList(files, naming, known is None and choice.has_other_half)


def with_test_half(data: Sheet | Table, has_one: bool) -> Sheet | Table:
    if isinstance(data, Sheet):
        return replace(data, has_test_half=has_one)
    return replace(data, as_read=replace(data.as_read, has_test_half=has_one))


def with_listed_labels(sheet: Sheet, beside: Sequence[Member], options: ReadOptions) -> Sheet:
    """One file, with the labels that --labels gives it, or else a file `beside` it."""
    source, path = sheet.source, PurePosixPath(PurePosixPath(sheet.source).name)
    (file,), naming, _ = lone_file(Member(path, source, 0, bytes), beside, options)
    if naming == Naming() and file.meaning == Meaning(""):
        return sheet
    return replace(sheet, labels=file.meaning.per_row(sheet), naming=naming)


def lone_file(file: Member, beside: Sequence[Member], options: ReadOptions) -> FileList:
    """Unread. Its name is no label."""
    found, naming = None, Naming()
    if options.labels is not None or beside:
        folder, _ = _opened([file, *beside], file.source, options, ())
        if folder.stated.entries:
            recordings = {file.path: [file.source]}
            found, naming = meanings(recordings, Paths({}, {}), {}, folder, may_be_one=True)
    labelled = LabelledFile(file, found[0] if found else Meaning(""), None)
    return FileList([labelled], replace(naming, groups={}), False)


def _opened(
    members: Sequence[Member], source: str, options: ReadOptions, known: Known
) -> tuple[Folder, list[Member]]:
    """With the members that are not files of labels."""
    if known:  # files may be named by a class's old name
        known = tuple(dict.fromkeys((*known, *options.renames)))
    stated = find_listed(members, source, options)
    no_data = {*stated.sources, *stated.unnamed}
    rest = [member for member in members if member.source not in no_data]
    return Folder(source, options, known, stated), rest


def _chosen(kind: list[Member], members: list[Member], folder: Folder, zipped: bool) -> _Choice:
    is_of_zips = kind[0].path.suffix.lower() == ".zip"
    files = _unzipped(kind, folder.source, folder.options) if is_of_zips else kind
    depth = wrapping([file.path for file in files], folder.known or (), zipped) if files else 0
    chosen, other_half = _half(files, depth, folder)
    used = {file.source for file in (*chosen, *other_half, *(kind if is_of_zips else ()))}
    whole = {file.source: choosing.without_ending(file.path) for file in files}
    return _Choice(chosen, whole, [m for m in members if m.source not in used], bool(other_half))


def _no_data(members: Sequence[Member], source: str, options: ReadOptions) -> LufeError:
    """With the cause, for the file that was likeliest to hold some."""
    for member in members[:_FILES_NAMED]:
        refuse_known_others(member.content(), member.source)
    likeliest = [file for kind in choosing.by_kind(members) for file in kind]
    if likeliest and not is_zip(content := likeliest[0].content()):
        with suppress(NoReadings):
            read_file(content, likeliest[0].source, options)
        if lines := content[:10_000].decode(errors="replace").strip().splitlines():
            return LufeError(
                f"{source} holds no file of readings. {likeliest[0].source} has lines such as "
                f"{quoted(lines[len(lines) // 2])}",
                "Save each reading as a line of bare numbers, or of name:value pairs",
            )
    return LufeError(
        f"{source} holds no data files"
        + (f", only {listed(str(member.path) for member in members)}" if members else ""),
        "Give each class a file of readings in it (CSV, text, xlsx, WAV, NumPy, MATLAB or Edge "
        "Impulse's JSON), or a subfolder of them",
    )


def _unzipped(zips: list[Member], source: str, options: ReadOptions) -> list[Member]:
    """Phone apps save each recording as a zip, which stands here for a folder of its name."""
    files: list[Member] = []
    size = 0
    for outer in zips:
        content, inner = b"", []
        with skipping_damage(outer, options):
            content = outer.content()
            inner = members_of_zip(open_zip(content, outer.source), outer.source)
        size += len(content) + sum(member.size for member in inner)
        limits.BYTES.check(size, source)
        folder = choosing.without_ending(outer.path)
        for member in next(iter(choosing.by_kind(inner)), []):
            files.append(replace(member, path=folder / member.path))
        limits.FILES.check(len(files), source)
    return files


@contextmanager
def skipping_damage(file: Member, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        if not options.skip_bad_rows:
            remedy = f"{error.remedy}; or skip such files with --skip-bad-rows"
            raise LufeError(error.cause, remedy) from error
        log.warning(f"Skipped {file.source}, which is cut off or damaged")


def _half(files: list[Member], depth: int, folder: Folder) -> tuple[list[Member], list[Member]]:
    """The files to read and those of the other half, without the folders round them all."""

    def inside(outer: int) -> list[Member]:
        return [replace(file, path=PurePosixPath(*file.path.parts[outer:])) for file in files]

    stated, training = folder.stated, folder.known is None
    # A lone training/ looks like one of those folders.
    named = filter(None, (choosing.halves(inside(outer)) for outer in range(depth, -1, -1)))
    first, second = next(named, (inside(depth), []))
    if not second and (kept := [file for file in first if not stated.is_test(file.source)]):
        first, second = kept, [file for file in first if stated.is_test(file.source)]
    if second:
        log.info(f"Reading the {'training' if training else 'testing'} half of {folder.source}")
    return (first, second) if training or not second else (second, first)


def _read_each(
    files: list[Member], source: str, options: ReadOptions
) -> tuple[dict[str, Sheet | Table], list[Member]]:
    """What the files hold, by source; and those that hold no readings."""
    limits.BYTES.check(sum(file.size for file in files), source)
    read: dict[str, Sheet | Table] = {}
    notes = []
    n_bytes = n_rows = n_cells = 0
    for file in files:
        found = None
        with skipping_damage(file, options):
            content = file.content()
            n_bytes += len(content)
            limits.BYTES.check(n_bytes, source)
            if (found := _readings(content, file.source, options)) is None:
                notes.append(file)
        if found is None:
            continue
        n_rows, n_cells = n_rows + len(found), n_cells + len(found) * len(found.names)
        limits.ROWS.check(n_rows, source)
        if isinstance(found, Sheet):
            limits.CELLS.check(n_cells, source)
        read[file.source] = found
    return read, notes


def _readings(content: bytes, source: str, options: ReadOptions) -> Sheet | Table | None:
    try:
        found = read_file(content, source, options)
    except LufeError as error:
        if isinstance(error, NoReadings) or choosing.is_prose(content):
            return None
        raise
    if isinstance(found, list):
        return None  # a zip within a zip within a zip
    return found if isinstance(found, Table) or choosing.has_numbers(found) else None


def _paths(sources: Iterable[str], choice: _Choice, folder: Folder) -> Paths:
    """With the notes away, more folders may lie round all that is left."""
    halved = {file.source: choosing.without_ending(file.path) for file in choice.files}
    paths = {source: halved[source] for source in sources}
    depth = wrapping(list(paths.values()), folder.known or (), zipped=False)
    inner = {source: PurePosixPath(*path.parts[depth:]) for source, path in paths.items()}
    return Paths(inner, {source: choice.whole[source] for source in inner})


def _by_path(paths: dict[str, PurePosixPath]) -> dict[PurePosixPath, str]:
    sources: dict[PurePosixPath, str] = {}
    for source, path in paths.items():
        while path in sources:  # walk.csv and walk.txt
            path = path.with_name(f"{path.name}.again")
        sources[path] = source
    return sources


def _as_one(
    read: dict[str, Sheet | Table], choice: _Choice, folder: Folder, may_be_one: bool
) -> Sheet | Table:
    if tables := [each for each in read.values() if isinstance(each, Table)]:
        if len(read) == 1:
            return tables[0]
        raise LufeError(
            f"{tables[0].source} is svmlight, which has labels of its own", "Give it alone"
        )

    def sheets_at(paths: dict[str, PurePosixPath]) -> Sheets:
        found = ((path, read.get(source)) for path, source in _by_path(paths).items())
        return {path: sheet for path, sheet in found if isinstance(sheet, Sheet)}

    halved = {f.source: choosing.without_ending(f.path) for f in choice.files if f.source in read}
    paths = _paths((each.source for each in choosing.of_use(sheets_at(halved))), choice, folder)
    parts = by_pattern(paths, folder)
    sheets, recordings = _recordings(sheets_at(paths.inner), parts, folder)
    found, naming = meanings(recordings, paths, parts, folder, may_be_one)
    if naming.is_asked:
        sheets = [replace(sheet, labels=None) for sheet in sheets]
    elif all(sheet.labels is not None for sheet in sheets):  # the format holds them
        naming = replace(naming, doubt=None)
    return replace(stacked(sheets, _per_row(found, sheets), folder.source), naming=naming)


def _recordings(
    sheets: Sheets, parts: dict[str, Parts], folder: Folder
) -> tuple[list[Sheet], Recordings]:
    """With their sensors joined, unless --path puts those in different classes or groups."""
    expected, for_training = folder.options.expected, folder.known is None
    sensors = by_recording(sheets, expected) or {}
    sources = {path: [sheet.source for sheet in its.values()] for path, its in sensors.items()}
    meant = ({parts[file][:2] for file in files} for files in sources.values() if parts)
    if sensors and all(len(each) == 1 for each in meant):
        sheets = with_sensors_joined(sensors, expected)
    else:
        sources = {path: [sheet.source] for path, sheet in sheets.items()}
    return [with_rows_joined(sheet, expected, for_training) for sheet in sheets.values()], sources


def _per_row(found: list[Meaning] | None, sheets: list[Sheet]) -> Strings | None:
    return None if found is None else np.concatenate(list(map(Meaning.per_row, found, sheets)))
