"""Lines typed in a serial monitor."""

import numpy as np
import pytest

from lufe_edge.device.link.client import Device
from lufe_edge.device.link.protocol import Message, MessageKind
from lufe_edge.device.link.transport import open_serial
from tests.link.rig import Line, assert_same, read_lines, simulated
from tests.models import extreme_rows, random_model, random_rows


def typed(rows, between=",", end="\n"):
    return "".join(between.join(map(repr, row)) + end for row in rows.tolist()).encode()


def labels(model, rows, starts=None):
    return [model.classes[index] for index in model.answer(rows, starts).classes]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["table", "signal"])
@pytest.mark.parametrize(
    ("between", "end"), [(",", "\n"), (" ", "\r\n"), ("\t", "\r"), (" , ", ",\r\n")]
)
def test_lines_get_the_hosts_labels(model, board, between, end):
    rows = np.vstack([random_rows(model, 100), extreme_rows(model, 50)])
    expected = labels(model, rows)
    board.write(typed(rows, between, end))
    assert len(set(expected)) > 1
    assert read_lines(board, len(expected)) == expected


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        (b"1,2,3,4,5", "error: expected 6 values, got 5"),
        (b"1,2,3,4,5,6,7", "error: expected 6 values, got 7"),
        (b"1 " * 70_000, "error: expected 6 values, got 65535"),
        (b"1,2,three,4,5,6", "error: value 3 is not a number"),
        (b"1,5;2,5;3,5;4,5;5", "error: value 2 is not a number"),
        (b"9" * 70_000, "error: value 1 is not a number"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_line_is_refused_and_the_next_is_read(model, board, line, reply):
    rows = random_rows(model, 1)
    board.write(b"\r\n\r\n" + line + b"\r\n" + typed(rows))
    assert read_lines(board, 2) == [reply, *labels(model, rows)]


def test_an_empty_cell_is_a_missing_value(model, board):
    rows = random_rows(model, 60)
    rows[:, :4:2] = np.nan
    board.write(typed(rows).replace(b"nan", b""))
    assert read_lines(board, 60) == labels(model, rows)


@pytest.mark.parametrize("kind", ["signal"])
def test_a_blank_line_ends_a_recording(model, board):
    rows = random_rows(model, 230)
    board.write(typed(rows[:30], end="\r\n") + b"\r\n" + typed(rows[30:], end="\r\n") + b"x\n")
    expected = [*labels(model, rows, np.arange(230) == 30), "error: value 1 is not a number"]
    assert read_lines(board, len(expected)) == expected


@pytest.mark.parametrize("kind", ["signal"])
def test_no_damage_to_one_byte_makes_a_frame_a_typed_sample(model, board):
    """The frame's floats spell a valid line. A typed sample would end the session."""
    device = Device(line := Line(board), model)
    rows = random_rows(model, 40)

    def batches():
        yield rows[:10], np.zeros(10, bool)
        frame = Message(MessageKind.VALUES, 999, b"\n1,2,3\n4,5,6").encode(0)
        for place in range(len(frame)):
            for stand_in in (b"", b"\n", b"\r", b"\xf5", b"\xf6"):
                line.write(frame[:place] + stand_in + frame[place + 1 :])
        yield rows[10:], np.zeros(30, bool)

    answered = [answer.scores for answer in device.stream(batches(), detail=True)]
    np.testing.assert_array_equal(answered, model.answer(rows).scores)
    assert device.resets == 0


@pytest.mark.parametrize("kind", ["signal"])
def test_a_typed_sample_never_enters_a_hosts_window(model, board):
    device, rows = Device(board, model), random_rows(model, 40)

    def batches():
        yield rows[:10], np.zeros(10, bool)
        board.write(b"1,2,3\n")
        yield rows[10:], np.zeros(30, bool)

    answered = [answer.scores for answer in device.stream(batches(), detail=True)]
    np.testing.assert_array_equal(answered, model.answer(rows).scores)
    assert device.resets == 1


@pytest.mark.slow
def test_an_uno_keeps_up_with_a_long_pasted_line(tmp_path):
    model = random_model(k=64, n_classes=4)
    rows = random_rows(model, 6)
    rows = [*rows[:2], *rows[2:4].round(2), *rows[4:]]
    digits = np.random.default_rng(0).integers(0, 10, (2, 64))
    with simulated(model, tmp_path) as uno, open_serial(uno.port) as port:
        assert_same(Device(port, model).answer(rows[0][None]), model.answer(rows[0][None]))
        port.write(b"\n")
        for row in [*rows, *digits]:
            port.write(typed(row[None], end="\r\n"))
            assert read_lines(port, 1)[0].endswith(labels(model, row[None].astype(float))[0])
