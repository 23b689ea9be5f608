"""The boards whose cores cannot be had offline: their processors, and stand-ins for the cores."""

import subprocess
from pathlib import Path

import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen import model_sources
from lufe_edge.codegen.cost import Shape, firmware_bound, model_bound
from lufe_edge.codegen.packages import export
from lufe_edge.device.build.diagnosis import explain_build
from lufe_edge.device.link.client import Device
from lufe_edge.device.run.native import open_pipes
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged, write_atomically
from tests.link.rig import assert_same
from tests.models import extreme_rows, random_model, random_signal_model
from tests.support import STRICT, require
from tests.targets.parity import checked_answers
from tests.targets.tools import require_target

STAND_INS = Path(__file__).parent / "stand_ins"
LINK = packaged("firmware") / "lib" / "lufe_link"


def firmware_c(model, folder):
    """The compiler's arguments for all of the firmware but its main.cpp."""
    for name, text in model_sources(model).items():
        write_atomically(folder / name, text)
    includes = folder, LINK, LINK.with_name("lufe")
    return [f"-I{path}" for path in includes], [*folder.glob("*.c"), *LINK.glob("*.c")]


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4", "rv32", "xtensa", "esp32"])
def test_the_firmwares_c_compiles_with_each_32_bit_compiler(cpu, tmp_path):
    require_target(cpu)
    includes, sources = firmware_c(random_model(centres=4), tmp_path)
    named = '-DLUFE_BUILD="board/core"'
    command = [*TARGETS[cpu].compile_command(), *STRICT, named, *includes, "-c", *sources]
    subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "flag"),
    [("xiao", "-mfloat-abi=softfp"), ("pico2", "-mfloat-abi=softfp"), ("teensy", "-O2")],
)
def test_parity_holds_where_a_core_compiles_otherwise_than_verify(board, flag):
    model = random_model(k=7, centres=9)
    checked_answers(find_board(board).cpu, model, extreme_rows(model, 100), flags=[flag])


def test_an_esp8266_needs_ram_for_its_tables():
    board = find_board("esp8266")
    small, large = (Shape.of(random_model(k=50, centres=n)) for n in (10, 110))
    assert firmware_bound(large, board).ram - firmware_bound(small, board).ram > 100 * 50 * 2


UNO_R4_LAYOUT = """
MEMORY { RAM : ORIGIN = 0x20000000, LENGTH = 32K }
SECTIONS {
  .bss : { *(.bss*) } > RAM
  .heap (NOLOAD) : { . += 8192; } > RAM
  .stack_dummy 0x20008000 - 256 - 1024 (NOLOAD) : { . += 1024; } > RAM
  .vector_table 0x20008000 - 256 (NOLOAD) : { . += 256; } > RAM
}
"""


@pytest.mark.parametrize("name", ["uno-r4", "uno-r4-wifi"])
def test_what_fits_an_uno_r4_links_and_what_does_not_gets_its_true_size(name, tmp_path):
    """The real linker, with the RAM laid out as the core's fsp.ld and bsp_cfg.h have it."""
    require("arm-none-eabi-gcc")
    board, shape = find_board(name), Shape.of(random_model())
    (tmp_path / "r4.ld").write_text(UNO_R4_LAYOUT)

    def linked(size):
        command = ["arm-none-eabi-gcc", "-nostdlib", "-Tr4.ld", "-xc", "-"]
        source = f"char variables[{size}];"
        return subprocess.run(command, input=source, cwd=tmp_path, capture_output=True, text=True)

    room = board.ram - firmware_bound(shape, board).ram + model_bound(shape, board).ram
    assert linked(room + 4260).returncode == 0  # with the variables of the core and the serial loop
    for size in 23_400, 25_000, 40_000:
        error = explain_build(linked(size).stderr, board, tmp_path)
        assert (error.needed, error.available) == (size, 23_296)


@pytest.mark.slow
def test_a_long_request_fits_the_queue_of_an_esp32s_native_usb(tmp_path):
    require("cc", "c++")
    model = random_model(k=100)  # a request is over 400 bytes
    includes, sources = firmware_c(model, tmp_path)
    subprocess.run(["cc", *includes, "-c", *sources], cwd=tmp_path, check=True)
    rows = extreme_rows(model, 30)

    def answers(*flags):
        main = packaged("firmware") / "src" / "main.cpp"
        core = f"-I{STAND_INS / 'arduino-esp32'}"
        inputs = [main, *tmp_path.glob("*.o")]
        subprocess.run(["c++", *flags, core, *includes, *inputs], cwd=tmp_path, check=True)
        with open_pipes(tmp_path / "a.out") as pipes:
            return Device(pipes, model).answer(rows)

    assert_same(answers("-DARDUINO_ARCH_ESP32"), model.answer(rows))
    with pytest.raises(LufeError, match="status 3"):
        answers()  # which leaves the queue at its usual size


def esp_idf_example(folder, rate, **microseconds):
    """The compiler's result, with the program left as `folder / "app"`."""
    require("cc")
    model = random_signal_model()
    export(model.replace(front=model.front.replace(rate=rate)), folder, "gestures", "esp-idf")
    options = "-DESP_PLATFORM", f"-I{STAND_INS / 'esp-idf'}", f"-I{folder / 'src'}"
    times = (f"-D{name.upper()}={value}" for name, value in microseconds.items())
    command = ["cc", *STRICT, *options, *times, *folder.rglob("*.c"), "-o", folder / "app"]
    return subprocess.run(command, capture_output=True, text=True)


def run_app(folder):
    return subprocess.run([folder / "app"], capture_output=True, check=True, timeout=60, text=True)


@pytest.mark.parametrize(("rate", "turn", "slow_turn"), [(100, 1000, 25000), (16000, 10, 100)])
def test_the_esp_idf_example_keeps_its_rate_though_printing_is_slow(
    rate, turn, slow_turn, tmp_path
):
    """At 16 kHz the period is no whole number of microseconds."""
    esp_idf_example(tmp_path, rate, turns=rate, turn=turn, slow_turn=slow_turn).check_returncode()
    assert int(run_app(tmp_path).stderr) == 1_000_000


def test_the_esp_idf_example_refuses_a_period_below_the_timers_50_microseconds(tmp_path):
    built = esp_idf_example(tmp_path, 44100, turns=1, turn=1, slow_turn=1)
    assert built.returncode
    assert "esp_timer cannot keep more than 20,000 samples a second" in built.stderr


def test_the_esp_idf_example_counts_each_long_stall_and_does_not_catch_up(tmp_path):
    esp_idf_example(tmp_path, 100, turns=100, turn=1000, slow_turn=500_000).check_returncode()
    assert run_app(tmp_path).stdout.splitlines() == [f"overrun {n}" for n in range(1, 11)]
