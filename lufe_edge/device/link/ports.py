"""Which serial port or USB drive a board is on, before an upload and after it."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from psutil import disk_partitions
from serial.tools import list_ports

from lufe_edge.boards import Board, all_boards
from lufe_edge.errors import LufeError

_ABOUT = "INFO_UF2.TXT"


def bootloader_drives(board: Board) -> list[Path]:
    """The mounted drives that say they are this board's."""
    if board.uf2_id is None:
        return []
    found = []
    for mount in (Path(partition.mountpoint) for partition in disk_partitions()):
        with suppress(OSError):
            if f"Board-ID: {board.uf2_id}".encode() in (mount / _ABOUT).read_bytes():
                found.append(mount)
    return found


def copy_to_drive(image: Path, drive: Path) -> None:
    try:
        shutil.copyfile(image, drive / "firmware.uf2")
    except OSError as error:
        # The board restarts on the last block, so the drive may go before the file is closed.
        if (drive / _ABOUT).exists():
            raise LufeError(
                f"Cannot write to {drive}: {error.strerror}", "Check that it is not read-only"
            ) from error


# Which serial port a board is on, before an upload and after it, and why it will not open.


@dataclass(frozen=True)
class UsbPort:
    name: str
    description: str
    usb_id: str  # vendor:product
    serial_number: str | None = None
    socket: str | None = None  # where on the USB tree it is plugged in

    def could_be(self, board: Board) -> bool:
        return not board.usb_ids or self.usb_id in board.usb_ids

    def is_bootloader_of(self, board: Board) -> bool:
        return self.usb_id in board.bootloader_usb_ids

    def __str__(self) -> str:
        return f"{self.name} ({self.description}, {self.usb_id})"


def usb_ports() -> list[UsbPort]:
    return [
        UsbPort(p.device, p.description, f"{p.vid:04x}:{p.pid:04x}", p.serial_number, p.location)
        for p in sorted(list_ports.comports())
        if p.vid is not None and p.pid is not None
    ]


def usb_port_named(name: str, ports: Sequence[UsbPort]) -> UsbPort | None:
    """Also through a link, such as those in /dev/serial/by-id."""
    names = name.lower(), os.path.realpath(name).lower()
    return next((port for port in ports if port.name.lower() in names), None)


def choose_port(board: Board, ports: Sequence[UsbPort]) -> str:
    """The only port that could be `board`. Uploading to a guess could overwrite something else."""
    plausible = [port for port in ports if port.could_be(board)]
    if len(plausible) == 1:
        return plausible[0].name
    held = ", holding BOOTSEL" if board.uf2_id and not plausible else ""
    if not ports:
        raise LufeError(
            "No board is attached",
            f"Plug it in with a data cable{held}, name its port with --port, or use --build-only",
        )
    if not plausible:
        for port in ports:
            check_profile(board, port)
    raise LufeError(
        f"{len(plausible) or 'No'} ports look like {board.id}",
        f"Name one with --port: {', '.join(map(str, plausible or ports))}"
        + (held and f"; or plug it in again{held}"),
    )


def check_profile(board: Board, port: UsbPort) -> None:
    """An ESP32-S3 or C3 takes an upload at either socket, but then talks at only one of them."""
    if port.could_be(board):
        return
    for other in all_boards():
        if other.board == board.board and other.id != board.id and port.could_be(other):
            raise LufeError(
                f"{port} is the socket for {other.id}, where {board.id} would be silent",
                f"Use --board {other.id}, or move the cable",
            )


def refuse_bootloader(port: UsbPort) -> None:
    """A bootloader takes bytes as commands, and one of a Leonardo's erases the chip."""
    for board in all_boards():
        if port.is_bootloader_of(board):
            raise LufeError(
                f"{port.name} is the bootloader of {board.id}, not its program",
                "Wait ten seconds after a reset; if it stays, run `lufe-edge flash`",
            )


def follow_port(
    name: str | None, board: Board, before: Sequence[UsbPort], now: Sequence[UsbPort]
) -> str | None:
    """Where the board that was on `name` is now, or None while it is away or in its bootloader.

    A board with its own USB leaves the bus when it restarts, and may come back under a new name.
    With no `name`, it had no port before.
    """
    now = [port for port in now if not port.is_bootloader_of(board)]
    if name is None:
        new = [port for port in now if port not in before and port.could_be(board)]
        return new[0].name if len(new) == 1 else None
    was = usb_port_named(name, before)
    if was is None:
        return name  # a pseudo-terminal or a URL stays what it is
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


def port_busy(port: str) -> LufeError:
    return LufeError(
        f"{port} is busy",
        "Close the serial monitor, Arduino IDE or other program that has it open",
    )


def no_permission(port: str) -> LufeError:
    return LufeError(
        f"You have no permission to open {port}",
        "Run `sudo usermod -aG dialout $USER` (the group is uucp on Arch), then log in again",
    )


def no_such_port(port: str) -> LufeError:
    return LufeError(
        f"There is no port {port}", "Plug the board in; `lufe-edge doctor` lists the ports"
    )
