"""Which part of a path is the class and which the person: by the names, or by --path."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, compress, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from lufe_edge.data.read.layout import commonest
from lufe_edge.data.words import argument, fold, listed, quoted, words_in
from lufe_edge.errors import LufeError

_DATE = r"\d{4}[-_.]?\d\d[-_.]?\d\d(?:[-_ T]*\d\d(?:[-_.:]?\d\d){0,2})?"
_TAKE_WORD = r"[-_ ](?:take|trial|rep|rec|recording|sample|session|part|copy)"
_TAKE = re.compile(
    rf"(?P<name>.*?[^-_ ])(?:{_TAKE_WORD})?[-_ #(]*"
    rf"(?P<number>{_DATE}(?:[-_ (]+\d{{1,4}})?|(?<!\d)(?<!\dx)\d{{1,19}})\)?",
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
_DECIMAL = r"-?\d+\.(?:\d{4,5}(?=[._])|\d{1,3})"  # more digits are an id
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


# --path, and the stop for a folder that needs it.

_SEPARATOR = re.compile(r"([-_ ]+|(?<!\d)\.|\.(?!\d))")
_GLUED, _GLUE = re.compile(r"(?:[^\W\d_]\d+){3,}"), re.compile(r"(?<=\d)([^\W\d_])")  # S01A02T03
_MOST_FIELDS, _MOST_READINGS = 6, 5
# The share of all pairs of two fields' values that occur, if the two vary on their own.
_CROSSED_FOLDERS, _CROSSED_NAMES = 0.6, 0.8

# Words that are not people's names. With these, walk/ann.csv and fan_low.csv have one meaning.
_CLASS_WORD = re.compile(
    r"(walk|run|jog|sit|stand|lie|lay|jump|fall|climb|cycl|bik|driv|sleep|rest|wav|shak|punch|flex"
    r"|tap|knock|clap|swip|turn|circl|squat|lift|push|pull|open|clos|leak)e?(s|d|.?ing)?"
    r"|idle|still|stationary|lying|(up|down)?(stairs)?|left|right|forward|back(ward)?|car|bus"
    r"|zero|one|two|three|four|five|six|seven|eight|nine|yes|no|go|stop|on|off|noise|silence"
    r"|background|other|unknown|(ab)?normal|healthy|good|ok|bad|faulty?|broken|anomal(y|ous)"
    r"|low|mid|medium|high|slow|fast|hot|cold|empty|full|fan|pump|motor|valve"
)
# Words that tell takes or sensors apart, and are no classes.
_NO_CLASS_WORD = re.compile(
    r".|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|morning|afternoon|evening|night"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|first|second|third|old|new|data|log|raw|take|trial|rec(ording)?|sample|session|part|copy"
    r"|again|train(ing)?|test(ing)?|(acc|gyr|magn|gravity|baro|orient)\w*"
)
# A person or a class by its code, as in SA01/D01. Takes are coded as R01 or T01.
_CODE = re.compile(r"(?![rtn]\d|no|nr|ch)[a-z]{1,2}\d{1,3}", re.I)


class Parts(NamedTuple):
    """What a pattern finds in a path."""

    label: str | None
    group: str | None
    rest: PurePosixPath  # without the group


def compiled(pattern: str) -> re.Pattern[str]:
    tokens = re.split(r"(\{[^{}]*\}|\*+)", pattern.replace("\\", "/").removeprefix("./"))
    fields = [token for token in tokens if "{" in token or "}" in token]
    if not pattern or len(set(fields)) < len(fields) or set(fields) - {"{label}", "{group}"}:
        raise LufeError(
            f"--path cannot be {quoted(pattern)}",
            "Use {label} and {group} once at most, and * for the rest, as in '{group}/{label}_*'",
        )
    forms = {"{label}": "(?P<label>[^/]+?)", "{group}": "(?P<group>[^/]+?)"}
    return re.compile(
        "".join("[^/]*" if t.startswith("*") else forms.get(t, re.escape(t)) for t in tokens)
    )


def matched(pattern: str, paths: Sequence[PurePosixPath]) -> list[Parts | None]:
    """Folders that lie round all the paths may be left out of the pattern."""
    form, depth = compiled(pattern), pattern.replace("\\", "/").removeprefix("./").count("/") + 1
    is_wrapped = len({path.parts[:-depth] for path in paths}) == 1
    found = (form.fullmatch("/".join(p.parts[-depth:] if is_wrapped else p.parts)) for p in paths)
    return [match and _parts(match) for match in found]


def _parts(match: re.Match[str]) -> Parts:
    fields, rest = match.groupdict(), match.string
    if "group" in fields:
        rest = rest[: match.start("group")] + rest[match.end("group") :]
    names = (re.sub(r"([-_ ])[-_ ]", r"\1", name).strip("-_. ") for name in rest.split("/"))
    return Parts(fields.get("label"), fields.get("group"), PurePosixPath(*names))


class _Field(NamedTuple):
    """A folder's name, a file's, or one word of either."""

    level: int
    words: tuple[str, ...]  # that level's pattern, in pieces
    place: int  # of this field among them
    values: list[str]  # for each path


def other_meanings(
    paths: Sequence[PurePosixPath], classes: Sequence[str], source: str, keep_numbers: bool
) -> tuple[LufeError | None, list[str]]:
    """The stop for a folder whose classes may be people; or else each path's person, if any."""
    depth = commonest(len(path.parts) for path in paths)
    usual = [len(path.parts) == depth for path in paths]
    paths, classes = list(compress(paths, usual)), list(compress(classes, usual))
    fields = list(_fields(paths))
    within = [field for field in fields if _count(classes, field.values) == _count(classes)]
    # A word such as walk need only recur, to rival the folders that hold it.
    rivals = [
        field
        for field in fields
        if field.level and (_are_names(field.values) or _leads_takes(field, paths))
        if _cross(field.values, classes, _CROSSED_FOLDERS if _may_be_people(field.values) else 0)
    ]
    pairs = [
        pair
        for pair in combinations(within, 2)
        if _cross(pair[0].values, pair[1].values, _CROSSED_NAMES) and not keep_numbers
        if any(_may_be_people(field.values) or _are_counted(field.values) for field in pair)
    ]
    if not pairs and (not rivals or _mostly(_CLASS_WORD, classes)):
        people = (field.values for field in rivals if _may_be_people(field.values) and all(usual))
        return None, next(people, [])
    parts = [*rivals, *(field for pair in pairs for field in pair)]
    parts += (within or fields)[:1] if rivals else []
    readings = list(_readings(paths, parts).values())[:_MOST_READINGS]
    cause = f"The names in {source} can be meant in more than one way"
    return LufeError(cause, "Give the flag that says which:\n" + ";\n".join(readings)), []


def _leads_takes(field: _Field, paths: Sequence[PurePosixPath]) -> bool:
    """As the digit does in ann/0_1 and ann/0_2. Where it stands alone, it counts takes itself."""
    values, folders = field.values, [str(path.parent) for path in paths]
    is_first = field.level == len(paths[0].parts) - 1 and not field.place
    has_takes = 2 * _count(values, folders) <= len(paths)
    is_short = _are_counted(values) if values[0].isdecimal() else max(map(len, values)) == 1
    return is_first and has_takes and is_short and _cross(values, folders, _CROSSED_NAMES)


def _readings(paths: Sequence[PurePosixPath], fields: list[_Field]) -> dict[object, str]:
    """A line for each set of classes that a pattern can select."""
    depth, patterns = len(paths[0].parts), []
    folders = [f for f in fields if f.level < depth - 1 and not _mostly(_CLASS_WORD, f.values)]
    people = folders + [field for field in fields if _may_be_people(field.values)]
    people += [f for f in fields if _are_counted(f.values) and f.place < len(f.words) - 1]
    for label in fields:
        group = next((field for field in people if _cross(field.values, label.values, 0)), None)
        patterns.append(_pattern(depth, label=label, group=group))
    patterns += [_pattern(depth, group=group) for group in folders[:1]] + [_pattern(depth)]
    readings: dict[object, str] = {}
    for pattern in patterns:
        parts = list(filter(None, matched(pattern, paths)))
        if len(parts) < len(paths):
            continue
        usual = class_names([each.rest for each in parts], (), False).names
        names = [each.label or name for each, name in zip(parts, usual, strict=True)]
        classes = sorted(set(names))
        groups = sorted({each.group for each in parts if each.group})
        has_takes = "{label}" in pattern and len(set(_less_takes(classes))) < len(classes)
        is_mixed = groups and not _cross(names, [each.group or "" for each in parts], 0)
        if len(classes) > 1 and not has_takes and not is_mixed:
            line = f"  --path {argument(pattern)} for the classes {listed(classes, 4)}"
            line += f", and the groups {listed(groups, 3)}" if groups else ""
            readings.setdefault(tuple(classes), line)
    return readings


def _fields(paths: Sequence[PurePosixPath]) -> Iterator[_Field]:
    """Those that vary and repeat. Of two that divide the paths alike, only the first."""
    seen: list[list[str]] = []
    for level in range(len(paths[0].parts)):
        whole, is_folder = [path.parts[level] for path in paths], level < len(paths[0].parts) - 1
        split = list(map((_GLUE if all(map(_GLUED.fullmatch, whole)) else _SEPARATOR).split, whole))
        marks: list[str] = []
        for column in list(zip(*(pieces[1::2] for pieces in split), strict=False))[:_MOST_FIELDS]:
            if len(set(column)) > 1:
                break
            marks.append(column[0])
        words = ("*", *(piece for mark in marks for piece in (mark, "*")))
        for place in range(0, len(words), 2):
            field = _Field(level, words, place, [])
            parts = matched(_pattern(len(paths[0].parts), label=field), paths)
            values = _less_takes(written := [each.label for each in parts if each and each.label])
            if _count(values) == 1 and (is_folder or place < len(words) - 1):
                values = written  # Proband1 and Proband2 are no takes, since more follows them
            if len(values) < len(paths) or not 1 < _count(values) < len(paths):
                continue
            if is_folder and _count(values) == _count(whole):  # one word tells Ann Lee from Bo Li
                field = _Field(level, ("*",), 0, [])
            if not any(_count(values, old) == _count(values) == _count(old) for old in seen):
                seen.append(values)
                yield field._replace(values=values)


def _less_takes(names: list[str]) -> list[str]:
    return names if all(map(_CODE.fullmatch, names)) else list(map(unnumbered, names))


def _pattern(depth: int, **roles: _Field | None) -> str:
    levels = [["*"] for _ in range(depth)]
    for role, field in roles.items():
        if field is not None:
            if levels[field.level] == ["*"]:
                levels[field.level] = list(field.words)
            levels[field.level][field.place] = f"{{{role}}}"
    # After a first word, one star will do for all the others.
    return "/".join(re.sub(r"^([^*]+\*)[^{]*$", r"\1", "".join(level)) for level in levels)


def _count(*columns: Sequence[str]) -> int:
    return len(set(zip(*columns, strict=True)))


def _cross(first: Sequence[str], second: Sequence[str], share: float) -> bool:
    counts, pairs = (_count(first), _count(second)), _count(first, second)
    return min(counts) > 1 and pairs > max(counts) and pairs >= share * counts[0] * counts[1]


def _mostly(word: re.Pattern[str], values: Sequence[str]) -> bool:
    names = set(values)
    return 2 * sum(any(map(word.fullmatch, words_in(name))) for name in names) >= len(names)


def _are_names(values: Sequence[str]) -> bool:
    names = set(map(fold, values))
    are_takes = 2 * sum(bool(_NO_CLASS_WORD.fullmatch(name)) for name in names) > len(names)
    are_words = not are_takes and not any(re.search(r"\d", name) for name in names)
    return are_words or all(map(_CODE.fullmatch, names))


def _are_counted(values: Sequence[str]) -> bool:
    """From 0 or 1, with few left out, as people are numbered and quantities are not."""
    found = [re.fullmatch(r"[^\W\d]*(\d{1,4})", name) for name in set(values)]
    return all(each and int(each[1]) <= len(found) + 1 for each in found)


def _may_be_people(values: Sequence[str]) -> bool:
    return _are_names(values) and not _mostly(_CLASS_WORD, values)
