"""The model file: one JSON document, checked in full when it is read."""

import json
import zlib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lufe_edge.errors import LufeError
from lufe_edge.files import write_atomically
from lufe_edge.model.model import Model

FORMAT = "lufe-edge model"
FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20

_RESTORE = "Restore the file from a backup, or train the model again"


def save(model: Model, path: Path) -> None:
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        **_derived(model),
        **model.model_dump(mode="json"),
    }
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if len(text) > MAX_BYTES:
        raise LufeError(
            f"The model would pass the limit of {MAX_BYTES >> 20} MiB",
            "Use fewer centres or features",
        )
    write_atomically(path, text)


def load(path: Path) -> Model:
    document = _read_document(path)
    version = document.pop("format_version", None)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise LufeError(
            f"{path} has model format {version}, and this lufe-edge reads up to {FORMAT_VERSION}",
            "Upgrade lufe-edge",
        )
    if version != FORMAT_VERSION:
        raise LufeError(f"{path} is damaged: it has no valid format_version", _RESTORE)
    saved = {key: document.pop(key, None) for key in ("hash", "checksum", "indices")}
    try:
        model = Model.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "model"
        complaint = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise LufeError(f"{path} is damaged at {place!r}: {complaint}", _RESTORE) from error
    for key, found in _derived(model).items():
        if saved[key] != found:
            raise LufeError(f"{path} is damaged: its contents do not match its {key}", _RESTORE)
    return model


def _derived(model: Model) -> dict[str, Any]:
    """The hash covers only what the device computes; the checksum, the names and floats too."""
    content = model.model_dump(mode="json", exclude={"training"}, exclude_defaults=True)
    checksum = zlib.crc32(json.dumps(content, sort_keys=True).encode())
    return {"hash": model.hash, "checksum": f"{checksum:08x}", "indices": list(model.indices)}


def _read_document(path: Path) -> dict[str, Any]:
    remedy = "Give the file that `lufe-edge train -o` wrote"
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise LufeError(f"Cannot read the model {path}: {error.strerror}", remedy) from error
    if len(content) > MAX_BYTES:
        raise LufeError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a model", remedy)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise LufeError(
            f"{path} is damaged or is not a model: it is not whole JSON", remedy
        ) from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise LufeError(f"{path} is not a lufe-edge model", remedy)
    return document
