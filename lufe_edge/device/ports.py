"""Which serial port a board is on, before an upload and after it."""

from collections.abc import Sequence
from dataclasses import dataclass

from serial.tools import list_ports

from lufe_edge.boards import Board
from lufe_edge.errors import LufeError


@dataclass(frozen=True)
class UsbPort:
    name: str
    description: str
    usb_id: str  # vendor:product
    serial_number: str | None = None
    socket: str | None = None  # where on the USB tree it is plugged in

    def could_be(self, board: Board) -> bool:
        return not board.usb_ids or self.usb_id in board.usb_ids

    def __str__(self) -> str:
        return f"{self.name} ({self.description}, {self.usb_id})"


def usb_ports() -> list[UsbPort]:
    return [
        UsbPort(p.device, p.description, f"{p.vid:04x}:{p.pid:04x}", p.serial_number, p.location)
        for p in sorted(list_ports.comports())
        if p.vid is not None and p.pid is not None
    ]


def choose_port(board: Board, ports: Sequence[UsbPort]) -> str:
    """The only port that could be `board`. Uploading to a guess could overwrite something else."""
    plausible = [port for port in ports if port.could_be(board)]
    if len(plausible) == 1:
        return plausible[0].name
    if not ports:
        raise LufeError(
            "No board is attached",
            "Plug it in with a data cable, name its port with --port, or use --build-only",
        )
    raise LufeError(
        f"{len(plausible) or 'No'} ports look like {board.id}",
        f"Name one with --port: {', '.join(map(str, plausible or ports))}",
    )


def follow_port(
    name: str, board: Board, before: Sequence[UsbPort], now: Sequence[UsbPort]
) -> str | None:
    """Where the board that was on `name` is now, or None while it is away.

    A board with its own USB leaves the bus when it restarts, and may come back under a new name.
    """
    was = next((port for port in before if port.name.lower() == name.lower()), None)
    if was is None:
        return name  # a link, a pseudo-terminal or a URL stays what it is
    others = [port for port in before if port is not was]
    candidates = [port for port in now if port not in others]
    for matches in (
        [port for port in candidates if was.socket and port.socket == was.socket],
        [
            port
            for port in candidates
            if was.serial_number and port.serial_number == was.serial_number
        ],
        [port for port in candidates if port.name == was.name],
        [port for port in candidates if port.could_be(board)],
    ):
        if len(matches) == 1:
            return matches[0].name
    return None
