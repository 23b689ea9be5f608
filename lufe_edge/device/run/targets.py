"""The processors that generated C can be run on here: how to compile for each, and how to run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lufe_edge.boards import Board, find_board
from lufe_edge.device.build.toolchains import find_tool, host_compiler, run_tool
from lufe_edge.device.run.simulator import simavr_program
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged

RUNNER = packaged("firmware") / "runner"

_MEMORY = 4 << 20  # of each kind, in bare.ld

# With this shift, QEMU's clock advances 1024 ns for each instruction.
_ARM_SHIFT, _ARM_SECONDS_PER_INSTRUCTION = "10", 1024e-9


@dataclass(frozen=True)
class Target:
    name: str
    compiler: str | None  # None for this computer's
    flags: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()  # takes the program's path as one more argument
    mcu: str | None = None  # an AVR, which simavr runs
    board_id: str | None = None
    unit: Literal["cycles", "instructions"] | None = None
    ticks_per_unit: float = 1

    @property
    def board(self) -> Board | None:
        """The board whose memory a model has to fit, if any."""
        return find_board(self.board_id) if self.board_id else None

    def compile_command(self) -> list[str]:
        return [*([find_tool(self.compiler)] if self.compiler else host_compiler()), *self.flags]

    def check_tools(self) -> None:
        """Raise `MissingTool` unless it can be compiled for and run here."""
        self.compile_command()
        if self.mcu:
            simavr_program("batch")
        if self.emulator:
            find_tool(self.emulator[0])

    def run_command(self, program: Path) -> list[str | Path]:
        if self.mcu:
            image = program.with_suffix(".bin")
            run_tool(["avr-objcopy", "-O", "binary", program, image])
            return [simavr_program("batch"), self.mcu, image]
        if self.emulator:
            return [find_tool(self.emulator[0]), *self.emulator[1:], program]
        return [program]


# Arduino cores build with -Os, so that is what is measured.
_SMALL = ("-Os", "-ffunction-sections", "-fdata-sections")
_PRUNED = "-Wl,--gc-sections"
_NO_C_LIBRARY = ("-nostdlib", str(RUNNER / "memory.c"), "-lgcc")


def _avr(name: str, mcu: str, board: str) -> Target:
    # As simavr/batch.c does, lift the chip's limits: they are checked afterwards, with figures.
    roomy = "-Wl,--defsym=__stack=0xfeff,--defsym=__TEXT_REGION_LENGTH__=256K"
    link = (_PRUNED, f"{roomy},--defsym=__DATA_REGION_LENGTH__=0xfd00", "-lm")
    return Target(name, "avr-gcc", (f"-mmcu={mcu}", *_SMALL), link, (), mcu, board, "cycles")


def _bare(flash: int, ram: int) -> tuple[str, ...]:
    origins = f"-Wl,--defsym=flash_origin={flash:#x},--defsym=ram_origin={ram:#x}"
    return _PRUNED, origins, "-T", str(RUNNER / "bare.ld"), "-nostartfiles"


def _qemu(program: str, shift: str, *machine: str) -> tuple[str, ...]:
    quiet = ("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none")
    return program, "-M", *machine, *quiet, "-semihosting", "-icount", f"shift={shift}", "-kernel"


def _cortex(name: str, flags: tuple[str, ...], timer_hz: float, *machine: str) -> Target:
    return Target(
        name,
        "arm-none-eabi-gcc",
        (f"-mcpu={name}", "-mthumb", *flags, *_SMALL),
        (*_bare(0, 0x2000_0000), "--specs=nano.specs", "-lm"),
        _qemu("qemu-system-arm", _ARM_SHIFT, *machine),
        unit="instructions",
        ticks_per_unit=timer_hz * _ARM_SECONDS_PER_INSTRUCTION,
    )


TARGETS = {
    target.name: target
    for target in (
        Target("native", None, ("-O2", "-DPORT_NATIVE"), ("-lm",)),
        _avr("uno", "atmega328p", "uno"),
        _avr("mega", "atmega2560", "megaatmega2560"),
        _cortex(
            "cortex-m0",
            (),
            16e6,
            "microbit",
            *("-global", f"nrf51-soc.flash-size={_MEMORY}"),
            *("-global", f"nrf51-soc.sram-size={_MEMORY}"),
        ),
        _cortex("cortex-m4", ("-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"), 25e6, "mps2-an386"),
        Target(
            "rv32",
            "riscv64-unknown-elf-gcc",
            ("-misa-spec=2.2", "-march=rv32imc", "-mabi=ilp32", "-ffreestanding", *_SMALL),
            (*_bare(0x8000_0000, 0x8000_0000 + _MEMORY), *_NO_C_LIBRARY),
            _qemu("qemu-system-riscv32", "0", "virt", "-bios", "none"),
            unit="instructions",
        ),
        Target(
            "xtensa",
            "xtensa-lx106-elf-gcc",
            ("-mlongcalls", "-ffreestanding", *_SMALL),
            (
                _PRUNED,
                "-Wl,--entry=main,-Ttext-segment=0x400000",
                str(RUNNER / "xtensa_rom.c"),
                *_NO_C_LIBRARY,
            ),
            ("qemu-xtensa", "-cpu", "lx106"),
        ),
    )
}


def find_target(name: str) -> Target:
    if (target := TARGETS.get(name.lower())) is None:
        raise LufeError(
            f"There is no target called {name!r}", f"Choose one of {', '.join(TARGETS)}"
        )
    return target
