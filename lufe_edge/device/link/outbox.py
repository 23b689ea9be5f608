"""The rows still to be sent to a board, and the earlier ones that a reset would need again."""

from collections.abc import Iterable, Iterator

import numpy as np

from lufe_edge.arrays import Bools, Floats
from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.model.fronts import Feed


class Outbox:
    """Rows are numbered as they are sent, which counts any that the front adds to the data's."""

    def __init__(self, model: Model) -> None:
        self.done = 0  # rows that the device has taken
        self._front = model.front
        self._first = 0  # the number of the first row held
        self._n_given = 0  # rows of the data
        none = np.empty((0, len(model.inputs)))
        self._held = Feed(none, np.empty(0, bool), np.empty(0, np.int64))

    def filling(self, batches: Iterable[tuple[Floats, Bools]]) -> Iterator[None]:
        """Takes in a batch at each step, and at a last one whatever the data's end adds."""
        for values, starts in batches:
            self._add(values, starts, has_ended=False)
            yield
        self._add(self._held.values[:0], self._held.starts[:0], has_ended=True)
        yield

    def __getitem__(self, row: int) -> tuple[bytes, bool]:
        """A row's bytes, and whether it begins a recording."""
        place = row - self._first
        return self._held.values[place].astype("<f4").tobytes(), bool(self._held.starts[place])

    def source(self, row: int) -> int:
        """Its number in the data."""
        return int(self._held.sources[row - self._first])

    def since(self, row: int) -> range:
        return range(row, self._first + len(self._held.starts))

    def due(self) -> set[int]:
        """The rows that get an answer."""
        return set((self._first + self._front.due(self._held.values, self._held.starts)).tolist())

    def rewind(self) -> int:
        """Make the first row that is still needed begin a recording, and return its number."""
        row = self._first_needed()
        self._held.starts[row - self._first :][:1] = True
        return row

    def _add(self, values: Floats, starts: Bools, *, has_ended: bool) -> None:
        held = self._held
        if values.shape != (len(starts), width := held.values.shape[1]):
            raise LufeError(
                f"The values have the shape {values.shape}",
                f"Give {len(starts)} rows, each with the model's {width} inputs",
            )
        spent = self._first_needed() - self._first
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.concatenate([held.values[spent:], values.astype(np.float32)])
        sources = np.append(held.sources[spent:], self._n_given + np.arange(len(starts)))
        self._n_given += len(starts)
        starts = np.concatenate([held.starts[spent:], starts])
        starts[:1] = True
        feed = self._front.feed(values, starts, has_ended=has_ended)
        self._held = Feed(feed.values, feed.starts, sources[feed.sources])
        self._first += spent

    def _first_needed(self) -> int:
        """The first row that an answer still to come rests on."""
        taken = self.done - self._first
        start = int(np.flatnonzero(self._held.starts[: taken + 1]).max(initial=0))
        return self._first + start + self._front.first_needed(self._held.values[start:taken])
