"""A guard: small anomaly scorers that flag what a model never saw in training as `unknown`."""

from typing import Final, Self

import numpy as np
from pydantic import Field, model_validator

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.conversion import Conversion
from lufe_edge.model.fields import Part, require
from lufe_edge.model.fronts import Features
from lufe_edge.model.scorers import MAX_SCORE
from lufe_edge.model.scorers.nearest import Nearest

PLACE_BITS: Final = 8  # a guard draws a rough outline, so it can be small and quick


class NoveltyDetector(Part):
    scorer: Nearest
    threshold: int = Field(ge=1, le=MAX_SCORE)

    def novelty(self, inputs: Ints) -> Floats:
        return self.scorer.scores(inputs)[:, 0] / self.threshold


class ChannelDetector(NoveltyDetector):
    """Takes the level and the spread of each channel, which a front gives as `watched`."""

    conversion: Conversion

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.scorer.check_inputs(self.conversion)
        return self


class Guard(Part):
    inputs: NoveltyDetector  # takes the same inputs as the model's scorer
    channels: ChannelDetector | None = None

    def check(self, conversion: Conversion, bits: int, n_watched: int) -> None:
        """Raise ValueError unless it suits a model with this conversion and this front."""
        self.inputs.scorer.check_inputs(conversion)
        watching = 0 if self.channels is None else len(self.channels.conversion)
        scorers = [each.scorer for each in (self.inputs, self.channels) if each]
        widths = {(scorer.bits, scorer.place_bits) for scorer in scorers}
        require(
            watching == n_watched and widths == {(bits, PLACE_BITS)},
            "the guard does not suit the model",
        )

    def novelty(self, features: Features) -> Floats:
        """The distance as a multiple of its threshold. Above 1, an answer is unknown.

        The channels count only once they pass theirs: below it, they say little of the class.
        """
        novelty = self.inputs.novelty(features.inputs)
        if self.channels is None or features.watched is None:
            return novelty
        watched, _ = self.channels.conversion.from_integers(features.watched)
        of_channels = self.channels.novelty(watched)
        return np.where(of_channels > 1, np.maximum(novelty, of_channels), novelty)
