"""The shape and cost of each kind of adapter, in an answer. Learning is not counted."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Self

import numpy as np

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Tables
from lufe_edge.codegen.tables import Table, scalar, signed, unsigned
from lufe_edge.model import Bits, Model, records
from lufe_edge.model.adapters import Normal, Offset, Prototypes
from lufe_edge.model.adapters.prototypes import (
    LONGEST_MEAN,
    MAX_PENALTY,
    MAX_STEP,
    N_SPARE,
    prototypes_layout,
)
from lufe_edge.model.heads.classes import N_POINTS


def _learnt_tables(n_bytes: int) -> Tables:
    """The chip fills in the envelope when it saves."""

    def source(model: Model) -> np.ndarray:
        contents = np.frombuffer(model.required_adapter().contents, np.uint8)
        return np.pad(contents, (records.START, records.ENVELOPE - records.START))

    size = (n_bytes + records.ENVELOPE,)
    return [
        Table("lufe_learnt", "learnt bytes", unsigned(8), size, source, writable=True),
        scalar("LUFE_LEARNER_ID", unsigned(32), "learner_id"),
    ]


_PROTOTYPES = ByCpu(avr=Bound(code=1900, stack=60, time=900), plain=Bound(1000, 0, 230, 200))
# For each input on each axis, by the inputs' bits. On AVR, only the wider are tuned.
_PRODUCT_TIME = {8: ByCpu(avr=72, plain=12), 16: ByCpu(avr=35, plain=12)}
_AXIS_TIME = ByCpu(avr=290, plain=30)  # AVR shifts a bit at a time, and may have 31 to go
_TERM_TIME = ByCpu(avr=150, plain=60)  # for each axis of each slot
_SLOT_TIME = ByCpu(avr=720, plain=160)  # the calls, and weighing a class's deficit
_PAIR_TIME = ByCpu(avr=60, plain=12)  # beyond what the head takes to count a vote


@dataclass(frozen=True)
class PrototypesShape:
    """Of lufe_prototypes.h."""

    n_inputs: int
    n_classes: int
    n_axes: int
    bits: Bits  # of the inputs

    @classmethod
    def of(cls, adapter: Prototypes, bits: Bits) -> Self:
        n_classes, n_axes = adapter.means.shape
        return cls(adapter.axes.weights.shape[1], n_classes, n_axes, bits)

    @property
    def tables(self) -> Tables:
        n_axes, counts, byte, half = self.n_axes, LONGEST_MEAN + 1, unsigned(8), unsigned(16)
        arrays = [
            ("axes", "axes.weights", signed(16), (n_axes, self.n_inputs), None),
            ("axis_biases", "axes.biases", signed(32), (n_axes,), None),
            ("means", "means", signed(8), (self.n_classes, n_axes), None),
            ("axis_weights", "weights", byte, (counts, n_axes + 1), None),
            ("penalties", "penalties", half, (counts, 2), (0, MAX_PENALTY)),
            ("trust", "trust", byte, (2,), None),
            ("adapted_percent", "calibration.percent", byte, (2 * N_POINTS,), (0, 100)),
        ]
        return [
            *(
                Table(
                    f"lufe_{name}", name, element, size, attrgetter(f"adapter.{path}"), None, ends
                )
                for name, path, element, size, ends in arrays
            ),
            scalar("LUFE_AXIS_SHIFT", byte, "adapter.shift", (0, 31)),
            scalar("LUFE_SCORE_SHIFT", byte, "adapter.score_shift", (0, 31)),
            scalar("LUFE_MEAN_STEP", byte, "adapter.step", (1, MAX_STEP)),
            scalar("LUFE_NEAR", half, "adapter.near"),
            *_learnt_tables(prototypes_layout(self.n_classes, n_axes).itemsize),
        ]

    def bound(self, cpu: str) -> Bound:
        n_axes, n_classes = self.n_axes, self.n_classes
        time = n_axes * (_AXIS_TIME[cpu] + self.n_inputs * _PRODUCT_TIME[self.bits][cpu])
        time += (n_classes + N_SPARE) * (_SLOT_TIME[cpu] + n_axes * _TERM_TIME[cpu])
        time += n_classes * (n_classes - 1) // 2 * _PAIR_TIME[cpu]
        stack = 2 * n_axes + 2 * n_classes + max(3 * n_axes, 4 * n_classes)
        return _PROTOTYPES[cpu] + Bound(stack=stack, time=time)


_CENTRES = ByCpu(avr=Bound(code=760, stack=52, time=260), plain=Bound(380, 0, 112, 70))
_CENTRE_TIME = ByCpu(avr=130, plain=36)
_PLACE_TIME, _DIFFERENCE_TIME = ByCpu(avr=48, plain=16), ByCpu(avr=270, plain=60)


@dataclass(frozen=True)
class NormalShape:
    """Of lufe_normal.h, and so of lufe_learnt_centres.h."""

    adapter: Normal | Offset  # with nothing learnt, it is no more than its sizes

    @classmethod
    def of(cls, adapter: Normal | Offset, bits: Bits) -> Self:
        return cls(adapter.holding(b""))

    @property
    def tables(self) -> Tables:
        return _learnt_tables(self.adapter.layout.itemsize)

    def bound(self, cpu: str) -> Bound:
        n_centres, k = self.adapter.n_centres, self.adapter.n_inputs
        time = k * _PLACE_TIME[cpu] + n_centres * (_CENTRE_TIME[cpu] + k * _DIFFERENCE_TIME[cpu])
        return _CENTRES[cpu] + Bound(stack=2 * k, time=time) if n_centres else Bound()


_OFFSET = ByCpu(avr=Bound(code=420, stack=20, time=330), plain=Bound(180, 0, 24, 80))


@dataclass(frozen=True)
class OffsetShape(NormalShape):
    """Of lufe_offset.h."""

    def bound(self, cpu: str) -> Bound:
        return super().bound(cpu) + _OFFSET[cpu]
