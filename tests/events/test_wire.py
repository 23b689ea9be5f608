"""An event model behind the real serial loop."""

import struct
from contextlib import closing

import numpy as np
import pytest

from lufe_edge.device.link import protocol
from lufe_edge.device.link.client import Device
from lufe_edge.device.link.protocol import Message, MessageKind
from lufe_edge.device.run.native import build_native
from tests.events.models import bursts, event_model
from tests.link.rig import Damage, Line, NativeBoard, assert_same, read_lines
from tests.support import SANITISED, STRICT, require

pytestmark = pytest.mark.slow

MODEL, TOKEN = event_model(), 77
KNOCK = np.array([[0.0, 0, 0]] * 4 + [[3.0, 0, 0]] + [[0.0, 0, 0]] * 29)  # answered at row 23


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require("cc")
    return build_native(MODEL, tmp_path_factory.mktemp("events"), SANITISED + STRICT)


@pytest.fixture
def board(program):
    with closing(NativeBoard(program)) as started:
        yield started


def exchange(board, frame):
    board.write(frame)
    finder = protocol.FrameFinder()
    for _ in range(1500):
        for reply in finder.frames(board.read()):
            return Message.decode(reply, TOKEN)
    raise TimeoutError


def test_an_event_is_sent_again_for_its_own_sample_whatever_has_followed(board):
    def send(row, kind=MessageKind.VALUES):
        return exchange(board, Message(kind, row, struct.pack("<3f", *KNOCK[row])).encode(TOKEN))

    exchange(board, protocol.hello(TOKEN).encode(protocol.NO_SESSION))
    replies = [send(row) for row in range(30)]
    assert [reply.kind for reply in replies] == [0x84] * 23 + [0x88] + [0x84] * 6
    host = MODEL.answer(KNOCK)
    expected = 1, host.classes[0], host.confidence[0], host.flags[0]
    assert struct.unpack("<HBBBI", replies[23].body)[:4] == expected
    assert [send(row) for row in range(20, 30)] == replies[20:]
    assert send(23, MessageKind.VALUES + protocol.WITH_DETAIL) == replies[23]
    assert (send(31).kind, send(31).body) == (MessageKind.REFUSED, b"\x03")


@pytest.mark.parametrize("size", [1, 37, 1000])
def test_batches_of_any_size_give_the_hosts_answers(board, size):
    values, starts = bursts(400, seed=3)
    values[-3:], starts[-4:] = [[0, 0, 0], [3, 0, 0], [0, 0, 0]], [False, True, False, False]
    device = Device(board, MODEL)
    batches = ((values[at : at + size], starts[at : at + size]) for at in range(0, 400, size))
    answers = device.gathered(list(device.stream(batches, detail=True)))
    assert_same(answers, MODEL.answer(values, starts))
    assert answers.rows[-1] == 399


def test_damage_and_resets_lose_and_repeat_no_event(board):
    values, starts = bursts(700, seed=4)
    line = Line(board, Damage(0.0005, 0), Damage(0.0005, 1), resets_at=(2500, 6000, 11000))
    device = Device(line, MODEL)
    assert_same(device.answer(values, starts), MODEL.answer(values, starts))
    assert device.resets == 3
    assert device.repairs > 0


def test_typed_samples_get_one_line_for_an_event(board):
    board.write("".join(f"{x},{y},{z}\n" for x, y, z in KNOCK).encode() + b"x\n")
    label = MODEL.classes[MODEL.answer(KNOCK).classes[0]]
    assert read_lines(board, 2) == [label, "error: value 1 is not a number"]
