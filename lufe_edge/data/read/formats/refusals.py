"""What is said of a file that its format's library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager

from lufe_edge.errors import LufeError

SAVE_AS = "Save it as CSV, xlsx, Parquet, WAV, NumPy or MATLAB"


@contextmanager
def parsing(source: str, form: str) -> Iterator[None]:
    """Parsers fail on a damaged file with errors of every type, and all mean the same."""
    try:
        yield
    except (LufeError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".")[:200]
        raise LufeError(
            f"Cannot read {source} as {form}: {reason!r}",
            "Check that it is whole, or save it again as CSV",
        ) from error
