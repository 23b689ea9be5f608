"""However training ends, the earlier model and any draft are kept, and its processes are not."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path

import pytest

from lufe_edge.cli import train as command
from lufe_edge.model import file, load
from lufe_edge.workers import keeping
from tests.data.samples import CLEAN, HEADER, ROWS, save, text
from tests.models import random_model

pytestmark = pytest.mark.slow

RECIPE = {"k": 2, "selector": "anova", "learner": "svm", "kernel": "linear", "effort": "quick"}
_BY_CLASS = sorted(ROWS, key=lambda row: row.rpartition(",")[2])
SAMPLES = text(
    HEADER, *(row for _, row in sorted(enumerate(_BY_CLASS), key=lambda r: r[0] % 20 // 5))
)


@pytest.fixture
def earlier(tmp_path):
    file.save(random_model(), tmp_path / "model.json")
    return (tmp_path / "model.json").read_bytes()


def stop_at(monkeypatch, place):
    """Ctrl-C as the stage at this place begins. Returns the stages that were reached."""
    stages = []

    def progress(stage, done, total):
        if stage not in stages:
            stages.append(stage)
        if len(stages) > place:
            raise KeyboardInterrupt

    monkeypatch.setattr(command, "progress_bar", lambda **_: nullcontext(progress))
    return stages


@pytest.mark.parametrize(
    ("content", "window"), [(CLEAN, None), (SAMPLES, 2)], ids=["table", "signal"]
)
def test_an_interruption_at_each_stage_leaves_the_earlier_model(
    tmp_path, monkeypatch, caplog, earlier, content, window
):
    data, output = save(tmp_path / "data.csv", content), tmp_path / "model.json"
    mine, draft = save(tmp_path / "model.draft.json", "mine"), tmp_path / "model.draft-2.json"
    drafted = []
    for place in count():
        stages = stop_at(monkeypatch, place)
        caplog.clear()
        with suppress(KeyboardInterrupt):
            command.train(str(data), output, window=window, **RECIPE)
            break
        assert output.read_bytes() == earlier, stages
        assert (str(draft) in caplog.text) == draft.exists()
        drafted.append(draft.exists())
        if draft.exists():
            assert set(load(draft).inputs) <= set(HEADER.split(","))
            draft.unlink()
    assert (drafted[0], drafted[-1]) == (False, True)
    assert output.read_bytes() != earlier
    assert set(tmp_path.iterdir()) == {data, output, mine}
    assert mine.read_text() == "mine"


def test_a_report_that_fails_leaves_the_finished_model_as_the_draft(tmp_path, monkeypatch, earlier):
    def fail(*_, **__):
        raise MemoryError

    monkeypatch.setattr("lufe_edge.report.html.write_training_report", fail)
    data = save(tmp_path / "data.csv", CLEAN)
    with pytest.raises(MemoryError):
        command.train(str(data), tmp_path / "model.json", report=tmp_path / "a.html", **RECIPE)
    assert (tmp_path / "model.json").read_bytes() == earlier
    assert load(tmp_path / "model.draft.json").guard is not None


def test_workers_that_have_work_waiting_end_quietly(monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    with suppress(KeyboardInterrupt), keeping([0] + [600] * 19, 2, None) as workers:
        next(workers(time.sleep))
        raise KeyboardInterrupt
    assert failures == []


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
        time.sleep(0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="lists processes through /proc")
@pytest.mark.parametrize(
    ("words", "number", "send"),
    [
        ("train -o model.json", "SIGTERM", "kill"),
        ("compare --journal journal", "SIGINT", "killpg"),  # as a terminal sends Ctrl-C
        ("train -o model.json", "SIGKILL", "kill"),
    ],
)
def test_workers_end_quietly_with_the_command(tmp_path, earlier, words, number, send):
    save(tmp_path / "data.csv", CLEAN)
    with subprocess.Popen(
        [sys.executable, "-m", "lufe_edge", *words.split(), "data.csv", "--jobs", "2"],
        cwd=tmp_path,
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as run:
        try:
            wait_for(lambda: sum("LokyProcess" in each for each in running_in(run.pid)) == 2)
            getattr(os, send)(run.pid, getattr(signal, number))
            said = run.communicate(timeout=120)[0]
            wait_for(lambda: not running_in(run.pid))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode != 0
    assert number == "SIGKILL" or "Traceback" not in said, said
    assert (tmp_path / "model.json").read_bytes() == earlier
