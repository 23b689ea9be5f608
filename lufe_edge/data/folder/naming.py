"""Classes from the names of files and folders."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from lufe_edge.data.words import fold, listed

_DATE = r"\d{4}[-_.]?\d\d[-_.]?\d\d(?:[-_ T]*\d\d(?:[-_.:]?\d\d){0,2})?"
_TAKE_WORD = r"[-_ ](?:take|trial|rep|rec|recording|sample|session|part|copy)"
_TAKE = re.compile(
    rf"(?P<name>.*?[^-_ ])(?:{_TAKE_WORD})?[-_ #(]*"
    rf"(?P<number>{_DATE}(?:[-_ (]+\d{{1,4}})?|(?<!\d)\d{{1,19}})\)?",
    re.I,
)
# A take's word only where every name has it, since turn_r and fast_run are classes.
_DOUBTFUL_WORD = re.compile(r"(?<=[^-_ ])[-_ ]+(?:run|test|t|r)$", re.I)
_TAKE_FIRST = re.compile(rf"(?P<number>{_DATE}|\d{{1,19}})[-_ ]+(?P<name>[^\W\d].*)")
_TAKE_WITHIN = re.compile(r"(?P<name>\D*[^\W\d_])[-_ ]*(?P<number>\d{1,19})(?P<tail>[-_ ].*)")
_PERSON = re.compile(
    r"(?<![^-_ ./])(?:s|p|sub|subj|subject|user|participant|person|patient|speaker|volunteer)"
    r"[-_ ]?\d{1,4}(?![^-_ ./])",
    re.I,
)
_SESSION = re.compile(  # who recorded, or when
    rf"{_PERSON.pattern}|^(?:(?:session|day|trial|take|run)[-_ ]?\d{{1,4}}|{_DATE})$", re.I
)
_DECIMAL = r"-?\d+\.\d{1,3}"
_UNIT = r"[^\W\d_]{0,3}"
_DECIMAL_FIRST = re.compile(rf"{_DECIMAL}(?:{_UNIT}(?=\.|[-_ ]\d)|\D*$)")
_TO_FIRST_DOT = re.compile(rf"(?:(?<![^-_ ]){_DECIMAL}{_UNIT}(?=[-_ ])|[^.])*")
_QUANTITIES_APART = 5  # takes are counted in ones; motor_100 and motor_200 are not takes
_TIMESTAMP_DIGITS = 6


class Names(NamedTuple):
    names: list[str]  # of each path's class
    notices: list[str]  # of the guesses that gave them


def person_in(path: PurePosixPath) -> str | None:
    """subject1 for subject1/walk, walk/subject1 and walk_Subject1_2."""
    person = _PERSON.search(str(path))
    return person and fold(person[0])


def wrapping(paths: Sequence[PurePosixPath], known: Collection[str], zipped: bool) -> int:
    """How many folders lie round all the files, and so tell none from another."""
    depth = 0
    while all(len(path.parts) > depth + 1 for path in paths):
        tops = {path.parts[depth] for path in paths}
        inner = {unnumbered(re.sub(r"^\d+(\..*)?$|\..*", "", p.parts[depth + 1])) for p in paths}
        holds_takes = len(inner) == 1 and all(len(path.parts) == depth + 2 for path in paths)
        if len(tops) > 1 or among(tops.pop(), known) or (holds_takes and not zipped):
            break
        depth += 1
    return depth


def class_names(
    paths: Sequence[PurePosixPath], known: Collection[str], keep_numbers: bool
) -> Names:
    """The class of each path, which has no ending. `known` holds a trained model's classes."""
    names = [_class_in(path) for path in paths]
    shortened = [_class_in(_without_session(path)) for path in paths]
    if known:
        pairs = zip(names, shortened, strict=True)
        return Names([among(one, known) or among(other, known) or one for one, other in pairs], [])
    notices = []
    if not keep_numbers and _recur_in_sessions(names, shortened):
        notices.append(
            f"The people or sessions in {listed(sorted(set(names)), 3)} are not taken as classes. "
            "If they are, add --keep-numbers"
        )
        names, paths = shortened, list(map(_without_session, paths))
    has_ids = any(
        len(path.parts) == 1 and path.name != name and not re.search(_DATE, name)
        for path, name in zip(paths, names, strict=True)
    )
    merged = None if keep_numbers or has_ids else _without_takes(sorted(set(names)))
    if merged is None:
        return Names(names, notices)
    takes = [name for name in merged if merged[name] != name]
    classes = dict.fromkeys(merged[name] for name in takes)
    notices.append(
        f"Taking {listed(takes, 3)} as takes of {listed(classes)}. "
        "If each is a class of its own, add --keep-numbers"
    )
    return Names([merged[name] for name in names], notices)


def _class_in(path: PurePosixPath) -> str:
    """Edge Impulse names its files label.id, but the point in 2.5.id or load_2.5_1 is decimal."""
    if len(path.parts) != 1:
        return path.parts[0] if path.parts else ""
    found = _DECIMAL_FIRST.match(path.name) or _TO_FIRST_DOT.match(path.name)
    return found[0] if found else path.name


def _without_session(path: PurePosixPath) -> PurePosixPath:
    """walk for subject1/walk and for S01_walk."""
    if not path.parts:
        return path
    first, *rest = path.parts
    first = re.sub(r"([-_ ])[-_ ]", r"\1", _SESSION.sub("", first))
    return PurePosixPath(first.strip("-_ "), *rest)


def _recur_in_sessions(names: list[str], shortened: list[str]) -> bool:
    """Whether every name has a session in it, and several sessions hold the same classes."""
    sessions = [session[0] for name in names if (session := _SESSION.search(name))]
    if len(sessions) < len(names) or not all(re.search(r"[^\W\d_]", name) for name in shortened):
        return False
    classes = list(map(unnumbered, shortened))
    counts = len(set(sessions)), len(set(classes))
    return min(counts) > 1 and len(set(zip(sessions, classes, strict=True))) > max(counts)


def _take(name: str) -> re.Match[str] | None:
    take = _TAKE.fullmatch(name) or _TAKE_FIRST.fullmatch(name)
    return take if take and re.search(r"[^\W\d_]", take["name"]) else None


def _number(take: re.Match[str]) -> int:
    return int(re.sub(r"\D", "", take["number"]))


def unnumbered(name: str) -> str:
    return take["name"] if (take := _take(name)) else name


def among(name: str, known: Collection[str]) -> str | None:
    """The one class that a name can mean, with or without a take's number."""
    if name in known:
        return name
    within, bare = _TAKE_WITHIN.fullmatch(name), unnumbered(name)
    forms = name, bare, _DOUBTFUL_WORD.sub("", bare), within["name"] if within else name
    # Training on one take of each class leaves them named jog_1 and sit_1.
    are_firsts = all((take := _take(each)) and _number(take) <= 1 for each in known)
    for form in map(fold, forms):
        meant = [each for each in known if fold(unnumbered(each) if are_firsts else each) == form]
        if len(meant) == 1:
            return meant[0]
    return None


def _without_takes(names: list[str]) -> dict[str, str] | None:
    """jog for jog_1 and jog_2; or for jog_1_raw and jog_2_raw, if all names end alike."""
    last = {name: _take(name) for name in names}
    within = {name: _TAKE_WITHIN.fullmatch(name) for name in names}
    tails = {re.sub(r"\d+", "", take["tail"]) if take else None for take in within.values()}
    ways = [_merged(last), _merged(within) if len(tails) == 1 else None]
    merged = next((way for way in ways if way and len(set(way.values())) < len(names)), None)
    if all(take and re.match(_DATE, take["number"]) for take in last.values()):
        merged = merged or ways[0]  # a date is no part of a class, even with one take of each
    return merged


def _merged(takes: dict[str, re.Match[str] | None]) -> dict[str, str] | None:
    """Each name's class, if that leaves two or more and the numbers could count takes."""
    found = list(filter(None, takes.values()))
    spelt = {fold(take["name"]): take["name"] for take in found}
    merged = {name: spelt[fold(take["name"])] if take else name for name, take in takes.items()}
    words = {(word := _DOUBTFUL_WORD.search(each)) and fold(word[0]) for each in merged.values()}
    if len(words) == 1:
        merged = {name: _DOUBTFUL_WORD.sub("", each) for name, each in merged.items()}
    if len(set(merged.values())) < 2:
        return None
    numbers = sorted(set(map(_number, found)))
    steps = [high - low for low, high in pairwise(numbers)]
    if min(steps, default=1) >= _QUANTITIES_APART and numbers[-1] < 10 ** (_TIMESTAMP_DIGITS - 1):
        return None
    return merged
