"""Inputs' names in C, so that a program fails to compile against a model with other inputs."""

import re
import unicodedata
import zlib
from collections import Counter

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
