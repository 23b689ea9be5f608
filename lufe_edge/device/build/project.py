"""A PlatformIO project set up for one board, and PlatformIO run on it."""

import io
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from configparser import RawConfigParser
from enum import StrEnum
from pathlib import Path

from platformio.dependencies import get_core_dependencies  # type: ignore[import-untyped]

from lufe_edge.boards import Board
from lufe_edge.device.build.toolchains import (
    arduino_core,
    arduino_core_version,
    cache_folder,
    find_tool,
)
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged, write_atomically

PLATFORMIO = (sys.executable, "-m", "platformio")

_SYSTEM_PLATFORM = "system-avr"
_NAMING_SCRIPT = "name_build.py"

# A build is short, so looking for garbage would only add to it.
_SCONS_SCRIPT = """\
import atexit, gc
gc.disable()
atexit.register(gc.freeze)

import SCons.Script
SCons.Script.main()
"""

# Any other inherited PLATFORMIO_ variable could change what is built, or where.
_INHERITED = ("CORE_DIR", "PLATFORMS_DIR", "PACKAGES_DIR", "CACHE_DIR", "SETTING_", "AUTH_TOKEN")


class Toolchain(StrEnum):
    PLATFORMIO = "platformio"  # PlatformIO downloads the board's platform on first use
    SYSTEM = "system"  # the installed avr-gcc, Arduino core and avrdude; nothing is downloaded


class Project:
    """Creating one writes its settings into `folder`; the caller adds src/ and lib/."""

    def __init__(
        self, folder: Path, board: Board, toolchain: Toolchain, flags: Sequence[str] = ()
    ) -> None:
        self.folder = folder.absolute()
        self.board = board
        self.toolchain = toolchain
        self.log = ""  # everything that PlatformIO has printed
        self.products = self.folder / ".pio" / "build" / board.id
        self._private_core = self.folder / ".pio" / "core"

        platform = board.platform
        if toolchain == Toolchain.SYSTEM:
            self._add_system_platform()
            platform = f"symlink://{_SYSTEM_PLATFORM}"
        settings = RawConfigParser()
        settings.read(packaged("firmware") / "platformio.ini", encoding="utf-8")
        settings["platformio"] = {"default_envs": board.id}
        pairs = (setting.split("=", 1) for setting in board.settings)
        own = {key.strip(): value.strip() for key, value in pairs}
        settings[f"env:{board.id}"] = {
            **own,
            "extra_scripts": f"pre:{_NAMING_SCRIPT}\n{own.get('extra_scripts', '')}",
            "platform": platform,
            "board": board.board,
            "build_flags": "\n".join([*board.build_flags, *flags]),
        }
        settings.write(text := io.StringIO())
        write_atomically(self.folder / "platformio.ini", text.getvalue())
        script = (packaged("firmware") / _NAMING_SCRIPT).read_bytes()
        write_atomically(self.folder / _NAMING_SCRIPT, script)

    def run(self, *arguments: str, timeout: float) -> tuple[bool, str]:
        """Whether `pio run` succeeded, and what it printed."""
        system = self.toolchain == Toolchain.SYSTEM
        try:
            result = subprocess.run(
                [*PLATFORMIO, "run", *arguments],
                cwd=self.folder,
                env=platformio_environment(self._private_core if system else None),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=timeout,
            )
            succeeded, printed = result.returncode == 0, result.stdout
        except subprocess.TimeoutExpired as error:
            succeeded = False
            printed = (error.output or b"") + f"\nError: no result after {timeout} s\n".encode()
        output = printed.decode(errors="replace")
        self.log += f"$ pio run {' '.join(arguments)}\n{output}"
        return succeeded, output

    def _add_system_platform(self) -> None:
        board, avr = self.board, self.board.avr
        if avr is None:
            raise LufeError(
                f"The system toolchain cannot build for {board.id}, whose file has no [avr] table",
                "Use --toolchain platformio",
            )
        find_tool("avr-gcc")
        manifest = {
            "name": board.name,
            "vendor": "",
            "url": "",
            "frameworks": ["arduino"],
            "build": {
                "mcu": avr.mcu,
                "f_cpu": f"{board.clock_hz}L",
                "variant": avr.variant,
                "extra_flags": [f"-D{define}" for define in avr.defines],
                "arduino_dir": str(arduino_core()),
                "core_name": f"arduino-avr@{arduino_core_version()}",
                "cache_dir": str(cache_folder("arduino-core")),
            },
            "upload": {
                "protocol": avr.programmer,
                "speed": avr.upload_baud,
                "maximum_size": board.flash,
                "maximum_ram_size": board.ram,
            },
        }
        platform = self.folder / _SYSTEM_PLATFORM
        write_atomically(platform / "boards" / f"{board.board}.json", json.dumps(manifest))
        copy_sources(packaged("firmware") / _SYSTEM_PLATFORM, platform)
        self._stand_in_for_scons()

    def _stand_in_for_scons(self) -> None:
        """Present the SCons that pip installed as the package that PlatformIO would download."""
        name = "tool-scons"
        package = {"name": name, "version": get_core_dependencies()[name].lstrip("~")}
        record = package | {"type": "tool", "spec": {"owner": "platformio", "name": name}}
        folder = self._private_core / "packages" / name
        write_atomically(folder / "package.json", json.dumps(package))
        write_atomically(folder / ".piopm", json.dumps(record))
        write_atomically(folder / "scons.py", _SCONS_SCRIPT)


def platformio_environment(private_core: Path | None = None) -> dict[str, str]:
    """This process's, with no telemetry and nothing that would change a build."""
    wanted = () if private_core else tuple(f"PLATFORMIO_{name}" for name in _INHERITED)
    return {
        **{
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PLATFORMIO_") or name.startswith(wanted)
        },
        **({"PLATFORMIO_CORE_DIR": str(private_core)} if private_core else {}),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
        "PYTHONIOENCODING": "utf-8",
    }


def copy_sources(source: Path, destination: Path) -> None:
    """Copy a folder's files, but not its permissions: an installed package may be read-only."""
    for path in source.rglob("*"):
        if path.is_file() and "__pycache__" not in path.relative_to(source).parts:
            copy = destination / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
