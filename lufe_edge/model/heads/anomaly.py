"""The head of an anomaly detector: an alarm where the distance from normal passes a threshold."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.flags import Flag
from lufe_edge.model.heads.base import Cell, Fields, Head
from lufe_edge.model.scorers import MAX_SCORE

LABELS = ("normal", "anomaly")
SATURATED_SCORE = 2  # the least, since the true distance is not known
_SCORE_DECIMALS = 4


class AnomalyHead(Head):
    """Its fields are `classes`, 1 for an alarm, the `distance`, and the `furthest` feature."""

    task: ClassVar[str] = "anomaly"
    noun: ClassVar[str] = "anomaly detector"
    headings: ClassVar[tuple[str, ...]] = ("label", "score")
    ordered_by: ClassVar[str | None] = "distance"

    kind: Literal["anomaly"] = "anomaly"
    threshold: int = Field(ge=1, le=MAX_SCORE)
    normal: tuple[str, ...] = ()  # the labels that `--normal` named; no answer depends on them
    saturation_alarms: bool = False  # formats 1 and 2 go by the distance alone

    @property
    def n_scores(self) -> int:
        return 2

    @property
    def label_names(self) -> tuple[str, ...]:
        return LABELS

    @property
    def known_labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.normal, *LABELS)))

    def answer(self, scores: Ints, flags: Ints, exact: Floats | None = None) -> Fields:
        distance = scores[:, 0]
        if self.saturation_alarms:
            least = SATURATED_SCORE * self.threshold * (flags & Flag.SATURATED > 0)
            distance = np.maximum(distance, least)
        return {
            "classes": (distance > self.threshold).astype(np.int64),
            "flags": flags,
            "furthest": (scores if exact is None else exact)[:, 1].astype(np.int64),
            "distance": distance,
        }

    def score(self, fields: Fields) -> Floats:
        """The distance as a multiple of the threshold, so that an alarm is a score above 1."""
        return fields["distance"] / self.threshold

    def cells(self, fields: Fields) -> dict[str, list[Cell]]:
        return {
            "label": self.predictions(fields).tolist(),
            "score": self.score(fields).round(_SCORE_DECIMALS).tolist(),
        }

    def details(self, fields: Fields, features: tuple[str, ...]) -> dict[str, list[Cell]]:
        return {"furthest": [features[index] for index in fields["furthest"].tolist()]}

    def predictions(self, fields: Fields) -> NDArray[Any]:
        return np.array(LABELS)[fields["classes"]]

    def fixed(self) -> list[Any]:
        return [self.kind, self.saturation_alarms]

    def with_normal(self, labels: tuple[str, ...]) -> Self:
        return self.replace(normal=labels)

    def facts(self) -> dict[str, JsonValue]:
        return {"threshold": self.threshold, "normal": list(self.normal)}

    def summary(self) -> dict[str, str]:
        normal = {"Normal": ", ".join(self.normal)} if self.normal else {}
        alarm = f"at a distance above {self.threshold:,}, which is a score of 1"
        return {"Alarm": alarm + ", or at an input out of range" * self.saturation_alarms, **normal}
