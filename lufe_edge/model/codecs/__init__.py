"""The versions of the model file. Each is a codec that never changes once it is released.

Codecs see only JSON. `Parts` are a model's fields as the classes in memory dump them, with defaults
left out, and `Content` is what a file holds. So the classes may change, if each codec still
translates between the two.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from lufe_edge.model.codecs import format1, format2, format3, older
from lufe_edge.model.codecs.older import MALFORMED as MALFORMED

Parts = dict[str, Any]
Content = dict[str, Any]


class Codec(Protocol):
    VERSION: int

    def encode(self, parts: Parts) -> Content: ...

    def decode(self, content: Content) -> Parts: ...

    def hash_of(self, content: Content) -> str:
        """Covers what the device computes."""

    def checksum_of(self, content: Content) -> str:
        """Covers all but `training`, even keys that this release does not know."""


CODECS: dict[int, Codec] = {1: format1, 2: format2, 3: format3}
NEWEST_VERSION = max(CODECS)


@dataclass(frozen=True)
class Encoded:
    version: int  # and not the codec, since a module cannot be pickled
    content: Content

    @property
    def checksum(self) -> str:
        return CODECS[self.version].checksum_of(self.content)

    @cached_property
    def hash(self) -> str:
        return CODECS[self.version].hash_of(self.content)


def encode(parts: Parts) -> Encoded:
    """In the oldest format that loses nothing, which is how an old model keeps its hash."""
    codec = older.holding(parts) or format3
    return Encoded(codec.VERSION, codec.encode(parts))
