"""The envelope of all that a chip is sent or stores, as lufe_record.h reads it."""

import struct
import zlib
from dataclasses import dataclass
from typing import Self

VERSION = 1
UPDATE, LEARNT = b"U", b"L"  # the kinds

_HEADER, _CHECKSUM = struct.Struct("<cBI"), struct.Struct("<I")
START = _HEADER.size
ENVELOPE = START + _CHECKSUM.size


@dataclass(frozen=True)
class Record:
    kind: bytes
    id: int  # of the shape that an update fits, or of the model that did the learning
    contents: bytes

    def encode(self) -> bytes:
        covered = _HEADER.pack(self.kind, VERSION, self.id) + self.contents
        return covered + _CHECKSUM.pack(zlib.crc32(covered))

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """None if it is damaged, or of another version."""
        if len(data) < ENVELOPE:
            return None
        kind, _, identity = _HEADER.unpack_from(data)
        record = cls(kind, identity, data[START : -_CHECKSUM.size])
        return record if record.encode() == data else None
