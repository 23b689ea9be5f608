"""The firmware against a second client, written from docs/protocol.md and nothing else."""

import binascii
import re
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lufe_edge.device.link.protocol import FrameFinder, Message, hello
from lufe_edge.files import packaged
from tests.link.fuzz import fuzz
from tests.models import random_rows
from tests.support import require

TOKEN = 0x12345678


def frame(kind, sequence, body=b"", token=TOKEN):
    content = struct.pack("<BH", kind, sequence) + body
    wire = bytearray([0xF5])
    for byte in content + struct.pack("<I", binascii.crc32(content, token)):
        wire += bytes([0xF7, byte ^ 0x80] if byte in b"\xf5\xf6\xf7\n\r\x1b !d" else [byte])
    return bytes(wire) + b"\xf6"


def ask(board, request, token=TOKEN):
    board.write(request)
    wire = b""
    for _ in range(1500):
        if (wire := wire + board.read()).endswith(b"\xf6"):
            break
    first, *escaped = wire[1:-1].split(b"\xf7")
    content = first + b"".join(bytes([part[0] ^ 0x80]) + part[1:] for part in escaped)
    assert content[-4:] == struct.pack("<I", binascii.crc32(content[:-4], token))
    return *struct.unpack_from("<BH", content), content[3:-4]


def greet(board, more=b""):
    return ask(board, frame(0x01, 0, struct.pack("<IB", TOKEN, 1) + more, token=0))


def floats(row):
    return struct.pack(f"<{len(row)}f", *row)


def test_the_greeting_leaves_room_for_later_versions(model, board):
    welcome = struct.pack("<B16sHH", 1, model.hash.encode(), 4096, 6)
    assert greet(board) == greet(board, more=bytes(11)) == (0x81, 0, welcome)


def test_an_answer_with_and_without_detail(model, board):
    rows = random_rows(model, 1)
    expected = model.answer(rows)
    greet(board)
    kind, sequence, body = ask(board, frame(0x05, 0xF5F6, floats(rows[0])))
    fields = struct.unpack("<BBBI6h10i", body)
    assert (kind, sequence) == (0x83, 0xF5F6)
    assert fields[:3] == (expected.classes[0], expected.confidence[0], expected.flags[0])
    assert fields[4:] == (*expected.inputs[0], *expected.scores[0])
    brief = ask(board, frame(0x04, 1, floats(rows[0])))[2]
    assert (len(brief), brief[:3]) == (7, body[:3])


def test_each_refusal_has_its_reason(board):
    assert ask(board, frame(0x02, 7, token=0), token=0) == (0x85, 7, b"\x02")
    greet(board)
    assert ask(board, frame(0x02, 7)) == (0x82, 7, b"")
    assert ask(board, frame(0x02, 7, token=TOKEN + 1)) == (0x85, 7, b"\x01")
    assert ask(board, frame(0x04, 8, bytes(5000))) == (0x85, 8, b"\x01")
    assert ask(board, frame(0x04, 9, bytes(20))) == (0x85, 9, b"\x04")
    assert ask(board, frame(0x40, 10)) == (0x85, 10, b"\x04")


@pytest.mark.parametrize("kind", ["signal"])
def test_a_sample_is_pushed_once_and_in_order(model, board):
    rows = random_rows(model, 20)
    requests = [frame(0x05, number, floats(row)) for number, row in enumerate(rows)]
    greet(board)
    for number in range(19):
        assert ask(board, requests[number + 1]) == (0x85, number + 1, b"\x03")
        assert ask(board, requests[number]) == ask(board, requests[number]) == (0x84, number, b"")
        assert ask(board, requests[0]) == (0x84, 0, b"")
        greet(board)
    for _ in range(2):
        scores = ask(board, requests[19])[2][7 + 2 * len(model.features) :]
        np.testing.assert_array_equal(np.frombuffer(scores, "<i4"), model.answer(rows).scores[0])


def test_the_documented_exchange_is_what_goes_over_the_line():
    page = (packaged("firmware").resolve().parent / "docs" / "protocol.md").read_text("utf-8")
    shown = [bytes.fromhex(line) for line in re.findall(r"F5(?: [0-9A-F]{2})+ F6", page)]
    assert shown == [
        hello(TOKEN).encode(0),
        frame(0x04, 0, floats([1.0, 10.0])),
        frame(0x83, 0, struct.pack("<BBBI", 1, 97, 0, 200)),
    ]


@given(st.binary(max_size=40), st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1), st.data())
def test_frames_survive_noise_and_splitting(body, sequence, token, data):
    wire = Message(4, sequence, body).encode(token)
    assert wire == frame(4, sequence, body, token)
    stream = data.draw(st.binary(max_size=20)) + wire
    cut, finder = data.draw(st.integers(0, len(stream))), FrameFinder()
    found = finder.frames(stream[:cut]) + finder.frames(stream[cut:])
    assert Message.decode(found[-1], token) == Message(4, sequence, body)
    assert Message.decode(found[-1], token ^ 1) is None


def test_no_frame_holds_a_byte_that_a_bootloader_or_the_text_mode_acts_on():
    wire = Message(4, 0x2121, bytes(range(256))).encode(TOKEN)
    assert not set(wire) & set(b"!\x1b d\r\n")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["signal", "records"])
def test_a_short_fuzzing_run(kind, tmp_path):
    require("clang")
    run = fuzz(kind, tmp_path, "-runs=5000", "-seed=1")
    assert run.returncode == 0, run.stderr
    assert "Done 5000 runs" in run.stderr
