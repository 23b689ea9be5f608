"""Teaching and updating over the link, and the example that learns at a typed command."""

import logging
import struct
from contextlib import closing

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.codegen.updates import update_bytes
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.link import transfer
from lufe_edge.device.link.client import Device
from lufe_edge.device.link.protocol import MessageKind
from lufe_edge.device.link.session import Link, Request
from lufe_edge.device.link.transport import open_serial
from lufe_edge.device.run.native import build_native
from lufe_edge.device.run.simulator import simulate
from lufe_edge.device.run.sketches import SensorFeed, build_example
from lufe_edge.errors import CheckFailed, LufeError
from lufe_edge.model import save
from tests.adapt.models import adaptable, with_everything_learnt
from tests.adapt.sequences import of_kind
from tests.link.rig import Damage, Line, NativeBoard, assert_same
from tests.models import random_model, random_rows, write_rows
from tests.support import SANITISED, STRICT, lufe, require
from tests.targets.tools import require_arduino

pytestmark = pytest.mark.slow

UNO = find_board("uno")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require("cc")
    model = of_kind("window").replace(updatable=True)
    return build_native(model, tmp_path_factory.mktemp("updatable"), SANITISED + STRICT)


@pytest.fixture
def board(program):
    with closing(NativeBoard(program)) as started:
        yield started


def assert_runs(transport, model):
    rows, device = random_rows(model, 40), Device(transport, model)
    assert device.model.hash == model.hash
    assert_same(device.answer(rows), model.answer(rows))


def test_an_update_and_a_lesson_cross_a_line_that_damages_bytes_and_resets(board, caplog):
    line = Line(board, Damage(0.003, 1), Damage(0.003, 2), resets_at=[400])
    newer = of_kind("window", 2)
    device = Device(line, newer, replacing=True)
    device.teach(learnt := with_everything_learnt(newer))
    assert device.repairs
    assert device.resets
    assert "a reset undoes this" in caplog.text
    assert_runs(board, learnt)

    with caplog.at_level(logging.INFO):
        assert Device(board, newer).model.hash == learnt.hash
    assert "the new class 'newer'" in caplog.text
    with pytest.raises(LufeError, match="lufe-edge update"):
        Device(board, of_kind("window"))
    Device(board, newer, replacing=True)
    with pytest.raises(LufeError, match="has not learnt what this file has"):
        Device(board, learnt)


def test_the_last_update_goes_on_answering_after_bytes_that_are_refused(board):
    last, link = with_everything_learnt(of_kind("window", 2)), Link(board, 5)
    Device(board, last, replacing=True)
    with pytest.raises(LufeError, match="another shape"):
        Device(board, of_kind("votes"), replacing=True)
    assert_runs(board, last)
    for record in update_bytes(of_kind("window", 3)), last.forgetting().saved_learning():
        for spoilt in record[:-1], record + b"\0", record[:40] + b"\xaa" + record[41:]:
            link.greet()
            with pytest.raises(CheckFailed, match="damaged"):
                transfer._send(link, spoilt, 0)
            assert_runs(board, last)
        link.greet()
        for offset in 20, 2**32 - 3:  # and then the host goes away
            piece = struct.pack("<cI", record[:1], offset) + b"\x55" * 20
            list(link.exchange([Request(MessageKind.PIECE, piece, 9)]))
        assert_runs(board, last)


def test_the_uno_keeps_both_through_a_reset_until_it_is_flashed(tmp_path):
    """Every command opens the port, which resets the board."""
    require_arduino()
    for seed in 1, 2:
        save(adaptable(random_model(seed, k=3), n_axes=2), tmp_path / f"{seed}.json")
    rows = write_rows(tmp_path / "rows.csv", model := random_model(2, k=3), random_rows(model, 9))
    lines = rows.read_text().splitlines()
    rows.write_text("\n".join([f"{lines[0]},label", *(f"{line},jump" for line in lines[1:])]))
    with simulate(UNO, paced=False) as board:

        def run(*words, **how):
            return lufe(*words, "--port", board.port, cwd=tmp_path, **how)

        run("flash", "1.json", "--board", "uno", "--updatable")
        assert "runs model" in run("update", "2.json").stdout
        run("adapt", "2.json", rows)
        lufe("adapt", "2.json", rows, "-o", "adapted.json", cwd=tmp_path)
        run("verify", "adapted.json", rows)
        assert "jump" in run("stream", "2.json", rows).stdout
        run("flash", "1.json", "--board", "uno", "--updatable")
        assert "not this one" in run("stream", "2.json", rows, status=2).stderr


def test_tables_that_the_eeprom_cannot_hold_are_refused_at_once(tmp_path):
    with pytest.raises(CheckFailed, match="of EEPROM for its updates, and uno has 1,024"):
        build_firmware(random_model(k=16, centres=32).replace(updatable=True), UNO, tmp_path)


def test_the_example_learns_at_a_typed_command_and_recalls_it_after_a_reset(tmp_path):
    require_arduino()
    model = of_kind("window")
    model = model.replace(front=model.front.replace(rate=100))
    feed = SensorFeed.on_pins(model.inputs, np.full((1, 3), 7.0), 100, UNO)
    image = build_example(model, UNO, tmp_path, feed).image
    with (
        simulate(UNO, image, paced=False, feed=feed.write(tmp_path / "feed.txt")) as board,
        open_serial(board.port) as port,
    ):

        def until(word):
            heard = b""
            for _ in range(3000):
                if word in (heard := heard + port.read()):
                    return heard
            pytest.fail(f"It printed {heard[-200:]}, and not {word}")

        until(b"(unlike the training data)")
        port.write(b"learn\n")
        until(b"type: learn NAME")
        port.write(b"learn held up \r\n")
        until(b"stored")
        board.reset()
        assert b"recalled" in until(b"learnt\r\nheld up (a reading is out of range)\r\n")
        port.write(b"forget\n")
        until(b"(unlike the training data)")
