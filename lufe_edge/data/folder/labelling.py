"""Each recording's labels and person: by a file of labels, by --path, or by the names."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from lufe_edge.arrays import Strings
from lufe_edge.data.folder import patterns
from lufe_edge.data.folder.listed import Listed, labels_of
from lufe_edge.data.folder.listings import COLUMNS
from lufe_edge.data.folder.naming import among, class_names, person_in
from lufe_edge.data.folder.patterns import Parts
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read.sheet import Naming, Sheet
from lufe_edge.data.words import argument, counted, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


class Recording(NamedTuple):
    sheet: Sheet
    path: PurePosixPath  # without its ending, its half, its sensors and the folders round all
    sources: Sequence[str]  # of its files, of which each sensor may have one


class Paths(NamedTuple):
    """Of the files, by their sources, with no endings."""

    inner: dict[str, PurePosixPath]  # without the half, and the folders round them all
    whole: dict[str, PurePosixPath]


def by_pattern(
    paths: Paths, options: ReadOptions, known: Collection[str] | None
) -> dict[str, Parts]:
    """What the pattern finds in each path. Data for a model need not fit the one it remembers."""
    if (pattern := options.pattern) is None:
        return {}
    tries = [patterns.matched(pattern, list(form.values())) for form in paths]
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


def labelled(
    recordings: list[Recording],
    paths: Paths,
    parts: dict[str, Parts],
    stated: Listed,
    source: str,
    options: ReadOptions,
    known: Collection[str] | None,
    may_be_one_file: bool,
) -> tuple[Strings | None, Naming]:
    """A label for each row of the recordings. `known` is None in training."""
    classes = known or ()
    own = [parts[each.sources[0]] for each in recordings] if parts else []
    by_flag = bool(own) and own[0].label is not None
    names, notices = class_names(
        [each.rest for each in own] if own and own[0].group else [r.path for r in recordings],
        classes,
        options.keep_numbers or bool(stated.entries),
    )
    if by_flag:
        names, notices = [each.label or "" for each in own], []
    elif options.pattern and not (parts or stated.entries or set(names) <= set(classes)):
        log.warning(
            f"The paths in {source} do not fit {argument(options.pattern)}, as those in training "
            "did, so they give no labels. Say what they mean with --path"
        )
        return None, Naming()
    groups = _groups(recordings, own, stated)
    naming = Naming(
        is_asked=stated.is_asked or by_flag,
        groups=groups,
        groups_are_asked=bool(own and own[0].group),
    )
    if stated.entries:
        fallbacks = [""] * len(names) if stated.is_whole and not by_flag else names
        origin = ", ".join(stated.sources[:2]) + (" and others" * (len(stated.sources) > 2))
        return _as_listed(recordings, stated, fallbacks, origin), replace(naming, origin=origin)
    # The name of a lone file or recording is no class, unless a model knows it as one.
    is_lone = len(set(names)) == 1 and names[0] not in classes and (may_be_one_file or not names[0])
    if is_lone and not by_flag:
        return None, naming
    if known is None and not parts and not groups:
        files = [paths.inner[each.sources[0]] for each in recordings]
        naming = replace(naming, doubt=patterns.other_meanings(files, names, source))
    for notice in () if naming.doubt else notices:
        log.info(notice)
    return np.repeat(names, [len(each.sheet) for each in recordings]), naming


def _groups(recordings: list[Recording], parts: list[Parts], stated: Listed) -> dict[str, str]:
    """Each recording's person, by the first means that gives all of them one."""
    if parts:  # the pattern says all that the paths mean
        in_paths = [each.group for each in parts]
    else:
        in_paths = [person_in(each.path) for each in recordings]
    in_list = [next((entry.group for entry in stated.of(r.sources)), None) for r in recordings]
    for people in (in_paths, in_list) if parts else (in_list, in_paths):
        if people and all(people):
            return {r.sheet.source: name or "" for r, name in zip(recordings, people, strict=True)}
    return {}


def _as_listed(
    recordings: list[Recording], stated: Listed, fallbacks: list[str], origin: str
) -> Strings:
    entries = [stated.of(each.sources) for each in recordings]
    uses = Counter(entry for its in entries for entry in its if entry.file is None)
    if shared := [entry for entry, count in uses.items() if count > 1]:
        raise LufeError(
            f"There are {uses[shared[0]]} recordings, and {shared[0].where} does not say which "
            "it is for",
            f"{COLUMNS}; or name it after its recording",
        )
    labels, unlisted = [], []
    for recording, its, name in zip(recordings, entries, fallbacks, strict=True):
        found = labels_of(recording.sheet, its)
        labels.append(np.repeat(name, len(recording.sheet)) if found is None else found)
        if found is None and not name:
            unlisted.append(str(recording.path))
    if unlisted:
        log.warning(
            f"{origin} has no label for {counted(len(unlisted), 'file')}: {listed(unlisted)}"
        )
    return np.concatenate(labels)
