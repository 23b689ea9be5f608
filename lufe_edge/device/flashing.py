"""From a model to a board that has shown that it runs it."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from lufe_edge.boards import Board
from lufe_edge.device.build.firmware import Build
from lufe_edge.device.build.project import Toolchain
from lufe_edge.device.build.toolchains import cache_folder, has_avr_tools
from lufe_edge.device.link.client import connect
from lufe_edge.device.link.ports import (
    UsbPort,
    bootloader_drives,
    check_profile,
    choose_port,
    copy_to_drive,
    follow_port,
    usb_port_named,
    usb_ports,
)
from lufe_edge.device.link.transport import open_serial
from lufe_edge.errors import LufeError
from lufe_edge.files import write_atomically
from lufe_edge.model import Model

RETURN_SECONDS = 15.0  # for a board to restart, and for the system to give it a port
_RETRY_SECONDS = 0.25


def usable_port(board: Board, port: str | None, baud: int) -> str | None:
    """The given port, or the only plausible one, if it can be opened. Ask before a long build.

    None stands for a board that has no port yet, and can take an upload without one.
    """
    attached = usb_ports()
    is_absent = not port and not any(usb.could_be(board) for usb in attached)
    if is_absent and (not board.needs_port or len(bootloader_drives(board)) == 1):
        return None
    port = port or choose_port(board, attached)
    if usb := usb_port_named(port, attached):
        check_profile(board, usb)
    with open_serial(port, baud):
        return port


def default_toolchain(board: Board, port: str | None) -> Toolchain:
    """A simulated board needs the system's tools already, so nothing is downloaded for it."""
    is_simulated = board.avr is not None and _is_pseudo_terminal(port)
    return Toolchain.SYSTEM if is_simulated and has_avr_tools() else Toolchain.PLATFORMIO


def as_attached(board: Board, port: str | None) -> Board:
    """PlatformIO's platforms toggle DTR and RTS before an upload, and a pseudo-terminal refuses."""
    if not _is_pseudo_terminal(port):
        return board
    settings = (*board.settings, "board_upload.disable_flushing = yes")
    return board.model_copy(update={"settings": settings})


def _is_pseudo_terminal(port: str | None) -> bool:
    return bool(port and re.fullmatch(r"/dev/(pts/|ttys)\d+", os.path.realpath(port)))


def keep_image(build: Build, model: Model) -> Path:
    """Copy the firmware and its log out of the build's folder, and return the firmware's path."""
    project = build.project
    name = f"{project.board.id}-{model.hash}"
    image = cache_folder("firmware") / (name + build.image.suffix)
    write_atomically(image, build.image.read_bytes())
    write_atomically(image.with_name(f"{name}.log"), build.log)
    return image


def upload_and_confirm(build: Build, model: Model, port: str | None, baud: int) -> str:
    """Returns the port on which the board then answered with the model's hash."""
    board, before = build.project.board, usb_ports()
    try:
        _upload(build, port)
    except LufeError as error:
        image = keep_image(build, model)
        by_hand = ", to copy to the drive that shows when you plug in holding BOOTSEL"
        error.remedy += f". The firmware is kept as {image}{by_hand if board.uf2_id else ''}"
        raise
    return confirm(model, board, port, baud, before)


def _upload(build: Build, port: str | None) -> None:
    board = build.project.board
    mounted = bootloader_drives(board)
    if port is None and len(mounted) == 1:
        copy_to_drive(build.image, mounted[0])
        return
    if port is None and board.needs_port:
        raise LufeError("The board's drive has gone", "Plug it in again, holding BOOTSEL")
    try:
        build.upload(port)
    except LufeError:
        # The attempt has started the bootloader. A drive that was there before is another board's.
        appeared = [drive for drive in bootloader_drives(board) if drive not in mounted]
        if len(appeared) != 1:
            raise
        copy_to_drive(build.image, appeared[0])


def confirm(
    model: Model, board: Board, port: str | None, baud: int, before: Sequence[UsbPort]
) -> str:
    deadline = time.monotonic() + RETURN_SECONDS
    has_storage = model.updatable or model.adapter is not None
    cause = f"The board did not come back on {port or 'any port'}"
    while time.monotonic() < deadline:
        if found := follow_port(port, board, before, usb_ports()):
            try:
                # A storage outlasts flashing, and may hold an update or learning from before.
                with connect(found, model, baud=baud, replacing=has_storage):
                    return found
            except LufeError as error:  # the port may be about to vanish, or not yet ready
                cause = error.cause
        time.sleep(_RETRY_SECONDS)
    raise LufeError(
        f"Uploaded, but not confirmed: {cause}",
        "Press its reset button and try `lufe-edge stream`, or check --board and --baud",
    )
