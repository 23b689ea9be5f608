"""From a model to a board that has shown that it runs it."""

import time
from collections.abc import Sequence
from pathlib import Path

from lufe_edge.boards import Board
from lufe_edge.device.build.firmware import Build
from lufe_edge.device.build.toolchains import cache_folder
from lufe_edge.device.link.client import connect
from lufe_edge.device.link.ports import (
    UsbPort,
    check_profile,
    choose_port,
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


def usable_port(board: Board, port: str | None, baud: int) -> str:
    """The given port, or the only plausible one, if it can be opened. Ask before a long build."""
    attached = usb_ports()
    port = port or choose_port(board, attached)
    if usb := usb_port_named(port, attached):
        check_profile(board, usb)
    with open_serial(port, baud):
        return port


def keep_image(build: Build, model: Model) -> Path:
    """Copy the firmware and its log out of the build's folder, and return the firmware's path."""
    project = build.project
    name = f"{project.board.id}-{model.hash}"
    image = cache_folder("firmware") / (name + build.image.suffix)
    write_atomically(image, build.image.read_bytes())
    write_atomically(image.with_name(f"{name}.log"), build.log)
    return image


def upload_and_confirm(build: Build, model: Model, port: str, baud: int) -> str:
    """Returns the port on which the board then answered with the model's hash."""
    before = usb_ports()
    build.upload(port)
    return confirm(model, build.project.board, port, baud, before)


def confirm(model: Model, board: Board, port: str, baud: int, before: Sequence[UsbPort]) -> str:
    deadline = time.monotonic() + RETURN_SECONDS
    cause = f"The board did not come back on {port}"
    while time.monotonic() < deadline:
        if found := follow_port(port, board, before, usb_ports()):
            try:
                with connect(found, model, baud=baud):
                    return found
            except LufeError as error:  # it may have been the bootloader's port, about to vanish
                cause = error.cause
        time.sleep(_RETRY_SECONDS)
    raise LufeError(
        f"Uploaded, but not confirmed: {cause}",
        "Press its reset button and try `lufe-edge stream`, or check --board and --baud",
    )
