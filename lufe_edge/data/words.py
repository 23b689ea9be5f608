"""Comparing users' names, and quoting them in messages."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

LABEL_NAMES = ("label", "class", "target")


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\0", "").strip())


def fold(text: str) -> str:
    """The form in which two names are the same name."""
    return " ".join(tidy(text).casefold().split())


def position_name(position: int) -> str:
    """The name of a column that has none: x1 for the first."""
    return f"x{position + 1}"


def quoted(text: str) -> str:
    """Short, on one line, and with no control character for a terminal to obey."""
    return repr(str(text) if len(text) <= 40 else f"{text[:37]}...")


def listed(names: Iterable[str], most: int = 6) -> str:
    names = list(names)
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def nearest_first(name: str, names: Sequence[str]) -> list[str]:
    close = difflib.get_close_matches(name, names[:2000])
    return close + [other for other in names if other not in close]
