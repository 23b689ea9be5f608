"""The simulated board behaves as the chip does."""

import time

import pytest
import serial

from lufe_edge.boards import find_board
from lufe_edge.device.build.firmware import build_sketch
from lufe_edge.device.run.simulator import simulate
from lufe_edge.errors import LufeError
from tests.targets.tools import require_arduino

UNO = find_board("uno")

# Echoes, except that '!' makes it deaf for a while, and '?' makes it busy.
SKETCH = """
#include <Greeting.h>
#include <util/delay.h>

void setup() { Serial.begin(115200); Serial.println(greeting()); }

void loop() {
  int byte = Serial.read();
  if (byte == '!') { noInterrupts(); _delay_ms(100); interrupts(); }
  else if (byte == '?') delay(100);
  else if (byte >= 0) Serial.write(byte);
  if (byte == '!' || byte == '?') { delay(1); Serial.println(Serial.available()); }
}
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    require_arduino()
    folder = tmp_path_factory.mktemp("a path with spaces")
    for name, text in {
        "echo/echo.ino": SKETCH,
        "Greeting/Greeting.h": "const char *greeting();",
        "Greeting/Greeting.cpp": 'const char *greeting() { return "hello"; }',
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return build_sketch(folder / "echo", UNO, folder / "the build", [folder / "Greeting"]).image


@pytest.fixture
def running(image):
    with (
        simulate(UNO, image, paced=False) as board,
        serial.Serial(board.port, 115200, timeout=60) as port,
    ):
        assert port.readline() == b"hello\r\n"
        yield board, port


@pytest.mark.slow
def test_opening_the_port_and_the_button_both_reset_it(running):
    board, port = running
    before = board.clock().seconds
    board.reset()
    assert port.readline() == b"hello\r\n"
    assert board.clock().seconds - before > 1  # the bootloader's wait
    port.close()
    port.open()
    assert port.readline() == b"hello\r\n"


@pytest.mark.slow
def test_a_byte_takes_ten_bit_times(running):
    board, port = running
    message = bytes(range(64, 256)) * 10
    before = board.clock()
    port.write(message)
    assert port.read(len(message)) == message
    after = board.clock()
    busy = (after.seconds - after.waiting) - (before.seconds - before.waiting)
    assert busy == pytest.approx(len(message) * 10 / 115200, rel=0.04)
    assert after.overruns == 0


@pytest.mark.slow
@pytest.mark.parametrize(("command", "kept", "overruns"), [(b"!", 3, 97), (b"?", 63, 0)])
def test_bytes_are_lost_as_on_the_chip(running, command, kept, overruns):
    board, port = running
    port.write(command + b"x" * 100)
    assert int(port.readline()) == kept
    assert board.clock().overruns == overruns


@pytest.mark.slow
def test_an_idle_board_counts_its_time_as_waiting(running):
    board, _ = running
    before = board.clock()
    while (after := board.clock()).seconds < before.seconds + 0.1:
        time.sleep(0.01)
    assert after.waiting - before.waiting > 0.5 * (after.seconds - before.seconds)


def test_a_board_with_no_simulator_gets_the_choices():
    with pytest.raises(LufeError, match=r"no simulator for esp32dev.*uno"):
        simulate(find_board("esp32")).__enter__()
