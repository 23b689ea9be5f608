"""The template engine, with the filters that keep users' text as text in C."""

import re
from collections.abc import Iterable
from functools import cache

import jinja2

from lufe_edge.files import packaged

_LINE_WIDTH = 92
_PLAIN_BYTES = frozenset(range(0x20, 0x7F)) - set(b'"\\?')  # ? could begin a trigraph


def c_string(text: str) -> str:
    """A literal holding the text's UTF-8 bytes, whatever the compiler's own character set."""
    letters = (chr(byte) if byte in _PLAIN_BYTES else f"\\{byte:03o}" for byte in text.encode())
    return f'"{"".join(letters)}"'


def c_string_size(texts: Iterable[str]) -> int:
    """The bytes that hold any of these, with its terminator."""
    return max((len(text.encode()) for text in texts), default=0) + 1


def c_comment(text: str) -> str:
    """Text that can neither end nor extend a comment of either style."""
    visible = "".join(c if c.isprintable() and c != "\\" else f"<U+{ord(c):04X}>" for c in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", visible)


def c_list(items: Iterable[object], line_break: str = "\n     ") -> str:
    """A braced initialiser, broken between items."""
    lines = [""]
    for item in map(str, items):
        if lines[-1] and len(lines[-1]) + len(item) > _LINE_WIDTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return "{" + line_break.join(line.rstrip() for line in lines).removesuffix(",") + "}"


def c_macro_list(items: Iterable[object]) -> str:
    return "\\\n    " + c_list(items, " \\\n     ")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(packaged("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    for function in (c_string, c_string_size, c_comment, c_list, c_macro_list):
        environment.filters[function.__name__] = function
    return environment


def render(template: str, **context: object) -> str:
    """Fill a file of `templates/`, named by its path there."""
    return _environment().get_template(template).render(context)
