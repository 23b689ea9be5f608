"""All that a model's size and speed depend on, known before it is trained."""

from dataclasses import dataclass
from typing import Self

from lufe_edge.model import Bits, Model, Signal
from lufe_edge.model.heads.decision import Decision, score_count

AVR_MAX_TABLE = 32_767  # an object's size must fit a 16-bit ptrdiff_t
AVR_TABLE_REACH = 65_536  # LPM takes a 16-bit address, and the linker does not warn of more
AVR_TABLE_ROOM = AVR_TABLE_REACH - 2048  # the vectors and the core's own tables come first

CONVERSION_BYTES = 12  # a lufe_conversion_t


@dataclass(frozen=True)
class Shape:
    n_inputs: int
    n_centres: int  # 0 for a linear model
    n_classes: int
    decision: Decision
    bits: Bits
    n_curved: int = 0
    signal: Signal | None = None  # with only the selected features
    label_size: int = 16  # bytes of the longest label, with its terminator

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(
            len(model.features),
            len(model.scorer.kernel.centres) if model.scorer.kind == "rbf" else 0,
            len(model.classes),
            model.head.decision,
            model.bits,
            int(model.conversion.curved.sum()),
            model.front if isinstance(model.front, Signal) else None,
            max(len(label.encode()) for label in model.classes) + 1,
        )

    @property
    def kind(self) -> str:
        return "table" if self.signal is None else "signal"

    @property
    def n_scores(self) -> int:
        return score_count(self.decision, self.n_classes)

    @property
    def n_basis(self) -> int:
        """The terms of one score."""
        return self.n_centres or self.n_inputs

    @property
    def basis_bits(self) -> Bits:
        return 16 if self.n_centres else self.bits

    @property
    def tables(self) -> dict[str, int]:
        """The bytes of each table that a prediction reads."""
        return {
            "input scales": self.n_inputs * CONVERSION_BYTES,
            "centres": self.n_centres * self.n_inputs * self.bits // 8,
            "weights": self.n_scores * self.n_basis * self.basis_bits // 8,
            "biases": self.n_scores * 4,
        }

    @property
    def label_bytes(self) -> int:
        return self.n_classes * self.label_size
