"""The logger and the exported example: which pins they read, how often, and what they answer."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.examples import SKETCH_FOLDER, write_logger
from lufe_edge.codegen.packages import export
from lufe_edge.device.build.toolchains import arduino_core
from lufe_edge.device.link.transport import open_serial
from lufe_edge.device.run.simulator import simulate
from lufe_edge.device.run.sketches import SensorFeed, build_users_sketch
from lufe_edge.errors import LufeError
from tests.models import random_model, random_samples, random_signal_model
from tests.support import require
from tests.targets.tools import require_arduino

UNO = find_board("uno")
ESP32, ESP8266 = "CONFIG_IDF_TARGET_ESP32", "ARDUINO_ARCH_ESP8266"
NANO_33 = "ARDUINO_ARDUINO_NANO33BLE"


def at(rate, **shape):
    model = random_signal_model(window=20, hop=10, n_classes=5, **shape)
    return model.replace(front=model.front.replace(rate=rate))


SIGNAL = at(250)
SAMPLES = random_samples(200, len(SIGNAL.inputs), seed=1)
FEED = SensorFeed.on_pins(SIGNAL.inputs, SAMPLES, 250, UNO)
ON_THE_PINS = np.array(FEED.scales)[:, 0] + np.array(FEED.scales)[:, 1] * FEED.counts


def labels(samples):
    return [SIGNAL.classes[index] for index in SIGNAL.answer(samples).classes]


def printed(build, feed, count):
    assert not re.search(r"(?m)^(?!/usr/).*warning", build.log)  # Wire has some of its own
    rows, data = feed.write(build.project.folder / "feed.txt"), b""
    with (
        simulate(UNO, build.image, paced=False, feed=rows) as board,
        open_serial(board.port) as port,
    ):
        for _ in range(30_000):
            if (data := data + port.read()).count(b"\n") >= count:
                break
    return data.decode().splitlines()[:count]


@pytest.mark.slow
def test_a_copy_of_the_example_keeps_the_models_rate_and_starts_afresh_after_a_delay(tmp_path):
    """The sixth answer comes with row 69, and the next reading is made at the time of row 119."""
    require_arduino()
    export(SIGNAL, tmp_path / "unused", "shake", "arduino", scales=FEED.scales)
    sketch = (tmp_path / "unused" / SKETCH_FOLDER).rename(tmp_path / "mine") / "ReadSensors.ino"
    pause = "static int n; if (++n == 6) while (micros() - began < 119 * 4000L); Serial.println();"
    text = sketch.read_text().replace("Serial.println();", pause)
    text = text.replace("metronome.start();", "metronome.start(); began = micros();")
    sketch.write_text("unsigned long began;\n" + text)
    with pytest.raises(LufeError, match=r"includes shake\.h, which is in no library.*MODEL"):
        build_users_sketch(sketch, None, UNO, tmp_path)

    expected = [*labels(ON_THE_PINS[:70]), "overrun 1", *labels(ON_THE_PINS[119:])]
    assert len(set(expected)) > 3
    lines = printed(build_users_sketch(sketch, SIGNAL, UNO, tmp_path), FEED, len(expected))
    assert [line.split(" (")[0] for line in lines] == expected


@pytest.mark.slow
def test_an_mpu6050_that_loses_power_gives_nan_and_is_woken_again(tmp_path):
    """The feed has ten rows for each reading, so that one gap can fall between two readings."""
    require_arduino()
    counts = np.random.default_rng(0).integers(-32768, 32768, (80, 6)).astype(float)
    rows = np.repeat(counts, 10, axis=0)[5:]
    rows[95:195] = rows[505] = np.nan
    build = build_users_sketch(write_logger(tmp_path / "log", "mpu6050"), None, UNO, tmp_path)
    lines = printed(build, SensorFeed.on_mpu6050((), rows, 1000), len(counts))
    assert re.findall("[a-z]+", lines[0]) == ["ax", "ay", "az", "gx", "gy", "gz"]
    read = np.array([[float(cell[3:]) for cell in line.split(",")] for line in lines])
    failed = np.isnan(read).all(axis=1)
    assert np.array_equal(read[~failed], counts[~failed])
    assert failed[10:30].all()
    assert failed[51:62].all()
    assert not failed[np.r_[:10, 32:51, 64:80]].any()


def on_a_core(core, sketch):
    """What the compiler says, or else the pin and the time of each reading in the first second."""
    require("c++")
    library = sketch.parent.parent.parent / "src"
    stand_in = Path(__file__).parent / "stand_ins" / "arduino-pins"
    sources = ["-x", "c++", "-std=gnu++11", sketch, *library.glob("*.c")]
    command = ["c++", f"-D{core}", f"-I{stand_in}", f"-I{library}", *sources]
    built = subprocess.run(command, cwd=sketch.parent, capture_output=True, text=True)
    if built.returncode:
        return built.stderr
    output = subprocess.run([sketch.with_name("a.out")], capture_output=True, text=True).stdout
    return np.array(output.split(), int).reshape(-1, 2)


def example_of(model, folder, **options):
    export(model, folder, format="arduino", **options)
    return folder / SKETCH_FOLDER / "ReadSensors.ino"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("core", "pins"), [(ESP32, [36, 39, 32]), (ESP8266, [17]), (NANO_33, [14, 15, 16])]
)
def test_the_logger_reads_the_boards_own_pins(core, pins, tmp_path):
    read = on_a_core(core, write_logger(tmp_path / "a" / "b" / "logger", "analog"))
    assert read[:, 0].tolist() == 100 * pins


@pytest.mark.slow
def test_the_example_reads_the_boards_own_pins_or_says_that_they_are_too_few(tmp_path):
    nine = example_of(random_model(k=9), tmp_path / "nine")
    assert on_a_core(ESP32, nine)[:9, 0].tolist() == [36, 39, 32, 33, 34, 35, 4, 0, 2]
    for core in NANO_33, ESP8266:
        assert "9 inputs, and this board has too few analogue pins" in on_a_core(core, nine)


@pytest.mark.slow
def test_a_period_of_no_whole_number_of_microseconds_is_kept_on_average(tmp_path):
    times = np.unique(on_a_core(ESP32, example_of(at(44100), tmp_path))[:, 1])
    assert len(times) in (44100, 44101)
    assert np.abs(times - np.arange(len(times)) * 1e6 / 44100).max() < 2


@pytest.mark.slow
def test_sensors_or_a_rate_that_do_not_suit_the_model_do_not_build(tmp_path):
    require("avr-g++")
    core = arduino_core()

    def complaints(sketch):
        folders = core / "cores/arduino", core / "variants/standard", sketch.parents[2] / "src"
        command = ["avr-g++", "-mmcu=atmega328p", "-DF_CPU=16000000L", "-Os", "-std=gnu++11"]
        command += [*(f"-I{each}" for each in folders), "-fsyntax-only", "-x", "c++", sketch]
        return subprocess.run(command, capture_output=True, text=True).stderr

    assert "cannot keep the model's rate" in complaints(example_of(at(2500), tmp_path / "fast"))
    sketch = example_of(SIGNAL, tmp_path / "slow")
    assert complaints(sketch) == ""
    sensors = sketch.with_name("my_sensors.h")
    text = sensors.read_text().replace("SECOND 250", "SECOND 200")
    sensors.write_text(text.replace(f'"{SIGNAL.inputs[1]}"', '"other"'))
    assert "trained at another rate" in (said := complaints(sketch))
    assert "needs a sensor that SENSOR_NAMES in my_sensors.h lacks" in said


def test_the_users_sensors_file_is_checked_copied_and_then_left_alone(tmp_path):
    mine = write_logger(tmp_path / "logger", "analog").with_name("my_sensors.h")
    model = random_model(k=2, names=["z", "x"])
    copy = example_of(model, tmp_path / "lib", sensors=mine).with_name(mine.name)
    example_of(model, tmp_path / "lib", force=True)
    assert copy.read_text() == mine.read_text()

    with pytest.raises(LufeError, match=r"reads 'w', but .* has 'x', 'y', 'z'"):
        example_of(random_model(k=2, names=["w", "x"]), tmp_path / "other", sensors=mine)
    front = SIGNAL.front.replace(channels=["x", "y", "z"])
    with pytest.raises(LufeError, match=r"needs 250 samples a second, but .* takes 100"):
        example_of(SIGNAL.replace(columns=front.channels, front=front), tmp_path, sensors=mine)
    with pytest.raises(LufeError, match="no example that reads a sensors file"):
        export(model, tmp_path / "other", sensors=mine)
    with pytest.raises(LufeError, match="in use already"):
        write_logger(mine.parent, "mpu6050")
    with pytest.raises(LufeError, match="cannot open a sketch called 'my logger'"):
        write_logger(tmp_path / "my logger", "analog")


@pytest.mark.slow
def test_a_fault_in_the_users_sketch_is_given_with_its_line(tmp_path):
    require_arduino()
    (sketch := tmp_path / "mine").mkdir()
    (sketch / "mine.ino").write_text("void setup() {}\nvoid loop() {}\noops\n")
    with pytest.raises(LufeError, match=r"does not compile: mine\.ino:3:.*oops"):
        build_users_sketch(sketch, None, UNO, tmp_path)


def test_counts_go_to_the_pins_as_they_are_and_a_gap_holds():
    feed = SensorFeed.on_pins("ab", np.array([[0, 1023], [7, np.nan]]), 1, UNO)
    assert (feed.counts.tolist(), feed.scales) == ([[0, 1023], [7, 1023]], ())
    with pytest.raises(LufeError, match="7 inputs, and uno has 6 analogue pins"):
        SensorFeed.on_pins("abcdefg", np.zeros((1, 7)), 1, UNO)
