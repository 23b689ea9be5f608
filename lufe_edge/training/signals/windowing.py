"""How the user asks for a signal to be cut into windows."""

import logging
from dataclasses import dataclass
from typing import Self

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.model import Front, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS, MAX_WINDOW
from lufe_edge.training.signals.recordings import check_recordings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Windowing:
    """A window that slides. Its methods are the steps in which training on events differs."""

    window: int
    hop: int
    max_channels: int | None = None

    @classmethod
    def of(cls, window: int | None, hop: int | None, max_channels: int | None) -> Self | None:
        """From the user's flags: None for a table of features."""
        if window is None:
            if hop is not None or max_channels is not None:
                raise LufeError(
                    "--hop and --max-channels apply to raw samples", "Add --window, or drop them"
                )
            return None
        hop = window // 2 if hop is None else hop
        check_ranges(
            ("--window", window, 2, MAX_WINDOW),
            ("--hop", hop, 1, window),
            ("--max-channels", max_channels, 1, MAX_CHANNELS),
        )
        return cls(window, hop, max_channels)

    @classmethod
    def of_examples(cls, samples: Table) -> Self:
        """For data in which each recording is one example, and so one window."""
        assert samples.window is not None
        window = min(samples.window, MAX_WINDOW)
        log.info(f"Each recording is one example, so --window is {window:,}")
        check_ranges(("--window", window, 2, MAX_WINDOW))
        return cls(window, window // 2)

    @classmethod
    def of_front(cls, front: Signal, max_channels: int | None) -> Self:
        return cls(front.window, front.hop, max_channels)

    @property
    def flag(self) -> str:
        """One that the user gave, to name in a refusal."""
        return "window"

    def settled(self, samples: Table) -> Self:
        """With whatever was left to be learned from the data."""
        return self

    def check(self, samples: Table, *, needs_every_label: bool = True) -> None:
        check_recordings(samples, self.window, needs_every_label=needs_every_label)

    def front(self, bank: Signal) -> Signal:
        """The bank, as the kind of front that the model will have."""
        return bank

    def cut(self, samples: Table, bank: Signal) -> Table:
        """Samples in which the windows end at the bank's `last_rows`."""
        return samples

    def retakes(self, samples: Table, bank: Signal, seed: int, ends: Ints) -> Ints | None:
        """Other samples to make copies from, for the windows that end at these rows of `cut`."""
        return None

    def for_guard(self, samples: Table, front: Front, seed: int) -> Table:
        """The samples that a guard should take as usual."""
        return samples
