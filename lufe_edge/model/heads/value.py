"""The head of a regressor: a value in the target's units, and an interval round it."""

import math
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.fields import Part, require
from lufe_edge.model.heads.base import Cell, Fields, Head
from lufe_edge.model.rounding import nearest, shift_down
from lufe_edge.model.scorers import MAX_SCORE

COVERAGE = 0.9  # of an interval
MAX_LEVEL = MAX_GAIN = 2**29  # so that an offset, a move and a half-width add up within 31 bits
MIN_DECIMALS, MAX_DECIMALS = -28, 37  # at which every scaled integer is a normal 32-bit float

_SCALED = {"value": "scaled", "low": "scaled_low", "high": "scaled_high"}


class Spread(Part):
    """Turns the second score, which foretells the size of the error, into a half-width."""

    least: int = Field(ge=1, le=MAX_SCORE)  # a lower score counts as this
    gain: int = Field(ge=0, le=MAX_GAIN)


class ValueHead(Head):
    """A score becomes a level, and the level a scaled integer: the value times `10**decimals`.

    The level is `offset + score * 2**shift * gain / 2**32`, clipped. With no curve it is the scaled
    integer itself. With one, the scaled integer doubles for every `2**knee_bits` past the first.
    The fields `value`, `low` and `high` hold the bits of the device's floats.
    """

    task: ClassVar[str] = "regress"
    noun: ClassVar[str] = "regressor"
    headings: ClassVar[tuple[str, ...]] = tuple(_SCALED)
    ordered_by: ClassVar[str | None] = "scaled"

    kind: Literal["value"] = "value"
    decimals: int = Field(ge=MIN_DECIMALS, le=MAX_DECIMALS)
    knee_bits: int = Field(default=0, ge=0, le=24)  # 0 for no curve
    shift: int = Field(ge=0, le=31)
    gain: int = Field(ge=1, le=MAX_GAIN)
    offset: int = Field(ge=-MAX_LEVEL, le=MAX_LEVEL)
    lowest: int = Field(ge=-2 * MAX_LEVEL)
    highest: int = Field(le=2 * MAX_LEVEL)
    spread: Spread | None = None  # with none there is no interval
    tolerance: int = Field(ge=0)  # scaled integers this close agree; no answer depends on it

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.lowest < self.highest, "the range of values is empty")
        doublings = max(-self.lowest, self.highest) >> self.knee_bits
        require(not self.knee_bits or self.knee_bits + doublings <= 31, "a value can overflow")
        return self

    @property
    def n_scores(self) -> int:
        return 1 if self.spread is None else 2

    @property
    def step_exponent(self) -> int:
        """`10**-decimals` is a mantissa of 32 bits, times two to this power."""
        return math.frexp(Fraction(10) ** -self.decimals)[1] - 32

    @property
    def step_mantissa(self) -> int:
        return round(Fraction(10) ** -self.decimals / Fraction(2) ** self.step_exponent)

    @property
    def range(self) -> tuple[float, float]:
        low, high = self.in_units(self._scaled(np.array([self.lowest, self.highest]))).tolist()
        return low, high

    def answer(self, scores: Ints, flags: Ints, exact: Floats | None = None) -> Fields:
        return self.at_levels(*self.levels(scores), flags)

    def levels(self, scores: Ints) -> tuple[Ints, Ints]:
        """Of the value, and of half of the interval's width."""
        moved = np.sign(scores[:, 0]) * self._levels(np.abs(scores[:, 0]), self.gain)
        level = (self.offset + moved).clip(self.lowest, self.highest)
        half = np.zeros_like(level)
        if self.spread is not None:
            half = self._levels(scores[:, 1].clip(min=self.spread.least), self.spread.gain)
        return level, half

    def at_levels(self, level: Ints, half: Ints, flags: Ints) -> Fields:
        scaled = list(map(self._scaled, (level, level - half, level + half)))
        return {
            **dict(zip(_SCALED, map(self._float_bits, scaled), strict=True)),
            **dict(zip(_SCALED.values(), scaled, strict=True)),
            "flags": flags,
        }

    def in_units(self, scaled: Ints) -> Floats:
        # One of the two is 1, and the other exact, so 2345 gives the float that prints as 23.45.
        return scaled * 10.0 ** max(0, -self.decimals) / 10.0 ** max(0, self.decimals)

    def as_scaled(self, values: Floats) -> Ints:
        """The inverse of `in_units`, within 32 bits."""
        return nearest((values * 10.0**self.decimals).clip(-MAX_SCORE, MAX_SCORE))

    def level_of(self, scaled: Ints) -> Ints:
        """The level of each scaled integer, rounded towards zero and clipped."""
        sizes = np.abs(scaled)
        if self.knee_bits:
            doublings = (np.frexp(sizes)[1].astype(np.int64) - self.knee_bits - 1).clip(min=0)
            sizes = (sizes >> doublings) + (doublings << self.knee_bits)
        return np.asarray((np.sign(scaled) * sizes).clip(self.lowest, self.highest))

    def predictions(self, fields: Fields) -> NDArray[Any]:
        return self.in_units(fields["scaled"])

    def cells(self, fields: Fields) -> dict[str, list[Cell]]:
        if self.spread is None:
            values = self.predictions(fields).tolist()
            return {"value": values, "low": [None] * len(values), "high": [None] * len(values)}
        return {name: self.in_units(fields[scaled]).tolist() for name, scaled in _SCALED.items()}

    def agreement(self, ours: Fields, theirs: Fields) -> float:
        return float(np.mean(self.agrees(ours, theirs)))

    def agrees(self, ours: Fields, theirs: Fields) -> NDArray[np.bool_]:
        return np.asarray(np.abs(ours["scaled"] - theirs["scaled"]) <= self.tolerance)

    def facts(self) -> dict[str, JsonValue]:
        return {
            "decimals": self.decimals,
            "curved_target": bool(self.knee_bits),
            "value_range": list(self.range),
            "calibrated": self.spread is not None,
        }

    def summary(self) -> dict[str, str]:
        curve = ", on a curve" if self.knee_bits else ""
        interval = "no interval" if self.spread is None else f"a {COVERAGE:.0%} interval"
        return {"Answer": f"a value in steps of {10.0**-self.decimals:g}{curve}, with {interval}"}

    def _levels(self, sizes: Ints, gain: int) -> Ints:
        return _high_product(sizes.clip(max=(2**32 - 1) >> self.shift) << self.shift, gain)

    def _scaled(self, levels: Ints) -> Ints:
        levels = levels.clip(self.lowest, self.highest)
        if not self.knee_bits:
            return levels
        knee = 1 << self.knee_bits
        doublings, within = np.divmod(np.abs(levels), knee)
        sizes = np.where(doublings == 0, within, (knee + within) << doublings >> 1)
        return np.asarray(np.sign(levels) * sizes)

    def _float_bits(self, scaled: Ints) -> Ints:
        """As signed 32-bit integers, which is how a device reports them."""
        mantissa, exponent = self.step_mantissa, self.step_exponent
        zeros = 32 - np.frexp(np.abs(scaled))[1].astype(np.int64)
        product = _high_product(np.abs(scaled) << zeros, mantissa)
        short = (product < 2**31).astype(np.int64)
        sizes = np.ldexp(shift_down(product << short, 8), exponent + 40 - zeros - short)
        return np.asarray((np.sign(scaled) * sizes).astype(np.float32).view(np.int32), np.int64)


def _high_product(values: Ints, factor: int) -> Ints:
    """`values * factor / 2**32`, rounded, for numbers of 32 bits with no sign."""
    return np.asarray((values.astype(np.uint64) * np.uint64(factor) + 2**31) >> 32, np.int64)
