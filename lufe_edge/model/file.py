"""The model file: one JSON document, checked in full when it is read."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lufe_edge.errors import LufeError
from lufe_edge.files import write_atomically
from lufe_edge.model.codecs import CODECS, MALFORMED, NEWEST_VERSION, Codec, Content, Encoded
from lufe_edge.model.model import Model

FORMAT = "lufe-edge model"
MAX_BYTES = 64 * 2**20

_RESTORE = "Restore the file from a backup, or train the model again"


def save(model: Model, path: Path) -> None:
    encoded = model.encoded
    document = {
        "format": FORMAT,
        "format_version": encoded.version,
        **_derived(model, encoded),
        **encoded.content,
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
    content = _read_document(path)
    codec = _codec(content.pop("format_version", None), path)
    saved = {key: content.pop(key, None) for key in ("hash", "checksum", "indices")}
    try:
        return _decode(codec, content, saved)
    except _Unreadable as fault:
        with suppress(*MALFORMED):
            if fault.may_be_newer and codec.checksum_of(content) == saved["checksum"]:
                raise LufeError(
                    f"{path} is whole, but holds something that this lufe-edge does not know"
                    f"{fault.place}",
                    "Upgrade lufe-edge",
                ) from fault
        raise LufeError(f"{path} is damaged{fault.place}: {fault}", _RESTORE) from fault


class _Unreadable(Exception):
    def __init__(self, complaint: str, place: str = "", *, may_be_newer: bool = True) -> None:
        super().__init__(complaint)
        self.place, self.may_be_newer = place and f" at {place!r}", may_be_newer


def _codec(version: object, path: Path) -> Codec:
    if isinstance(version, int) and version in CODECS:
        return CODECS[version]
    if isinstance(version, int) and version > NEWEST_VERSION:
        raise LufeError(
            f"{path} has model format {version}, and this lufe-edge reads up to {NEWEST_VERSION}",
            "Upgrade lufe-edge",
        )
    raise LufeError(f"{path} is damaged: it has no valid format_version", _RESTORE)


def _decode(codec: Codec, content: Content, saved: dict[str, Any]) -> Model:
    try:
        model = Model.model_validate(codec.decode(content))
        parts = model.model_dump(mode="json", exclude_defaults=True)
        understood = Encoded(codec.VERSION, codec.encode(parts))
    except ValidationError as error:
        fault = error.errors()[0]
        complaint = fault["msg"].removeprefix("Value error, ").rstrip(".")
        place = ".".join(map(str, fault["loc"]))
        raise _Unreadable(complaint, place, may_be_newer=place != "training") from error
    except MALFORMED as error:
        raise _Unreadable("a key is missing, or holds the wrong kind of value") from error
    if place := next(_differences(content, understood.content), ""):
        raise _Unreadable("a model has no such key or value", place)
    for key, found in _derived(model, understood).items():
        if saved[key] != found:
            raise _Unreadable(f"its contents do not match its {key}", may_be_newer=False)
    return model


def _differences(read: Content, understood: Content) -> Iterator[str]:
    """The places in a file that the model made from it does not account for."""
    for key, value in read.items():
        if isinstance(value, dict) and isinstance(understood.get(key), dict):
            yield from (f"{key}.{inner}" for inner in _differences(value, understood[key]))
        elif key not in understood or value != understood[key]:
            yield key


def _derived(model: Model, encoded: Encoded) -> dict[str, Any]:
    return {"hash": encoded.hash, "checksum": encoded.checksum, "indices": list(model.indices)}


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
