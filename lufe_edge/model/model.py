"""A front, a conversion, a scorer and a head, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.errors import LufeError
from lufe_edge.model import codecs, records
from lufe_edge.model.adapters import Adapter, AnyAdapter, Examples
from lufe_edge.model.conversion import Conversion, Scaling
from lufe_edge.model.fields import Part, require
from lufe_edge.model.flags import Flag
from lufe_edge.model.fronts import AnyFront
from lufe_edge.model.guard import Guard
from lufe_edge.model.heads import AnyHead, Fields
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, AnyFloatScorer, AnyScorer, Bits


class FloatModel(Part):
    scaling: Scaling
    scorer: AnyFloatScorer

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.scorer.n_inputs == len(self.scaling.scale), "the scorer has the wrong width")
        return self

    def scores(self, values: Floats) -> Floats:
        return self.scorer.scores(self.scaling.apply(values))


@dataclass(frozen=True)
class Answers:
    """One answer for each row, or for each window of a signal."""

    rows: Ints  # the input row that completed each answer
    fields: Fields  # the head's, which are also attributes: `answers.flags`
    inputs: Ints  # answers x features, quantised
    scores: Ints  # answers x scores
    novelty: Floats | None = None  # the guard's score, which only the host reports
    spans: Ints | None = None  # the first and last row of each sound, which only the host knows

    def __len__(self) -> int:
        return len(self.rows)

    def __getattr__(self, name: str) -> Ints:
        if name == "fields" or name not in self.fields:
            raise AttributeError(name)
        return self.fields[name]


_ROWS_AT_ONCE = 2048  # bounds the memory that kernel values take


class Model(Part):
    """A front, a conversion, a scorer and a head, with names for its columns."""

    columns: tuple[str, ...]  # every feature column of the training data, in order
    features: tuple[str, ...]  # the selected ones, in the order that the device takes them
    label_column: str | None = None
    group_column: str | None = None
    recording_column: str | None = None
    gap_markers: tuple[str, ...] = ()  # these let later data be read as the training data was
    line_channels: int | None = None
    wav_bits: Literal[1, 16, 24, 32] | None = None  # the scale of WAV samples; None: as stored
    units: tuple[tuple[str, str], ...] = ()  # inputs, each with the unit that training stated
    path_pattern: str | None = None  # what --path was
    renames: tuple[tuple[str, str], ...] = ()  # classes' old names, each with its new one
    front: AnyFront
    conversion: Conversion
    scorer: AnyScorer
    head: AnyHead
    guard: Guard | None = None
    adapter: AnyAdapter | None = None
    floating: FloatModel
    training: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies it); for people to read
    # Whether its C takes updates. That is a choice of each build, so no file or hash holds it.
    updatable: bool = Field(default=False, exclude=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("columns", "features", "inputs"):
            names = getattr(self, name)
            require(len(set(names)) == len(names), f"{name} holds a name twice")
        require(set(self.inputs) <= set(self.columns), "an input is not among the columns")
        self.scorer.check_inputs(self.conversion)
        if self.guard is not None:
            self.guard.check(self.conversion, self.bits, self.front.n_watched)
        if self.adapter is not None:
            self.adapter.check(self)
        else:
            require(self.head.with_added(()) is self.head, "only an adapter can add a class")
        twin = self.floating.scorer
        require(
            self.front.gives(len(self.features))
            and len(self.features) == len(self.conversion) == twin.n_inputs
            and self.head.n_scores == self.scorer.n_scores == twin.n_scores
            and self.scorer.kind == twin.kind,
            "the parts do not belong together",
        )
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that the device is given: the features, or a signal's channels."""
        return self.front.input_names(self.features)

    @property
    def input_conversion(self) -> Conversion:
        """The conversion of `inputs`, which gives each its range."""
        return self.front.input_conversion(self.conversion)

    @property
    def conversions(self) -> list[Conversion]:
        """Every one that the device carries."""
        channels = self.guard.channels if self.guard else None
        return [
            self.input_conversion,
            self.conversion,
            *([channels.conversion] if channels else []),
        ]

    @property
    def indices(self) -> tuple[int, ...]:
        """Where each of `inputs` stands in a full-width row."""
        place = {name: index for index, name in enumerate(self.columns)}
        return tuple(place[name] for name in self.inputs)

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels that it can answer with. A model that gives numbers has none."""
        return self.head.label_names

    @property
    def bits(self) -> Bits:
        return self.scorer.bits

    @cached_property
    def encoded(self) -> codecs.Encoded:
        return codecs.encode(self.model_dump(mode="json", exclude_defaults=True))

    @property
    def hash(self) -> str:
        """16 hex digits that change when, and only when, the device's answers could."""
        return self.encoded.hash

    def answer(
        self, values: Floats, starts: Bools | None = None, *, use_float: bool = False
    ) -> Answers:
        """What the device answers to rows of `inputs`, or what the float model would.

        `starts` marks the samples at which a signal begins anew.
        """
        starts = np.zeros(len(values), bool) if starts is None else starts
        features = self.front.extract(values, starts, self.conversion)
        if use_float:
            exact = np.vstack([self.floating.scores(part) for part in _in_parts(features.values)])
            scores = nearest((exact * self.scorer.unit).clip(-MAX_SCORE, MAX_SCORE))
        else:
            exact = None
            scores = np.vstack([self.scorer.scores(part) for part in _in_parts(features.inputs)])
        flags, novelty = features.flags, None
        if self.guard is not None:
            novelty = self.guard.novelty(features)
            flags = flags | Flag.UNKNOWN * (novelty > 1)
        fields = self.fields_of(features.inputs, scores, flags, exact)
        return Answers(features.rows, fields, features.inputs, scores, novelty, features.spans)

    def fields_of(
        self, inputs: Ints, scores: Ints, flags: Ints, exact: Floats | None = None
    ) -> Fields:
        """The head's answer, as the adapter moves it."""
        if self.adapter is None or not self.adapter.learnt:
            return self.head.answer(scores, flags, exact)
        return self.adapter.answer(self, inputs, scores, flags, exact)

    def required_adapter(self) -> Adapter:
        if self.adapter is None:
            raise LufeError(
                "This model is not adaptable",
                "Train it again with --adaptable; adding --like and its file keeps its recipe",
            )
        return self.adapter

    def learning(self, examples: Examples) -> Self:
        """The model once it has learnt these, in this order, as a chip would."""
        adapter = self.required_adapter()
        adapter.learn(self, state := adapter.state(), examples)
        return self._holding(state.tobytes())

    def forgetting(self) -> Self:
        return self._holding(b"") if self.adapter and self.adapter.learnt else self

    @property
    def learner_id(self) -> int:
        """Marks what it learns as its own. It is the start of its hash with nothing learnt."""
        return int(self.forgetting().hash[:8], 16)

    def saved_learning(self) -> bytes:
        """What `model_save` gives on a chip."""
        contents = self.required_adapter().contents
        return records.Record(records.LEARNT, self.learner_id, contents).encode()

    def restoring(self, saved: bytes) -> Self | None:
        """With that learning in place of its own. None if it is damaged, or another model's."""
        record = records.Record.decode(saved)
        if record is None or (record.kind, record.id) != (records.LEARNT, self.learner_id):
            return None
        try:
            return self._holding(record.contents)
        except ValueError:
            return None

    def _holding(self, contents: bytes) -> Self:
        adapter = self.required_adapter().holding(contents)
        return self.replace(adapter=adapter, head=self.head.with_added(adapter.added_classes))


def _in_parts(rows: Floats | Ints) -> Sequence[np.ndarray]:
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
