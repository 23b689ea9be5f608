"""Which files hold readings, and which half of the data they belong to."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from statistics import median

import numpy as np

from lufe_edge.data.read import cells
from lufe_edge.data.read.content import Member
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import ENOUGH_TO_JUDGE, counted, fold, listed

log = logging.getLogger(__name__)


# Only one kind is read, since a folder often holds the same data twice. The first is preferred.
_KINDS = (
    "ts",
    "csv|tsv|tab|txt|log|dat|data|asc|xlsx|parquet|arff",
    "wav",
    "npy|npz",
    "mat",
    "json|jsonl|ndjson",
    "zip",
)
_ENDING = re.compile(rf"\.({'|'.join(_KINDS)})(\.gz)?$", re.I)
_NOT_DATA = re.compile(r"read_?me.*|licen[cs]e|notes|meta(data)?|annotations?|~\$.*", re.I)
_ROLE = r"(?P<role>train(?:ing)?|test(?:ing)?|val(?:id|idation)?)(?:[-_ ]?(?:data)?(?:set)?)"
_ROLE_LAST = re.compile(rf"(?:(?P<rest>.*)[-_. ])?{_ROLE}", re.I)
_ROLE_FIRST = re.compile(rf"{_ROLE}[-_. ](?P<rest>.+)", re.I)
_REMARK_BYTES = 500  # the most that a file of marks beside a recording usually holds
_LINES_JUDGED = 200
_MOST_COMPARED = 50  # files that start and end alike


def without_ending(path: PurePosixPath) -> PurePosixPath:
    return path.with_name(_ENDING.sub("", path.name) or path.name)


def by_kind(members: Sequence[Member]) -> list[list[Member]]:
    """The files that may hold data, likeliest kind first."""
    kinds: dict[str, list[Member]] = {kind: [] for kind in _KINDS}
    with_no_ending = []
    for member in members:
        ending, path = _ENDING.search(member.path.name), without_ending(member.path)
        if any(map(_NOT_DATA.fullmatch, path.parts[-2:])):
            continue
        if ending:
            kinds[next(k for k in _KINDS if ending[1].lower() in k.split("|"))].append(member)
        elif not path.suffix:
            with_no_ending.append(member)
    found = [files for files in kinds.values() if files]

    def size(files: list[Member]) -> float:
        return median(file.size for file in files)

    def are_notes(files: list[Member]) -> bool:
        dwarfed = any(len(other) > 1 and size(other) > 20 * size(files) for other in found)
        return len(files) == 1 or (dwarfed and size(files) < _REMARK_BYTES)

    return [files for files in (*sorted(found, key=are_notes), with_no_ending) if files]


def halves(members: Sequence[Member]) -> tuple[list[Member], list[Member]] | None:
    """Those to train on and those to test on, if the names of folders or files divide them all."""
    nested = [member for member in members if len(member.path.parts) > 1] or members
    for files, depth in (nested, 0), (nested, 1), (members, -1):
        found = [each for member in files if (each := _half_of(member, depth))]
        roles = {role for role, _, _ in found}
        # With no other half, freight_train is a class.
        is_plain = len(roles) > 1 or all(is_whole_name for _, _, is_whole_name in found)
        if len(found) == len(files) and "tra" in roles and is_plain:
            tested = "tes" if "tes" in roles else "val"
            first = [member for role, member, _ in found if role != tested]
            return first, [member for role, member, _ in found if role == tested]
    return None


def _half_of(member: Member, depth: int) -> tuple[str, Member, bool] | None:
    """Its role's first letters, itself without the role, and whether that was a whole name."""
    parts = list(without_ending(member.path).parts)
    name = parts[depth] if depth < len(parts) else ""
    if not (half := _ROLE_LAST.fullmatch(name) or _ROLE_FIRST.fullmatch(name)):
        return None
    is_file = depth in (-1, len(parts) - 1)
    parts[depth] = half["rest"] or ("data" if is_file else "")
    parts[-1] += member.path.name[len(without_ending(member.path).name) :]
    moved = replace(member, path=PurePosixPath(*parts))
    return half["role"][:3].lower(), moved, not half["rest"]


def is_prose(data: bytes) -> bool:
    """Whether few of a file's lines are rich in numbers, and hardly any hold nothing else."""
    lines = filter(bytes.strip, data[:100_000].splitlines())
    words = [re.findall(rb"[^\s,;:=|\"]+", line) for line in lines][:_LINES_JUDGED]
    numeric = [[bool(re.match(rb"[-+.]*\d", word)) for word in line] for line in words]
    n_rich = sum(3 * sum(line) >= len(line) for line in numeric)
    n_bare = sum(len(line) > 1 and all(line) for line in numeric)
    is_text = b"\0" not in data[:1000] and not data.startswith(b"PK")
    return is_text and 3 * n_rich <= len(words) and n_bare < ENOUGH_TO_JUDGE


def has_numbers(sheet: Sheet) -> bool:
    tops = (cells.texts(column[:_LINES_JUDGED]) for column in sheet.columns)
    return any(cell.strip() and not cells.is_word(cell) for top in tops for cell in top)


def of_use(sheets: dict[PurePosixPath, Sheet]) -> list[Sheet]:
    """Without tables about the data, and files that were saved twice."""
    for path in _strangers(sheets):
        log.warning(f"Skipped {sheets.pop(path).source}, whose columns are unlike the other files'")
    if twins := _twins(sheets):
        copy, original = next(iter(twins.items()))
        log.info(
            f"Passed over {counted(len(twins), 'file')} saved twice, such as "
            f"{sheets[copy].source}, which repeats {sheets[original].source}"
        )
    return [sheet for path, sheet in sheets.items() if path not in twins]


def _strangers(sheets: dict[PurePosixPath, Sheet]) -> list[PurePosixPath]:
    """Tables about the data: short or outside the classes' folders, and unlike all the others."""
    short = min(ENOUGH_TO_JUDGE, median(map(len, sheets.values())) / 3)
    in_folders = 2 * sum(len(path.parts) > 1 for path in sheets) > len(sheets)
    doubtful = [
        path
        for path, sheet in sheets.items()
        if len(sheet) <= short or (in_folders and len(path.parts) == 1)
    ]
    others = [sheets[path] for path in sheets.keys() - set(doubtful)]
    names = {fold(name) for sheet in others if sheet.header for name in sheet.names}
    widths = {len(sheet.names) for sheet in others}

    def is_unlike(sheet: Sheet) -> bool:
        if sheet.header and names:
            return names.isdisjoint(map(fold, sheet.names))
        return len(sheet.names) not in widths

    return [path for path in doubtful if others and is_unlike(sheets[path])]


def _twins(sheets: dict[PurePosixPath, Sheet]) -> dict[PurePosixPath, PurePosixPath]:
    """Files that were saved twice, with their originals: the same values under a longer name."""

    def numbers(sheet: Sheet) -> bytes:
        return b"".join(sheet.values(place)[0].tobytes() for place in range(len(sheet.columns)))

    def is_copy(path: PurePosixPath, other: PurePosixPath) -> bool:
        # From the end, since backup/jog repeats jog.
        pairs = zip(path.parts[::-1], other.parts[::-1], strict=False)
        named_after = all(theirs in ours for ours, theirs in pairs)
        return named_after and numbers(sheets[path]) == numbers(sheets[other])

    alike: dict[tuple[int, bytes], list[PurePosixPath]] = {}
    found = {}
    for path in sorted(sheets, key=lambda path: len(str(path))):
        if len(sheet := sheets[path]) >= ENOUGH_TO_JUDGE:
            ends = numbers(sheet.rows(np.array([0, len(sheet) // 2, -1])))
            others = alike.setdefault((len(sheet), ends), [])
            if original := next((o for o in others[:_MOST_COMPARED] if is_copy(path, o)), None):
                found[path] = original
            else:
                others.append(path)
    return found


def report_skipped(members: Sequence[Member], source: str) -> None:
    if names := [str(member.path) for member in members]:
        log.info(f"Skipped {counted(len(names), 'other file')} in {source}: {listed(names)}")
