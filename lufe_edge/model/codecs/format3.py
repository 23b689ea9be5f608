"""Format 3: the layout of format 2, with the keys and kinds that came after it.

It holds whatever the classes dump, and a test keeps those to the keys that it was released with.
The keys that the device's answers do not depend on are named below.
"""

import hashlib
import json
from typing import Any

from lufe_edge.model.codecs import older
from lufe_edge.model.codecs.format2 import checksum_of, decode, encode

__all__ = ["VERSION", "checksum_of", "decode", "encode", "hash_of"]

VERSION = 3

_Json = dict[str, Any]

_NEW_FOR_READING = {"wav_bits", "units", "path_pattern", "renames"}
_NOT_COMPUTED = {
    *("columns", "features", "label_column", "group_column", "recording_column"),
    *("gap_markers", "line_channels", "floating", "training"),
}
_NOT_COMPUTED_WITHIN = {
    "front": {"channels", "rate", "other"},
    "scorer": {"unit"},
    "head": {"tolerance", "normal"},
}


def hash_of(content: _Json) -> str:
    """A model that is new only in how its data is read has the hash of its older twin."""
    parts = _without(decode(content), _NEW_FOR_READING)
    if codec := older.holding(parts):
        return str(codec.hash_of(codec.encode(parts)))
    computed = _without(parts, _NOT_COMPUTED)
    computed |= {part: _without(parts[part], keys) for part, keys in _NOT_COMPUTED_WITHIN.items()}
    return hashlib.sha256(json.dumps(computed, sort_keys=True).encode()).hexdigest()[:16]


def _without(node: _Json, left_out: set[str]) -> _Json:
    return {key: value for key, value in node.items() if key not in left_out}
