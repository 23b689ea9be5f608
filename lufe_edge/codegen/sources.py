"""A model's C files: generated tables and entry points, and the hand-written runtime."""

import re
import unicodedata
import zlib
from collections import Counter

from lufe_edge.codegen import updates
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import avr_table_breach
from lufe_edge.codegen.rendering import render
from lufe_edge.codegen.window import shift_arguments, window_plan
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged
from lufe_edge.model import Model

_LONGEST = 40


def input_constants(model: Model, name: str = "model") -> list[str]:
    """The macro that gives each input's place: `acc_x [mg]` is MODEL_INPUT_ACC_X_MG.

    A name that C's letters cannot tell from another ends in a checksum of its full spelling. All
    the training data's columns count, so that a name does not depend on which were selected.
    """
    uses = Counter(map(_in_capitals, model.columns))

    def constant(column: str) -> str:
        letters = _in_capitals(column)
        if uses[letters] == 1 and letters.isascii() and 0 < len(letters) <= _LONGEST:
            return letters
        kept = _in_capitals(letters.encode("ascii", "ignore").decode())[:_LONGEST]
        return f"{kept}_{zlib.crc32(column.encode()):08x}".lstrip("_")

    return [f"{name.upper()}_INPUT_{constant(column)}" for column in model.inputs]


def _in_capitals(text: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", "_", plain.upper()).strip("_")


# A model's C files: generated tables and entry points, and the hand-written runtime.


RUNTIME_FORMAT = 2

_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)

# With the export folder on the include path, NAME.h would hide these, or NAME.c the user's own.
_TAKEN_NAMES = re.compile(
    r"lufe(_.*)?|main|my_sensors|arduino|assert|ctype|errno|features|float|inttypes|limits|math|signal"
    r"|std(arg|bool|def|int|io|lib)|strings?|time|unistd",
    re.IGNORECASE,
)


def check_name(name: str) -> None:
    """Refuse a name that cannot prefix C identifiers and files."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
        raise LufeError(
            f"The name {name!r} cannot be used in C",
            "Use up to 40 ASCII letters, digits and underscores, starting with a letter",
        )
    if _TAKEN_NAMES.fullmatch(name):
        raise LufeError(
            f"The name {name!r} belongs to the runtime or to a standard C file",
            "Choose another, such as 'gestures'",
        )


def model_sources(model: Model, name: str = "model") -> dict[str, str]:
    """The generated files, by name."""
    check_name(name)
    shape = Shape.of(model)
    context = {
        "name": name,
        "NAME": name.upper(),
        "model": model,
        "input_constants": input_constants(model, name),
        "window_plan": window_plan,
        "shift_arguments": shift_arguments,
        "shape": shape,
        "tables": shape.tables,
        "update": updates.layout(model) if model.updatable else None,
        "avr_breach": avr_table_breach(shape),
        "runtime_format": RUNTIME_FORMAT,
    }
    return {
        name + ending: render(f"c/model{ending}.j2", **context)
        for ending in (".h", "_tables.h", ".c")
    }


def runtime_sources() -> dict[str, str]:
    """All of the runtime's headers, by name. Any number of models can share one copy."""
    headers = sorted((packaged("firmware") / "lib" / "lufe").glob("*.h"))
    return {header.name: header.read_text(encoding="utf-8") for header in headers}


def c_sources(model: Model, name: str = "model") -> dict[str, str]:
    """A flat folder that builds with `cc -I DIR DIR/*.c main.c`, and holds nothing unused."""
    files, runtime = model_sources(model, name), runtime_sources()
    unread = list(files.values())
    while unread:
        for header in _INCLUDE.findall(unread.pop()):
            if header in runtime and header not in files:
                files[header] = runtime[header]
                unread.append(runtime[header])
    return files
