"""A model's C as a folder to drop into a project: plain files, or a library with an example."""

import logging
import os
import shutil
import tempfile
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from lufe_edge.codegen import stamps
from lufe_edge.codegen.examples import (
    SENSORS_FILE,
    SKETCH_FOLDER,
    PinScale,
    Sensors,
    arduino_example,
    esp_idf_example,
)
from lufe_edge.codegen.rendering import render
from lufe_edge.codegen.sources import c_sources
from lufe_edge.codegen.stamps import Interface
from lufe_edge.errors import LufeError
from lufe_edge.files import is_read_only, new_file, write_atomically
from lufe_edge.model import Model

log = logging.getLogger(__name__)


class Format(StrEnum):
    C = "c"
    ARDUINO = "arduino"
    PLATFORMIO = "platformio"
    ESP_IDF = "esp-idf"


# Beside a library's README, src/ and example: its manifest's path, and its template.
_MANIFESTS = {
    Format.ARDUINO: ("library.properties", "library.properties"),
    Format.PLATFORMIO: ("library.json", "library.json"),
    Format.ESP_IDF: ("CMakeLists.txt", "component.cmake"),
}
_SENSORS = f"{SKETCH_FOLDER}/{SENSORS_FILE}"


def export(
    model: Model,
    folder: str | os.PathLike[str],
    name: str = "model",
    format: str = "c",
    *,
    force: bool = False,
    sensors: str | os.PathLike[str] | None = None,
    scales: Sequence[PinScale] = (),
) -> list[Path]:
    """Write the model as C, with `name` before every identifier. Returns the files written.

    It replaces what an earlier export wrote, apart from examples that have since been edited.
    Nothing is written if that model had other inputs, classes or rate, or if any other file is in
    the way or has been edited. `force` replaces them all, and keeps a copy of each edited example.

    `sensors` is the logger's sensors file. The example gets a copy, which later exports leave.
    """
    folder = Path(folder)
    files = _package(model, name, format, scales)
    given = {} if sensors is None else _given_sensors(Path(sensors), model, files)
    try:
        if given or _is_users_own(folder / _SENSORS):
            files.pop(_SENSORS, None)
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
        for path, text in given.items():
            if _is_users_own(folder / path) and _text_of(folder / path) != text:
                _set_aside(folder / path)
        files = {path: stamps.stamped(text, path) for path, text in files.items()} | given
        _write_together(folder, files)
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
    for path, template in ("README.md", "README.md"), _MANIFESTS[Format(format)]:
        files[path] = render(f"library/{template}.j2", format=format, model=model, name=name)
    if format == Format.ESP_IDF:
        return files | esp_idf_example(model, name)
    return files | arduino_example(model, name, scales)


def _given_sensors(path: Path, model: Model, files: dict[str, str]) -> dict[str, str]:
    if _SENSORS not in files:
        raise LufeError(
            "This export has no example that reads a sensors file",
            "Leave out --sensors, or give --format arduino or platformio",
        )
    sensors = Sensors.read(path)
    sensors.check_suits(model)
    return {_SENSORS: stamps.without_stamp(sensors.text)}


def _is_users_own(path: Path) -> bool:
    return path.is_file() and _is_edited(path)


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
    examples = (folder / SKETCH_FOLDER / "ReadSensors.ino", *folder.glob("examples/*/main/main.c"))
    beside = "".join(_text_of(path) for path in examples if path.is_file())
    old = Interface.read(name, _text_of(folder / header), beside)
    new = Interface.read(name, files[header])
    if old is None or new is None:
        return
    if differences := list(new.differences(old)):
        is_added = len(differences) == 1 and set(new.classes) > set(old.classes)
        raise LufeError(
            f"This model differs from the one in {folder}, so nothing was written: "
            + "; ".join(differences),
            "Add --force, and have your program handle each new class"
            if is_added
            else "Train it with --like and the earlier model's file, to keep that model's inputs "
            "and rate; or add --force, and change your program to match",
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
