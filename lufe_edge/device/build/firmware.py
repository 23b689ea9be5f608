"""Building the firmware, or any sketch, in a copy of the PlatformIO project, and uploading it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lufe_edge.boards import Board
from lufe_edge.codegen import model_sources
from lufe_edge.codegen.cost import Shape, firmware_bound, firmware_stack
from lufe_edge.device.build import fit
from lufe_edge.device.build.diagnosis import explain_build, explain_upload
from lufe_edge.device.build.fit import footprint
from lufe_edge.device.build.project import Project, Toolchain, copy_sources
from lufe_edge.device.build.toolchains import find_tool, keep_log
from lufe_edge.device.link.transport import DEFAULT_BAUD
from lufe_edge.files import packaged, write_atomically
from lufe_edge.model import Model

log = logging.getLogger(__name__)

BUILD_SECONDS = 3600  # a first build downloads the board's compiler
UPLOAD_SECONDS = 600

_BAUD_TOLERANCE = 0.03  # the share by which a UART's rate may be off
_AVR_BUFFER, _LARGER_AVR_BUFFER = 64, 256  # bytes, for what the UART has received


@dataclass(frozen=True)
class Build:
    project: Project
    flash_bytes: int
    ram_bytes: int  # static data
    stack_bytes: int = 0  # a bound, known only for the project's own firmware

    @property
    def elf(self) -> Path:
        return self.project.products / "firmware.elf"

    @property
    def image(self) -> Path:
        """The file that goes to the board."""
        images = (self.elf.with_suffix(suffix) for suffix in (".uf2", ".hex", ".bin"))
        return next(filter(Path.exists, images), self.elf)

    @property
    def log(self) -> str:
        return self.project.log

    def upload(self, port: str | None) -> None:
        project = self.project
        if project.toolchain == Toolchain.SYSTEM:
            find_tool("avrdude")
        where = [f"--upload-port={port}"] if port else []
        uploaded, output = project.run("--target=upload", *where, timeout=UPLOAD_SECONDS)
        if not uploaded:
            raise explain_upload(output, project.board, port or "USB", keep_log(project.log))


def build_firmware(
    model: Model,
    board: Board,
    folder: Path,
    toolchain: str = Toolchain.SYSTEM,
    baud: int | None = None,
) -> Build:
    """The model behind the serial loop, built in `folder`. Refuses what the board cannot hold."""
    stack = firmware_stack(Shape.of(model), board)
    fit.check_stack(stack, board.stack, board.id)
    fit.check_storage(Shape.of(model), board)
    flags = [f"-DLUFE_BAUD={baud}"] if baud else []
    if board.cpu == "avr":
        fit.check_avr_tables(model, board.flash, board.id)
        if baud:
            _warn_of_inexact_baud(baud, board)
            flags += _buffer_flags(baud, Shape.of(model), board)
    project = Project(folder, board, Toolchain(toolchain), flags)
    for part in ("src", "lib"):
        copy_sources(packaged("firmware") / part, folder / part)
    for name, text in model_sources(model).items():
        write_atomically(folder / "lib" / "model" / name, text)
    build = _build(project)
    fit.check_ram(build.ram_bytes + stack, board.ram, board.id)
    return replace(build, stack_bytes=stack)


def build_sketch(
    sketch: Path,
    board: Board,
    folder: Path,
    libraries: Sequence[Path] = (),
    *,
    toolchain: str = Toolchain.SYSTEM,
    flags: Sequence[str] = (),
) -> Build:
    """Any folder of Arduino sources, built in `folder` with the given library folders."""
    project = Project(folder, board, Toolchain(toolchain), flags)
    copy_sources(sketch, folder / "src")
    for library in libraries:
        copy_sources(library, folder / "lib" / library.name)
    return _build(project)


def _warn_of_inexact_baud(baud: int, board: Board) -> None:
    """An AVR's UART divides an eighth of its clock by a whole number."""
    fastest = board.clock_hz / 8
    nearest = fastest / max(1, round(fastest / baud))
    if abs(nearest / baud - 1) > _BAUD_TOLERANCE:
        log.warning(
            "The UART of %s runs at %.0f baud, not %d, so it may not be heard; give that as --baud",
            board.id,
            nearest,
            baud,
        )


def _buffer_flags(baud: int, shape: Shape, board: Board) -> list[str]:
    """A fast line idles for a round trip unless the next request fits the buffer whole."""
    spare = board.ram - firmware_bound(shape, board).ram
    is_chosen = any("SERIAL_RX_BUFFER_SIZE" in flag for flag in board.build_flags)
    if baud <= DEFAULT_BAUD or is_chosen or spare < _LARGER_AVR_BUFFER - _AVR_BUFFER:
        return []
    return [f"-DSERIAL_RX_BUFFER_SIZE={_LARGER_AVR_BUFFER}"]


def _build(project: Project) -> Build:
    board = project.board
    built, output = project.run(timeout=BUILD_SECONDS)
    if not built:
        raise explain_build(output, board, keep_log(project.log))
    size = footprint(project.products / "firmware.elf")
    if board.cpu == "avr":  # elsewhere the linker has checked, and knows the memory map better
        fit.check_flash(size.flash, board.flash, board.id)
        fit.check_avr_reach(size.avr_tables_end)
    return Build(project, size.flash, size.static_ram)
