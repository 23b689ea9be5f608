"""Format 2: a front, a conversion, a scorer and a head, each tagged with its kind.

A key at its default is left out, so a new key with a default changes no earlier hash.
"""

import hashlib
import json
import zlib
from typing import Any

VERSION = 2

_Json = dict[str, Any]

# The parts that the device computes, each with those of its keys that no answer depends on.
_COMPUTED: dict[str, set[str]] = {
    "front": {"channels", "rate"},
    "conversion": set(),
    "scorer": {"unit"},
    "head": {"tolerance", "normal"},
    "guard": set(),
}


def encode(parts: _Json) -> _Json:
    """The classes stand at the top too, where programs written for format 1 look for them."""
    return {"classes": parts["head"].get("classes", []), "training": {}, **parts}


def decode(content: _Json) -> _Json:
    return {key: value for key, value in content.items() if key != "classes"}


def hash_of(content: _Json) -> str:
    computed = {
        part: {key: value for key, value in content[part].items() if key not in left_out}
        for part, left_out in _COMPUTED.items()
        if part in content
    }
    return hashlib.sha256(json.dumps(computed, sort_keys=True).encode()).hexdigest()[:16]


def checksum_of(content: _Json) -> str:
    covered = {key: value for key, value in content.items() if key != "training"}
    return f"{zlib.crc32(json.dumps(covered, sort_keys=True).encode()):08x}"
