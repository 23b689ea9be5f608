"""All that a model's size and speed depend on. A new kind of part joins a registry here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from lufe_edge.codegen.cost.adapters import NormalShape, OffsetShape, PrototypesShape
from lufe_edge.codegen.cost.bound import (
    Bound,
    ByCpu,
    ExtraShape,
    FrontShape,
    HeadShape,
    ScorerShape,
    Tables,
)
from lufe_edge.codegen.cost.conversion import ColumnsShape, ConversionShape
from lufe_edge.codegen.cost.events import EventsShape
from lufe_edge.codegen.cost.guard import GuardShape
from lufe_edge.codegen.cost.heads import AnomalyShape, ClassShape, ValueShape
from lufe_edge.codegen.cost.scorers import LinearShape, NearestShape, RbfLinearShape, RbfShape
from lufe_edge.codegen.cost.sound import SoundShape
from lufe_edge.codegen.cost.updating import updating_bound
from lufe_edge.codegen.cost.window import WindowShape
from lufe_edge.codegen.tables import total_size
from lufe_edge.model import Bits, Front, Model

T = TypeVar("T")

_FRONTS: dict[str, Callable[[Any, int], FrontShape]] = {
    "columns": ColumnsShape.of,
    "window": WindowShape.of,
    "events": EventsShape.of,
    "sound": SoundShape.of,
}
_SCORERS: dict[str, Callable[[Any], ScorerShape]] = {
    "linear": LinearShape.of,
    "rbf": RbfShape.of,
    "rbf_linear": RbfLinearShape.of,
    "nearest": NearestShape.of,
}
_HEADS: dict[str, Callable[[Any], HeadShape]] = {
    "class": ClassShape.of,
    "anomaly": AnomalyShape.of,
    "value": ValueShape.of,
}
_ADAPTERS: dict[str, Callable[[Any, Bits], ExtraShape]] = {
    "prototypes": PrototypesShape.of,
    "normal": NormalShape.of,
    "offset": OffsetShape.of,
}

# The entry points in model.c, which make room on the stack and call the parts in turn.
_ENTRY = ByCpu(avr=Bound(code=70, stack=10, time=45), plain=Bound(code=50, stack=24, time=16))


@dataclass(frozen=True)
class Shape:
    """A model's cost is that of `calls`, which give an answer with every field and flag."""

    front: FrontShape
    conversion: ConversionShape
    scorer: ScorerShape
    head: HeadShape
    extras: tuple[ExtraShape, ...] = ()
    updatable: bool = False

    @classmethod
    def of(cls, model: Model) -> Self:
        head = _registered(_HEADS, model.head.kind)(model.head)
        extras: list[ExtraShape] = [] if model.guard is None else [GuardShape.of(model.guard)]
        if model.adapter is not None:
            extras.append(_registered(_ADAPTERS, model.adapter.kind)(model.adapter, model.bits))
        return cls(
            front_shape(model.front, len(model.features)),
            ConversionShape.of(model.conversion, model.bits),
            _registered(_SCORERS, model.scorer.kind)(model.scorer),
            head.for_updates() if model.updatable else head,
            tuple(extras),
            model.updatable,
        )

    @property
    def calls(self) -> str:
        return "model_push and model_result" if self.front.keeps_samples else self.head.row_call

    @property
    def table_bytes(self) -> int:
        return total_size(self.tables)

    @property
    def learnt_bytes(self) -> int:
        """Of the adapter's state, as it is saved. 0 if there is no adapter."""
        # Cheaper than all the tables, since a search asks for many shapes' bounds.
        return total_size(
            table for extra in self.extras for table in extra.tables if table.writable
        )

    @property
    def label_bytes(self) -> int:
        return self.head.n_labels * self.head.label_size

    @property
    def tables(self) -> Tables:
        parts = self.front.tables + self.conversion.tables + self.scorer.tables + self.head.tables
        return parts + [table for extra in self.extras for table in extra.tables]

    def bound(self, cpu: str) -> Bound:
        front, answer = self.front.bound(cpu), self._answer(cpu)
        bound = front + answer
        if self.front.runs_apart:
            beneath = self.conversion.from_integers(cpu).stack  # which counts the inputs
            bound = replace(bound, stack=max(beneath + front.stack, answer.stack))
        bound += Bound(state=self.learnt_bytes)
        if self.updatable:
            bound += updating_bound(self.tables, bound, cpu)
        if cpu == "esp32":  # LLVM's code is longer than gcc's, and frames hold register windows
            bound += Bound(code=0.15 * bound.code, stack=64)
        return bound

    def mean_time(self, cpu: str) -> float:
        """A bound on the time for each row or sample, averaged over a long run of them."""
        return self.front.mean_time(cpu) + self._answer(cpu).time / self.front.rows_per_answer

    def _answer(self, cpu: str) -> Bound:
        """From feature values to the answer."""
        conversion = self.conversion
        convert = conversion.from_integers if self.front.keeps_samples else conversion.from_floats
        bound = _ENTRY[cpu] + convert(cpu) + self.head.bound(cpu)
        bound += self.scorer.bound(cpu, self.head.scores_computed)
        return sum((extra.bound(cpu) for extra in self.extras), bound)


def front_shape(front: Front, n_features: int) -> FrontShape:
    return _registered(_FRONTS, front.kind)(front, n_features)


def _registered(registry: Mapping[str, T], kind: str) -> T:
    if kind not in registry:
        raise LookupError(f"No costs are stated for a part of the kind {kind!r}")
    return registry[kind]
