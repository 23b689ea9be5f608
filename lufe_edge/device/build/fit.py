"""How much memory a linked program takes, and refusing a model that a chip cannot hold."""

import struct
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from lufe_edge.boards import Board
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import (
    AVR_MAX_TABLE,
    AVR_TABLE_REACH,
    AVR_TABLE_ROOM,
    eeprom_size,
    stored_bytes,
    table_sizes,
)
from lufe_edge.errors import CheckFailed
from lufe_edge.model import Model

_NOT_MEMORY = (".eeprom", ".fuse", ".lock", ".signature", ".note")

# By name, since some cores mark their constants as writable, or give the free heap a section.
_VARIABLES = (".data", ".bss", ".noinit")

_SYMBOL = struct.Struct("<II8x")  # in a 32-bit ELF file: where its name starts, and its value


@dataclass(frozen=True)
class Footprint:
    flash: int  # bytes of code, constants and initial values
    static_ram: int
    avr_tables_end: int  # the address after an AVR program's last PROGMEM table; 0 elsewhere


def footprint(program: Path) -> Footprint:
    with program.open("rb") as file:
        elf = ELFFile(file)
        sections = [
            section
            for section in elf.iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and not section.name.startswith(_NOT_MEMORY)
        ]
        return Footprint(
            flash=sum(s["sh_size"] for s in sections if s["sh_type"] != "SHT_NOBITS"),
            static_ram=sum(s["sh_size"] for s in sections if s.name.endswith(_VARIABLES)),
            avr_tables_end=_avr_tables_end(elf) if elf["e_machine"] == "EM_AVR" else 0,
        )


def _avr_tables_end(elf: ELFFile) -> int:
    """The linker puts the list of constructors straight after the tables, even an empty list."""
    symbols = elf.get_section_by_name(".symtab")
    assert isinstance(symbols, SymbolTableSection)
    # pyelftools would take longer to parse every symbol than the linker took to write them.
    names, entries = symbols.stringtable.data(), _SYMBOL.iter_unpack(symbols.data())
    [mark] = (value for name, value in entries if names.startswith(b"__ctors_start\0", name))
    return int(mark)


# Refusing a model that a chip cannot hold, before it can give a wrong answer.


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


def check_storage(shape: Shape, board: Board) -> None:
    needed, available = stored_bytes(shape), eeprom_size(board)
    if available is not None and needed > available:
        kept = "its updates" if shape.updatable else "what it learns"
        raise TooBig(needed, f"of EEPROM for {kept}", available, f"{board.id} has")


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
