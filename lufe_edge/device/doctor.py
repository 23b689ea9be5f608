"""Whether each compiler, simulator and port works on this computer."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, requires, version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from packaging.requirements import Requirement

from lufe_edge.boards import all_boards, find_board
from lufe_edge.device.build.project import PLATFORMIO, platformio_environment
from lufe_edge.device.build.toolchains import ROSETTA, arduino_core, find_tool, run_tool
from lufe_edge.device.link.ports import UsbPort, bootloader_drives, no_permission, usb_ports
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.simulator import simulate
from lufe_edge.device.run.targets import TARGETS, Target
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged
from lufe_edge.version import VERSION


@dataclass(frozen=True)
class Finding:
    subject: str
    works: bool
    detail: str  # what it uses, or the cause and the remedy
    essential: bool  # for flashing a board in the usual way


def examine() -> Iterator[Finding]:
    """Each thing is really run, except that no port is opened, as that would reset its board."""
    yield from installed()
    yield from tools()
    yield from attached()


def installed() -> Iterator[Finding]:
    yield _finding("installation", _installation, essential=True)
    yield _finding("train --learner svm+", _cvxopt)
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        yield _finding("flash on Apple silicon", _rosetta)
    yield _finding("flash an ESP32", _esptool)


def tools() -> Iterator[Finding]:
    yield _finding("flash", _platformio, essential=True)
    yield _finding("flash --toolchain system", _system_toolchain)
    yield _finding("simulate", _simulator)
    for target in TARGETS.values():
        yield _finding(f"verify --target {target.name}", partial(_target, target))


def attached() -> Iterator[Finding]:
    for board in all_boards():
        for drive in bootloader_drives(board):
            waiting = f"The drive of a bootloader; `flash --board {board.id}` copies to it"
            yield Finding(str(drive), True, waiting, essential=False)
    if not (ports := usb_ports()):
        yield Finding("ports", False, "No USB serial port is attached", essential=False)
    for port in ports:
        yield _finding(port.name, partial(_port, port), essential=True)


def _finding(subject: str, check: Callable[[], str], *, essential: bool = False) -> Finding:
    try:
        return Finding(subject, True, check(), essential)
    except LufeError as error:
        return Finding(subject, False, str(error), essential)


def _installation() -> str:
    """The package's own files, and the versions of the libraries that it asks for."""
    for folder in packaged("boards"), packaged("firmware"), packaged("templates"):
        if not folder.is_dir():
            raise LufeError(f"The package lacks its folder {folder.name}", "Install it again")
    for wanted in map(Requirement, requires("lufe-edge") or ()):
        if wanted.marker is not None:
            continue  # an extra, or not for every computer
        remedy = f'Run: pip install "{wanted}"'
        try:
            found = version(wanted.name)
        except PackageNotFoundError as error:
            raise LufeError(f"{wanted.name} is not installed", remedy) from error
        if not wanted.specifier.contains(found, prereleases=True):
            raise LufeError(f"{wanted.name} is at version {found}", remedy)
    return f"lufe-edge {VERSION} on Python {platform.python_version()}"


def _cvxopt() -> str:
    if find_spec("cvxopt") is None:
        raise LufeError(
            "cvxopt is not installed, so `train` leaves out the learners that need it",
            "Run `pip install cvxopt`, or take conda-forge's where pip has no build",
        )
    return f"cvxopt {version('cvxopt')}"


def _rosetta() -> str:
    if subprocess.run(["arch", "-x86_64", "true"], capture_output=True).returncode:
        raise LufeError(
            "Several of PlatformIO's compilers are for Intel Macs",
            f"{ROSETTA}, or for an AVR use --toolchain system",
        )
    return "Rosetta runs PlatformIO's compilers for Intel Macs"


def _esptool() -> str:
    if find_spec("intelhex") is None:
        raise LufeError("PlatformIO's esptool needs intelhex", "Run: pip install intelhex")
    return "intelhex, for PlatformIO's esptool"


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
    emulator = "simavr" if target.mcu else target.library and target.library().name
    return " and ".join([name, *([emulator] if emulator else target.emulator[:1])])


def _port(port: UsbPort) -> str:
    if sys.platform != "win32" and not os.access(port.name, os.R_OK | os.W_OK):
        raise no_permission(port.name)
    if any(map(port.is_bootloader_of, all_boards())):
        return f"{port.description}; a bootloader, which only `flash` will talk to"
    boards = [board.id for board in all_boards() if port.could_be(board)]
    return f"{port.description}; could be {', '.join(boards) or 'no listed board'}"
