"""A detector's adapter: a few more centres of normal, which a regressor's guard also uses."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.adapters.base import Adapter, Examples, State, Trained, divided
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.model.flags import Flag
from lufe_edge.model.heads import Fields
from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.model.scorers import MAX_SCORE
from lufe_edge.model.scorers.nearest import WIDEST_WEIGHT, Nearest

MAX_CENTRES = 16
LONGEST_MEAN = 64  # examples; after as many, a centre slowly forgets the oldest
_FINE_BITS = 16  # of a learnt centre, so that a mean of 8-bit places can still move
# A new state may be noisier or steadier than those in training, so a centre weighs each input.
_WEIGHT_BITS, _LIGHTEST, _HEAVIEST = 12, 128, 6144


def centres_layout(n_centres: int, n_inputs: int) -> tuple[Any, ...]:
    """`saturated` marks a centre that has learnt an example with an input out of range."""
    each_input = [("place", "<u2"), ("weight", "<u2")]
    centre = [("count", "u1"), ("saturated", "u1"), ("inputs", each_input, (n_inputs,))]
    return "centres", centre, (n_centres,)


def nearest_learnt(centres: State, scorer: Nearest, inputs: Ints) -> tuple[Ints, Ints, Ints]:
    """For each row: the centre, its distance, and the input that differs most.

    Ties go to the first. With no centre in use, the distance is MAX_SCORE.
    """
    coarser = _FINE_BITS - scorer.place_bits
    places, found = scorer.places(inputs) << coarser, np.zeros((3, len(inputs)), np.int64)
    found[1] = MAX_SCORE
    for index in np.flatnonzero(centres["count"]):
        apart = _weighed(places, centres["inputs"][index])
        distances = apart.sum(axis=1) + WIDEST_WEIGHT * apart.max(axis=1) >> coarser
        own = [np.full(len(inputs), index), distances, apart.argmax(axis=1)]
        found = np.where(distances < found[1], own, found)
    return found[0], found[1], found[2]


def learn_centres(centres: State, scorer: Nearest, threshold: int, examples: Examples) -> None:
    """An example joins the nearest centre, or if it is of another state, takes the least used.

    The weights move so that a state's mean difference on each input is a usual one, for which a
    distance comes to well under the threshold.
    """
    counts, marks, finer = centres["count"], centres["saturated"], _FINE_BITS - scorer.place_bits
    usual = max(1, 5 * min(threshold, 2**22) // (8 * (len(scorer.scale) + 16))) << finer
    for inputs, flags in zip(examples.inputs[:, None], examples.flags, strict=True):
        (index,), (distance,), _ = nearest_learnt(centres, scorer, inputs)
        count, place = min(int(counts[index]), LONGEST_MEAN), scorer.places(inputs)[0] << finer
        # A young centre has yet to learn how widely its state varies.
        if count == 0 or distance // (4 if count < 4 else 2) > threshold:
            index, count, weights = counts.argmin(), 0, np.full(len(place), 2**_WEIGHT_BITS)
            marks[index] = 0
        else:
            sizes = (256 * _weighed(place, centres["inputs"][index]) // usual).clip(max=2**16)
            weights = (
                256 * (count + 1) * _weights(centres["inputs"][index]) // (256 * count + sizes)
            )
        counts[index] = count = min(count + 1, LONGEST_MEAN)
        marks[index] |= flags & Flag.SATURATED
        own = centres["inputs"][index]
        own["place"] = own["place"] + divided(place - own["place"], count)
        own["weight"] = weights.clip(_LIGHTEST, _HEAVIEST)


def _weights(centre: State) -> Ints:
    return np.asarray(centre["weight"].clip(max=_HEAVIEST), np.int64)


def _weighed(places: Ints, centre: State) -> Ints:
    return np.asarray(np.abs(places - centre["place"]) * _weights(centre) >> _WEIGHT_BITS)


class Normal(Adapter):
    usual_examples: ClassVar[int] = 20

    kind: Literal["normal"] = "normal"
    n_centres: int = Field(ge=1, le=MAX_CENTRES)
    n_inputs: int = Field(ge=1, le=MAX_INPUTS)

    @property
    def layout(self) -> np.dtype[Any]:
        return np.dtype([centres_layout(self.n_centres, self.n_inputs)])

    def suits(self, model: Trained) -> bool:
        is_detector = isinstance(model.head, AnomalyHead) and isinstance(model.scorer, Nearest)
        return is_detector and self.n_inputs == len(model.features)

    def answer(
        self, model: Trained, inputs: Ints, scores: Ints, flags: Ints, exact: Floats | None
    ) -> Fields:
        assert isinstance(model.scorer, Nearest)
        centres = self.state()["centres"]
        index, distance, furthest = nearest_learnt(centres, model.scorer, inputs)
        is_nearer: Bools = distance < scores[:, 0]
        scores = np.where(is_nearer[:, None], np.column_stack([distance, furthest]), scores)
        # Saturation is no alarm where it was part of what was shown as normal.
        is_excused = is_nearer & (centres["saturated"][index] > 0)
        return {**model.head.answer(scores, np.where(is_excused, 0, flags)), "flags": flags}

    def learn(self, model: Trained, state: State, examples: Examples) -> None:
        assert isinstance(model.scorer, Nearest)
        assert isinstance(model.head, AnomalyHead)
        learn_centres(state["centres"], model.scorer, model.head.threshold, examples)

    def learnt_words(self, model: Trained) -> str:
        used = np.count_nonzero(self.state()["centres"]["count"])
        return f"more of what is normal, in {used} of its {self.n_centres} spare centres"
