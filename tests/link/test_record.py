"""`lufe-edge record`, from replays of what sketches print and from the logging sketch itself."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from lufe_edge.data import read_table
from lufe_edge.device.record import Recorder, open_samples
from lufe_edge.errors import LufeError
from tests.link.rig import BOOT_TEXT, Script

SILENCE = [b""] * 3
ROWS = [(1, -2.5, "3e-05"), (4, 5, 6), (7, 8, 9), (10, 11, 12)]
BODY = "1,-2.5,3e-05,wave\n4,5,6,wave\n7,8,9,wave\n10,11,12,wave\n"
UNNAMED, NAMED = "channel1,channel2,channel3,label\n", "x,y,z,label\n"


def printed(form="{},{},{}\r\n"):
    return "".join(form.format(*row) for row in ROWS).encode()


def record(path, *pieces, label="wave", columns=(), silence=SILENCE, **limits):
    pieces = [*silence, *pieces]
    turns = iter(range(len(pieces), -1, -1))
    return run(path, Script(pieces), lambda: next(turns) == 0, label, columns, **limits)


def run(path, port, should_stop, label="wave", columns=(), **limits):
    with open_samples(path) as file:
        recorder = Recorder(file, label, columns)
        recorder.run(port, should_stop, **limits)
    return recorder.so_far


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "samples.csv"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "form", "header"),
    [
        (b"", "{},{},{}\r\n", UNNAMED),
        (b"", "{}\t{}\t{}\t\n", UNNAMED),
        (b"", "  {}  {} {}\n", UNNAMED),
        (b"", "{}, {}, {},\r\n\r\n", UNNAMED),
        (b"", "{},{},{}\nsent\n", UNNAMED),
        (b"", "x:{},y:{},z:{}\r\n", NAMED),
        (b"", "x: {}\ty: {} z = {}\n", NAMED),
        (b"", "{},{},{};\r\n", UNNAMED),
        (b"", ">x:{} g, y:{}%, z:{} m/s^2 #\n", NAMED),
        (b"", "Reading:\n x = {}\n y = {}\n z = {}\n\n", NAMED),
        (b"z:3\n\n", "x:{}\ny:{}\nz:{}\n\n", NAMED),
        (b"rate: 100\n", "x:{}\ny:{} z:{}\n", NAMED),
        (b"", "Acc:\nx={}\ny={}\nGyro:\nx={}\n", "Acc x,y,Gyro x,label\n"),
        (b"x, y, z\r\nready\r\n", "{},{},{}\n", NAMED),
        (b"IMU is ready\n", "{} {} {}\n", UNNAMED),
        (BOOT_TEXT + b"\n115200\nrate: 100\n", "{},{},{}\n", UNNAMED),
        (b"=A1,+b,@c\n", "{},{},{}\n", UNNAMED),
    ],
)
def test_each_way_of_printing_in_any_pieces(path, before, form, header):
    data = before + printed(form)
    assert record(path, *(data[i : i + 7] for i in range(0, len(data), 7))).samples == 4
    assert path.read_text() == header + BODY


def test_torn_lines_are_skipped_and_leave_a_gap(path):
    pieces = b"23,4,5\n", printed(), b"13,1", b"7,8,9\n", b"1,\xff2,3\n", printed(), b"13,14,1"
    done = record(path, *pieces, silence=[])
    assert path.read_text() == UNNAMED + BODY + "\n" + BODY
    assert (done.samples, done.skipped) == (8, 3)


def test_an_early_stop_keeps_even_one_sample(path):
    record(path, b"nan,inf,ovf\n")
    assert path.read_text() == UNNAMED + "nan,inf,nan,wave\n"


def test_runs_append_as_recordings_of_their_own(path):
    record(path, printed(), columns=["x", "y", "z"], label='Größe, "big"')
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip())  # as an editor may save it
    record(path, printed("X:{} Y:{} Z:{}\n"), samples=3)
    record(path, printed())
    table = read_table(path)
    assert table.names == ("x", "y", "z")
    assert table.labels.tolist() == ['Größe, "big"'] * 4 + ["wave"] * 7
    assert table.starts().nonzero()[0].tolist() == [0, 4, 7]


@pytest.mark.parametrize(
    ("content", "form", "options", "message"),
    [
        (NAMED, "{},{}\n", {}, "has the columns x, y, z, but the sketch prints 2 values"),
        (NAMED, "y:{},x:{},z:{}\n", {}, "but the sketch prints y, x, z"),
        (NAMED, "{},{},{}\n", {"columns": ["a"]}, "prints 3 values, but --columns names 1"),
        (NAMED, "{},{},{}\n", {"label": " "}, "The label is empty"),
        ("", "a:{},a:{}\n", {}, "repeat a name"),
        ('{"model": 1}', "{},{},{}\n", {}, "not a CSV file whose last column is label"),
        (NAMED, "Sensor not found\n", {}, "No readings .* it printed 'Sensor not found'"),
    ],
)
def test_a_refusal_leaves_the_file_alone(tmp_path, content, form, options, message):
    (path := tmp_path / "samples.csv").write_text(content)
    with pytest.raises(LufeError, match=message):
        record(path, printed(form), **options)
    assert path.read_text() == content


def test_a_silent_port_has_a_deadline(path):
    with pytest.raises(LufeError, match=r"No readings came from the test port\. Check --baud"):
        run(path, Script(), lambda: False, timeout=0.1)
    assert not path.exists()


@pytest.mark.slow
def test_a_board_that_stops_short_of_the_samples_wanted(path):
    port = Script([*SILENCE, printed()])
    with pytest.raises(LufeError, match=r"No reading has come .* 4 samples are safe in"):
        run(path, port, lambda: False, samples=5, timeout=1)
    assert path.read_text() == UNNAMED + BODY


def test_a_lost_port_says_what_was_kept(path):
    def pieces():
        yield from [*SILENCE, printed()]
        raise LufeError("The connection was lost", "Check the cable")

    with pytest.raises(LufeError, match="was lost; 4 samples are safe in"):
        run(path, Script(pieces()), lambda: False)
    assert path.read_text() == UNNAMED + BODY


@pytest.mark.slow
def test_a_second_writer_is_refused(path):
    record(path, printed())
    with open_samples(path), pytest.raises(LufeError, match="Another recording is writing"):
        record(path, printed())
    assert path.read_text() == UNNAMED + BODY


def test_a_full_disk_leaves_no_torn_row(path):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(UNNAMED + BODY) + 5, before[1]))
    try:
        with pytest.raises(LufeError, match="4 samples are safe"):
            record(path, printed(), printed())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert path.read_text() == UNNAMED + BODY


def test_a_reading_far_outside_the_rest_is_kept_with_a_warning(path, caplog):
    lines = [f"temp:{21 + n % 7 / 10},door:{int(n == 3)}\n".encode() for n in range(40)]
    record(path, *lines)
    assert not caplog.messages
    record(path, *lines, b"temp:-127,door:0\n")
    assert "'temp' has 1 reading far outside the rest, such as -127 in sample 41" in caplog.text
    assert path.read_text().endswith("-127,0,wave\n")


@pytest.mark.slow
def test_ctrl_c_ends_the_command_and_keeps_every_sample(path):
    """test_tutorial.py records from the logger on a simulated Uno."""
    plug, port = os.openpty()
    options = "--port", os.ttyname(port), "-o", path, "--label", "wave", "--timeout", "60"
    command = [sys.executable, "-m", "lufe_edge", "record", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        assert "Ctrl-C" in process.stderr.readline()
        os.write(plug, b"ready\n" + 2 * printed())
        while process.poll() is None and path.read_text().count("wave") < 8:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert re.search(r"8 samples, [\d.]+ a second", process.communicate(timeout=60)[0])
    os.close(plug)
    os.close(port)
    assert (process.returncode, path.read_text()) == (0, UNNAMED + 2 * BODY)
