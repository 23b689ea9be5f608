"""The cost of an event model's front: its window's, and the trigger's on top.

The bounds on the mean allow for one event after another, though a sample at rest costs far less.
"""

from dataclasses import dataclass
from typing import Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Feeding, Tables
from lufe_edge.codegen.cost.window import FROM_AVR, WindowShape
from lufe_edge.codegen.tables import Table, unsigned
from lufe_edge.model import Events, Model

# On an AVR. The time is for a sample during an event. The code includes lufe_take's share.
_TRIGGER = Bound(code=620, state=8, stack=20, time=260)
_CHANNEL = Bound(state=4, stack=2, time=190)
# The trigger's ring stands before the stores, which puts them beyond the 64 bytes that an AVR
# reaches from the state's address. So each track, and each call on a sample, works out its own.
_FAR_ADDRESS = ByCpu(avr=14, plain=0)  # bytes of flash
_NEVER = 2**32 - 1  # as a threshold
_FILL_ROW, _FILL_CELL = 30, 14  # cycles to fill the baseline with the first sample after a reset


@dataclass(frozen=True)
class EventsShape(WindowShape):
    signal: Events

    @classmethod
    def of(cls, front: Events, n_features: int) -> Self:  # type: ignore[override]
        return cls(front)

    @property
    def tables(self) -> Tables:
        n = self.n_values
        thresholds = Table("lufe_thresholds", "thresholds", unsigned(32), (n,), _thresholds, _sizes)
        return [*super().tables, thresholds]

    def bound(self, cpu: str) -> Bound:
        """The first sample after a reset fills the baseline, but never has a window's work too."""
        factor, each, n = FROM_AVR[cpu], self._trigger, self.signal.trigger.baseline
        filling = n * (_FILL_ROW + _FILL_CELL * self.n_values) + _CHANNEL.time * self.n_values
        n_far = len(self._plan.tracks) + len(self._plan.each) + 3 * len(self._plan.passes)
        return super().bound(cpu) + Bound(
            each.code * factor.code + n_far * _FAR_ADDRESS[cpu],
            each.state * factor.state + n * (2 * self.n_values + 1),
            each.stack * factor.stack,
            (each.time + max(0, filling - max(self._times))) * factor.time,
        )

    def mean_time(self, cpu: str) -> float:
        return super().mean_time(cpu) + self._trigger.time * FROM_AVR[cpu].time

    def feeding(self, cpu: str) -> Feeding:
        feeding, more = super().feeding(cpu), self._trigger.time * FROM_AVR[cpu].time
        return feeding._replace(times=[time + more for time in feeding.times])

    @property
    def _trigger(self) -> Bound:
        return sum([_CHANNEL] * self.n_values, _TRIGGER)


def _thresholds(model: Model) -> list[int]:
    """In steps, times the baseline's length."""
    assert isinstance(model.front, Events)
    trigger = model.front.trigger
    return [steps * trigger.baseline or _NEVER for steps in trigger.thresholds]


def _sizes(model: Model) -> list[str]:
    assert isinstance(model.front, Events)
    sizes = model.front.thresholds
    return [
        f"{name}: {sizes[name]:.4g}" if name in sizes else f"{name} starts no event"
        for name in model.inputs
    ]
