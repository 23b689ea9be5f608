"""How each kind of head answers on a device: by which calls in C, and in which reply."""

import struct
from dataclasses import dataclass

from lufe_edge.model import Model


@dataclass(frozen=True)
class Field:
    name: str  # among the head's fields
    member: str  # of the C struct
    code: str  # its type in a reply, for `struct`


@dataclass(frozen=True)
class HeadInterface:
    reply_kind: int
    fields: tuple[Field, ...]  # in the reply's order
    result_type: str
    row_call: str  # gives a result for (values, scores)
    plain_field: str | None = None  # what model_predict returns, if the head has that call

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def reply(self) -> struct.Struct:
        """The fields, then the microseconds spent."""
        return struct.Struct(f"<{''.join(field.code for field in self.fields)}I")


_FLAGS = Field("flags", "flags", "B")

HEAD_INTERFACES = {
    "class": HeadInterface(
        reply_kind=0x83,
        fields=(Field("classes", "label", "B"), Field("confidence", "confidence", "B"), _FLAGS),
        result_type="lufe_result_t",
        row_call="model_classify",
        plain_field="classes",
    ),
    "anomaly": HeadInterface(
        reply_kind=0x86,
        fields=(
            Field("classes", "label", "B"),
            _FLAGS,
            Field("furthest", "furthest", "H"),
            Field("distance", "distance", "I"),
        ),
        result_type="lufe_anomaly_t",
        row_call="model_detect",
        plain_field="classes",
    ),
}


def interface_of(model: Model) -> HeadInterface:
    return HEAD_INTERFACES[model.head.kind]
