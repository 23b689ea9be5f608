"""Linking a program for the ESP32's processor, with LLVM and the ESP8266's linker.

Debian has no gcc for the ESP32. Its clang knows the instruction set, but takes no `-mcpu=esp32`
and misaligns the constants in its objects. So clang stops at bitcode, and this does the rest.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from lufe_edge.device.build.toolchains import find_tool, run_tool

TOOLS = ("llvm-link-22", "llc-22", "llvm-mc-22", "xtensa-lx106-elf-ld")

# No core of QEMU's has both register windows and the instructions for a product's high half.
_PROCESSOR = ("-mcpu=esp32", "-mattr=-mul32high")

# A process starts in no register window, so it needs a call to enter one.
_START = """
.section .literal.start, "ax"
.p2align 2
.Lmain: .long main
.section .text.start, "ax"
.global _start
.p2align 2
_start:
    l32r a4, .Lmain
    callx4 a4
"""

_CONSTANTS = re.compile(r"\t\.literal_position\n((?:\t\.literal .*\n)*)")
_CONSTANT = re.compile(r"\t\.literal (\S+), (.*)")
_ENTRY = re.compile(r"\tentry\t.*\n")


def link(compiler: Sequence[str], inputs: Sequence[str], program: Path) -> None:
    """`inputs` are C files, and the bitcode that `compiler` made of others."""
    folder = program.parent
    joiner, generator, assembler, linker = map(find_tool, TOOLS)
    sources = [name for name in inputs if name.endswith(".c")]
    run_tool([*compiler, "-c", *sources], cwd=folder)
    modules = [f"{Path(name).stem}.bc" if name in sources else name for name in inputs]
    run_tool([joiner, *modules, "-o", "all.bc"], cwd=folder)
    sections = "-function-sections", "-data-sections"
    run_tool([generator, *_PROCESSOR, *sections, "-no-integrated-as", "all.bc"], cwd=folder)
    assembly = folder / "all.s"
    assembly.write_text(_START + _mended(assembly.read_text()))
    assemble = [assembler, "-triple=xtensa", *_PROCESSOR, "-filetype=obj", "all.s", "-o", "all.o"]
    run_tool(assemble, cwd=folder)
    layout = "--no-relax", "--gc-sections", "--entry=_start", "-Ttext-segment=0x400000"
    run_tool([linker, *layout, "all.o", "-o", program], cwd=folder)


def _mended(assembly: str) -> str:
    def aligned(constants: re.Match[str]) -> str:
        """Each function's constants get a section, which the linker puts just before its code."""
        words = _CONSTANT.sub(r"\1: .long \2", constants[1])
        return f'.section .literal.{constants.start()}, "ax"\n.p2align 2\n{words}'

    # Registers are saved to a frame only when the windows run out, as at any interrupt. A write
    # to the bottom of each frame, which takes two bytes of code, lets the runner see its depth.
    return _ENTRY.sub(r"\g<0>\ts32i.n a1, a1, 0\n", _CONSTANTS.sub(aligned, assembly))
