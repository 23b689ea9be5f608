"""The cost of a sliding window."""

from dataclasses import dataclass
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.conversion import CONVERSION_BYTES, ConversionShape
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.codegen.windows import window_layout
from lufe_edge.model import Signal

# The store, and the loops over its windows and features.
_STORE = ByCpu(avr=Bound(code=900, stack=90, time=400), plain=Bound(code=700, stack=160, time=150))
_MAGNITUDE = ByCpu(avr=Bound(code=400, time=1100), plain=Bound(code=200, time=280))


@dataclass(frozen=True)
class _Statistic:
    code: int
    fold: int  # the time to take in one sample
    finish: int  # and to give the value


_NARROW = ByCpu(avr=_Statistic(160, 400, 200), plain=_Statistic(110, 100, 110))
_ROOT = ByCpu(avr=_Statistic(1200, 800, 2400), plain=_Statistic(400, 160, 350))
_CORRELATION = ByCpu(avr=_Statistic(2700, 1000, 6800), plain=_Statistic(2100, 130, 1700))


@dataclass(frozen=True)
class WindowShape:
    keeps_samples: ClassVar[bool] = True

    signal: Signal  # with only the selected features

    @classmethod
    def of(cls, front: Signal, n_features: int) -> Self:
        return cls(front)

    @property
    def n_values(self) -> int:
        return len(self.signal.channels)

    @property
    def rows_per_answer(self) -> int:
        return self.signal.hop

    @property
    def rows_in_answer(self) -> int:
        return self.signal.window

    @property
    def tables(self) -> Tables:
        return {
            "channel scales": CONVERSION_BYTES * self.n_values,
            "tracks": 4 * len(self.signal.tracks),
            "features": 7 * len(self.signal.features),
        }

    def bound(self, cpu: str) -> Bound:
        layout = window_layout(self.signal)
        folds = self.signal.window if layout.uses_ring else layout.n_open
        statistics = [_statistic(each.statistic)[cpu] for each in self.signal.features]
        names = {each.statistic.rstrip("12345") for each in self.signal.features}
        return self._each_sample(cpu) + Bound(
            code=sum(_statistic(name)[cpu].code for name in names),
            state=layout.ram + 6 * layout.n_open + 16,
            time=sum(folds * each.fold + each.finish for each in statistics),
        )

    def mean_time(self, cpu: str) -> float:
        statistics = [_statistic(each.statistic)[cpu] for each in self.signal.features]
        window = sum(self.signal.window * each.fold + each.finish for each in statistics)
        return self._each_sample(cpu).time + window / self.signal.hop

    def _each_sample(self, cpu: str) -> Bound:
        bound = _STORE[cpu] + ConversionShape(self.n_values, 16).from_floats(cpu)
        magnitudes = sum(len(track) == 3 for track in self.signal.tracks)
        return bound + _MAGNITUDE[cpu].repeated(magnitudes) if magnitudes else bound


def _statistic(name: str) -> ByCpu[_Statistic]:
    if name == "corr":
        return _CORRELATION
    return _ROOT if name.startswith(("std", "rms", "band")) else _NARROW
