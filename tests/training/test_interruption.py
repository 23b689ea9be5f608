"""However training ends, its model is kept and its processes are not."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from lufe_edge.cli.commands.train import train
from lufe_edge.model import load
from lufe_edge.training.tasks.classify.task import Classify
from tests.data.samples import CLEAN, HEADER, ROWS, save, text

pytestmark = pytest.mark.slow

RECIPE = {"k": 2, "selector": "anova", "learner": "svm", "kernel": "linear", "effort": "quick"}
SAMPLES = text(HEADER, *sorted(ROWS, key=lambda row: row.rpartition(",")[2]))


class Killed(BaseException):
    """As by the system, when memory runs out."""


@pytest.mark.parametrize(
    ("content", "window"), [(CLEAN, None), (SAMPLES, 2)], ids=["table", "signal"]
)
def test_the_model_is_saved_before_the_references(tmp_path, monkeypatch, content, window):
    def baseline(*_):
        raise Killed

    monkeypatch.setattr(Classify, "baseline", baseline)
    data = save(tmp_path / "data.csv", content)
    with pytest.raises(Killed):
        train(str(data), tmp_path / "model.json", window=window, **RECIPE)
    assert set(load(tmp_path / "model.json").inputs) <= set(HEADER.split(","))


def running_in(group):
    commands = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _, in_group = (process / "stat").read_text().rpartition(")")[2].split()[:3]
            if state != "Z" and int(in_group) == group:
                commands.append((process / "cmdline").read_text())
    return commands


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="lists processes through /proc")
@pytest.mark.parametrize(
    ("command", "number"), [("train -o model.json", "SIGTERM"), ("compare", "SIGKILL")]
)
def test_no_worker_is_left_behind(tmp_path, command, number):
    save(tmp_path / "data.csv", CLEAN)
    words = [sys.executable, "-m", "lufe_edge", *command.split(), "data.csv", "--jobs", "2"]
    journal = ["--journal", "journal"] * (command == "compare")
    with subprocess.Popen([*words, *journal], cwd=tmp_path, start_new_session=True) as run:
        try:
            wait_for(lambda: sum("LokyProcess" in each for each in running_in(run.pid)) == 2)
            run.send_signal(getattr(signal, number))
            assert run.wait() != 0
            wait_for(lambda: not running_in(run.pid))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
