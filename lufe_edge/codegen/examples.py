"""What the exported examples take from a model: its inputs' names, and its pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.names import input_constants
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
