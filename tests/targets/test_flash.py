"""PlatformIO and avrdude, through real bootloaders on simulated boards."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import serial

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape
from lufe_edge.device import flashing
from lufe_edge.device.build import firmware
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.build.fit import TooBig
from lufe_edge.device.build.project import Project, Toolchain, platformio_environment
from lufe_edge.device.link.client import connect
from lufe_edge.device.link.ports import UsbPort
from lufe_edge.device.run.simulator import simulate
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged
from lufe_edge.model import load, save
from tests.models import extreme_rows, random_model
from tests.support import lufe
from tests.targets.tools import require_arduino

UNO = find_board("uno")
SYSTEM = ("--toolchain", "system")

# The official AVR platform has PlatformIO toggle DTR and RTS before an upload, unless told not to.
FLUSH_BEFORE_UPLOAD = """
Import("env")
if not env.BoardConfig().get("upload.disable_flushing", False):
    env.AddPreAction("upload", lambda target, source, env: env.FlushSerialBuffer("$UPLOAD_PORT"))
"""


@pytest.fixture(autouse=True)
def _tools():
    require_arduino()


@pytest.fixture
def model_file(tmp_path):
    save(random_model(), tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    require_arduino()
    return build_firmware(random_model(), UNO, tmp_path_factory.mktemp("usual"))


@contextmanager
def simulate_command(*arguments):
    command = [sys.executable, "-m", "lufe_edge", "simulate", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.slow
def test_train_simulate_flash_and_stream_give_what_predict_gives(model_file, tmp_path):
    rng = np.random.default_rng(0)
    classes = np.arange(90) % 3
    readings = rng.normal(size=(3, 8))[classes] + rng.normal(size=(90, 8)) / 2
    lines = [",".join([*(f"s{i}" for i in range(8)), "label"])]
    for row, label in zip(readings, np.array(["idle", "walk", "Größe"])[classes], strict=True):
        lines.append(",".join([*map(str, row), label]))
    data, model = tmp_path / "data.csv", tmp_path / "trained.json"
    data.write_text("\n".join(lines) + "\n", encoding="utf-8")
    lufe("train", data, "-o", model, "-k", 4, "--kernel", "linear", "--effort", "quick")

    with simulate_command(model_file, "--board", "uno", "--fast") as port:
        with connect(port, load(model_file)) as device:
            assert device.model.hash == load(model_file).hash
        flashed = lufe("flash", model, "--board", "uno", "--port", port)
        streamed = lufe("stream", model, data, "--port", port).stdout
        verified = json.loads(lufe("verify", model, data, "--port", port, "--json").stdout)
        summary = lufe("verify", model, data, "--port", port, "--rows", 5).stdout

    assert f"{port} runs model {load(model).hash}" in flashed.stdout
    assert "warning" not in flashed.stderr
    assert streamed == lufe("predict", model, data).stdout
    assert {line.split(",")[0] for line in streamed.splitlines()[1:]} == {"idle", "walk", "Größe"}
    assert (verified["rows"], verified["mismatches"]) == (90, 0)
    assert 50 < verified["mean_microseconds"] <= verified["microseconds"] < 2000
    block = dict(line.split(maxsplit=1) for line in map(str.strip, summary.splitlines()[-6:]))
    assert re.fullmatch(r"\d+ us per answer, and \d+ us at most", block.pop("Time"))
    assert re.fullmatch(r"arduino-avr@1\.8\.\d+", block.pop("Core"))
    assert block == {"Board": "uno", "Hash": load(model).hash, "Rows": "5", "Mismatches": "0"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("mega", random_model(k=3, n_classes=12)),
        ("nano-old", random_model(k=2, classes=["a" * 200, "b", "c"], bits=8)),
    ],
    ids=["mega", "nano-old"],
)
def test_other_bootloaders_and_the_room_left_for_the_stack(name, model, tmp_path):
    board = find_board(name)
    build = build_firmware(model, board, tmp_path, baud=250_000)
    assert "warning" not in build.log
    rows = extreme_rows(model, 20)
    with simulate(board, paced=False) as simulated:
        assert flashing.upload_and_confirm(build, model, simulated.port, 250_000) == simulated.port
        with connect(simulated.port, model, baud=250_000) as device:
            assert np.array_equal(device.answer(rows).scores, model.answer(rows).scores)
        assert 20 < simulated.deepest_stack() <= build.stack_bytes


@pytest.mark.slow
def test_confirming_follows_a_moving_port_and_checks_the_hash(usual, tmp_path, monkeypatch):
    model = random_model()
    with simulate(UNO, usual.image, paced=False) as board:
        old = UsbPort(str(tmp_path / "gone"), "Uno", "2341:0043", "serial")
        sightings = iter([[], [old]])
        moved = [replace(old, name=board.port)]
        monkeypatch.setattr(flashing, "usb_ports", lambda: next(sightings, moved))
        assert flashing.confirm(model, UNO, old.name, 115200, [old]) == board.port

        monkeypatch.setattr(flashing, "RETURN_SECONDS", 0.5)
        with pytest.raises(LufeError, match=f"Uploaded, but not confirmed.*{model.hash}"):
            flashing.confirm(random_model(1), UNO, board.port, 115200, [])


@pytest.mark.slow
def test_the_wrong_chip_is_named(model_file, tmp_path):
    text = (packaged("boards") / "uno.toml").read_text().replace("atmega328p", "atmega328")
    (tmp_path / "other.toml").write_text(text)
    with simulate(UNO) as board:
        options = "--board", tmp_path / "other.toml", "--port", board.port, *SYSTEM
        message = lufe("flash", model_file, *options, status=2).stderr
    assert f"The chip on {board.port} is not that of other" in message


def test_a_bad_port_is_reported_before_building(model_file, tmp_path):
    options = model_file, "--board", "uno", *SYSTEM, "--port"
    missing = lufe("flash", *options, tmp_path / "none", status=2).stderr
    with simulate(UNO) as board, serial.Serial(board.port, exclusive=True):
        busy = lufe("flash", *options, board.port, status=2).stderr
    assert "There is no port" in missing
    assert "is busy" in busy
    assert "Building" not in missing + busy


@pytest.mark.slow
def test_build_only_keeps_a_project_and_overwrites_nothing(model_file, tmp_path):
    options = model_file, "--board", "leonardo", "--build-only", *SYSTEM, "-o", tmp_path / "a b"
    assert "of 28,672 bytes" in lufe("flash", *options).stdout
    assert (tmp_path / "a b/.pio/build/leonardo/firmware.hex").read_text().startswith(":")
    assert "new or empty folder" in lufe("flash", *options, status=2).stderr
    assert not list(packaged("firmware").rglob(".pio"))


@pytest.mark.slow
def test_platformios_toolchain_uses_the_boards_settings_and_reaches_a_pty(tmp_path, monkeypatch):
    # A platform and a core folder that are already on this computer leave nothing to download.
    Project(tmp_path / "tools", UNO, Toolchain.SYSTEM)
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "tools/.pio/core"))
    monkeypatch.setenv("PLATFORMIO_BUILD_FLAGS", "--no-such-flag")
    monkeypatch.setenv("PLATFORMIO_BUILD_DIR", str(tmp_path / "elsewhere"))
    platform = f"symlink://{tmp_path / 'tools/system-avr'}"
    flags = ("-DSERIAL_RX_BUFFER_SIZE=256",)
    (tmp_path / "flush.py").write_text(FLUSH_BEFORE_UPLOAD)
    settings = "lib_ldf_mode = deep", f"extra_scripts = {tmp_path / 'flush.py'}"
    changes = {"platform": platform, "build_flags": flags, "settings": settings}
    board = UNO.model_copy(update=changes)
    build = build_firmware(random_model(), board, tmp_path / "build", "platformio")
    assert build.image.suffix == ".hex"
    assert build.ram_bytes > 256 + 64
    assert "Finder ~ deep" in build.log

    with simulate(UNO, paced=False) as simulated:
        with pytest.raises(LufeError, match="Inappropriate ioctl"):
            build.upload(simulated.port)
        attached = flashing.as_attached(board, simulated.port)
        build = build_firmware(random_model(), attached, tmp_path / "build", "platformio")
        flashing.upload_and_confirm(build, random_model(), simulated.port, 115200)


def test_telemetry_is_off_whatever_was_set(monkeypatch):
    monkeypatch.setenv("PLATFORMIO_SETTING_ENABLE_TELEMETRY", "yes")
    settings = subprocess.check_output(
        [sys.executable, "-m", "platformio", "settings", "get", "enable_telemetry"],
        env=platformio_environment(),
        text=True,
    )
    assert settings.splitlines()[-1].split()[:2] == ["enable_telemetry", "No"]


@pytest.mark.slow
def test_a_baud_rate_that_the_uart_cannot_make_warns_and_too_much_flash_exits_1(tmp_path):
    save(random_model(k=64, centres=200), tmp_path / "big.json")  # the model alone would fit
    options = "--board", "uno", "--build-only", *SYSTEM, "--baud", 460_800
    message = lufe("flash", tmp_path / "big.json", *options, status=1).stderr
    assert "runs at 500000 baud, not 460800" in message
    assert "bytes of flash, and uno has 32,256" in message


@pytest.mark.slow
def test_firmware_whose_stack_would_overflow_is_refused(tmp_path):
    with pytest.raises(TooBig, match="of RAM with its stack, and uno has 2,048"):
        build_firmware(random_model(k=2, centres=900), UNO, tmp_path)


@pytest.mark.slow
def test_a_fast_line_gets_a_larger_buffer_only_from_spare_ram(usual, tmp_path):
    model = random_model()
    assert build_firmware(model, UNO, tmp_path, baud=500_000).ram_bytes == usual.ram_bytes + 192
    tight = UNO.model_copy(update={"ram": usual.ram_bytes + usual.stack_bytes})
    assert firmware._buffer_flags(500_000, Shape.of(model), tight) == []


def test_the_system_toolchain_is_for_avr_only(model_file):
    options = "--board", "esp32dev", "--build-only", *SYSTEM
    assert "Use --toolchain platformio" in lufe("flash", model_file, *options, status=2).stderr
