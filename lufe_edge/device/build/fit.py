"""Refusing a model that a chip cannot hold, before it can give a wrong answer."""

from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import (
    AVR_MAX_TABLE,
    AVR_TABLE_REACH,
    AVR_TABLE_ROOM,
    table_sizes,
)
from lufe_edge.errors import CheckFailed
from lufe_edge.model import Model


class TooBig(CheckFailed):
    def __init__(self, needed: int, of_what: str, available: int, holder: str) -> None:
        self.needed, self.available = needed, available
        super().__init__(
            f"The model needs {needed:,} bytes {of_what}, and {holder} {available:,}",
            "Train with --board to search for one that fits, lower -k or --centres, "
            "use --bits 8, or choose a larger board",
        )


def check_flash(needed: int, available: int, board: str) -> None:
    if needed > available:
        raise TooBig(needed, "of flash", available, f"{board} has")


def check_ram(needed: int, available: int, board: str) -> None:
    if needed > available:
        raise TooBig(needed, "of RAM with its stack", available, f"{board} has")


def check_stack(needed: int, available: int | None, board: str) -> None:
    if available is not None and needed > available:
        raise TooBig(needed, "of stack", available, f"a sketch on {board} has")


def check_avr_reach(tables_end: int) -> None:
    if tables_end > AVR_TABLE_REACH:
        raise TooBig(tables_end, "for tables", AVR_TABLE_REACH, "an AVR reads only the first")


def check_avr_tables(model: Model, flash: int, board: str) -> None:
    """Refuse at once the tables that would not even compile or link."""
    name, size, total = table_sizes(Shape.of(model))
    if size <= AVR_MAX_TABLE and total <= AVR_TABLE_ROOM:
        return  # it can be built, which gives an exact figure
    if total > flash:
        raise TooBig(total, "of flash for its tables alone", flash, f"{board} has")
    if size > AVR_MAX_TABLE:
        raise TooBig(size, f"for its {name}", AVR_MAX_TABLE, "one table on an AVR can have only")
    raise TooBig(total, "for tables", AVR_TABLE_ROOM, "the 64 KiB that an AVR reads has room for")
