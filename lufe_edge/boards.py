"""Board descriptions, read from `boards/*.toml` or from a user's own file."""

import re
import tomllib
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, PositiveInt, StringConstraints, ValidationError

from lufe_edge.errors import LufeError
from lufe_edge.files import packaged

Cpu = Literal["avr", "cortex-m0", "cortex-m4", "cortex-m7", "cortex-m33", "rv32", "xtensa", "esp32"]

_Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.-]*$")]
_Line = Annotated[str, StringConstraints(pattern=r"^[^\r\n]+$")]
_Setting = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.]+ *=[^\r\n]*$")]
_UsbId = Annotated[
    str, StringConstraints(pattern=r"^[0-9a-fA-F]{4}:[0-9a-fA-F]{4}$", to_lower=True)
]


class Evidence(StrEnum):
    """The most that the project's tests do with a board."""

    FLASHED = "flashed in simulation"
    BUILT = "built only"
    INSTRUCTION_SET = "instruction set only"
    NOTHING = "nothing"


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class AvrBuild(_Strict):
    """What the system toolchain needs to know. PlatformIO's own platforms know it already."""

    mcu: _Word
    variant: _Word  # the Arduino core's pin map
    defines: tuple[_Line, ...] = ()
    programmer: _Word  # avrdude's -c
    upload_baud: PositiveInt
    bootloader: Literal["optiboot", "atmegaboot", "stk500v2"] | None = None  # to simulate


class Board(_Strict):
    id: _Word  # the file's name, in letters that PlatformIO allows
    name: str
    aliases: tuple[str, ...] = ()
    cpu: Cpu  # the nearest one that `verify` can run
    clock_hz: PositiveInt
    flash: PositiveInt  # bytes left for a sketch
    ram: PositiveInt  # the same
    stack: PositiveInt | None = None  # bytes, where a sketch's stack cannot grow through the RAM
    tables_in_ram: bool = False  # its core copies constants to RAM, so they take room in both
    platform: _Line  # this and the next three go into platformio.ini
    board: _Word
    build_flags: tuple[_Line, ...] = ()
    settings: tuple[_Setting, ...] = ()  # such as "upload_protocol = serial"
    usb_ids: tuple[_UsbId, ...] = ()  # vendor:product of the ports that it shows up as
    bootloader_usb_ids: tuple[_UsbId, ...] = ()  # of ports to which nothing may be sent
    uf2_id: _Word | None = None  # the Board-ID in INFO_UF2.TXT, on its bootloader's drive
    needs_port: bool = True  # False if its uploader finds the board by itself
    twin: _Word | None = None  # a board that looks the same but has another bootloader
    tested: Evidence = Evidence.NOTHING
    avr: AvrBuild | None = None


@cache
def all_boards() -> tuple[Board, ...]:
    """The boards that ship with the package."""
    boards = map(_read, packaged("boards").glob("*.toml"))
    return tuple(sorted(boards, key=lambda board: board.id))


def find_board(id_or_path: str | Path) -> Board:
    """A shipped board by its id or alias, or the board that a TOML file describes."""
    wanted = str(id_or_path)
    if wanted.lower().endswith(".toml"):
        return _read(Path(wanted))
    boards = all_boards()
    for board in boards:
        if wanted.lower() in (board.id, *board.aliases):
            return board
    raise LufeError(
        f"There is no board called {wanted!r}",
        f"Choose one of {', '.join(board.id for board in boards)}, or give a board's .toml file",
    )


def _read(path: Path) -> Board:
    remedy = f"Start from a copy of {packaged('boards') / 'pico.toml'}"
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Board.model_validate(
            {"id": re.sub(r"[^\w-]+", "_", path.stem, flags=re.ASCII)} | fields
        )
    except OSError as error:
        raise LufeError(f"Cannot read {path}: {error.strerror}", "Check the path") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg'].lower()}" for f in error.errors())
        raise LufeError(f"{path} is not a board file ({'; '.join(faults)})", remedy) from error
    except ValueError as error:
        raise LufeError(f"{path} is not TOML in UTF-8 ({error})", remedy) from error
