"""How the user asks for a signal to be cut into windows."""

from dataclasses import dataclass
from typing import Self

from lufe_edge.errors import LufeError
from lufe_edge.model import Model, Signal
from lufe_edge.model.fronts.window import MAX_CHANNELS, MAX_WINDOW


@dataclass(frozen=True)
class Windowing:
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
        for flag, value, low, high in (
            ("--window", window, 2, MAX_WINDOW),
            ("--hop", hop, 1, window),
            ("--max-channels", max_channels, 1, MAX_CHANNELS),
        ):
            if value is not None and not low <= value <= high:
                raise LufeError(f"{flag} cannot be {value}", f"Give {low} to {high:,}")
        return cls(window, hop, max_channels)

    @classmethod
    def like(cls, model: Model, max_channels: int | None = None) -> Self | None:
        """As the model's: None for a model of a table."""
        front = model.front
        return cls(front.window, front.hop, max_channels) if isinstance(front, Signal) else None
