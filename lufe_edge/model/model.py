"""The deployable model: names and labels round a float and an integer model."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.model.decision import decide, margins
from lufe_edge.model.fields import Part, require
from lufe_edge.model.flags import Flag
from lufe_edge.model.floating import FloatModel
from lufe_edge.model.integer import MAX_SCORE, Bits, IntegerModel
from lufe_edge.model.rounding import nearest
from lufe_edge.model.signal import Signal

_ROWS_AT_ONCE = 2048  # bounds the memory that kernel values take


@dataclass(frozen=True)
class Answers:
    """One answer for each row, or for each window of a signal."""

    rows: Ints  # the input row that completed each answer
    classes: Ints
    confidence: Ints  # percent; zero from a model with no calibration
    flags: Ints
    inputs: Ints  # answers x features, quantised
    scores: Ints  # answers x scores

    def __len__(self) -> int:
        return len(self.rows)


class Model(Part):
    columns: tuple[str, ...]  # every feature column of the training data, in order
    features: tuple[str, ...]  # the selected ones, in the order that the device takes them
    classes: tuple[str, ...]
    label_column: str | None = None
    group_column: str | None = None
    recording_column: str | None = None
    signal: Signal | None = None  # computes the features from raw samples
    floating: FloatModel
    integer: IntegerModel
    training: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies it); for people to read

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("columns", "features", "inputs", "classes"):
            names = getattr(self, name)
            require(len(set(names)) == len(names), f"{name} holds a name twice")
        require(set(self.inputs) <= set(self.columns), "an input is not among the columns")
        floating, integer = self.floating, self.integer
        require(
            len(self.features) == len(integer.conversion) == len(floating.scaling.scale)
            and len(self.classes) == integer.n_classes == floating.n_classes
            and (self.signal is None or len(self.signal.features) == len(self.features))
            and floating.decision == integer.decision
            and (floating.centres is None) == (integer.kernel is None),
            "the names, the float model and the integer model do not belong together",
        )
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that the device is given: the features, or a signal's channels."""
        return self.features if self.signal is None else self.signal.channels

    @property
    def indices(self) -> tuple[int, ...]:
        """Where each of `inputs` stands in a full-width row."""
        place = {name: index for index, name in enumerate(self.columns)}
        return tuple(place[name] for name in self.inputs)

    @property
    def labels(self) -> NDArray[Any]:
        """The classes as Python values: numbers or booleans, if that keeps their spelling."""
        for parse in (int, float, "True".__eq__):
            with suppress(ValueError):
                parsed = np.array([parse(name) for name in self.classes])
                if tuple(map(str, parsed.tolist())) == self.classes:
                    return parsed
        return np.array(self.classes)

    @property
    def kernel(self) -> Literal["linear", "rbf"]:
        return "linear" if self.integer.kernel is None else "rbf"

    @property
    def bits(self) -> Bits:
        return self.integer.bits

    @property
    def n_centres(self) -> int:
        return 0 if self.integer.kernel is None else len(self.integer.kernel.centres)

    @cached_property
    def hash(self) -> str:
        """16 hex digits that change when, and only when, the device's answers could."""
        computed = self.model_dump(
            include={"classes", "signal", "integer"},
            exclude={"signal": {"channels"}, "integer": {"unit"}},
            exclude_defaults=True,  # so that a field added later leaves old hashes alone
        )
        return hashlib.sha256(json.dumps(computed, sort_keys=True).encode()).hexdigest()[:16]

    def answer(
        self, values: Floats, starts: Bools | None = None, *, use_float: bool = False
    ) -> Answers:
        """What the device answers to rows of `inputs`, or what the float model would.

        `starts` marks the samples at which a signal begins anew.
        """
        if self.signal is None:
            rows = np.arange(len(values))
            inputs, flags = self.integer.conversion.from_floats(values)
        else:
            windows = self.signal.windows(values, starts)
            rows, values = windows.rows, windows.features.astype(np.float64)
            inputs, flags = self.integer.conversion.from_integers(windows.features)
            flags = flags | windows.flags
        rule = self.integer.decision, len(self.classes)
        if use_float:
            exact = np.vstack([self.floating.scores(part) for part in _in_parts(values)])
            scores = nearest((exact * self.integer.unit).clip(-MAX_SCORE, MAX_SCORE))
            classes = decide(exact, *rule)
        else:
            scores = np.vstack([self.integer.scores(part) for part in _in_parts(inputs)])
            classes = decide(scores, *rule)
        confidence = np.zeros_like(flags)
        if (calibration := self.integer.calibration) is not None:
            confidence = calibration.confidence(margins(scores, *rule))
            flags = flags | Flag.UNSURE * (confidence < calibration.unsure_below)
        return Answers(rows, classes, confidence, flags, inputs, scores)


def _in_parts(rows: Floats | Ints) -> Sequence[np.ndarray]:
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
