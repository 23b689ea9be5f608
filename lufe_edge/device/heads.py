"""How each kind of head answers on a device: by which calls in C, and in which reply."""

import struct
from dataclasses import dataclass

from lufe_edge.model import Model


@dataclass(frozen=True)
class Field:
    name: str  # among the head's fields
    member: str  # of the C struct
    code: str  # its type in a reply, for `struct`
    is_float: bool = False  # if so, it is passed on and compared as its bits

    def as_integer(self, expression: str) -> str:
        """C that gives this field as the head holds it, from C that gives the member."""
        if not self.is_float:
            return expression
        return f"((union {{ float value; int32_t bits; }}){{{expression}}}).bits"


@dataclass(frozen=True)
class HeadInterface:
    reply_kind: int
    fields: tuple[Field, ...]  # in the reply's order
    result_type: str
    row_call: str  # gives a result for (values, scores)
    plain_type: str = "int"  # holds the first field, which model_predict returns, as an integer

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
    ),
    "value": HeadInterface(
        reply_kind=0x87,
        fields=(
            *(Field(name, name, "i", is_float=True) for name in ("value", "low", "high")),
            *(Field(name, name, "i") for name in ("scaled", "scaled_low", "scaled_high")),
            _FLAGS,
        ),
        result_type="lufe_estimate_t",
        row_call="model_estimate",
        plain_type="int32_t",
    ),
}


def interface_of(model: Model) -> HeadInterface:
    return HEAD_INTERFACES[model.head.kind]
