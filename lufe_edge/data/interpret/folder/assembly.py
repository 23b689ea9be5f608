"""The steps from a list of files to one sheet: choose, read, join, name and stack."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from lufe_edge.data.interpret.folder import choosing
from lufe_edge.data.interpret.folder.naming import class_names, wrapping
from lufe_edge.data.interpret.folder.sensors import Sheets, with_rows_joined, with_sensors_joined
from lufe_edge.data.interpret.folder.stacking import stacked
from lufe_edge.data.read import limits
from lufe_edge.data.read.archive import Member, is_zip, members_of_zip, open_zip
from lufe_edge.data.read.file import read_file
from lufe_edge.data.read.formats.edge_impulse import LABELS_FILE, read_labels
from lufe_edge.data.read.formats.refusals import refuse_known_others
from lufe_edge.data.read.options import ReadOptions
from lufe_edge.data.read.sheet import NoReadings, Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_FILES_NAMED = (
    6  # in a folder with no data, these are tried for a format that is known but not read
)


@dataclass(frozen=True)
class Known:
    """What training has settled, when the data is for testing or for a trained model."""

    classes: tuple[str, ...] = ()


def read_folder(
    members: Sequence[Member], source: str, options: ReadOptions, known: Known | None, zipped: bool
) -> Sheet | Table:
    """Of a folder in two halves, training gets the one and all else the other."""
    classes = known.classes if known else ()
    for kind in choosing.by_kind(members):
        is_of_zips = kind[0].path.suffix.lower() == ".zip"
        files = _unzipped(kind, source) if is_of_zips else kind
        depth = wrapping([file.path for file in files], classes, zipped) if files else 0
        chosen, other_half = _half(files, depth, source, training=known is None)
        read, notes = _read_each(chosen, source, options)
        if read:
            used = {file.source for file in (*chosen, *other_half, *(kind if is_of_zips else ()))}
            others = [m for m in members if m.source not in used and m.path.name != LABELS_FILE]
            whole = _as_one(read, members, source, options, known, zipped or bool(other_half))
            choosing.report_skipped([str(member.path) for member in (*others, *notes)], source)
            return replace(whole, has_test_half=known is None and bool(other_half))
    raise _no_data(members, source, options)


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


def _unzipped(zips: list[Member], source: str) -> list[Member]:
    """Phone apps save each recording as a zip, which stands here for a folder of its name."""
    files: list[Member] = []
    size = 0
    for outer in zips:
        content = outer.content()
        inner = members_of_zip(open_zip(content, outer.source), outer.source)
        size += len(content) + sum(member.size for member in inner)
        limits.BYTES.check(size, source)
        folder = choosing.without_ending(outer.path)
        for member in next(iter(choosing.by_kind(inner)), []):
            files.append(replace(member, path=folder / member.path))
        limits.FILES.check(len(files), source)
    return files


def _half(
    files: list[Member], depth: int, source: str, training: bool
) -> tuple[list[Member], list[Member]]:
    """The files to read and those of the other half, without the folders round them all."""

    def inside(outer: int) -> list[Member]:
        return [replace(file, path=PurePosixPath(*file.path.parts[outer:])) for file in files]

    for outer in range(depth, -1, -1):  # a lone training/ looks like one of those folders
        if halves := choosing.halves(inside(outer)):
            first, second = halves
            if second:
                log.info(f"Reading the {'training' if training else 'testing'} half of {source}")
            return (first, second) if training or not second else (second, first)
    return inside(depth), []


def _read_each(
    files: list[Member], source: str, options: ReadOptions
) -> tuple[dict[PurePosixPath, Sheet | Table], list[Member]]:
    """What the files hold, by path; and those that hold no readings."""
    limits.BYTES.check(sum(file.size for file in files), source)
    read: dict[PurePosixPath, Sheet | Table] = {}
    notes = []
    n_bytes = n_rows = n_cells = 0
    for file in files:
        content = file.content()
        n_bytes += len(content)
        limits.BYTES.check(n_bytes, source)
        if (found := _readings(content, file.source, options)) is None:
            notes.append(file)
            continue
        n_rows, n_cells = n_rows + len(found), n_cells + len(found) * len(found.names)
        limits.ROWS.check(n_rows, source)
        if isinstance(found, Sheet):
            limits.CELLS.check(n_cells, source)
        path = choosing.without_ending(file.path)
        while path in read:  # walk.csv and walk.txt
            path = path.with_name(f"{path.name}.again")
        read[path] = found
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


def _as_one(
    read: dict[PurePosixPath, Sheet | Table],
    members: Sequence[Member],
    source: str,
    options: ReadOptions,
    known: Known | None,
    may_be_one_file: bool,
) -> Sheet | Table:
    sheets: Sheets = {path: each for path, each in read.items() if isinstance(each, Sheet)}
    if tables := [each for each in read.values() if isinstance(each, Table)]:
        if len(read) == 1:
            return tables[0]
        raise LufeError(
            f"{tables[0].source} is svmlight, which has labels of its own", "Give it alone"
        )
    for path in choosing.strangers(sheets):
        log.warning(f"Skipped {sheets.pop(path).source}, whose columns are unlike the other files'")
    classes = known.classes if known else ()
    depth = wrapping(list(sheets), classes, zipped=False)  # deeper, with the notes out of the way
    sheets = {PurePosixPath(*path.parts[depth:]): sheet for path, sheet in sheets.items()}
    sheets = {
        path: with_rows_joined(sheet, options.expected, for_training=known is None)
        for path, sheet in with_sensors_joined(sheets, options.expected).items()
    }
    stated = _stated_labels(members)
    names = class_names(list(sheets), classes, options.keep_numbers or bool(stated))
    names = [
        stated.get(sheet.source.replace("\\", "/"), name)
        for sheet, name in zip(sheets.values(), names, strict=True)
    ]
    # The name of a lone file or recording is no class, unless a model knows it as one.
    unnamed = len(set(names)) == 1 and names[0] not in classes and (may_be_one_file or not names[0])
    return stacked(list(sheets.values()), None if unnamed else names, source)


def _stated_labels(members: Sequence[Member]) -> dict[str, str]:
    """By the files' sources."""
    stated: dict[str, str] = {}
    for member in members:
        if member.path.name == LABELS_FILE:
            folder = member.source.replace("\\", "/").removesuffix(LABELS_FILE)
            labels = read_labels(member.content(), member.source)
            stated |= {folder + path: label for path, label in labels.items()}
    return stated
