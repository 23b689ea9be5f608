"""An update: a model's trained numbers, as bytes for a chip that runs another of the same shape."""

import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any

from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.updating import HASH_SIZE, update_size
from lufe_edge.codegen.tables import Table, unsigned
from lufe_edge.model import Model, records

_HASH = Table(
    "lufe_hash",
    "letters of the hash",
    unsigned(8),
    (HASH_SIZE,),
    lambda model: list(model.hash.encode()),
    limits=(ord("0"), ord("f")),
)


@dataclass(frozen=True)
class Layout:
    tables: list[Table]  # in the order of their bytes
    size: int
    id: int  # equal for two models if either can replace the other


def layout(model: Model) -> Layout:
    tables = Shape.of(model.replace(updatable=True)).tables
    fixed = json.dumps(fixed_by_a_build(model), sort_keys=True).encode()
    trained = [table for table in tables if table.trained]
    return Layout([_HASH, *trained], update_size(tables), zlib.crc32(fixed))


def fixed_by_a_build(model: Model) -> dict[str, Any]:
    """All that an update cannot change, as JSON, under words for messages."""
    tables = Shape.of(model.replace(updatable=True)).tables
    return {
        "inputs": [model.inputs, model.indices, len(model.columns)],
        "features": [model.features, model.front.fixed()],
        "answers": model.head.fixed(),
        "kind of scorer": [model.scorer.kind, model.bits],
        "adapter": model.adapter and model.adapter.kind,
        "sizes of tables": [[t.name, t.element.code, t.dimensions] for t in tables if t.trained],
    }


def update_bytes(model: Model) -> bytes:
    found = layout(model)
    contents = b"".join(
        struct.pack(f"<{table.element.code * table.count}", *table.values(model).ravel().tolist())
        for table in found.tables
    )
    return records.Record(records.UPDATE, found.id, contents).encode()
