"""`lufe-edge stream`, and the ports under it."""

import errno
import io
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
import serial
from rich.console import Console

from lufe_edge.device.link import transport
from lufe_edge.device.link.client import Device, connect
from lufe_edge.device.link.ports import UsbPort
from lufe_edge.device.run.native import connect_native
from lufe_edge.errors import LufeError
from lufe_edge.model import save
from lufe_edge.report.live import StreamView
from tests.link.rig import Line, assert_same, served
from tests.link.soak import soak
from tests.models import extreme_rows, random_model, random_rows, write_rows
from tests.support import lufe


@pytest.fixture
def saved(model, tmp_path):
    save(model, tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.fixture
def pty():
    """A port with nothing behind it, and the means to pull its plug."""
    with ExitStack() as plug:
        ends = os.openpty()
        for end in ends:
            plug.callback(os.close, end)
        yield os.ttyname(ends[1]), plug.close


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "options"), [("table", ["--json"]), ("signal", [])])
def test_it_prints_what_predict_prints(model, saved, board, tmp_path, options):
    data = write_rows(tmp_path / "rows.csv", model, extreme_rows(model, 100))
    with served(board) as url:
        result = lufe("stream", saved, data, "--port", url, "--live", *options)
    untimed, n_timed = re.subn(r', "time": "[^"]+"', "", result.stdout)
    assert untimed == lufe("predict", saved, data, *options).stdout
    assert n_timed == 100 * len(options)
    assert "ms on the device" in result.stderr


@pytest.mark.slow
def test_an_answer_is_printed_before_the_next_line_is_typed(model, saved, board):
    rows = random_rows(model, 3)
    with served(board) as url:
        command = [sys.executable, "-m", "lufe_edge", "stream", saved, "-", "--port", url]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, **pipes) as process:
            assert process.stdout.readline() == "label,confidence,flags\n"
            print(*model.inputs[::-1], sep=",", file=process.stdin)
            for row, confidence in zip(rows, model.answer(rows).confidence, strict=True):
                print(*row[::-1], sep=",", file=process.stdin, flush=True)
                assert process.stdout.readline().split(",")[-2] == str(confidence)
    assert process.returncode == 0


@pytest.mark.slow
def test_a_pulled_cable_names_the_last_row_written(model, saved, board, tmp_path):
    data = write_rows(tmp_path / "rows.csv", model, random_rows(model, 300))
    with served(Line(board, resets_at=[3000], reset=board.kill)) as url:
        result = lufe("stream", saved, data, "--port", url, status=2)
    written = len(result.stdout.splitlines()) - 1
    assert 0 < written < 300
    assert f"Stopped after row {written}: The connection to {url} was lost" in result.stderr
    assert lufe("predict", saved, data).stdout.startswith(result.stdout)


@pytest.mark.slow
def test_through_a_faulty_proxy_to_a_slow_simulated_uno(tmp_path):
    """A request is longer than its buffer, and an answer outlasts the host's first patience."""
    model = random_model(k=40, n_classes=2, centres=150)
    save(model, tmp_path / "model.json")
    soak(tmp_path / "model.json", extreme_rows(model, 60), tmp_path, resets=2)


def test_a_silent_port(model, saved, pty, tmp_path):
    data = write_rows(tmp_path / "rows.csv", model, random_rows(model, 1))
    result = lufe("stream", saved, data, "--port", pty[0], "--timeout", 0.2, status=2)
    assert result.stdout == ""
    assert result.stderr.startswith(f"error: {pty[0]} sent nothing in 0.2 s. Check the port")
    assert result.stderr.count("\n") == 1


def test_ports_that_cannot_be_opened(pty, tmp_path):
    (tmp_path / "file").touch()
    with socket.socket() as unheard, transport.open_serial(pty[0]):
        unheard.bind(("127.0.0.1", 0))
        for port, baud, message in [
            (str(tmp_path / "absent"), 115200, "There is no port .*doctor"),
            (str(tmp_path / "file"), 115200, "Cannot open .* as a serial port"),
            ("hwgrep://(", 115200, "Cannot open .*unterminated"),
            ("nonsense://", 115200, "Cannot open .*'nonsense' not known"),
            (f"socket://127.0.0.1:{unheard.getsockname()[1]}", 115200, "Cannot open .*refused"),
            (pty[0], 115200, "is busy. Close the serial monitor"),
            (pty[0], 1200, "starts many boards' bootloaders"),
        ]:
            with pytest.raises(LufeError, match=message):
                transport.open_serial(port, baud)


def test_a_forbidden_port(monkeypatch):
    def refuse(*_, **__):
        raise serial.SerialException(errno.EACCES, "could not open port: Permission denied")

    monkeypatch.setattr(serial, "serial_for_url", refuse)  # a test run as root may open anything
    with pytest.raises(LufeError, match=r"no permission to open the port\. Run .*dialout"):
        transport.open_serial("the port")


def test_a_port_that_stops_taking_bytes_and_one_that_vanishes(pty, monkeypatch):
    monkeypatch.setattr(transport, "_WRITE_SECONDS", 0.1)
    with transport.open_serial(pty[0]) as port:
        with pytest.raises(LufeError, match="has stopped taking bytes"):
            port.write(bytes(2**20))
        pty[1]()
        with pytest.raises(LufeError, match="was lost"):
            port.read()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["signal"])
def test_a_usb_board_that_comes_back_on_another_port(model, board, monkeypatch):
    def usb(url, usb_id="2341:8036"):
        return UsbPort(url, "Leonardo", usb_id, socket="1-2")

    rows = random_rows(model, 60)
    with ExitStack() as first, ExitStack() as second:
        bus = [usb(first.enter_context(served(board)))]
        monkeypatch.setattr(transport, "usb_ports", lambda: bus)

        def batches():
            yield rows[:30], np.zeros(30, bool)
            first.close()
            board.reset()
            bus[:] = [usb("loop://", "2341:0036"), usb(second.enter_context(served(board)))]
            yield rows[30:], np.zeros(30, bool)

        with connect(bus[0].name, model) as device:
            scores = [answer.scores for answer in device.stream(batches(), detail=True)]
    np.testing.assert_array_equal(scores, model.answer(rows).scores)
    assert device.resets == 1


@pytest.mark.slow
def test_a_device_predicts_like_an_estimator():
    model = random_model(bits=8)
    rows = random_rows(model, 50)
    wide = np.zeros((50, len(model.columns)))
    wide[:, model.indices] = rows
    expected = [model.classes[index] for index in model.answer(rows).classes]
    with connect_native(model) as device:
        for X in (rows, wide, pd.DataFrame(rows, columns=model.inputs).iloc[:, ::-1]):
            assert device.predict(X).tolist() == expected
        assert_same(device.answer(rows), model.answer(rows))
        with pytest.raises(LufeError, match="model's 6 inputs"):
            device.answer(wide)


def test_the_live_view_shows_the_latest_answer(model, board):
    device, rows = Device(board, model), random_rows(model, 20)
    view, console = StreamView(device), Console(file=io.StringIO(), width=80)
    for answer in device.stream([(rows, np.zeros(20, bool))]):
        view.add(answer)
    console.print(view)
    shown, expected = console.file.getvalue().split(), model.answer(rows)
    assert shown[:2] == ["label", model.classes[expected.classes[-1]]]
    assert {f"{expected.confidence[-1]}%", "rate", "latency", "20:"} <= set(shown)
