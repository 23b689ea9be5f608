"""`lufe-edge predict --port`, against the model's answers to the same rows all at once."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest

from lufe_edge.data import ReadOptions
from lufe_edge.device.listening import Follower, LiveAnswers
from lufe_edge.errors import LufeError
from lufe_edge.model import save
from lufe_edge.model.smoothing import smoothed
from tests.events.models import event_model
from tests.models import random_model, random_rows, random_samples, random_signal_model
from tests.support import lufe

SIGNAL = random_signal_model(window=20, hop=7, n_classes=5)
SIGNAL = SIGNAL.replace(front=SIGNAL.front.replace(rate=50, longest_gaps=(2, 2, 2)))
SAMPLES = random_samples(300, 3, seed=1)
NOTHING = np.full((1, 3), np.nan)


def lines(rows, names=SIGNAL.inputs):
    """With a sensor that the model does not read, and the others in the opposite order."""
    cells = ([f"{name}:{value}" for name, value in zip(names, row, strict=True)] for row in rows)
    return [",".join(["spare:1", *row[::-1]]).encode() + b"\r\n" for row in cells]


class Board:
    """Gives a piece at each read, on a clock of its own."""

    name = "the test port"

    def __init__(self, pieces, rate=50):
        self.pieces, self.period, self.now = [b""] * 3 + pieces, 1 / rate, 0.0

    def read(self):
        self.now += self.period
        return self.pieces.pop(0) if self.pieces else b""


def answered(board, model=SIGNAL):
    live = LiveAnswers(model, ReadOptions(), clock=lambda: board.now)
    return [c for each in live.run(board, lambda: not board.pieces, 10) for c in each["classes"]]


def classes(rows, model=SIGNAL):
    return model.answer(rows).classes.tolist()


def bursts():
    """Rest, with a movement in every hundred samples."""
    return np.vstack([SAMPLES, SAMPLES[::-1]]) * (np.arange(600) // 15 % 7 == 3)[:, None]


@pytest.mark.parametrize(
    ("model", "rows", "smooth"),
    [(random_model(k=3), SAMPLES, 1), (SIGNAL, SAMPLES, 3), (event_model(), bursts(), 1)],
    ids=["table", "window", "events"],
)
def test_rows_in_any_pieces_and_with_gaps_get_the_answers_of_the_whole(model, rows, smooth):
    rng = np.random.default_rng(0)
    rows = np.where(rng.random(rows.shape) < 0.1, np.nan, rows)
    whole = model.answer(rows)
    assert len(whole) > 4
    chosen = smoothed(model, whole.fields, np.arange(len(whole)) == 0, smooth)
    follower = Follower(model, smooth=smooth)
    pieces = np.split(rows, np.sort(rng.integers(0, len(rows), 80)))
    answers = [follower.answers(piece)[1] for piece in pieces]
    for name, values in whole.fields.items():
        assert np.concatenate([each[name] for each in answers]).tolist() == values[chosen].tolist()


def test_another_rate_gets_a_warning(caplog):
    assert answered(Board(lines(SAMPLES), rate=52)) == classes(SAMPLES)
    assert not caplog.messages
    answered(Board(lines(SAMPLES), rate=40))
    [warning] = caplog.messages
    assert "prints 40 readings a second, and the model needs 50" in warning


@pytest.mark.parametrize(
    ("between", "words"), [([b"overrun\n"], "broke off at 'overrun'"), ([b""] * 80, "paused")]
)
def test_no_window_spans_a_break(between, words, caplog):
    board = Board([*lines(SAMPLES[:45]), *between, *lines(SAMPLES[45:])])
    assert answered(board) == classes(SAMPLES[:45]) + classes(SAMPLES[45:])
    [warning] = caplog.messages
    assert words in warning


def test_an_unplugged_sensor_gets_no_answer_until_it_is_back(caplog):
    rows = np.vstack([SAMPLES[:50], *[NOTHING] * 100, SAMPLES[50:]])
    whole = SIGNAL.answer(rows)
    expected = whole.classes[(whole.rows < 50) | (whole.rows >= 150)].tolist()
    assert answered(Board(lines(rows))) == expected
    assert caplog.messages == ["The sensors give only NaN, and get no answer. Check their wiring"]


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        (lines(SAMPLES[:50]) + lines(NOTHING) * 600, "after 5 answers: .* only NaN for 10 s"),
        (lines(SAMPLES[:50]) + [b""] * 600, "after 5 answers: No reading has come"),
        ([b"Sensor not found\n"] * 600, "^No readings came .* 'Sensor not found'"),
        (lines(SAMPLES[:9], "xyz"), "reads 'acc_x'.* prints 'spare', 'z'"),
        ([b"1,2\n"] * 9, "prints 2 values"),
    ],
)
def test_each_failure_is_named(pieces, words):
    with pytest.raises(LufeError, match=words):
        answered(Board(pieces))


def test_bare_numbers_are_taken_in_the_order_of_the_training_data():
    model = random_model(k=3)
    rows = random_rows(model, 20)
    wide = np.zeros((20, len(model.columns)))
    wide[:, model.indices] = rows
    board = Board([" ".join(map(str, row)).encode() + b"\n" for row in wide])
    assert answered(board, model) == classes(rows, model)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["unplugged", "Ctrl-C"])
def test_the_command_prints_timed_lines_at_once_and_keeps_them(ending, tmp_path):
    save(SIGNAL, saved := tmp_path / "model.json")
    plug, port = os.openpty()
    command = [sys.executable, "-m", "lufe_edge", "predict", saved, "--port", os.ttyname(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    began = datetime.now(UTC)
    with subprocess.Popen([*command, "--json", "--timeout", "60"], **pipes) as process:
        assert "Ctrl-C" in process.stderr.readline()
        os.write(plug, b"ready\n" + b"".join(lines(SAMPLES[:34])))
        answers = [json.loads(process.stdout.readline()) for _ in range(3)]
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
            process.wait(60)
        os.close(plug)
        rest, said = process.communicate(timeout=60)
    os.close(port)
    assert [a["label"] for a in answers] == [SIGNAL.classes[c] for c in classes(SAMPLES[:34])]
    assert began < datetime.fromisoformat(answers[0]["time"]) < datetime.now(UTC)
    assert (rest, process.returncode) == ("", 0 if ending == "Ctrl-C" else 2)
    assert ("Stopped after 3 answers: The connection to" in said) == (ending == "unplugged")


def test_the_command_needs_either_data_or_a_port(tmp_path):
    save(SIGNAL, saved := tmp_path / "model.json")
    assert "or give --port" in lufe("predict", saved, status=2).stderr
    assert "Leave out DATA" in lufe("predict", saved, "a.csv", "--port", "x", status=2).stderr
