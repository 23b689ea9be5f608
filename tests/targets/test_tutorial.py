"""The tutorial's own commands, with a simulated Uno and MPU-6050 in place of the IDE and a hand."""

import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lufe_edge.codegen.examples import SKETCH_FOLDER
from lufe_edge.device.run.simulator import simulate
from lufe_edge.device.run.sketches import SensorFeed, build_users_sketch
from tests.support import lufe
from tests.targets.test_example import UNO, printed
from tests.targets.tools import require_arduino

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
PORT = "/dev/ttyACM0"
AXES = ["ax", "ay", "az", "gx", "gy", "gz"]
RATE = 100


def commands(home):
    """Those of the numbered steps, in order."""
    steps = "".join(re.findall(r"(?ms)^## \d\..*?(?=^## )", PAGE.read_text(encoding="utf-8")))
    lines = re.findall(r"(?m)^lufe-edge (.*)", steps)
    return [[word.replace("~", str(home)) for word in shlex.split(line)] for line in lines]


def movement(label, n_rows, rng):
    """In the sensor's counts."""
    hertz, sizes = {
        "still": (0, [0, 0, 0, 0, 0, 0]),
        "shake": (5, [6000, 900, 700, 500, 800, 3000]),
        "circle": (1.3, [1500, 1500, 300, 900, 900, 200]),
    }[label]
    angles = 2 * np.pi * hertz * np.arange(n_rows)[:, None] / RATE + rng.uniform(0, 7, 6)
    return np.rint(sizes * np.sin(angles) + rng.normal([0, 0, 4096, 0, 0, 0], 30, (n_rows, 6)))


@contextmanager
def moved(build, rows):
    feed = SensorFeed.on_mpu6050(AXES, rows, RATE).write(build.project.folder / "feed.txt")
    with simulate(UNO, build.image, paced=False, feed=feed) as board:
        yield board.port


def at(port, words):
    return [port if word == PORT else word for word in words]


@pytest.mark.slow
def test_from_the_wires_to_the_examples_answers(tmp_path):
    require_arduino()
    rng = np.random.default_rng(0)
    steps = commands(tmp_path)

    def step(name):
        assert steps[0][0] == name
        return steps.pop(0)

    lufe(*step("logger"), cwd=tmp_path)
    logger = build_users_sketch(tmp_path / "logger", None, UNO, tmp_path / "upload 1")

    made = {label: movement(label, 500, rng) for label in ("still", "shake", "circle")}
    for rows in made.values():
        with moved(logger, rows) as port:
            lufe(*at(port, step("record")), cwd=tmp_path)
    recorded = pd.read_csv(tmp_path / "moves.csv")
    assert np.array_equal(recorded[AXES], np.vstack(list(made.values())))
    assert recorded["label"].unique().tolist() == list(made)

    lufe(*step("train"), cwd=tmp_path)
    later = np.vstack([movement(label, 100, rng) for label in made])
    pd.DataFrame(later, columns=AXES).to_csv(tmp_path / "later.csv", index=False)
    expected = lufe("predict", "moves.json", "later.csv", cwd=tmp_path).stdout.splitlines()
    assert [line.split(",")[0] for line in expected[1::2]] == list(made)

    with moved(logger, later) as port:
        command = [sys.executable, "-m", "lufe_edge", *at(port, step("predict"))]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        live = subprocess.Popen(command, cwd=tmp_path, **pipes)
        assert [live.stdout.readline().rstrip() for _ in expected] == expected
    said = live.communicate(timeout=60)[1]  # the board has been unplugged
    assert re.search(r"Stopped after \d+ answers: The connection to \S+ was lost", said)

    theirs = {label: movement(label, 300, rng)[:, [2, 0, 1, 5, 3, 4]] for label in made}
    for rows in theirs.values():
        with moved(logger, rows) as port:
            lufe(*at(port, step("record")), cwd=tmp_path)
    assert "5 of 'shake'" in lufe(*step("adapt"), cwd=tmp_path).stdout
    adapted = lufe("predict", "friend.json", "friend.csv", cwd=tmp_path).stdout.splitlines()
    assert [line.split(",")[0] for line in adapted[1:]] == np.repeat(list(theirs), 5).tolist()

    lufe(*step("export"), cwd=tmp_path)
    sketch = tmp_path / "Arduino" / "libraries" / "moves" / SKETCH_FOLDER
    example = build_users_sketch(sketch, None, UNO, tmp_path / "upload 2")
    lines = printed(example, SensorFeed.on_mpu6050(AXES, later, RATE), len(expected) - 1)
    answers = [(line.split()[0], "unlike" in line) for line in lines]
    assert answers == [(line.split(",")[0], "unknown" in line) for line in expected[1:]]
    assert not steps
