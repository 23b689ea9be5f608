"""The processors that generated C can be run on here: how to compile for each, and how to run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lufe_edge.boards import Board, find_board
from lufe_edge.device.build.toolchains import find_tool, host_compiler, rp2040js, run_tool
from lufe_edge.device.run import esp32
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
    library: Callable[[], Path] | None = None  # finds what the emulator needs before that path
    mcu: str | None = None  # an AVR, which simavr runs
    board_id: str | None = None
    unit: Literal["cycles", "instructions"] | None = None
    ticks_per_unit: float = 1
    clock_hz: int | None = None  # of the usual board, where the unit is cycles

    @property
    def board(self) -> Board | None:
        """The board whose memory a model has to fit, if any."""
        return find_board(self.board_id) if self.board_id else None

    @property
    def cpu(self) -> str:
        """The name that its costs are stated under."""
        return "avr" if self.mcu else self.name

    def compile_command(self) -> list[str]:
        return [*([find_tool(self.compiler)] if self.compiler else host_compiler()), *self.flags]

    def link_program(self, compiler: Sequence[str], inputs: Sequence[str], program: Path) -> None:
        """From C files and objects, which are named as from the program's folder."""
        run_tool([*compiler, *inputs, *self.link, "-o", program], cwd=program.parent)

    def check_tools(self) -> None:
        """Raise `MissingTool` unless it can be compiled for and run here."""
        self.compile_command()
        if self.mcu:
            simavr_program("batch")
        if self.emulator:
            find_tool(self.emulator[0])
        if self.library:
            self.library()

    def run_command(self, program: Path) -> list[str | Path]:
        if self.mcu:
            image = program.with_suffix(".bin")
            run_tool(["avr-objcopy", "-O", "binary", program, image])
            return [simavr_program("batch"), self.mcu, image]
        if self.emulator:
            library = [self.library()] if self.library else []
            return [find_tool(self.emulator[0]), *self.emulator[1:], *library, program]
        return [program]


class _Esp32(Target):
    def link_program(self, compiler: Sequence[str], inputs: Sequence[str], program: Path) -> None:
        esp32.link(compiler, [*inputs, *self.link], program)

    def check_tools(self) -> None:
        super().check_tools()
        for tool in esp32.TOOLS:
            find_tool(tool)


# Arduino cores build with -Os, so that is what is measured.
_SMALL = ("-Os", "-ffunction-sections", "-fdata-sections")
_PRUNED = "-Wl,--gc-sections"
_NEWLIB = ("--specs=nano.specs", "-lm")
_NO_C_LIBRARY = ("-nostdlib", str(RUNNER / "memory.c"), "-lgcc")


def _avr(name: str, mcu: str, board: str) -> Target:
    # As simavr/batch.c does, lift the chip's limits: they are checked afterwards, with figures.
    roomy = "-Wl,--defsym=__stack=0xfeff,--defsym=__TEXT_REGION_LENGTH__=256K"
    link = (_PRUNED, f"{roomy},--defsym=__DATA_REGION_LENGTH__=0xfd00", "-lm")
    flags = (f"-mmcu={mcu}", *_SMALL)
    return Target(
        name, "avr-gcc", flags, link, mcu=mcu, board_id=board, unit="cycles", clock_hz=16_000_000
    )


def _bare(flash: int, ram: int) -> tuple[str, ...]:
    origins = f"-Wl,--defsym=flash_origin={flash:#x},--defsym=ram_origin={ram:#x}"
    return _PRUNED, origins, "-T", str(RUNNER / "bare.ld"), "-nostartfiles"


def _qemu(program: str, shift: str, *machine: str) -> tuple[str, ...]:
    quiet = ("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none")
    return program, "-M", *machine, *quiet, "-semihosting", "-icount", f"shift={shift}", "-kernel"


def _cortex(
    name: str,
    fpu: str | None,
    timer_hz: float,
    *machine: str,
    origins: tuple[int, int] = (0, 0x2000_0000),
) -> Target:
    flags = ("-mfloat-abi=hard", f"-mfpu={fpu}") if fpu else ()
    return Target(
        name,
        "arm-none-eabi-gcc",
        (f"-mcpu={name}", "-mthumb", *flags, *_SMALL),
        (*_bare(*origins), *_NEWLIB),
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
            None,
            16e6,
            "microbit",
            *("-global", f"nrf51-soc.flash-size={_MEMORY}"),
            *("-global", f"nrf51-soc.sram-size={_MEMORY}"),
        ),
        _cortex("cortex-m4", "fpv4-sp-d16", 25e6, "mps2-an386"),
        _cortex("cortex-m7", "fpv5-d16", 25e6, "mps2-an500"),
        _cortex(
            "cortex-m33", "fpv5-sp-d16", 20e6, "mps2-an505", origins=(0x1000_0000, 0x3800_0000)
        ),
        Target(
            "rp2040",
            "arm-none-eabi-gcc",
            ("-mcpu=cortex-m0plus", "-mthumb", "-DPORT_RP2040", *_SMALL),
            (*_bare(0x1000_0000, 0x2000_0000), *_NEWLIB),
            ("node", str(RUNNER / "rp2040.js")),
            rp2040js,
            unit="cycles",
            clock_hz=125_000_000,
        ),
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
        _Esp32(
            "esp32",
            "clang-22",
            ("--target=xtensa", "-ffreestanding", "-emit-llvm", "-fomit-frame-pointer", "-Os"),
            (str(RUNNER / "xtensa_rom.c"), str(RUNNER / "memory.c")),
            ("qemu-xtensa", "-cpu", "de233_fpu"),  # the nearest core with register windows
        ),
    )
}


def find_target(name: str) -> Target:
    if (target := TARGETS.get(name.lower())) is None:
        raise LufeError(
            f"There is no target called {name!r}", f"Choose one of {', '.join(TARGETS)}"
        )
    return target
