"""Records to and from a board: what it has learnt, and updates."""

import logging
import struct

from lufe_edge.codegen.updates import update_bytes
from lufe_edge.device.link.protocol import FRAMING, MessageKind, Welcome
from lufe_edge.device.link.session import Link, Request
from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.model import Model

log = logging.getLogger(__name__)

_PIECE_SIZE = 27  # bytes, which the smallest buffer takes
_WRITE_SECONDS = 0.004  # for a byte of an AVR's EEPROM
_TAKEN, _DAMAGED = 0, 1  # lufe_status_t; the third is for another model


def held_model(link: Link, welcome: Welcome, model: Model) -> Model | None:
    """`model` with what the board has learnt in place of its own; None if it runs another."""
    if not (welcome.learns and model.adapter):
        return model if welcome.hash == model.hash else None
    size = FRAMING + len(model.saved_learning())
    [reply] = link.exchange([Request(MessageKind.ASK_LEARNT, b"", size)])
    return model.restoring(reply.body)


def send_learning(link: Link, model: Model) -> None:
    _send(link, model.saved_learning(), also_written=0)


def send_update(link: Link, model: Model) -> None:
    _send(link, update_bytes(model), len(model.saved_learning()) if model.adapter else 0)


def _send(link: Link, record: bytes, also_written: int) -> None:
    """A piece may come twice, or out of turn, so the end is sent only once all are taken."""

    def piece(start: int) -> Request:
        body = struct.pack("<cI", record[:1], start) + record[start : start + _PIECE_SIZE]
        # At the first, a board may store what it was built with.
        return Request(MessageKind.PIECE, body, FRAMING, seconds=0 if start else seconds)

    seconds = _WRITE_SECONDS * (len(record) + also_written)
    list(link.exchange([piece(0)]))
    list(link.exchange(map(piece, range(_PIECE_SIZE, len(record), _PIECE_SIZE))))
    end = Request(MessageKind.END, struct.pack("<I", len(record)), FRAMING + 2, seconds=seconds)
    [verdict] = link.exchange([end])
    status, lasts = verdict.body[:2]
    if status == _DAMAGED:
        raise CheckFailed(
            f"The board on {link.name} found the bytes damaged, and goes on as it was",
            "Try again, or run `lufe-edge flash` with this release",
        )
    if status != _TAKEN:
        raise LufeError(
            f"The board on {link.name} was flashed with a model of another shape, and goes on "
            "with the one that it has",
            "Train the new model with --like and the flashed one, or flash it with --updatable",
        )
    if not lasts:
        log.warning(
            f"The firmware has no lasting storage on the board on {link.name}, so a reset undoes "
            "this. Flash the model to keep it"
        )
