"""The bytes on the line, as docs/protocol.md gives them. Nothing here waits, reads or writes."""

import re
import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from lufe_edge.device.heads import HEAD_INTERFACES

VERSION = 1
NO_SESSION = 0
SEQUENCES = 2**16

START, END, ESCAPE = b"\xf5", b"\xf6", b"\xf7"

# Beside the three marks, a host hides line ends from the text mode, and from bootloaders the bytes
# that they act on: a board may reset at any moment, and "d" alone makes Optiboot erase a page.
_TO_ESCAPE = re.compile(rb"[\xf5-\xf7\r\n\x1b !d]")
_ESCAPED = re.compile(rb"\xf7(.)", re.DOTALL)

# A Mega's bootloader stays for as long as bytes keep coming, unless it is told to leave.
LEAVE_BOOTLOADER = bytes.fromhex("1b0100010e1104")

_HEADER = struct.Struct("<BH")
_CHECKSUM = struct.Struct("<I")
FRAMING = len(START + END) + _HEADER.size + _CHECKSUM.size  # bytes round a body
_BUILD, _BUILD_AT = re.compile(rb"([\w.-]+)/([\w@.-]*)\0"), 21  # in a WELCOME
_LONGEST_FRAME = 2**19  # every input and score of the largest model, all escaped


class MessageKind(IntEnum):
    HELLO = 0x01
    PING = 0x02
    VALUES = 0x04
    ASK_LEARNT = 0x08
    PIECE = 0x09
    END = 0x0A
    WELCOME = 0x81
    PONG = 0x82
    TAKEN = 0x84
    REFUSED = 0x85
    EVENT = 0x88
    LEARNT = 0x89
    VERDICT = 0x8A


WITH_DETAIL = 0x01  # both are added to MessageKind.VALUES
RESTART = 0x02

EVENT_COUNT = struct.Struct("<H")  # stands before the answer in an EVENT

# The replies that show a numbered request to have been dealt with. Each head has one of its own.
ACCEPTANCES = {
    MessageKind.TAKEN,
    MessageKind.EVENT,
    MessageKind.LEARNT,
    MessageKind.VERDICT,
    *(head.reply_kind for head in HEAD_INTERFACES.values()),
}


@dataclass(frozen=True)
class Message:
    kind: int
    sequence: int
    body: bytes = b""

    def encode(self, session: int) -> bytes:
        content = _HEADER.pack(self.kind, self.sequence) + self.body
        content += _CHECKSUM.pack(zlib.crc32(content, session))
        return START + _TO_ESCAPE.sub(lambda byte: ESCAPE + _flipped(byte[0]), content) + END

    @classmethod
    def decode(cls, frame: bytes, session: int) -> Self | None:
        """What lay between two marks, unless it is damaged or belongs to another session."""
        whole = _ESCAPED.sub(lambda pair: _flipped(pair[1]), frame)
        content, checksum = whole[: -_CHECKSUM.size], whole[-_CHECKSUM.size :]
        if len(content) < _HEADER.size or checksum != _CHECKSUM.pack(zlib.crc32(content, session)):
            return None
        kind, sequence = _HEADER.unpack_from(content)
        return cls(kind, sequence, content[_HEADER.size :])


@dataclass(frozen=True)
class Welcome:
    """What a device says of itself. Every version begins with the first three fields."""

    version: int
    hash: str
    backlog: int  # bytes that it can hold unread while it works on a request
    board: str = ""  # these two are empty unless its build named them
    core: str = ""
    takes_updates: bool = False
    learns: bool = False

    @classmethod
    def decode(cls, body: bytes) -> Self:
        version, model_hash, backlog = struct.unpack_from("<B16sH", body)
        build = _BUILD.match(body, _BUILD_AT)
        board, core = (name.decode() for name in build.groups()) if build else ("", "")
        abilities = int.from_bytes(body[_BUILD_AT:].partition(b"\0")[2][:1])
        text = model_hash.decode("ascii", "replace")
        return cls(version, text, backlog, board, core, bool(abilities & 1), bool(abilities & 2))


def hello(session: int) -> Message:
    return Message(MessageKind.HELLO, 0, struct.pack("<IB", session, VERSION))


class FrameFinder:
    """Finds frames in bytes that arrive in any pieces, with anything between them."""

    def __init__(self) -> None:
        self._unfinished = b""

    def frames(self, data: bytes) -> list[bytes]:
        *ended, rest = (self._unfinished + data).split(END)
        self._unfinished = rest[-_LONGEST_FRAME:]
        return [piece.rpartition(START)[2] for piece in ended]


def _flipped(byte: bytes) -> bytes:
    return bytes([byte[0] ^ 0x80])
