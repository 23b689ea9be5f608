"""What terminals, logging libraries and `print` put round a line of readings."""

import re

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
