"""Whatever the line does, the answers are the model's, or the error says how far they got."""

import itertools
import random
import time

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape, firmware_stack
from lufe_edge.device.link.client import Device
from lufe_edge.device.link.protocol import END, FrameFinder, Message, MessageKind
from lufe_edge.device.link.transport import open_serial
from lufe_edge.errors import LufeError
from tests.link.rig import BOOT_TEXT, Damage, Line, Script, assert_same, simulated
from tests.models import extreme_rows, random_model, random_rows, random_signal_model

both_kinds = pytest.mark.parametrize("kind", ["table", "signal"])


def some_starts(n, seed=0):
    return np.random.default_rng(seed).random(n) < 0.01


@pytest.mark.slow
@both_kinds
def test_a_clean_line_past_the_last_sequence_number(model, board):
    device, rows, starts = Device(board, model), extreme_rows(model, 600), some_starts(600)
    device._link._sequence = 0 if model.front.keeps_samples else 65_500
    assert_same(device.answer(rows, starts), model.answer(rows, starts))
    assert len(device.answer(rows[:0])) == 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["signal"])
def test_samples_are_counted_past_65536(model, board):
    device, rows = Device(board, model), random_rows(model, 66_000)
    assert_same(device.answer(rows), model.answer(rows))
    assert device.resets == 0


@pytest.mark.slow
@both_kinds
def test_heavy_damage_and_resets(model, board):
    rows, starts = extreme_rows(model, 400), some_starts(400)
    resets = random.Random(0).sample(range(100, 8000), 5)
    line = Line(board, Damage(0.005, 0), Damage(0.005, 100), resets)
    device = Device(line, model)
    assert_same(device.answer(rows, starts), model.answer(rows, starts))
    assert min(line.outward.count, line.inward.count) > 10
    assert device.resets >= 3


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["signal"])
def test_a_reset_before_each_sample_of_a_live_signal(model, board):
    rows, starts = random_rows(model, 60), np.arange(60) == 29
    device = Device(board, model)

    def one_at_a_time():
        for row in range(60):
            board.reset(swallow=0)
            yield rows[row : row + 1], starts[row : row + 1]

    answers, expected = (
        list(device.stream(one_at_a_time(), detail=True)),
        model.answer(rows, starts),
    )
    assert [answer.row for answer in answers] == expected.rows.tolist()
    np.testing.assert_array_equal([answer.scores for answer in answers], expected.scores)
    assert device.resets == 60


@both_kinds
def test_whole_frames_repeated_late_in_both_directions(model, board):
    def repeater(seed):
        draw, finder, seen = random.Random(seed), FrameFinder(), []

        def repeat(data):
            frames = [b"\xf5" + frame + END for frame in finder.frames(data)]
            output = b""
            for frame in frames:
                seen.append(frame)
                output += frame + (draw.choice(seen) if draw.random() < 0.2 else b"")
            return output

        return repeat

    rows = random_rows(model, 300)
    device = Device(Line(board, repeater(0), repeater(1)), model)
    assert_same(device.answer(rows), model.answer(rows))


@both_kinds
def test_replies_from_an_earlier_connection_are_never_taken(model, board):
    earlier = Line(board)
    Device(earlier, model).answer(random_rows(model, 100, seed=1))
    with pytest.raises(LufeError, match="make no sense"):
        Device(Script([bytes(earlier.heard)]), model, timeout=0.2)

    line, rows = Line(board), random_rows(model, 100, seed=2)
    device, stale = Device(line, model), iter([bytes(earlier.heard)])
    line.inward = lambda data: next(stale, b"") + data
    assert_same(device.answer(rows), model.answer(rows))


@both_kinds
def test_a_stream_left_half_read_does_not_spoil_the_next(model, board):
    device, rows = Device(board, model), random_rows(model, 100)
    next(device.stream([(rows[::-1], np.zeros(100, bool))]))
    assert_same(device.answer(rows), model.answer(rows))


def test_a_board_with_another_model_is_refused(model, board):
    other = random_model(seed=1)
    with pytest.raises(LufeError, match=f"hash {model.hash}, not this one, {other.hash}.*flash"):
        Device(board, other)


def test_a_board_reflashed_in_mid_stream_is_refused(programs, model, board):
    line = Line(board, resets_at=[2000], reset=lambda: board.reset(program=programs["signal"][1]))
    with pytest.raises(LufeError, match=r"^Stopped after row \d+: .* runs the model with hash"):
        Device(line, model).answer(random_rows(model, 200))


def test_a_later_protocol_is_refused(model, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda _: 41)
    welcome = Message(MessageKind.WELCOME, 0, b"\x02" + model.hash.encode() + bytes(9)).encode(42)
    with pytest.raises(LufeError, match=r"version 2 of the protocol, not 1\. Upgrade"):
        Device(Script([welcome]), model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([], r"sent nothing in 0\.2 s\. Check the port and --baud"),
        (itertools.repeat(b"x:1,y:2\r\n"), r"prints '.*x:1,y:2.*another program.*flash"),
        (itertools.repeat(b"\x80\x00\xf8"), r"make no sense\. Check that --baud"),
        (itertools.repeat(BOOT_TEXT), "make no sense"),
    ],
    ids=["silent", "another sketch", "wrong baud rate", "boot loop"],
)
def test_a_port_that_never_greets(model, pieces, message):
    with pytest.raises(LufeError, match=message):
        Device(Script(pieces), model, timeout=0.2)


def test_time_spent_suspended_is_not_held_against_the_board(model, board, monkeypatch):
    line, rows = Line(board), random_rows(model, 50)
    device, clock, pauses = Device(line, model), time.monotonic, []

    def ctrl_z_and_fg(data):
        pauses.append(3600)
        line.inward = lambda later: setattr(line, "inward", bytes) or data + later
        return b""

    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(pauses))
    line.inward = ctrl_z_and_fg
    assert_same(device.answer(rows), model.answer(rows))


@pytest.mark.slow
def test_a_loss_after_a_very_late_reply_is_still_repaired(model, board):
    line, rows = Line(board), random_rows(model, 1)
    device, held, until = Device(line, model, timeout=4), bytearray(), time.monotonic() + 1.5

    def stall(data):
        held.extend(data)
        if time.monotonic() < until:
            return b""
        line.inward = bytes
        return bytes(held)

    line.inward = stall
    device.answer(rows)
    line.outward = lambda data: setattr(line, "outward", bytes) or b""
    assert_same(device.answer(rows), model.answer(rows))


def until_failure(model, line, fail, timeout=1):
    """Fails the line after 30 answers. Those given must be right, and the error must count them."""
    device, rows, given = Device(line, model), random_rows(model, 500), []
    device._link._timeout = timeout

    def consume():
        for answer in device.stream([(rows, np.zeros(500, bool))]):
            given.append(answer)
            if len(given) == 30:
                fail()

    with pytest.raises(LufeError) as caught:
        consume()
    expected = model.answer(rows)
    assert [one.fields["classes"][0] for one in given] == expected.classes[: len(given)].tolist()
    assert caught.value.cause.startswith(f"Stopped after row {expected.rows[len(given) - 1] + 1}: ")
    return str(caught.value)


@pytest.mark.slow
@both_kinds
def test_a_board_that_falls_silent(model, board):
    line = Line(board)
    message = until_failure(model, line, lambda: setattr(line, "inward", lambda data: b""))
    assert "has been silent for 1 s. Check the board's power" in message


@pytest.mark.slow
def test_a_line_too_bad_for_any_request(model, board):
    line = Line(board)

    def spoil_long_writes():
        line.outward = lambda data: data if len(data) < 30 else data.replace(b"\xf5\x04", b"\xf5")

    assert "No request got through" in until_failure(model, line, spoil_long_writes)


def test_a_board_that_resets_at_every_request(model, board):
    line = Line(board)

    def brown_out(data):
        if b"\xf5\x04" in data or b"\xf5\x06" in data:
            board.reset(swallow=0)
        return data

    message = until_failure(model, line, lambda: setattr(line, "outward", brown_out), timeout=10)
    assert "keeps resetting. Check its power supply" in message


def test_a_native_build_that_dies(model, board):
    message = until_failure(model, Line(board), board.kill, timeout=10)
    assert "The native build stopped with status" in message


@pytest.mark.slow
def test_a_simulated_board_through_damage_and_resets(tmp_path):
    """test_stream.py does the same with a table's model."""
    model = random_signal_model(window=20, hop=7)
    rows, starts = extreme_rows(model, 300), some_starts(300)
    with simulated(model, tmp_path) as simulator, open_serial(simulator.port) as port:
        line = Line(port, Damage(0.001, 1), Damage(0.001, 2), [2000, 4500], simulator.reset)
        device = Device(line, model, timeout=30)
        assert_same(device.answer(rows, starts), model.answer(rows, starts))
        assert 20 < simulator.deepest_stack() <= firmware_stack(Shape.of(model), find_board("uno"))
    assert device.resets == 2
    assert min(line.outward.count, line.inward.count) > 0
