"""The cost of a sliding window: the sum of the prices of the calls that make up its C."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

from lufe_edge.codegen.cost.bound import Bound, ByCpu
from lufe_edge.codegen.cost.conversion import CONVERSION_BYTES, ConversionShape
from lufe_edge.codegen.cost.parts import Tables
from lufe_edge.codegen.window import Plan, window_plan
from lufe_edge.codegen.window.arithmetic import MAGNITUDE
from lufe_edge.codegen.window.calls import Call, Sample, walk
from lufe_edge.codegen.window.stores import Read
from lufe_edge.model import Signal

# Prices are stated for AVR, and a 32-bit chip takes at most these multiples of them. They allow
# for a chip that has to multiply and divide long numbers in software, and for padding.
_FROM_AVR = ByCpu(
    avr=Bound(code=1, state=1, stack=1, time=1),
    plain=Bound(code=1, state=4 / 3, stack=2, time=0.6),
)

_CUT_BYTES, _CUT_PADDING = 8, ByCpu(avr=0, plain=8)  # a lufe_cut_t

_PUSH = Bound(code=700, state=17, stack=40, time=330)  # lufe_take, with flags to keep
_HOLD = Bound(code=230, stack=6, time=50)
_HOLD_CHANNEL = Bound(state=4, time=60)
_REPLAY = Bound(code=120, stack=10, time=50)  # the time is for each sample of the window
_TRACK = Bound(code=8, state=2, time=10)
_SAMPLE = Bound(code=3, time=3)  # to fetch a call's argument
_PAST_SAMPLE = Bound(code=22, time=14)  # the same from a ring, or to store one there
_CASE = Bound(code=12, time=5)  # the time is for each halving of a switch's cases
_FRAME_END = Bound(code=24, time=30)
_CUTS, _CUT, _CUT_BYTE = 80, 70, 9  # cycles at a phase that has any, for each, and for each byte
_FEATURE = Bound(code=16, stack=4, time=14)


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
            "longest gaps": 2 * len(self.signal.longest_gaps),
            "cuts": _CUT_BYTES * (len(self._plan.cuts) + 1),
            "lists of bins": sum(map(len, self._plan.tables.values())),
        }

    def bound(self, cpu: str) -> Bound:
        factor, avr = _FROM_AVR[cpu], self._on_avr
        return self._conversion(cpu) + Bound(
            avr.code * factor.code + _CUT_PADDING[cpu] * (len(self._plan.cuts) + 1),
            avr.state * factor.state,
            avr.stack * factor.stack,
            avr.time * factor.time,
        )

    def mean_time(self, cpu: str) -> float:
        return self._conversion(cpu).time + self._times.mean * _FROM_AVR[cpu].time

    def _conversion(self, cpu: str) -> Bound:
        return ConversionShape(self.n_values, 16).from_floats(cpu)

    @cached_property
    def _plan(self) -> Plan:
        return window_plan(self.signal)

    @cached_property
    def _push(self) -> Bound:
        """What is done for each sample before it reaches the stores."""
        parts = [_PUSH, *(_TRACK for _ in self._plan.tracks)]
        if self.signal.longest_gaps:
            parts += [_HOLD, *(_HOLD_CHANNEL for _ in self.signal.channels)]
        magnitudes = sum(len(track) == 3 for track in self._plan.tracks)
        parts += [Bound(code=MAGNITUDE.price.site, time=MAGNITUDE.price.cycles)] * magnitudes
        return sum(parts, Bound())

    @cached_property
    def _on_avr(self) -> Bound:
        plan = self._plan
        routines = plan.routines
        if any(len(track) == 3 for track in plan.tracks):
            routines |= set(MAGNITUDE.with_all_it_uses())
        fixed = self._push + _REPLAY if plan.replays else self._push
        code = (
            sum(routine.price.body for routine in routines)
            + sum(_code(part) for call in plan.statements for part in walk(call))
            + _CASE.code * sum(map(len, plan.frame_ends.values()))
            + _FRAME_END.code * len(plan.frame_ends)
            + _PAST_SAMPLE.code * len(plan.pasts)
            + _FEATURE.code * len(plan.features)
        )
        n_results = len(plan.shared) + len(plan.features)
        folded = 2 * plan.longest_frame
        stack = max(routine.price.stack for routine in routines) + _FEATURE.stack * n_results
        return Bound(
            code=fixed.code + code,
            state=fixed.state + (plan.ring_bytes if plan.replays else plan.store_bytes),
            stack=fixed.stack + stack + folded + plan.store_bytes * plan.replays,
            time=self._times.worst,
        )

    @cached_property
    def _times(self) -> "_Times":
        plan = self._plan
        halvings = sum(map(len, plan.frame_ends.values())).bit_length()
        each = self._time(plan.each) + _PAST_SAMPLE.time * len(plan.pasts) + _CASE.time * halvings
        events = list(self._time_by_phase().values())
        results = plan.shared + plan.features
        finish = self._time(results) + _FEATURE.time * len(results)
        if plan.replays:
            finish += (each + _REPLAY.time) * self.signal.window + sum(events)
            each, events = 0, [0]
        each += self._push.time
        return _Times(each + max(events) + finish, each + (sum(events) + finish) / self.signal.hop)

    def _time_by_phase(self) -> dict[int, float]:
        """Of the cuts and the frames' ends."""
        times: dict[int, float] = defaultdict(float, {cut.phase: _CUTS for cut in self._plan.cuts})
        for cut in self._plan.cuts:
            times[cut.phase] += _CUT + _CUT_BYTE * cut.array.size
        for calls, phases in self._plan.frame_ends.items():
            time = _FRAME_END.time + self._time(calls)
            for phase in phases:
                times[phase] += time
        return times

    def _time(self, calls: Iterable[Hashable]) -> float:
        time = 0.0
        for part in (part for call in calls for part in walk(call)):
            if isinstance(part, Call):
                reads = (read for read in part.arguments if isinstance(read, Read))
                items = part.items + sum(self._plan.places[read].length for read in reads)
                time += part.routine.price.cycles + part.routine.price.each * items
            elif isinstance(part, Sample):
                time += (_PAST_SAMPLE if part.lag else _SAMPLE).time
        return time


@dataclass(frozen=True)
class _Times:
    worst: float
    mean: float


def _code(part: Hashable) -> float:
    if isinstance(part, Sample):
        return (_PAST_SAMPLE if part.lag else _SAMPLE).code
    return part.routine.price.site if isinstance(part, Call) else 0
