"""The cost of a guard: lufe_guard.h."""

from dataclasses import dataclass, replace
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Tables
from lufe_edge.codegen.cost.conversion import ConversionShape
from lufe_edge.codegen.cost.scorers import CentresShape
from lufe_edge.codegen.tables import conversion_table, scalar, unsigned
from lufe_edge.model import Model
from lufe_edge.model.guard import Guard

# One of the guard's two functions: its call and its saved registers.
_DETECTOR = ByCpu(avr=Bound(code=90, stack=16, time=90), plain=Bound(code=50, stack=40, time=30))


@dataclass(frozen=True)
class GuardShape:
    inputs: CentresShape
    channels: tuple[ConversionShape, CentresShape] | None = None

    @classmethod
    def of(cls, guard: Guard) -> Self:
        shape = cls(CentresShape.of(guard.inputs.scorer))
        if (channels := guard.channels) is None:
            return shape
        conversion = ConversionShape.of(channels.conversion, channels.scorer.bits)
        return replace(shape, channels=(conversion, CentresShape.of(channels.scorer)))

    @property
    def tables(self) -> Tables:
        tables = self.inputs.tables("lufe_guard", "guard.inputs.scorer", flat=True)
        tables.append(scalar("LUFE_GUARD_THRESHOLD", unsigned(32), "guard.inputs.threshold"))
        if self.channels is None:
            return tables
        conversion, centres = self.channels
        n, path = conversion.n_inputs, "guard.channels.conversion"
        return [
            *tables,
            conversion_table("lufe_watch_conversions", "guard's scales", n, path, _watched_names),
            *centres.tables("lufe_watch", "guard.channels.scorer", flat=True),
            scalar("LUFE_WATCH_THRESHOLD", unsigned(32), "guard.channels.threshold"),
        ]

    def bound(self, cpu: str) -> Bound:
        bound = _DETECTOR[cpu] + self.inputs.bound(cpu)
        if self.channels is None:
            return bound
        conversion, centres = self.channels
        return bound + _DETECTOR[cpu] + conversion.from_integers(cpu) + centres.bound(cpu)


def _watched_names(model: Model) -> list[str]:
    return [f"{channel} {what}" for channel in model.inputs for what in ("level", "spread")]
