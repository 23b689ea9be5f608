"""A model's C as a folder to drop into a project: plain files, or a library with an example."""

import logging
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from lufe_edge.codegen import stamps
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.interface import Interface
from lufe_edge.codegen.rendering import render
from lufe_edge.codegen.sources import c_sources, input_constants
from lufe_edge.errors import LufeError
from lufe_edge.files import is_read_only, new_file, write_atomically
from lufe_edge.model import Model

_RATE_IF_UNKNOWN, _RATE_OF_ROWS = 100, 2  # a second
_LATE_SHARE = 0.05  # of a window, which samples may be taken late without changing its look


class PinScale(NamedTuple):
    """An input is `zero + step * analogRead(pin)`."""

    zero: float
    step: float


@dataclass(frozen=True)
class Example:
    constants: list[str]  # the macro for each input's place
    period: int  # microseconds between readings
    most_late: int  # periods by which a reading may be late; any more is an overrun
    scales: Sequence[PinScale] = ()  # one for each input, or none where they are plain counts

    @classmethod
    def of(cls, model: Model, name: str, scales: Sequence[PinScale] = ()) -> Self:
        front = model.front
        rate = front.sample_rate or (_RATE_IF_UNKNOWN if front.keeps_samples else _RATE_OF_ROWS)
        most_late = max(1, int(_LATE_SHARE * Shape.of(model).front.rows_in_answer))
        return cls(input_constants(model, name), max(1, round(1e6 / rate)), most_late, scales)


# A model's C as a folder to drop into a project: plain files, or a library with an example.


log = logging.getLogger(__name__)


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
    model: Model,
    folder: str | os.PathLike[str],
    name: str = "model",
    format: str = "c",
    *,
    force: bool = False,
    scales: Sequence[PinScale] = (),
) -> list[Path]:
    """Write the model as C, with `name` before every identifier. Returns the files written.

    It replaces what an earlier export wrote, apart from examples that have since been edited.
    Nothing is written if that model had other inputs, classes or rate, or if any other file is in
    the way or has been edited. `force` replaces them all, and keeps a copy of each edited example.
    """
    folder = Path(folder)
    files = _package(model, name, format, scales)
    try:
        if not force:
            _check_same_interface(folder, files, name)
        files = _clear_of_other_models(folder, files, name)
        present = [path for path in files if (folder / path).exists()]
        edited = [path for path in present if _is_example(path) and _is_edited(folder / path)]
        for path in present:
            if force or path not in edited:
                _check_replaceable(folder / path, force)
        for path in edited:
            if force:
                _set_aside(folder / path)
            else:
                log.warning("Kept your changes to %s; --force would replace it", folder / path)
                del files[path]
        _write_together(folder, {path: stamps.stamped(text, path) for path, text in files.items()})
    except OSError as error:
        raise LufeError(
            f"Cannot write to {folder}: {error.strerror}", "Choose a folder that you can write to"
        ) from error
    return [folder / path for path in files]


def _package(model: Model, name: str, format: str, scales: Sequence[PinScale]) -> dict[str, str]:
    if format not in list(Format):
        raise LufeError(f"There is no format {format!r}", f"Choose one of {', '.join(Format)}")
    sources = c_sources(model, name)
    if format == Format.C:
        return sources
    files = {f"src/{path}": text for path, text in sources.items()}
    context = {"model": model, "name": name, "example": Example.of(model, name, scales)}
    for path, template in {"README.md": "README.md", **_LAYOUTS[Format(format)]}.items():
        files[path] = render(f"library/{template}.j2", format=format, **context)
    return files


def _is_example(path: str) -> bool:
    return path.startswith("examples/")


def _text_of(path: Path) -> str:
    """With plain line ends, however git has checked it out."""
    return path.read_text(encoding="utf-8", errors="replace")


def _is_edited(path: Path) -> bool:
    return not path.is_file() or not stamps.is_as_stamped(_text_of(path))


def _set_aside(path: Path) -> None:
    """Under an ending that no build compiles."""
    copy = new_file(path.parent, path.name, ".old")
    copy.write_bytes(path.read_bytes())
    log.warning("Your version of %s is now %s", path.name, copy)


def _check_same_interface(folder: Path, files: dict[str, str], name: str) -> None:
    """The user's program would still compile, and give the new model the wrong values."""
    header = next(path for path in files if Path(path).name == f"{name}.h")
    if not (folder / header).is_file():
        return
    examples = (folder / path for layout in _LAYOUTS.values() for path in layout)
    beside = "".join(_text_of(path) for path in examples if path.is_file())
    old = Interface.read(name, _text_of(folder / header), beside)
    new = Interface.read(name, files[header])
    if old is None or new is None:
        return
    if differences := "; ".join(new.differences(old)):
        raise LufeError(
            f"This model differs from the one in {folder}, so nothing was written: {differences}",
            "Train it with --like and the earlier model's file, to keep that model's inputs and "
            "rate; or add --force, and change your program to match",
        )
    if old.rate is None and new.rate:
        log.warning(
            "The earlier export does not state its sample rate. This model needs %g Hz", new.rate
        )


def _check_replaceable(path: Path, force: bool) -> None:
    if not path.is_file():
        raise LufeError(
            f"{path} is not a regular file", "Move it away, or export to another folder"
        )
    if not force and is_read_only(path):
        raise LufeError(
            f"{path} is read-only, so nothing was written",
            "Export to another folder, or add --force",
        )
    text = _text_of(path)
    if force or not text or stamps.is_as_stamped(text):
        return
    if stamps.has_stamp(text):
        raise LufeError(
            f"{path} has been edited since it was exported, so nothing was written",
            "Export to another folder, or add --force to lose your changes there",
        )
    raise LufeError(
        f"{path} exists, and lufe-edge did not write it",
        "Export to another folder or under another name, move that file away, or add --force",
    )


def _clear_of_other_models(folder: Path, files: dict[str, str], name: str) -> dict[str, str]:
    """The tables of model g and the header of model g_tables share a name. The tables move."""
    stem = next(path for path in files if Path(path).name == f"{name}.c").removesuffix(".c")
    if (folder / f"{stem}_tables.c").exists():
        files = _with_tables_renamed(files, stem)
    other = stem.removesuffix("_tables")
    theirs = f"{other}.c", f"{stem}.h"
    if other != stem and all((folder / path).is_file() for path in theirs):
        texts = {path: stamps.without_stamp(_text_of(folder / path)) for path in theirs}
        if f'#include "{name}.h"' in texts[f"{other}.c"]:
            files = _with_tables_renamed(texts, other) | files
    return files


def _with_tables_renamed(files: dict[str, str], stem: str) -> dict[str, str]:
    old, new, source = f"{stem}_tables.h", f"{stem}.tables.h", f"{stem}.c"
    renamed = {new if path == old else path: text for path, text in files.items()}
    return renamed | {source: files[source].replace(f'"{Path(old).name}"', f'"{Path(new).name}"')}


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
                if path.is_symlink():  # it may lead to another disk
                    write_atomically(path, draft.read_bytes())
                else:
                    draft.replace(path)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
