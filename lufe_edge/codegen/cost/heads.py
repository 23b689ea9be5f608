"""The shape and cost of each kind of head."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import ClassVar, Self

import numpy as np

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Tables
from lufe_edge.codegen.tables import Table, scalar, signed, unsigned
from lufe_edge.model import ClassHead, Model
from lufe_edge.model.heads.anomaly import LABELS, AnomalyHead
from lufe_edge.model.heads.classes import N_POINTS, Decision, score_count
from lufe_edge.model.heads.value import MAX_DECIMALS, MAX_GAIN, MAX_LEVEL, MIN_DECIMALS, ValueHead

# Raising a saturated distance, comparing with the threshold, and filling in the result.
_ANSWER = ByCpu(avr=Bound(code=240, stack=24, time=170), plain=Bound(code=114, stack=40, time=48))


@dataclass(frozen=True)
class AnomalyShape:
    """Of lufe_anomaly.h."""

    row_call: ClassVar[str] = "model_detect"

    n_labels: int = len(LABELS)
    label_size: int = max(map(len, LABELS)) + 1

    @classmethod
    def of(cls, head: AnomalyHead) -> Self:
        return cls()

    @property
    def tables(self) -> Tables:
        return [scalar("LUFE_THRESHOLD", unsigned(32), "head.threshold")]

    @property
    def scores_computed(self) -> int:
        return 2

    def bound(self, cpu: str) -> Bound:
        return _ANSWER[cpu]

    def for_updates(self) -> Self:
        return self


# lufe_winner's call and saved registers, and then its work for each score and each class.
_WINNER = {
    "votes": ByCpu(Bound(code=270, stack=22, time=140), Bound(code=210, stack=56, time=40)),
    "largest": ByCpu(Bound(code=125, stack=14, time=70), Bound(code=105, stack=32, time=24)),
}
_SCORE_TIME = ByCpu(avr=36, plain=16)
_TALLY_TIME = ByCpu(avr=50, plain=20)

# Scaling the margin takes a step for each of up to 24 bits on AVR.
_CONFIDENCE = ByCpu(Bound(code=520, stack=20, time=365), Bound(code=290, stack=48, time=74))
_RIVAL_TIME = ByCpu(avr=90, plain=36)

# With more scores than one, _WINNER covers the registers and calls that a whole answer adds.
_LONE_SCORE = ByCpu(avr=Bound(code=140), plain=Bound(code=60))


@dataclass(frozen=True)
class ClassShape:
    """Of lufe_class.h and lufe_confidence.h."""

    row_call: ClassVar[str] = "model_classify"

    n_labels: int
    label_size: int
    decision: Decision
    n_curves: int  # of confidence; 0 if it is not calibrated

    @classmethod
    def of(cls, head: ClassHead) -> Self:
        n_curves = head.calibration.n_curves if head.calibration else 0
        return cls.of_labels(head.classes, head.decision, n_curves)

    @classmethod
    def of_labels(cls, labels: Sequence[str], decision: Decision, n_curves: int) -> Self:
        size = max(len(label.encode()) for label in labels) + 1
        return cls(len(labels), size, decision, n_curves)

    @property
    def n_scores(self) -> int:
        return score_count(self.decision, self.n_labels)

    @property
    def tables(self) -> Tables:
        length, curves = N_POINTS * self.n_curves, attrgetter("head.calibration.percent")

        def percent(model: Model) -> np.ndarray:
            return np.resize(curves(model), length)  # one curve may serve every class

        tables = [
            Table("lufe_percent", "curves", unsigned(8), (length,), percent, limits=(0, 100)),
            scalar("LUFE_CONFIDENCE_SHIFT", unsigned(8), "head.calibration.shift", (0, 24)),
            scalar("LUFE_UNSURE_BELOW", unsigned(8), "head.calibration.unsure_below"),
        ]
        return tables if self.n_curves else []

    @property
    def scores_computed(self) -> int:
        if not self.n_curves:
            return self.n_scores
        # The margin needs the winner's score against each rival again.
        return self.n_scores + self.n_labels - (self.decision == "votes")

    def bound(self, cpu: str) -> Bound:
        winner = _LONE_SCORE[cpu] if self.n_scores == 1 else self._winner(cpu)
        return winner + _CONFIDENCE[cpu] + Bound(time=self.n_labels * _RIVAL_TIME[cpu])

    def for_updates(self) -> Self:
        return replace(self, n_curves=self.n_curves and self.n_labels)

    def _winner(self, cpu: str) -> Bound:
        bound = _WINNER[self.decision][cpu] + Bound(time=self.n_scores * _SCORE_TIME[cpu])
        if self.decision == "votes":
            bound += Bound(stack=self.n_labels, time=self.n_labels * _TALLY_TIME[cpu])
        return bound


# From a score to a level. The code includes lufe_high_product, and the time a shift of 31
# places, which AVR makes one at a time.
_LEVEL = ByCpu(avr=Bound(code=370, stack=14, time=450), plain=Bound(code=160, stack=16, time=56))

# lufe_uncurve. AVR shifts a bit at a time, and may have 31 to go.
_CURVE = ByCpu(avr=Bound(code=190, stack=4, time=300), plain=Bound(code=80, time=20))

# lufe_to_float, which is slowest for a scaled integer of 1.
_FLOAT = ByCpu(avr=Bound(code=230, time=320), plain=Bound(code=110, time=120))

# Filling in the result and returning it. The code allows for the serial loop's printing of it.
_RESULT = ByCpu(avr=Bound(code=720, stack=64, time=320), plain=Bound(code=260, stack=72, time=80))


@dataclass(frozen=True)
class ValueShape:
    """Of lufe_value.h."""

    row_call: ClassVar[str] = "model_estimate"

    curved: bool
    n_scores: int = 2  # the second is for the interval
    n_labels: int = 0
    label_size: int = 0

    @classmethod
    def of(cls, head: ValueHead) -> Self:
        return cls(bool(head.knee_bits), head.n_scores)

    @property
    def tables(self) -> Tables:
        levels, gains = (-2 * MAX_LEVEL, 2 * MAX_LEVEL), (0, MAX_GAIN)
        curve = [scalar("LUFE_TARGET_KNEE_BITS", unsigned(8), "head.knee_bits", (0, 24))]
        interval = [
            scalar("LUFE_LEAST_SPREAD", signed(32), "head.spread.least"),
            scalar("LUFE_SPREAD_GAIN", unsigned(32), "head.spread.gain", gains),
        ]
        return [
            scalar("LUFE_SHIFT", unsigned(8), "head.shift", (0, 31)),
            scalar("LUFE_GAIN", unsigned(32), "head.gain", gains),
            scalar("LUFE_OFFSET", signed(32), "head.offset", (-MAX_LEVEL, MAX_LEVEL)),
            scalar("LUFE_LOWEST", signed(32), "head.lowest", levels),
            scalar("LUFE_HIGHEST", signed(32), "head.highest", levels),
            scalar("LUFE_DECIMALS", signed(8), "head.decimals", (MIN_DECIMALS, MAX_DECIMALS)),
            scalar("LUFE_STEP", unsigned(32), "head.step_mantissa"),
            scalar("LUFE_STEP_EXPONENT", signed(16), "head.step_exponent", (-200, 200)),
            *curve * self.curved,
            *interval * (self.n_scores - 1),
        ]

    @property
    def scores_computed(self) -> int:
        return self.n_scores

    def bound(self, cpu: str) -> Bound:
        number = _FLOAT[cpu] + _CURVE[cpu] if self.curved else _FLOAT[cpu]
        n_numbers = 2 * self.n_scores - 1
        return _LEVEL[cpu].repeated(self.n_scores) + number.repeated(n_numbers) + _RESULT[cpu]

    def for_updates(self) -> Self:
        return replace(self, curved=True)
