"""The cost of a sliding window: the sum of the prices of the calls that make up its C."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from statistics import fmean
from typing import ClassVar, Self

from lufe_edge.codegen.cost import window_prices as prices
from lufe_edge.codegen.cost.bound import Bound, ByCpu, Feeding, Tables
from lufe_edge.codegen.cost.conversion import ConversionShape
from lufe_edge.codegen.tables import (
    Element,
    Table,
    conversion_table,
    unsigned,
)
from lufe_edge.codegen.window import Plan, shift_arguments, window_plan
from lufe_edge.codegen.window.arithmetic import MAGNITUDE
from lufe_edge.model import Signal

# Prices are stated for AVR, and a 32-bit chip takes at most these multiples of them. They allow
# for a chip that has to multiply and divide long numbers in software, for a Cortex-M0 that runs
# out of registers in a replay, and for padding.
FROM_AVR = ByCpu(
    avr=Bound(code=1, state=1, stack=1, time=1),
    plain=Bound(code=1, state=4 / 3, stack=2, time=0.7),
)

_CUT = Element("lufe_cut_t", prices.CUT_BYTES)
_CUT_PADDING = ByCpu(avr=0, plain=8)
_SLOT_FLAGS = ByCpu(avr=1, plain=2)  # bytes, with their padding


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
        n, names = self.n_values, attrgetter("inputs")
        tables = [conversion_table("lufe_channels", "channel scales", n, "front.conversion", names)]
        if self.signal.longest_gaps:
            gaps = attrgetter("front.longest_gaps")
            tables.append(Table("lufe_longest_gaps", "longest gaps", unsigned(16), (n,), gaps))
        cuts = [f"LUFE_CUT({cut.phase}, {cut.array.name}, {cut.items})" for cut in self._plan.cuts]
        tables.append(_planned("lufe_cuts", "cuts", _CUT, [*cuts, "{LUFE_NO_PHASE, 0, 0, 0}"]))
        bins = self._plan.tables.items()
        return tables + [_planned(name, "lists of bins", unsigned(8), each) for name, each in bins]

    def bound(self, cpu: str) -> Bound:
        factor, avr = FROM_AVR[cpu], self._on_avr
        return self._conversion(cpu) + Bound(
            avr.code * factor.code + _CUT_PADDING[cpu] * (len(self._plan.cuts) + 1),
            avr.state * factor.state,
            avr.stack * factor.stack,
            avr.time * factor.time,
        )

    def mean_time(self, cpu: str) -> float:
        mean = self._push.time + fmean(self._times)
        return self._conversion(cpu).time + mean * FROM_AVR[cpu].time

    def feeding(self, cpu: str) -> Feeding:
        factor, conversion = FROM_AVR[cpu].time, self.signal.conversion
        if shift_arguments(conversion):
            bits = int(abs(conversion.exponent).sum())
            converting = factor * (prices.READING * self.n_values + prices.READING_BIT * bits)
        else:
            converting = ConversionShape.of(conversion, 16).from_integers(cpu).time
        each = prices.DEQUEUE + self._tracks.time
        return Feeding(
            interrupt=factor * prices.INTERRUPT + converting,
            slot_bytes=2 * self.n_values + _SLOT_FLAGS[cpu],
            times=[factor * (each + time) for time in self._times],
        )

    def _conversion(self, cpu: str) -> Bound:
        return ConversionShape(self.n_values, 16).from_floats(cpu)

    @cached_property
    def _plan(self) -> Plan:
        return window_plan(self.signal)

    @cached_property
    def _tracks(self) -> Bound:
        """From a slot's samples to the stores' tracks, where there is no gap."""
        tracks = self._plan.tracks
        magnitudes = [prices.MAGNITUDE for track in tracks if len(track) == 3]
        return sum([prices.TRACK] * len(tracks) + magnitudes, prices.PUSH)

    @cached_property
    def _push(self) -> Bound:
        push = self._tracks + Bound(time=prices.ENTRY)
        if not self.signal.longest_gaps:
            return push
        return sum([prices.HOLD_CHANNEL] * self.n_values, push + prices.HOLD)

    @cached_property
    def _on_avr(self) -> Bound:
        plan = self._plan
        routines = plan.routines
        if any(len(track) == 3 for track in plan.tracks):
            routines |= set(MAGNITUDE.with_all_it_uses())
        fixed = self._push + prices.REPLAY if plan.replays else self._push
        code = (
            sum(routine.price.body for routine in routines)
            + prices.of_calls(plan.statements, plan.places).code
            + prices.CASE.code * sum(map(len, plan.frame_ends.values()))
            + prices.FRAME_END.code * len(plan.frame_ends)
            + prices.PAST_SAMPLE.code * len(plan.pasts)
            + prices.FEATURE.code * len(plan.features)
        )
        return Bound(
            code=fixed.code + code,
            state=fixed.state + (plan.ring_bytes if plan.replays else plan.store_bytes),
            stack=fixed.stack + self._stack,
            time=self._push.time + max(self._times),
        )

    @property
    def _stack(self) -> float:
        """Only a replay gathers samples and finishes a window in one call."""
        plan = self._plan
        ends = [call for calls in plan.frame_ends for call in calls]
        gathering = prices.deepest(plan.each + ends) + 2 * plan.longest_frame
        results = plan.shared + plan.features
        finishing, kept = prices.deepest(results), prices.FEATURE.stack * len(results)
        if plan.replays:
            return max(gathering, finishing) + kept + plan.store_bytes
        return max(gathering, finishing + kept)

    @cached_property
    def _times(self) -> list[float]:
        """In the stores, for each sample of a hop. The last one ends a window."""
        plan, window, hop = self._plan, self.signal.window, self.signal.hop
        halvings = sum(map(len, plan.frame_ends.values())).bit_length()
        each = self._time(plan.each) + prices.CASE.time * halvings
        each += prices.PAST_SAMPLE.time * len(plan.pasts)
        results = plan.shared + plan.features
        finish = self._time(results) + prices.FEATURE.time * len(results)
        events = self._time_by_phase()
        if plan.replays:
            times = [0.0] * hop
            fetching = prices.REPLAY.time + prices.REPLAY_TRACK * len(plan.tracks)
            finish += (each + fetching) * window + sum(events.values())
        else:
            times = [each + events.get(sample % hop, 0) for sample in range(window - hop, window)]
        times[-1] += prices.END_WINDOW + finish
        return times

    def _time_by_phase(self) -> dict[int, float]:
        """Of the cuts and the frames' ends."""
        cuts = self._plan.cuts
        times: dict[int, float] = defaultdict(float, {cut.phase: prices.CUTS for cut in cuts})
        for cut in cuts:
            times[cut.phase] += prices.CUT + prices.CUT_BYTE * cut.array.size
        for calls, phases in self._plan.frame_ends.items():
            time = prices.FRAME_END.time + self._time(calls)
            for phase in phases:
                times[phase] += time
        return times

    def _time(self, calls: Iterable[Hashable]) -> float:
        return prices.of_calls(calls, self._plan.places).time


def _planned(name: str, noun: str, element: Element, items: Sequence[int] | Sequence[str]) -> Table:
    """A table that follows from the features alone, so that training does not change it."""
    return Table(name, noun, element, (len(items),), lambda _: items)
