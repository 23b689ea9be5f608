"""How long jobs say where they are."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done in it, and its total steps."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@contextmanager
def quietly() -> Iterator[None]:
    """For a trial, whose notices and warnings are not about the user's own model."""
    log = logging.getLogger("lufe_edge")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
