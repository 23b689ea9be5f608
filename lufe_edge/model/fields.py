"""The base of every part of a model: immutable, checked on creation, and saved as plain JSON."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from lufe_edge.arrays import Floats, Ints

MAX_INPUTS = 4096
MAX_CENTRES = 16384
MAX_CLASSES = 256  # a class's votes fit one byte


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, checked like a new one."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**fields | changes)


class KindOfPart(Part):
    """A part that comes in several kinds. Each kind sets `kind` to a literal of its own."""

    kind: str

    def facts(self) -> dict[str, JsonValue]:
        """What it adds to `inspect --json`."""
        return {}

    def summary(self) -> dict[str, str]:
        """What it adds to `inspect`, by heading."""
        return {}

    @model_serializer(mode="wrap")
    def _with_kind(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"kind": self.kind, **dump(self)}  # even where other defaults are left out


def require(condition: bool | np.bool_, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def within(values: Ints | Floats, low: float, high: float) -> bool:
    return bool(np.all((low <= values) & (values <= high)))


def _array(dtype: type, dimensions: int) -> PlainValidator:
    kinds, noun = ("i", "whole numbers") if dtype is np.int64 else ("if", "finite numbers")

    def validate(value: Any) -> Any:
        array = np.array(value)
        require(
            array.ndim == dimensions and array.dtype.kind in kinds and np.isfinite(array).all(),
            f"expected a {'list' if dimensions == 1 else 'table'} of {noun}",
        )
        array = array.astype(dtype)
        array.flags.writeable = False
        return array

    return PlainValidator(validate)


_AS_LISTS = PlainSerializer(np.ndarray.tolist, return_type=list[Any])

IntVector = Annotated[Ints, _array(np.int64, 1), _AS_LISTS]
IntMatrix = Annotated[Ints, _array(np.int64, 2), _AS_LISTS]
FloatVector = Annotated[Floats, _array(np.float64, 1), _AS_LISTS]
FloatMatrix = Annotated[Floats, _array(np.float64, 2), _AS_LISTS]
