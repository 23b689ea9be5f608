"""Each recording's label and person: by a file of labels, by --path, or by the names."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from lufe_edge.data.folder.listed import Listed, Meaning, meaning_of, names_no_label
from lufe_edge.data.folder.listings import COLUMNS
from lufe_edge.data.folder.paths import (
    Parts,
    among,
    class_names,
    matched,
    other_meanings,
    person_in,
)
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read.sheet import Naming
from lufe_edge.data.words import argument, counted, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


Recordings = dict[PurePosixPath, list[str]]
"""The sources of each one's files, by its path less the ending, the half and the sensors."""


@dataclass(frozen=True)
class Folder:
    """What is known before any file of data is read."""

    source: str
    options: ReadOptions
    known: tuple[str, ...] | None  # a trained model's classes; None in training
    stated: Listed


class Paths(NamedTuple):
    """Of the files, by their sources, with no endings."""

    inner: dict[str, PurePosixPath]  # without the half, and the folders round them all
    whole: dict[str, PurePosixPath]


def by_pattern(paths: Paths, folder: Folder) -> dict[str, Parts]:
    """What the pattern finds in each path. Data for a model need not fit the one it remembers."""
    options, known = folder.options, folder.known
    if (pattern := options.pattern) is None:
        return {}
    tries = [matched(pattern, list(form.values())) for form in paths]
    found = dict(zip(paths.inner, min(tries, key=lambda parts: parts.count(None)), strict=True))
    misfits = [source for source, parts in found.items() if parts is None]
    if misfits and (options.path is not None or known is None):
        raise LufeError(
            f"--path {argument(pattern)} does not fit {counted(len(misfits), 'file')}, such as "
            f"{quoted(str(paths.whole[misfits[0]]))}",
            "Write it for the whole path inside the folder, less the ending, with a / for each "
            "subfolder; or move those files away",
        )
    fitted = {source: parts for source, parts in found.items() if parts}
    if options.path is None and known:  # a later folder may simply be named by class
        usual = class_names(list(paths.inner.values()), known, False).names
        labels = (each.label for each in fitted.values())
        if set(usual) <= set(known) and not all(among(name or "", known) for name in labels):
            return {}
    return {} if misfits else fitted


def meanings(
    recordings: Recordings, paths: Paths, parts: dict[str, Parts], folder: Folder, may_be_one: bool
) -> tuple[list[Meaning] | None, Naming]:
    """One for each recording, if they have labels. With `may_be_one`, a lone name is no class."""
    options, stated, classes = folder.options, folder.stated, folder.known or ()
    own = [parts[sources[0]] for sources in recordings.values()] if parts else []
    by_flag, has_groups = bool(own and own[0].label), bool(own and own[0].group)
    names, notices = class_names(
        [each.rest for each in own] if has_groups else list(recordings),
        classes,
        options.keep_numbers or bool(stated.entries),
    )
    if by_flag:
        names, notices = [each.label or "" for each in own], []
    elif options.pattern and not (parts or stated.entries or set(names) <= set(classes)):
        log.warning(
            f"The paths in {folder.source} do not fit {argument(options.pattern)}, as those in "
            "training did, so they give no labels. Say what they mean with --path"
        )
        return None, Naming()
    naming = Naming(
        is_asked=stated.is_asked or by_flag,
        groups=_groups(recordings, own, stated),
        groups_are_asked=has_groups,
    )
    if stated.entries:
        fallbacks = [""] * len(names) if stated.is_whole and not by_flag else names
        naming = replace(naming, origin=stated.origin, columns=stated.columns)
        return _as_listed(recordings, stated, fallbacks), naming
    are_serials = len(set(names)) == len(names) and all(re.search(r"\d", name) for name in names)
    if (
        stated.unclear
        and not parts
        and folder.known is None
        and (are_serials or len({*names}) == 1)
    ):
        naming = replace(naming, doubt=names_no_label(stated.unclear[0]))
        return [Meaning(name) for name in names], naming
    is_lone = len(set(names)) == 1 and names[0] not in classes and (may_be_one or not names[0])
    if is_lone and not by_flag:
        return None, naming
    if folder.known is None and not parts and not naming.groups:
        files = [paths.inner[sources[0]] for sources in recordings.values()]
        doubt, people = other_meanings(files, names, folder.source, options.keep_numbers)
        naming = replace(naming, doubt=doubt, groups=_by_source(recordings, people))
    for notice in () if naming.doubt else notices:
        log.info(notice)
    return [Meaning(name) for name in names], naming


def _groups(recordings: Recordings, parts: list[Parts], stated: Listed) -> dict[str, str]:
    """Each file's person, by the first means that gives all of them one."""
    in_paths = [each.group for each in parts] if parts else list(map(person_in, recordings))
    its_entries = map(stated.of, recordings.values())
    # A file that is not listed has no label, so none of its rows is kept.
    in_list = [its[0].group if its else stated.is_whole * "unlisted" for its in its_entries]
    in_list = in_list if any(e.group for its in stated.entries.values() for e in its) else []
    first, second = (in_paths, in_list) if parts and any(in_paths) else (in_list, in_paths)
    return _by_source(recordings, first) or _by_source(recordings, second)


def _by_source(recordings: Recordings, people: Sequence[str | None]) -> dict[str, str]:
    pairs = zip(recordings.values(), people, strict=False) if all(people) else ()
    return {source: name or "" for sources, name in pairs for source in sources}


def _as_listed(recordings: Recordings, stated: Listed, fallbacks: Sequence[str]) -> list[Meaning]:
    entries = list(map(stated.of, recordings.values()))
    uses = Counter(entry for its in entries for entry in its if entry.file is None)
    if shared := [entry for entry, count in uses.items() if count > 1]:
        raise LufeError(
            f"There are {uses[shared[0]]} recordings, and {shared[0].where} does not say which "
            "it is for",
            f"{COLUMNS}; or name it after its recording",
        )
    found, unlisted = [], []
    for (path, sources), its, name in zip(recordings.items(), entries, fallbacks, strict=True):
        meaning = meaning_of(sources[0], its)
        found.append(meaning or Meaning(name))
        if meaning is None and not name:
            unlisted.append(str(path))
    if unlisted:
        count = counted(len(unlisted), "file")
        log.warning(f"{stated.origin} has no label for {count}: {listed(unlisted)}")
    return found
