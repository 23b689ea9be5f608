"""The USB drive that a Pico's bootloader shows. Copying a .uf2 file to it is an upload."""

import shutil
from contextlib import suppress
from pathlib import Path

from psutil import disk_partitions

from lufe_edge.boards import Board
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
