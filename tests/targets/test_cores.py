"""The boards whose cores cannot be had offline: their processors, and stand-ins for the cores."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from lufe_edge.boards import all_boards, find_board
from lufe_edge.codegen import model_sources
from lufe_edge.codegen.cost import Shape, firmware_bound
from lufe_edge.codegen.packages import export
from lufe_edge.device.link.client import Device
from lufe_edge.device.run.native import open_pipes
from lufe_edge.device.run.parity import judge
from lufe_edge.device.run.running import run_on
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged, write_atomically
from tests.link.rig import STRICT, assert_same
from tests.models import extreme_rows, random_model, random_signal_model
from tests.support import require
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
@pytest.mark.parametrize("cpu", sorted({board.cpu for board in all_boards() if not board.avr}))
def test_the_firmwares_c_compiles_for_each_boards_processor(cpu, tmp_path):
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
    require_target(cpu := find_board(board).cpu)
    model = random_model(k=7, centres=9)
    rows = extreme_rows(model, 100)
    run = run_on(cpu, model, rows, flags=[flag])
    assert judge(model, rows, np.arange(100) == 0, None, run).mismatches == {}


def test_an_esp8266_needs_ram_for_its_tables():
    board = find_board("esp8266")
    small, large = (Shape.of(random_model(k=50, centres=n)) for n in (10, 110))
    assert firmware_bound(large, board).ram - firmware_bound(small, board).ram > 100 * 50 * 2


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


def test_the_esp_idf_example_keeps_its_rate_though_printing_is_slow(tmp_path):
    require("cc")
    export(random_signal_model(), tmp_path, "gestures", "esp-idf")
    main = tmp_path / "examples" / "read_sensors" / "main" / "main.c"
    options = "-DESP_PLATFORM", f"-I{STAND_INS / 'esp-idf'}", f"-I{tmp_path / 'src'}"
    sources = main, *tmp_path.glob("src/*.c")
    subprocess.run(["cc", *STRICT, *options, *sources, "-o", tmp_path / "app"], check=True)
    taken = subprocess.run([tmp_path / "app"], capture_output=True, check=True, timeout=60).stderr
    period = re.search(r"#define MICROSECONDS_PER_READING (\d+)", main.read_text())[1]
    assert int(taken) == 100 * int(period)


def test_the_esp_idf_example_counts_each_long_stall_and_does_not_catch_up(tmp_path):
    require("cc")
    export(random_signal_model(), tmp_path, "gestures", "esp-idf")
    options = "-DESP_PLATFORM", "-DSLOW_TURN=500000", f"-I{STAND_INS / 'esp-idf'}"
    sources = f"-I{tmp_path / 'src'}", *tmp_path.rglob("*.c")
    subprocess.run(["cc", *STRICT, *options, *sources, "-o", tmp_path / "app"], check=True)
    printed = subprocess.run([tmp_path / "app"], capture_output=True, check=True, timeout=60).stdout
    assert printed.decode().splitlines() == [f"overrun {n}" for n in range(1, 11)]
