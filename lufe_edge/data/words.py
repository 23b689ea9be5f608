"""Comparing users' names, and quoting them in messages."""

import difflib
import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence

LABEL_NAMES = ("label", "class", "target")
ENOUGH_TO_JUDGE = 20  # rows; fewer show a pattern by chance


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\0", "").strip())


def fold(text: str) -> str:
    """The form in which two names are the same name."""
    return " ".join(tidy(text).casefold().split())


def words_in(name: str) -> list[str]:
    """Folded, and split at punctuation and capitals: sessionId and Session_ID give the same."""
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])", " ", name)))


def position_name(position: int) -> str:
    """The name of a column that has none: x1 for the first."""
    return f"x{position + 1}"


def quoted(text: str) -> str:
    """Short, on one line, and with no control character for a terminal to obey."""
    return repr(str(text) if len(text) <= 40 else f"{text[:37]}...")


def argument(text: str) -> str:
    """As it would be typed after a flag."""
    return shlex.quote(text) if text.isprintable() else quoted(text)


def listed(names: Iterable[str], most: int = 6) -> str:
    names = list(names)
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def nearest_first(name: str, names: Sequence[str]) -> list[str]:
    close = difflib.get_close_matches(name, names[:2000])
    return close + [other for other in names if other not in close]
