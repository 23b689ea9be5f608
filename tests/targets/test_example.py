"""The exported example on a simulated Uno, with a file on its analogue pins."""

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.packages import export
from lufe_edge.device.link.transport import open_serial
from lufe_edge.device.run.pins import PinFeed, build_example
from lufe_edge.device.run.simulator import simulate
from lufe_edge.errors import LufeError
from tests.models import random_model, random_samples, random_signal_model
from tests.support import require

UNO = find_board("uno")
SIGNAL = random_signal_model(window=20, hop=10, n_classes=5)
SIGNAL = SIGNAL.replace(front=SIGNAL.front.replace(rate=250))
SAMPLES = random_samples(200, len(SIGNAL.inputs), seed=1)
FEED = PinFeed.of(SIGNAL, SAMPLES, UNO)
ON_THE_PINS = np.array(FEED.scales)[:, 0] + np.array(FEED.scales)[:, 1] * FEED.counts


def labels(samples):
    return [SIGNAL.classes[index] for index in SIGNAL.answer(samples).classes]


def printed(folder, count, sketch=None):
    require("avr-gcc")
    build = build_example(SIGNAL, UNO, folder, FEED, sketch)
    assert "warning" not in build.log
    pins, data = FEED.write(folder / "pins.txt"), b""
    with (
        simulate(UNO, build.image, paced=False, pins=pins) as board,
        open_serial(board.port) as port,
    ):
        for _ in range(3000):
            if (data := data + port.read()).count(b"\r\n") >= count:
                break
    return [line.split(" (")[0] for line in data.decode().split("\r\n")[:count]]


@pytest.mark.slow
def test_it_keeps_the_models_rate_and_starts_afresh_after_a_delay(tmp_path):
    """The sixth answer comes with row 69, and a delay of 50 periods follows it."""
    export(SIGNAL, tmp_path / "model", format="arduino", scales=FEED.scales)
    sketch = tmp_path / "model" / "examples" / "ReadSensors" / "ReadSensors.ino"
    pause = "Serial.println(); static int n; if (++n == 6) while (long(micros() - due) < 196000);"
    sketch.write_text(sketch.read_text().replace("Serial.println();", pause))
    sketch.write_text("extern unsigned long due;\n" + sketch.read_text())
    expected = [*labels(ON_THE_PINS[:70]), "overrun 1", *labels(ON_THE_PINS[119:])]
    assert len(set(expected)) > 3
    assert printed(tmp_path, len(expected), sketch) == expected


def test_the_period_and_the_inputs_come_from_the_model(tmp_path):
    for format, path in ("arduino", "ReadSensors.ino"), ("esp-idf", "main.c"):
        export(SIGNAL, tmp_path / format, "shake", format)
        text = next((tmp_path / format).rglob(path)).read_text().replace(" = 4000", " 4000")
        assert "MICROSECONDS_PER_READING 4000" in text
        assert f"values[SHAKE_INPUT_{SIGNAL.inputs[1].upper()}]" in text


def test_counts_go_to_the_pins_as_they_are_and_a_gap_holds():
    feed = PinFeed.of(random_model(k=2), np.array([[0, 1023], [7, np.nan]]), UNO)
    assert (feed.counts.tolist(), feed.scales) == ([[0, 1023], [7, 1023]], [])
    with pytest.raises(LufeError, match="9 inputs, and uno 8 analogue pins"):
        PinFeed.of(random_model(k=9), np.zeros((1, 9)), UNO)
