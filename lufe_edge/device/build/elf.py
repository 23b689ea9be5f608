"""How much memory a linked program takes."""

import struct
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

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
