"""Where an 8-bit counter, a 16-bit int or a 16-bit address ends: right answers, or a refusal."""

import numpy as np
import pytest

from lufe_edge.boards import find_board
from lufe_edge.device.build.firmware import build_firmware, build_sketch
from lufe_edge.device.build.fit import TooBig
from lufe_edge.device.build.project import Project
from lufe_edge.device.link.client import connect
from lufe_edge.device.run.parity import judge, verify_target
from lufe_edge.device.run.running import TargetRun
from lufe_edge.device.run.simulator import simulate
from tests.models import random_model, random_rows
from tests.targets.parity import checked_answers
from tests.targets.tools import require_arduino, require_target


def check(target, model):
    answers = checked_answers(target, model, random_rows(model, 4))
    assert len(np.unique(answers.scores, axis=0)) > 1


def verified(target, model):
    require_target(target)
    verdict = verify_target(target, model, random_rows(model, 4), np.arange(4) == 0)
    assert verdict.mismatches == {}
    return verdict


@pytest.mark.slow
@pytest.mark.parametrize("count", [128, 256, 257])
def test_counts_round_128_and_256(count):
    check("mega", random_model(k=count, centres=3))
    check("mega", random_model(k=count, bits=8))
    check("mega", random_model(k=3, centres=count, bits=8))


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [
        {"n_classes": 24},  # 276 scores
        {"n_classes": 128, "bits": 8, "k": 2},  # 8,128, the most whose biases fit one table
        {"n_classes": 256, "decision": "largest"},
    ],
    ids=str,
)
def test_many_scores(shape):
    check("mega", random_model(**shape))


@pytest.mark.slow
def test_the_most_scores_there_can_be():
    check("cortex-m0", random_model(k=2, n_classes=256))


@pytest.mark.slow
def test_a_table_of_32767_bytes_works():
    check("mega", random_model(k=151, centres=217, n_classes=2, bits=8))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"k": 128, "centres": 256, "bits": 8}, "32,768 bytes for its centres.*32,767"),
        ({"k": 128, "n_classes": 128, "decision": "largest"}, "32,768 bytes for its weights"),
        ({"k": 2, "n_classes": 129, "bits": 8}, "33,024 bytes for its biases"),
    ],
)
def test_a_larger_table_is_refused_on_avr_only(shape, words):
    model = random_model(**shape)
    with pytest.raises(TooBig, match=words):
        verified("mega", model)
    check("rv32", model)


def near_64_kib(centres):
    """Each centre adds 256 bytes of tables to some 1,500 others."""
    return random_model(k=64, centres=centres, n_classes=64, decision="largest")


@pytest.mark.slow
def test_mega_tables_just_under_64_kib_work_in_the_firmware(tmp_path):
    require_arduino()
    model, mega = near_64_kib(241), find_board("mega")
    rows = random_rows(model, 3)
    build = build_firmware(model, mega, tmp_path)
    assert build.flash_bytes > 2**16
    with simulate(mega, build.image, paced=False) as board, connect(board.port, model) as device:
        run = TargetRun(device.answer(rows), {}, None)
    assert judge(model, rows, np.arange(3) == 0, None, run).mismatches == {}


@pytest.mark.parametrize("centres", [242, 252])
def test_mega_tables_near_or_past_64_kib_are_refused(centres, tmp_path):
    with pytest.raises(TooBig, match="64 KiB that an AVR reads has room for 63,488"):
        verified("mega", near_64_kib(centres))
    with pytest.raises(TooBig, match="64 KiB that an AVR reads has room for 63,488"):
        build_firmware(near_64_kib(centres), find_board("mega"), tmp_path)


@pytest.mark.slow
def test_tables_that_link_past_64_kib_are_caught_afterwards(tmp_path):
    require_arduino()
    (tmp_path / "big").mkdir()
    (tmp_path / "big/big.ino").write_text(
        "const char a[32700] PROGMEM = {1}, b[32700] PROGMEM = {2};\n"
        "void setup() { GPIOR0 = pgm_read_byte(a + GPIOR1) + pgm_read_byte(b + GPIOR1); }\n"
        "void loop() {}\n"
    )
    with pytest.raises(TooBig, match="reads only the first 65,536"):
        build_sketch(tmp_path / "big", find_board("mega"), tmp_path / "build")


def test_an_esp32_has_ram_to_spare_but_a_small_stack(tmp_path, monkeypatch):
    monkeypatch.delattr(Project, "run")  # so that a failure here cannot start a download
    with pytest.raises(TooBig, match="of stack, and a sketch on esp32dev has 7,168"):
        build_firmware(random_model(k=2, centres=4000), find_board("esp32"), tmp_path, "platformio")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "words", "available"),
    [
        ({"k": 64, "centres": 240}, "of flash, and uno has 32,256", 32256),
        ({"k": 300, "centres": 300}, "of flash for its tables alone", 32256),
        ({"k": 2, "centres": 1020}, "of RAM with its stack, and uno has 2,048", 2048),
        ({"k": 350}, "of RAM with its stack", 2048),
    ],
)
def test_a_model_too_big_for_the_uno_is_refused(shape, words, available):
    with pytest.raises(TooBig, match=f"{words}.*--centres") as raised:
        verified("uno", random_model(**shape))
    assert raised.value.needed > raised.value.available == available
    assert raised.value.exit_code == 1
