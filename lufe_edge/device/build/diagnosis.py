"""From the log of a failed build or upload to its cause and remedy."""

import re
from pathlib import Path

from lufe_edge.boards import Board
from lufe_edge.device.build.fit import TooBig
from lufe_edge.device.build.toolchains import ROSETTA, first_error
from lufe_edge.device.link.ports import no_permission, no_such_port, port_busy
from lufe_edge.errors import LufeError

_OVER_SIZE = re.compile(r"program size \((\d+) bytes\) is greater than maximum allowed \((\d+)")
_OVERFLOW = re.compile(r"region [`']?(\S+?)'? overflowed by (\d+) bytes")
_DATA_OVERFLOW = re.compile(r"address 0x80(\w{4}) of .* is not within region `data'")
_INTO_STACK = re.compile(r"\.stack\w* VMA \S+ overlaps section \.(\w+) VMA \[(\w+),(\w+)\]")
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
_NO_NETWORK = (
    "HTTPClientError",
    "InternetConnectionError",
    "not connected to the Inter",
    "VCS: Could not process command",
)
_AVR_RAM_START = {"atmega2560": 0x200}
_ARM_RAM_START = 0x2000_0000


def explain_build(output: str, board: Board, log: Path) -> LufeError:
    return _with_log(_too_big(output, board) or _build_failure(output, board), log)


def explain_upload(output: str, board: Board, port: str, log: Path) -> LufeError:
    error = (
        _port_failure(output, port)
        or _silent_bootloader(output, board, port)
        or _download_failure(output, board)
        or _tool_cannot_run(output, board)
        or LufeError(
            f"The upload failed: {first_error(output) or 'no reason was given'}",
            "Check the cable and --board, then try again",
        )
    )
    return _with_log(error, log)


def _with_log(error: LufeError, log: Path) -> LufeError:
    error.remedy += f" (full log: {log})"
    return error


def _has(output: str, *signs: str) -> bool:
    return any(sign.lower() in output.lower() for sign in signs)


def _too_big(output: str, board: Board) -> TooBig | None:
    holder = f"{board.id} has"
    if found := _OVER_SIZE.search(output):
        return TooBig(int(found[1]), "of flash", int(found[2]), holder)
    # Where the stack has a fixed place, as on an Uno R4, the linker says "overflowed by 0 bytes".
    if found := _INTO_STACK.search(output):
        end = int(found[2], 16) if found[1] == "heap" else int(found[3], 16) + 1
        return TooBig(end - _ARM_RAM_START, "of RAM before its stack", board.ram, holder)
    if found := _OVERFLOW.search(output):
        if _has(found[1], "ram", "data", "dtcm"):
            return TooBig(board.ram + int(found[2]), "of RAM before its stack", board.ram, holder)
        # An AVR's linker counts the bootloader's share of the flash as free.
        region = 1 << (board.flash - 1).bit_length() if board.cpu == "avr" else board.flash
        return TooBig(region + int(found[2]), "of flash", board.flash, holder)
    if found := _DATA_OVERFLOW.search(output):
        start = _AVR_RAM_START.get(board.avr.mcu if board.avr else "", 0x100)
        return TooBig(int(found[1], 16) - start, "of RAM before its stack", board.ram, holder)
    return None


def _download_failure(output: str, board: Board) -> LufeError | None:
    if not _has(output, *_NO_NETWORK):
        return None
    offline = ", or use --toolchain system, which downloads nothing" if board.avr else ""
    return LufeError(
        f"PlatformIO could not download its tools for {board.platform}",
        f"Connect to the internet for the first build, with HTTPS_PROXY set if need be{offline}",
    )


def _tool_cannot_run(output: str, board: Board) -> LufeError | None:
    if _has(output, "Bad CPU type in executable"):
        native = ", or use --toolchain system with Homebrew's avr-gcc" if board.avr else ""
        return LufeError(f"PlatformIO's tools for {board.id} are for Intel Macs", ROSETTA + native)
    if found := _NO_MODULE.search(output):
        return LufeError(
            f"PlatformIO's tools for {board.id} need the Python module {found[1]}",
            f"Install it beside lufe-edge, most likely with `pip install {found[1]}`",
        )
    if _has(output, "Please install Git client"):
        return LufeError(f"The platform for {board.id} is fetched with Git", "Install Git")
    return None


def _build_failure(output: str, board: Board) -> LufeError:
    if error := _download_failure(output, board) or _tool_cannot_run(output, board):
        return error
    if _has(output, "UnknownBoard", "UnknownPackageError", "UnknownPlatform"):
        return LufeError(
            f"PlatformIO has no board {board.board!r} on a platform {board.platform!r}",
            "Correct `board` and `platform` in the board's file; `pio boards` lists them",
        )
    return LufeError(
        f"The build failed: {first_error(output) or 'no reason was given'}",
        "Run `lufe-edge doctor` to check the tools",
    )


def _port_failure(output: str, port: str) -> LufeError | None:
    # A tool that is missing or forbidden is reported in the same words, but on another line.
    said = "\n".join(line for line in output.splitlines() if _has(line, port, "open"))
    # Windows says "access is denied" of a port that another program holds.
    if _has(said, "resource busy", "Access is denied", "exclusively lock"):
        return port_busy(port)
    if _has(said, "Permission denied"):
        return no_permission(port)
    if _has(said, "No such file or directory", "cannot find the file", "port doesn't exist"):
        return no_such_port(port)
    return None


def _silent_bootloader(output: str, board: Board, port: str) -> LufeError | None:
    if _has(output, "Wrong boot mode", "Failed to connect to ESP"):
        return LufeError(
            f"The ESP32 on {port} is not in boot mode",
            "Flash again while holding its BOOT button down, and tap EN as the upload starts",
        )
    if _has(output, "Wrong --chip argument", "expected signature for"):
        return LufeError(
            f"The chip on {port} is not that of {board.id}",
            "Give the right --board; `lufe-edge boards` lists them",
        )
    if _has(output, "Couldn't find a board on the selected port", "in BOOTSEL mode"):
        return LufeError(
            f"The board on {port} did not start its bootloader",
            "Tap its reset button twice as the upload starts; on a Pico, plug in holding BOOTSEL",
        )
    if not _has(output, "not in sync", "programmer is not responding", "timeout communicating"):
        return None
    if board.twin:
        return LufeError(
            f"The bootloader on {port} did not answer, so the board may have the other one",
            f"Try --board {board.twin}",
        )
    return LufeError(
        f"No {board.name} bootloader answered on {port}",
        "Check --board and --port, and unplug anything on pins 0 and 1",
    )
