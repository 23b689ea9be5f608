"""A simulated Arduino on a serial port, with its real bootloader."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lufe_edge.boards import AvrBuild, Board, all_boards
from lufe_edge.device.build.toolchains import (
    MissingTool,
    ToolFailed,
    arduino_core,
    cached,
    find_tool,
    host_compiler,
    run_tool,
)
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged

_SHIPPED_BOOTLOADERS = {
    "atmegaboot": "atmega/ATmegaBOOT_168_atmega328.hex",
    "stk500v2": "stk500v2/stk500boot_v2_mega2560.hex",
}


@dataclass(frozen=True)
class SimulatedTime:
    """Totals since the simulation began, in simulated time."""

    seconds: float
    waiting: float  # of `seconds`, those with the program idle and both wires silent
    overruns: int  # bytes that the UART lost because the program did not read it in time


class SimulatedBoard:
    """Opening `port` resets the chip, as it does a real board."""

    def __init__(self, board: Board, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._clock_hz = board.clock_hz
        self._process, self._commands, self._replies = process, process.stdin, process.stdout
        self._one_at_a_time = threading.Lock()
        self.port = self._reply()

    def reset(self) -> None:
        """Press the reset button."""
        self._ask(b"r")

    def clock(self) -> SimulatedTime:
        cycles, waiting, overruns, _ = map(int, self._ask(b"?").split())
        return SimulatedTime(cycles / self._clock_hz, waiting / self._clock_hz, overruns)

    def deepest_stack(self) -> int:
        """In bytes, since the sketch last started."""
        return int(self._ask(b"?").split()[-1])

    def wait(self) -> None:
        """Block for as long as the simulator runs."""
        self._reply()

    def _ask(self, command: bytes) -> str:
        with self._one_at_a_time:
            self._commands.write(command)
            return self._reply()

    def _reply(self) -> str:
        if line := self._replies.readline():
            return line.decode().strip()
        raise LufeError(
            f"The simulator stopped with status {self._process.wait()}",
            "See what it printed above, or run `lufe-edge doctor`",
        )


@contextmanager
def simulate(
    board: Board, image: Path | None = None, *, paced: bool = True, feed: Path | None = None
) -> Iterator[SimulatedBoard]:
    """Run `board` with an Intel HEX `image` already in its flash, or with its bootloader alone.

    Unless `paced`, it runs as fast as it can while it computes, sends or receives. Time spent idle
    or in the bootloader always passes at its real rate. `feed` is a file that `SensorFeed` wrote,
    and needs an `image`.
    """
    avr = simulated_chip(board)
    program = board_program()
    command = [program, avr.mcu, board.clock_hz, "paced" if paced else "fast", _bootloader(avr)]
    # In a session of its own, Ctrl-C does not reach it; it ends when its input is closed.
    with subprocess.Popen(
        [*map(str, command), *(str(path) for path in (image, feed) if path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    ) as process:
        try:
            yield SimulatedBoard(board, process)
        finally:
            process.terminate()


def simulated_chip(board: Board) -> AvrBuild:
    """The board's chip, if it can be simulated here."""
    if board.avr is None or board.avr.bootloader is None:
        choices = (other.id for other in all_boards() if other.avr and other.avr.bootloader)
        raise LufeError(
            f"There is no simulator for {board.id}",
            f"Choose one of {', '.join(choices)}, or check a model with `lufe-edge verify`",
        )
    if sys.platform != "linux":
        raise LufeError("Simulated boards need Linux", "Use WSL, a container or a real board")
    return board.avr


def board_program() -> Path:
    return simavr_program("board", "uart", "feed", "pins", "mpu6050")


def simavr_program(*modules: str) -> Path:
    """Compile some of the files in firmware/simavr against libsimavr."""
    folder = packaged("firmware") / "simavr"
    command = [*host_compiler(), "-O2", "-Wall", *(str(folder / f"{name}.c") for name in modules)]

    def make(program: Path) -> None:
        try:
            run_tool([*command, "-o", program, "-lsimavr"])
        except ToolFailed as error:
            if "simavr/sim_" in error.cause:
                raise MissingTool("libsimavr", "libsimavr-dev") from error
            raise

    return cached(modules[0], [*command, *sorted(folder.glob("*.[ch]"))], make)


def _bootloader(avr: AvrBuild) -> Path:
    folder = arduino_core() / "bootloaders"
    if avr.bootloader in _SHIPPED_BOOTLOADERS:
        return folder / _SHIPPED_BOOTLOADERS[avr.bootloader]

    # Debian's Optiboot image overruns the flash. Without the LED's flashes it fits.
    source = folder / "optiboot" / "optiboot.c"
    command = [
        *(find_tool("avr-gcc"), f"-mmcu={avr.mcu}", "-Os", "-fno-inline-small-functions"),
        *("-DF_CPU=16000000L", f"-DBAUD_RATE={avr.upload_baud}", "-DLED_START_FLASHES=0"),
        *("-nostartfiles", "-nostdlib", "-Wl,--relax"),
        "-Wl,--section-start=.text=0x7e00,--section-start=.version=0x7ffe",
    ]

    def make(image: Path) -> None:
        elf = image.with_suffix(".elf")
        run_tool([*command, source, "-o", elf])
        run_tool(["avr-objcopy", "-j", ".text", "-O", "ihex", elf, image])

    return cached("optiboot.hex", [*command, source], make)
