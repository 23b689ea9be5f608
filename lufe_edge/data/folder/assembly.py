"""The steps from a list of files to one sheet: choose, read, join, name and stack."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from lufe_edge.data.folder import choosing
from lufe_edge.data.folder.joining import stacked
from lufe_edge.data.folder.labelling import Paths, Recording, by_pattern, labelled
from lufe_edge.data.folder.listed import Listed, find_listed
from lufe_edge.data.folder.naming import wrapping
from lufe_edge.data.folder.patterns import Parts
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
from lufe_edge.data.read.limits import Damaged, refuse_known_others
from lufe_edge.data.read.sheet import NoReadings, Sheet
from lufe_edge.data.table import Table
from lufe_edge.data.words import counted, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_FILES_NAMED = 6  # of a folder with no data, these are tried for a format that is not read


@dataclass(frozen=True)
class Known:
    """What training has settled, when the data is for testing or for a trained model."""

    classes: tuple[str, ...] = ()


def read_folder(
    members: Sequence[Member], source: str, options: ReadOptions, known: Known | None, zipped: bool
) -> Sheet | Table:
    """Of a folder in two halves, training gets the one and all else the other."""
    classes = None if known is None else _with_old_names(known.classes, options)
    stated = find_listed(members, source, options)
    members = [member for member in members if member.source not in stated.sources]
    for kind in choosing.by_kind(members):
        is_of_zips = kind[0].path.suffix.lower() == ".zip"
        files = _unzipped(kind, source, options) if is_of_zips else kind
        depth = wrapping([file.path for file in files], classes or (), zipped) if files else 0
        chosen, other_half = _half(files, depth, stated, source, training=known is None)
        read, notes = _read_each(chosen, source, options)
        if read:
            used = {file.source for file in (*chosen, *other_half, *(kind if is_of_zips else ()))}
            others = [member for member in members if member.source not in used]
            whole = _as_one(
                read, files, stated, source, options, classes, zipped or bool(other_half)
            )
            choosing.report_skipped([str(member.path) for member in (*others, *notes)], source)
            return with_test_half(whole, known is None and bool(other_half))
    raise _no_data(members, source, options)


def with_test_half(data: Sheet | Table, has_one: bool) -> Sheet | Table:
    if isinstance(data, Sheet):
        return replace(data, has_test_half=has_one)
    return replace(data, as_read=replace(data.as_read, has_test_half=has_one))


def with_listed_labels(sheet: Sheet, beside: Sequence[Member], options: ReadOptions) -> Sheet:
    """One file, with the labels that --labels gives it, or else a file `beside` it."""
    if options.labels is None and not beside:
        return sheet
    path = PurePosixPath(PurePosixPath(sheet.source).name)
    stated = find_listed([Member(path, sheet.source, 0, bytes), *beside], sheet.source, options)
    if not stated.entries:
        return sheet
    labels, naming = labelled(
        [Recording(sheet, path, [sheet.source])],
        Paths({}, {}),
        {},
        stated,
        sheet.source,
        options,
        (),
        True,
    )
    return replace(sheet, labels=labels, naming=replace(naming, groups={}))


def _with_old_names(classes: tuple[str, ...], options: ReadOptions) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*classes, *options.renames))) if classes else ()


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
        with _skipping_damage(outer, options):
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
def _skipping_damage(file: Member, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        if not options.skip_bad_rows:
            remedy = f"{error.remedy}; or skip such files with --skip-bad-rows"
            raise LufeError(error.cause, remedy) from error
        log.warning(f"Skipped {file.source}, which is cut off or damaged")


def _half(
    files: list[Member], depth: int, stated: Listed, source: str, training: bool
) -> tuple[list[Member], list[Member]]:
    """The files to read and those of the other half, without the folders round them all."""

    def inside(outer: int) -> list[Member]:
        return [replace(file, path=PurePosixPath(*file.path.parts[outer:])) for file in files]

    # A lone training/ looks like one of those folders.
    named = filter(None, (choosing.halves(inside(outer)) for outer in range(depth, -1, -1)))
    first, second = next(named, (inside(depth), []))
    if not second and (kept := [file for file in first if not stated.is_test(file.source)]):
        first, second = kept, [file for file in first if stated.is_test(file.source)]
    if second:
        log.info(f"Reading the {'training' if training else 'testing'} half of {source}")
    return (first, second) if training or not second else (second, first)


def _read_each(
    files: list[Member], source: str, options: ReadOptions
) -> tuple[dict[PurePosixPath, Sheet | Table], list[Member]]:
    """What the files hold, by path; and those that hold no readings."""
    limits.BYTES.check(sum(file.size for file in files), source)
    read: dict[PurePosixPath, Sheet | Table] = {}
    notes = []
    n_bytes = n_rows = n_cells = 0
    for file in files:
        found = None
        with _skipping_damage(file, options):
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
    files: Sequence[Member],
    stated: Listed,
    source: str,
    options: ReadOptions,
    known: Collection[str] | None,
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
    if twins := choosing.twins(sheets):
        copy, original = next(iter(twins.items()))
        log.info(
            f"Passed over {counted(len(twins), 'file')} saved twice, such as "
            f"{sheets[copy].source}, which repeats {sheets[original].source}"
        )
        sheets = {path: sheet for path, sheet in sheets.items() if path not in twins}
    depth = wrapping(list(sheets), known or (), zipped=False)  # deeper, with the notes away
    sheets = {PurePosixPath(*path.parts[depth:]): sheet for path, sheet in sheets.items()}
    whole = {file.source: choosing.without_ending(file.path) for file in files}
    inner = {
        sheet.source: path.with_name(path.name.replace(".again", ""))
        for path, sheet in sheets.items()
    }
    paths = Paths(inner, {file: whole[file] for file in inner})
    parts = by_pattern(paths, options, known)
    recordings = _recordings(sheets, parts, options, for_training=known is None)
    labels, naming = labelled(
        recordings, paths, parts, stated, source, options, known, may_be_one_file
    )
    kept = [each.sheet for each in recordings]
    if naming.is_asked:
        kept = [replace(sheet, labels=None) for sheet in kept]
    elif all(sheet.labels is not None for sheet in kept):  # the format holds them
        naming = replace(naming, doubt=None)
    return replace(stacked(kept, labels, source), naming=naming)


def _recordings(
    sheets: Sheets, parts: dict[str, Parts], options: ReadOptions, for_training: bool
) -> list[Recording]:
    """With their sensors joined, unless --path puts those in different classes or groups."""
    sensors = by_recording(sheets, options.expected) or {}
    sources = {path: [sheet.source for sheet in its.values()] for path, its in sensors.items()}
    meanings = ({parts[file][:2] for file in files} for files in sources.values() if parts)
    if sensors and all(len(each) == 1 for each in meanings):
        sheets = with_sensors_joined(sensors, options.expected)
    else:
        sources = {path: [sheet.source] for path, sheet in sheets.items()}
    return [
        Recording(with_rows_joined(sheet, options.expected, for_training), path, sources[path])
        for path, sheet in sheets.items()
    ]
