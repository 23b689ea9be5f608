"""Whether each compiler, simulator and port works on this computer."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from lufe_edge.boards import all_boards, find_board
from lufe_edge.device.build.project import PLATFORMIO, platformio_environment
from lufe_edge.device.build.toolchains import arduino_core, find_tool, run_tool
from lufe_edge.device.link.ports import UsbPort, no_permission, usb_ports
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.simulator import simulate
from lufe_edge.device.run.targets import TARGETS, Target
from lufe_edge.errors import LufeError


@dataclass(frozen=True)
class Finding:
    subject: str
    works: bool
    detail: str  # what it uses, or the cause and the remedy
    essential: bool  # for flashing a board in the usual way


def examine() -> Iterator[Finding]:
    """Each thing is really run, except that no port is opened, as that would reset its board."""
    yield _finding("flash", _platformio, essential=True)
    yield _finding("flash --toolchain system", _system_toolchain)
    yield _finding("simulate", _simulator)
    for target in TARGETS.values():
        yield _finding(f"verify --target {target.name}", partial(_target, target))
    if not (ports := usb_ports()):
        yield Finding("ports", False, "No USB serial port is attached", essential=False)
    for port in ports:
        yield _finding(port.name, partial(_port, port), essential=True)


def _finding(subject: str, check: Callable[[], str], *, essential: bool = False) -> Finding:
    try:
        return Finding(subject, True, check(), essential)
    except LufeError as error:
        return Finding(subject, False, str(error), essential)


def _platformio() -> str:
    run_tool([*PLATFORMIO, "--version"], env=platformio_environment())
    return f"PlatformIO {version('platformio')}, which downloads a board's tools on first use"


def _system_toolchain() -> str:
    arduino_core()
    run_tool([find_tool("avr-gcc"), "--version"])
    run_tool([find_tool("avrdude"), "-?"])
    return "avr-gcc, the Arduino core and avrdude"


def _simulator() -> str:
    with simulate(find_board("uno")) as board:
        board.clock()
    return "simavr"


def _target(target: Target) -> str:
    target.check_tools()
    with bench(target.name, {}) as compiled:
        result = compiled.measure(Job("row[0] * row[1]", prelude=""), np.array([[6, 7]], np.int16))
    if result.values[0] != 6 * 7:
        raise LufeError(f"It makes 6 times 7 {result.values[0]}", "Reinstall its tools")
    compiler = target.compile_command()
    name = "ziglang" if compiler[0] == sys.executable else Path(compiler[0]).name
    return " and ".join([name, *(["simavr"] if target.mcu else target.emulator[:1])])


def _port(port: UsbPort) -> str:
    if sys.platform != "win32" and not os.access(port.name, os.R_OK | os.W_OK):
        raise no_permission(port.name)
    boards = [board.id for board in all_boards() if port.could_be(board)]
    return f"{port.description}; could be {', '.join(boards) or 'no listed board'}"
