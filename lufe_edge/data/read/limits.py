"""How large data may be. Each limit is checked before the work that it bounds."""

from dataclasses import dataclass

from lufe_edge.errors import LufeError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, count: int, source: str) -> None:
        if count > self.most:
            raise LufeError(f"{source} is past the limit of {self.most:,} {self.unit}", self.remedy)


BYTES = Limit(500_000_000, "bytes, once decompressed", "Use a sample of its rows")
ROWS = Limit(5_000_000, "rows", "Use a sample of them")
COLUMNS = Limit(200_000, "columns", "Check that each row is on a line of its own")
CELLS = Limit(50_000_000, "cells", "Use a sample of its rows, or fewer columns")
FILES = Limit(100_000, "files", "Use a sample of them")
LINE = Limit(5_000_000, "bytes on one line", "Check that each row is on a line of its own")


def check_shape(rows: int, columns: int, source: str) -> None:
    ROWS.check(rows, source)
    COLUMNS.check(columns, source)
    CELLS.check(rows * columns, source)
