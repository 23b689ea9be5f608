"""A model's C as a folder to drop into a project: plain files, or a library with an example."""

import logging
import os
import shutil
import tempfile
import zlib
from enum import StrEnum
from pathlib import Path

from lufe_edge.codegen.rendering import render
from lufe_edge.codegen.sources import c_sources, runtime_sources
from lufe_edge.errors import LufeError
from lufe_edge.model import Model

log = logging.getLogger(__name__)

_SIGNATURE = b"written by lufe-edge"  # near the top of each generated file
_SIGNATURE_REACH = 300


class Format(StrEnum):
    C = "c"
    ARDUINO = "arduino"
    PLATFORMIO = "platformio"
    ESP_IDF = "esp-idf"


# Beside a library's README and src/: each file's path, and its template.
_SKETCH = {"examples/ReadSensors/ReadSensors.ino": "sketch.ino"}
_LAYOUTS = {
    Format.ARDUINO: {"library.properties": "library.properties", **_SKETCH},
    Format.PLATFORMIO: {"library.json": "library.json", **_SKETCH},
    Format.ESP_IDF: {
        "CMakeLists.txt": "component.cmake",
        "examples/read_sensors/CMakeLists.txt": "example_project.cmake",
        "examples/read_sensors/main/CMakeLists.txt": "example_main.cmake",
        "examples/read_sensors/main/main.c": "main.c",
    },
}


def export(
    model: Model, folder: str | os.PathLike[str], name: str = "model", format: str = "c"
) -> list[Path]:
    """Write the model as C, with `name` before every identifier. Returns the files written.

    It replaces what an earlier export wrote, apart from examples that have since been edited. If
    any other file is in the way, nothing is written.
    """
    folder = Path(folder)
    files = _package(model, name, format)
    try:
        for path in [path for path in files if (folder / path).exists()]:
            existing = (folder / path).read_bytes()
            if _is_example(path) and not _is_as_stamped(existing, path):
                log.warning("Kept your changes to %s; check its inputs' order", folder / path)
                del files[path]
            elif not _is_example(path) and not _is_generated(existing, path):
                raise LufeError(
                    f"{folder / path} exists, and lufe-edge did not write it",
                    "Export to another folder or under another name, or move that file away",
                )
        _write_together(folder, files)
    except OSError as error:
        raise LufeError(
            f"Cannot write to {folder}: {error.strerror}", "Choose a folder that you can write to"
        ) from error
    return [folder / path for path in files]


def _package(model: Model, name: str, format: str) -> dict[str, str]:
    if format not in list(Format):
        raise LufeError(f"There is no format {format!r}", f"Choose one of {', '.join(Format)}")
    sources = c_sources(model, name)
    if format == Format.C:
        return sources
    files = {f"src/{path}": text for path, text in sources.items()}
    for path, template in {"README.md": "README.md", **_LAYOUTS[Format(format)]}.items():
        text = render(f"library/{template}.j2", model=model, name=name, format=format)
        files[path] = text + _stamp(text.encode(), path) if _is_example(path) else text
    return files


def _is_example(path: str) -> bool:
    return path.startswith("examples/")


def _stamp(content: bytes, path: str) -> str:
    """An example's last line, by which a later export can tell that nobody has edited it."""
    comment = "#" if path.endswith(".txt") else "//"
    return f"\n{comment} Once edited, this file is safe from exports. {zlib.crc32(content):08x}\n"


def _is_as_stamped(content: bytes, path: str) -> bool:
    content = content.replace(b"\r\n", b"\n")  # as git may check it out
    body = content[: -len(_stamp(b"", path))]
    return content == body + _stamp(body, path).encode()


def _is_generated(content: bytes, path: str) -> bool:
    return _SIGNATURE in content[:_SIGNATURE_REACH].lower() or Path(path).name in runtime_sources()


def _write_together(folder: Path, files: dict[str, str]) -> None:
    """Nothing is replaced until everything is on the disk, so a full one leaves no mixture."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            drafts = {folder / path: Path(scratch, str(n)) for n, path in enumerate(files)}
            for draft, text in zip(drafts.values(), files.values(), strict=True):
                draft.write_bytes(text.encode())
            for path in drafts:
                path.parent.mkdir(parents=True, exist_ok=True)
            for path, draft in drafts.items():
                draft.replace(path)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
