"""How long jobs say where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done in it, and its total steps."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
