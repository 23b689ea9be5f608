"""What a model, or a device that runs it, answers."""

from dataclasses import dataclass

from lufe_edge.arrays import Floats, Ints
from lufe_edge.model.heads import Fields


@dataclass(frozen=True)
class Answers:
    """One answer for each row, or for each window of a signal."""

    rows: Ints  # the input row that completed each answer
    fields: Fields  # the head's, which are also attributes: `answers.flags`
    inputs: Ints  # answers x features, quantised
    scores: Ints  # answers x scores
    novelty: Floats | None = None  # the guard's score, which only the host reports

    def __len__(self) -> int:
        return len(self.rows)

    def __getattr__(self, name: str) -> Ints:
        if name == "fields" or name not in self.fields:
            raise AttributeError(name)
        return self.fields[name]
