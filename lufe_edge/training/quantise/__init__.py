"""From a float model to the conversion and scorer nearest to it that cannot overflow."""

from dataclasses import dataclass
from typing import Any, Protocol

from lufe_edge.arrays import Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, Conversion, FloatModel, Scaling
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.model.scorers import AnyScorer
from lufe_edge.training.quantise import linear, nearest, rbf, rbf_linear
from lufe_edge.training.quantise.conversion import linear_conversion
from lufe_edge.training.quantise.weights import TooFewBits

__all__ = ["Quantised", "TooFewBits", "linear_conversion", "quantise", "quantised_basis"]


class _Quantiser(Protocol):
    """A module for one kind of scorer, which takes that kind's float twin."""

    def quantise(
        self, scaling: Scaling, scorer: Any, bits: Bits
    ) -> tuple[Conversion, AnyScorer]: ...

    def basis(self, scaling: Scaling, scorer: Any, bits: Bits, values: Floats) -> Floats: ...


_QUANTISERS: dict[str, _Quantiser] = {
    "linear": linear,
    "rbf": rbf,
    "rbf_linear": rbf_linear,
    "nearest": nearest,
}


@dataclass(frozen=True)
class Quantised:
    conversion: Conversion
    scorer: AnyScorer

    def scores(self, values: Floats) -> Ints:
        """The device's scores for rows of feature values."""
        inputs, _ = self.conversion.from_floats(values)
        return self.scorer.scores(inputs)


def quantise(model: FloatModel, bits: Bits) -> Quantised:
    """Round `model` to `bits`, or refuse it.

    The conversion and any centres do not depend on the weights. So weights refitted to
    `quantised_basis` can be put into `model`, and quantised again.
    """
    if (count := model.scorer.n_inputs) > MAX_INPUTS:
        raise LufeError(
            f"The model has {count:,} features, and the limit is {MAX_INPUTS:,}",
            "Use fewer features",
        )
    return Quantised(*_QUANTISERS[model.scorer.kind].quantise(model.scaling, model.scorer, bits))


def quantised_basis(model: FloatModel, bits: Bits, values: Floats) -> Floats:
    """What the float model's weights multiply, with the device's rounding errors."""
    return _QUANTISERS[model.scorer.kind].basis(model.scaling, model.scorer, bits, values)
