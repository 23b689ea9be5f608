"""Finding and running the system's compilers and simulators, and keeping what they build."""

import functools
import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from platformdirs import user_cache_path

from lufe_edge.errors import LufeError

ARDUINO_AVR = Path("/usr/share/arduino/hardware/arduino/avr")

# Under the home folder: the Arduino IDE's on a Mac and on Linux, and PlatformIO's.
_OTHER_AVR_CORES = (
    "Library/Arduino15/packages/arduino/hardware/avr/*",
    ".arduino15/packages/arduino/hardware/avr/*",
    ".platformio/packages/framework-arduino-avr",
)

ROSETTA = "Install Rosetta with `softwareupdate --install-rosetta`"

_HOMEBREW_PACKAGES = {"avr-gcc": "osx-cross/avr/avr-gcc", "avrdude": "avrdude"}

DEBIAN_PACKAGES = {
    "avr-gcc": "gcc-avr avr-libc",
    "avrdude": "avrdude",
    "arm-none-eabi-gcc": "gcc-arm-none-eabi libnewlib-arm-none-eabi",
    "riscv64-unknown-elf-gcc": "gcc-riscv64-unknown-elf",
    "xtensa-lx106-elf-gcc": "gcc-xtensa-lx106",
    **dict.fromkeys(
        ("clang-22", "llvm-link-22", "llc-22", "llvm-mc-22", "xtensa-lx106-elf-ld"),
        "clang-22 llvm-22 binutils-xtensa-lx106 qemu-user",
    ),
    "qemu-system-arm": "qemu-system-arm",
    "qemu-system-riscv32": "qemu-system-misc",
    "qemu-xtensa": "qemu-user",
    "node": "nodejs npm",
    "npm": "npm",
}

RP2040JS_VERSION = "1.4.3"  # .ci/install-tools installs the same

CommandLine = Sequence[str | Path]


class MissingTool(LufeError):
    """A compiler, simulator or library that is not installed."""

    def __init__(self, what: str, packages: str, otherwise: str = "") -> None:
        remedy = f"On Debian or Ubuntu, run: sudo apt install {packages}"
        super().__init__(f"{what} is not installed", remedy + (otherwise and f"; {otherwise}"))


class ToolFailed(LufeError):
    """A compiler or simulator that ended in failure. `output` is all that it printed."""

    def __init__(self, command: CommandLine, outcome: str, output: str) -> None:
        self.output = output
        log = keep_log(output)
        super().__init__(f"{Path(command[0]).name} failed: {outcome}", f"Its output is in {log}")


def find_tool(name: str) -> str:
    if (path := shutil.which(name)) is None:
        brew = _HOMEBREW_PACKAGES.get(name)
        raise MissingTool(
            name, DEBIAN_PACKAGES[name], f"on a Mac: brew install {brew}" if brew else ""
        )
    return path


def host_compiler() -> list[str]:
    """The command that compiles C for this computer."""
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return [path]
    if importlib.util.find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "cc"]
    raise MissingTool("A C compiler", "gcc", 'anywhere: pip install "lufe-edge[ziglang]"')


@functools.cache
def rp2040js() -> Path:
    """The folder of the RP2040 emulator, which is a package for Node.js."""
    npm = [find_tool("npm"), "root", "--global", "--no-update-notifier"]
    folder = Path(subprocess.run(npm, capture_output=True, text=True).stdout.strip()) / "rp2040js"
    if not folder.is_dir():
        raise LufeError(
            "The emulator rp2040js is not installed",
            f"Run: npm install --global rp2040js@{RP2040JS_VERSION}",
        )
    return folder


def arduino_core() -> Path:
    """The folder of the Arduino AVR core, with its variants and bootloaders."""
    others = (folder for pattern in _OTHER_AVR_CORES for folder in Path.home().glob(pattern))
    for folder in (ARDUINO_AVR, *others):
        if (folder / "cores").is_dir():
            return folder
    raise MissingTool(
        "The Arduino AVR core",
        "arduino-core-avr",
        "on a Mac: add the AVR boards in the Arduino IDE",
    )


def arduino_core_version() -> str:
    about = arduino_core() / "platform.txt"
    found = about.is_file() and re.search(rb"^version=(\S+)", about.read_bytes(), re.MULTILINE)
    return found[1].decode() if found else "unknown"


def has_avr_tools() -> bool:
    """Whether the system toolchain can build and upload."""
    try:
        return all((find_tool("avr-gcc"), find_tool("avrdude"), arduino_core()))
    except MissingTool:
        return False


def run_tool(
    command: CommandLine,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 600,
) -> None:
    try:
        result = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        output = (error.output or b"").decode(errors="replace")
        raise ToolFailed(command, f"no result after {timeout:.0f} s", output) from error
    if result.returncode:
        outcome = first_error(result.stdout) or f"exit status {result.returncode}"
        raise ToolFailed(command, outcome, result.stdout)


def first_error(output: str) -> str | None:
    """The line of a tool's output that most likely says what went wrong."""
    signs = ("error:", "error ", "undefined reference", "overflowed", "*** [")  # the last: SCons
    lines = (line for line in output.splitlines() if any(sign in line.lower() for sign in signs))
    return next((line.strip().rstrip(".") for line in lines), None)


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again. LUFE_EDGE_CACHE says where they all go."""
    folder = Path(os.environ.get("LUFE_EDGE_CACHE") or user_cache_path("lufe-edge")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LufeError(
            f"Cannot create {folder}: {error.strerror}",
            "Set LUFE_EDGE_CACHE to a folder that you can write to",
        ) from error
    return folder.absolute()


def keep_log(text: str) -> Path:
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix="", suffix=".log", dir=cache_folder("logs"), delete=False
    ) as log:
        log.write(text)
    return Path(log.name)


def cached(name: str, ingredients: Iterable[str | Path], make: Callable[[Path], None]) -> Path:
    """The file that `make` writes, made once for these options and these files' contents."""
    digest = hashlib.sha256()
    for item in ingredients:
        digest.update(item.read_bytes() if isinstance(item, Path) else item.encode() + b"\0")
    path = cache_folder("tools") / f"{digest.hexdigest()[:16]}-{name}"
    if not path.exists():
        # Processes that race each make their own, and a finished file appears in one step.
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            make(Path(scratch) / name)
            (Path(scratch) / name).replace(path)
    return path
