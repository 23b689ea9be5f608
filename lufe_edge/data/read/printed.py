"""Picking a sketch's readings out of everything that it prints, on a port or in a paste."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_COLOUR = r"(?:\x1b\[[\d;]*m)*"
_TIME = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.,:]\d+)*"
# After a bare time: a list, or a name and its value. Not a time zone, nor more spaced columns.
_READINGS = r"(?!-0\d[03]0)[-\d.]++(?:[,;] ?[^\s,;]++)++[,;]?\s*$|[^\W\d][^\s,;:=]*+ ?[:=]"
_PREFIXES = (
    rf"{_TIME} -?> ?",  # the serial monitors of Arduino and PlatformIO
    rf"\[{_TIME}\] (?:{_COLOUR}<\w+> [\w-]+: )?",  # Tera Term, minicom and Zephyr
    rf"{_COLOUR}[IDV] \(\d+\) [\w-]+: ",  # ESP-IDF
    rf"{_TIME} (?={_READINGS})",  # terminals on phones
)
_PREFIX = re.compile("|".join(_PREFIXES))
_RESET = "\x1b[0m"
_WRAPPED = re.compile(
    r"b'(?P<bytes>[^'\\]*)(?:\\r)?(?:\\n)?'"  # as Python prints what pyserial reads
    r"|[(\[{<] *(?P<list>-?[\d.]++[, ][^()\[\]{}<>]*)[)\]}>],?"
    r"""|\{ *(?P<object>["'][^{}]*)\},?"""
)


def bare(line: str) -> str:
    """The line as the sketch meant it, with its line end."""
    if prefix := _PREFIX.match(line):
        line = line[prefix.end() :].replace(_RESET, "")
    if line.startswith(("b'", "(", "[", "{", "<")):
        text = line.rstrip()
        if wrapped := _WRAPPED.fullmatch(text):
            inside = wrapped["bytes"] or wrapped["list"] or (wrapped["object"] or "")
            quote = "'" if wrapped["object"] and inside.startswith("'") else '"'
            return inside.replace(quote, "") + line[len(text) :]
    return line


_REPEATS = 3  # before a form is trusted; boot text can hold a number or two
_MOST_LINES = 64  # of one reading
_LONGEST_LINE = 2**16

_AS_TYPED = str.maketrans("\xa0\u2212", " -")  # as a web page may show a space and a minus

_NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf))|ovf"
_NAME = r"[^\W\d][^,;|:=\t\"\ufffd\x00-\x1f]{0,63}?"
_UNIT = (
    r"%|(?:°|\*|deg ?| )[CF]|°|deg|[mk]?g|m/s(?:\^?2|²)?|(?:rad|deg|°)/s|m?dps|[uµm]T|[hk]?Pa"
    r"|m?V|mA|m?W|lu?x|pp[mb]|[cm]?m|[mu]?s|k?Hz|dBm?|[kK]?[Oo]hms?|rpm|bpm|inches"
    r"|(?<= )[^\W\d]{1,9}(?:/[\w^]{1,5}|(?=[,;|]))"  # any other, if it is plainly no name or label
)
_END = r"(?:[ \t]*[,;|&][ \t]*|[ \t]+|$)"
_FIELD = re.compile(
    rf"(?:({_NAME}) *[:=][ \t]*)?({_NUMBER})(?(1)(?: ?(?:{_UNIT})(?! *[:=]))?"
    rf"|(?: ?[°*][CF])?){_END}"
)
_WORD_FIELD = re.compile(rf"({_NAME}) *[:=][ \t]*([^\W\d][\w-]*){_END}(?![:=]|$)")
_TITLE = re.compile(rf"^({_NAME}) *: *(?=[^\W\d]\w* *[:=])")  # as in Accel: x=1 y=2
_LABEL = re.compile(rf"(?:({_NAME}) *[:=][ \t]*)?([^\W\d][^,;|:=\t]*)")
_DECIMAL_COMMA = re.compile(r"([:=] *[-+]?\d+),(?=\d+(?:[\t ;]|$))")
# As in acc: (1, 2, 3), or round a count of milliseconds before the values.
_BRACKETED = re.compile(r"(?<=[:=]) *[(\[]([-+\d., eE]+)[)\]]|^\[ *([\d.]+)\](?= )")
_HEADING = re.compile(rf"({_NAME})[ #\d]*:")


@dataclass(frozen=True)
class Reading:
    names: tuple[str, ...]  # "" where the sketch gives none
    values: tuple[str, ...]  # as they were printed, so that no digit changes
    line: int = 0  # on which it begins


def parse(line: str, *, labelled: bool = False) -> Reading | None:
    """Numbers, or name:number pairs. If `labelled`, words may stand among the pairs."""
    line = line.translate(_AS_TYPED).removeprefix(">").rstrip(",;|#*$! \t")
    if len(line) > _LONGEST_LINE:
        return None
    line = _TITLE.sub(r"\1 ", _BRACKETED.sub(r"\1\2", line))
    if "." not in line and len(_DECIMAL_COMMA.findall(line)) > 1:
        line = _DECIMAL_COMMA.sub(r"\1.", line)
    fields, place, n_words = [], 0, 0
    while field := _FIELD.match(line, place) or (labelled and _WORD_FIELD.match(line, place)):
        # Arduino prints "ovf" for a float past 32 bits, of either sign.
        fields.append((field[1] or "", "nan" if field[2] == "ovf" else field[2]))
        place, n_words = field.end(), n_words + (field.re is _WORD_FIELD)
    if n_words and n_words == sum(bool(name) for name, _ in fields):
        return None  # a row of a table, with a cell such as id:left
    if labelled and fields and fields[-1][0] and (label := _LABEL.fullmatch(line, place)):
        fields.append((label[1] or "", label[2]))
        place = len(line)
    if not fields or place < len(line):
        return None
    names, values = zip(*fields, strict=True)
    return Reading(names, values)


class _Form(NamedTuple):
    """What stays the same from one printing of a line to the next."""

    heading: str  # from a line such as "Gyro:" just above it
    names: tuple[str, ...]


class _Line(NamedTuple):
    number: int
    text: str
    form: _Form | None  # None unless it holds values
    values: tuple[str, ...]


class ReadingFinder:
    """Lines in; out come the readings that share one form, and None at each gap in the signal.

    A reading may take several lines. Lines are held back until they have repeated.
    """

    def __init__(self, *, labelled: bool = False, first_name: str = "") -> None:
        """`first_name` tells where a reading of several lines begins, if nothing printed does."""
        self.skipped = 0  # lines
        self.last_skipped = ""
        self.names: tuple[str, ...] = ()  # from the readings or from a header; "" where unknown
        self._labelled, self._first_name = labelled, first_name.casefold()
        self._count = 0
        self._heading = ""
        self._held: list[_Line] = []
        self._forms: list[_Form] = []  # of the lines held
        self._cycle: list[_Form] = []  # of the lines of one reading, once that is settled
        self._begun: list[_Line] = []
        self._run = 0  # readings since the last other line

    def feed(self, text: str, *, is_whole: bool = True) -> Iterator[Reading | None]:
        line = self._parsed(bare(text).strip(), is_whole)
        if self._cycle:
            yield from self._follow(line)
            return
        self._held.append(line)
        if line.form is None:
            self.last_skipped = line.text or self.last_skipped
            return
        self._forms.append(line.form)
        if cycle := _repeating(self._forms, _REPEATS):
            yield from self._settle(cycle)
        elif len(self._forms) > 2 * _REPEATS * _MOST_LINES:
            yield from self.finish()

    def finish(self) -> Iterator[Reading | None]:
        """Readings that were too few to be sure of, for when the lines stop that early."""
        if not self._cycle and (forms := self._forms):
            yield from self._settle(_repeating(forms, 2) or list(dict.fromkeys(forms)), sure=False)

    def _parsed(self, text: str, is_whole: bool) -> _Line:
        self._count += 1
        reading = parse(text, labelled=self._labelled) if is_whole else None
        heading, titled = self._heading, _HEADING.fullmatch(text)
        self._heading = titled[1] if titled else "" if text else heading
        if reading is None:
            return _Line(self._count, text, None, ())
        return _Line(self._count, text, _Form(heading, reading.names), reading.values)

    def _settle(self, cycle: list[_Form], sure: bool = True) -> Iterator[Reading | None]:
        if (_has_sections(cycle) and sure) or _are_parts_of_one(cycle, self._forms):
            self._cycle = self._from_its_start(cycle)
        else:
            counts = Counter(form.names for form in reversed(self._forms))
            self._cycle = [_Form("", max(counts, key=lambda names: (counts[names], len(names))))]
        self.names = _names_in(self._cycle)
        if not any(self.names):
            headers = (_header(line.text) for line in reversed(self._held) if not line.form)
            self.names = next((h for h in headers if len(h) == len(self.names)), self.names)
        held, self._held = self._held, []
        for line in held:
            yield from self._follow(line)

    def _from_its_start(self, cycle: list[_Form]) -> list[_Form]:
        """The port may open in mid-reading. Text or a blank line shows where one begins."""
        lines = zip(self._held, self._held[1:], strict=False)
        after_text = Counter(line.form for above, line in lines if above.form is None)

        def merit(place: int) -> tuple[bool, bool, int]:
            form = cycle[place]
            is_first = form.names[0].casefold() == self._first_name != ""
            return is_first, after_text[form] > 1, -self._forms.index(form)

        start = max(range(len(cycle)), key=merit)
        return cycle[start:] + cycle[:start]

    def _follow(self, line: _Line) -> Iterator[Reading | None]:
        if line.form and self._begun and not self._is_next(line.form):
            self.skipped += len(self._begun)
            self._begun = []
            yield None
        if line.form and self._is_next(line.form):
            self._begun.append(line)
            if len(self._begun) == len(self._cycle):
                lines, self._begun = self._begun, []
                self._run += 1
                values = tuple(value for each in lines for value in each.values)
                yield Reading(self.names, values, lines[0].number)
            return
        if line.text and not _HEADING.fullmatch(line.text):
            self.skipped += 1
            self.last_skipped = line.text
        if not self._begun:
            if self._run > 1:  # text after every single reading is the sketch's habit, and no gap
                yield None
            self._run = 0

    def _is_next(self, form: _Form) -> bool:
        due = self._cycle[len(self._begun)]
        return form == due if _has_sections(self._cycle) else form.names == due.names


def _repeating(forms: list[_Form], times: int) -> list[_Form]:
    """The shortest run of forms that the last lines repeat."""
    for length in range(1, min(_MOST_LINES, len(forms) // times) + 1):
        if forms[-length * times :] == forms[-length:] * times:
            return forms[-length:]
    return []


def _has_sections(cycle: Sequence[_Form]) -> bool:
    return len({form.heading for form in cycle} - {""}) > 1


def _are_parts_of_one(cycle: list[_Form], seen: list[_Form]) -> bool:
    """Whether these are different values of each reading, and not readings with remarks between."""
    counts = Counter(form.names for form in seen)
    often = [counts[form.names] for form in cycle]
    distinct = len({form.names for form in cycle}) == len(cycle)
    return distinct and all(any(form.names) for form in cycle) and max(often) <= min(often) + 1


def _names_in(cycle: list[_Form]) -> tuple[str, ...]:
    """Where lines share a name, such as Y, each gets its line's title before it."""
    if len(cycle) == 1:
        return cycle[0].names
    counts = Counter(name for form in cycle for name in form.names)
    names, heading = [], ""
    for form in cycle:
        heading = form.heading or heading
        first = form.names[0]
        title = heading if _has_sections(cycle) else first.rpartition(" ")[0] or first
        for place, name in enumerate(form.names, 1):
            names.append(name if name and counts[name] == 1 else f"{title} {name or place}")
    return tuple(names)


def _header(line: str) -> tuple[str, ...]:
    """Column names, if the line is a list of them. "IMU is ready" is not, though it has three."""
    names = tuple(name.strip() for name in re.split("[,;\t]", line.rstrip(",;")))
    return names if len(names) > 1 and all(re.fullmatch(_NAME, name) for name in names) else ()
