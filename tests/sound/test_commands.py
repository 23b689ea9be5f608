"""From a folder of clips to answers: on this computer, over the wire, and on a simulated Uno."""

import csv
import json
import subprocess
from contextlib import closing

import numpy as np
import pytest

import lufe_edge
from lufe_edge.boards import find_board
from lufe_edge.codegen.packages import export
from lufe_edge.device.link.client import Device
from lufe_edge.device.run.native import build_native
from lufe_edge.device.run.sketches import build_example, pin_feed
from lufe_edge.errors import LufeError
from lufe_edge.model import Calibration, load
from lufe_edge.training.examples import Predictions
from lufe_edge.training.tasks.classifier import accepting
from tests.link.rig import NativeBoard, assert_same
from tests.sound.clips import save_takes, save_wav
from tests.sound.models import glide, in_a_row
from tests.support import STRICT, lufe, require
from tests.targets.test_example import printed
from tests.targets.tools import require_arduino

pytestmark = pytest.mark.slow

SAID = ("up", "other", "down", "down", "up")
STREAM = in_a_row([6000 * glide(name) for name in SAID], gap=0.6)  # one a second, from 0.6 s
QUICK = {"sound": True, "effort": "quick", "jobs": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    save_takes(folder / "clips" / "training", rates=(8000, 22050))
    save_takes(folder / "clips" / "testing", count=4, seed=1)
    save_wav(folder / "stream.wav", STREAM)
    hum = save_wav(folder / "hum.wav", in_a_row([], gap=6, noise=400))
    flags = "--sound", "--board", "uno", "--noise", hum, "--report", folder / "report.html"
    done = lufe("train", folder / "clips", "-o", folder / "model.json", "--jobs", "1", *flags)
    assert done.returncode == 0, done.stderr
    (folder / "printed.txt").write_text(done.stdout)
    return folder


def test_training_says_what_it_read_and_draws_each_class(folder):
    said, page = (folder / "printed.txt").read_text(), (folder / "report.html").read_text()
    for words in "Read 36 recordings of 3 classes", "100.0%", "'other' gets no", "It fits the Ard":
        assert words in said
    assert "Mean spectrograms" in page
    assert "Confusion" in page


def test_predict_says_when_each_command_came_and_leaves_out_other_sounds(folder):
    lines = lufe("predict", folder / "model.json", folder / "stream.wav").stdout.splitlines()
    rows = list(csv.DictReader(lines))
    assert [row["label"] for row in rows] == ["up", "down", "down", "up"]
    assert [float(row["seconds"]) for row in rows] == pytest.approx([0.6, 2.6, 3.6, 4.6], abs=0.04)


def test_evaluate_counts_commands_found_wrong_missed_and_invented(folder):
    ranges = "0.6\t1\tup\n2.6\t3\tup\n3.6\t4\tdown\n5.2\t5.5\tdown\n"
    (labels := folder / "ranges.txt").write_text(ranges)
    done = lufe(
        "evaluate", folder / "model.json", folder / "stream.wav", "--labels", labels, "--json"
    )
    facts = json.loads(done.stdout)
    assert facts["commands"] == {"given": 4, "found": 2, "wrong": 1, "missed": 1, "invented": 1}
    assert (facts["accuracy"], facts["missed"], facts["false_starts"]) == (0.5, 1, 2)
    assert facts["false_starts_per_hour"] == pytest.approx(2 * 3600 / 5.6, rel=0.01)
    done = lufe("evaluate", folder / "model.json", folder / "hum.wav")
    assert "0 false starts an hour" in done.stdout


def test_like_keeps_the_features_and_the_class_with_no_answer(folder):
    old = lufe_edge.load(folder / "model.json")
    clips = save_takes(folder / "more", count=6, seed=2)
    new = lufe_edge.train(clips, like=old, test=folder / "clips", false_accepts=5)
    assert new._model.front.fixed() == old._model.front.fixed()
    assert new.evaluate(folder / "clips")["by_confidence"][0]["let_in"] == 0


def test_one_marked_recording_is_enough_to_train_on(tmp_path):
    rng, names = np.random.default_rng(0), ["up", "down"] * 8
    sounds = [6000 * glide(name, pitch=rng.uniform(0.9, 1.1)) for name in names]
    ranges = (f"{n + 0.6}\t{n + 1}\t{name}\n" for n, name in enumerate(names))
    (tmp_path / "all.txt").write_text("".join(ranges))
    model = lufe_edge.train(save_wav(tmp_path / "all.wav", in_a_row(sounds, gap=0.6)), **QUICK)
    assert model._model.training["accuracy"] == 1
    assert model.answers(tmp_path / "all.wav")["label"].tolist() == names
    assert model.answers(save_wav(tmp_path / "hiss.wav", in_a_row([], gap=5)))["seconds"].empty


def test_the_threshold_lets_in_no_more_than_was_asked():
    calibration = Calibration(shift=0, percent=np.arange(17) * 6)  # 6% for each 16 of margin
    truth, answers = np.array([[2] * 10 + [0, 1], [0] * 4 + [2] * 6 + [0, 0]])
    margins = 16.0 * np.array([15, 12, 9, 3, *[16] * 7, 14])
    unseen = Predictions(truth, answers, margins, np.ones(12, bool))
    thresholds = [accepting(each, calibration, unseen, 1, 2).unsure_below for each in (5, 20, 40)]
    assert thresholds == [91, 55, 0]


def test_a_detector_learns_one_sound_and_compare_takes_clips(folder):
    normal = save_takes(folder / "normal", ["up"], count=30)
    detector = lufe_edge.train(normal / "up", task="anomaly", **QUICK)
    assert detector.evaluate(folder / "clips", normal="up")["auroc"] == 1
    found = lufe_edge.compare(
        folder / "clips", sound=True, k=4, folds=2, C=1, learner="svm", jobs=1
    )
    assert found.scores["accuracy"].min() > 0.8


def test_twice_the_rate_is_chosen_where_it_pays_and_the_board_has_room(tmp_path):
    from lufe_edge.training.options import Options
    from lufe_edge.training.request import read

    rng = np.random.default_rng(0)
    for number in range(16):
        sound = glide("up", rate=16000) + glide("high", rate=16000, pitch=2.2 + number % 2 / 2)
        save_wav(
            tmp_path / "ab"[number % 2] / f"{number}.wav",
            in_a_row([4000 * sound], 16000, 0.2, seed=rng),
            16000,
        )
    tables = (read(tmp_path, Options(sound=True, board=board)).table for board in ("esp32", "uno"))
    assert [table.as_read.sound_rate for table in tables] == [16000, 8000]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ({"window": 100}, "--window does not apply to --sound"),
        ({"rate": 11025}, "8000 or 16000"),
        ({"other": "rest"}, "Choose among 'down', 'other', 'up'"),
        ({"sound": False, "noise": "a.wav"}, "Add --sound"),
        ({"sound": False}, "Give --sound"),
    ],
)
def test_a_flag_that_cannot_be_met_is_named(flags, complaint, tmp_path):
    with pytest.raises(LufeError, match=complaint):
        lufe_edge.train(save_takes(tmp_path, count=2), **QUICK | flags)


def test_a_board_on_the_wire_answers_as_the_host_does(folder):
    require("cc")
    model, values = load(folder / "model.json"), STREAM[3500:11000, None]
    with closing(NativeBoard(build_native(model, folder / "native", STRICT))) as board:
        assert_same(answers := Device(board, model).answer(values), model.answer(values))
    assert len(answers) == 1


def test_the_example_hears_a_wav_file_on_a_simulated_uno_and_loses_no_sample(folder):
    require_arduino()
    model, uno = load(folder / "model.json"), find_board("uno")
    feed = pin_feed(str(save_wav(folder / "short.wav", STREAM[:29000])), model, None, uno)
    assert printed(build_example(model, uno, folder / "uno", feed), feed, 2) == ["up", "down"]


def test_the_example_for_esp_idf_takes_blocks(folder):
    require("cc")
    export(load(folder / "model.json"), library := folder / "idf", format="esp-idf")
    sources = library / "examples/read_sensors/main/main.c", library / "src/model.c"
    (library / "start.c").write_text("void app_main(void);\nint main(void) { app_main(); }\n")
    command = ["cc", *STRICT, f"-I{library / 'src'}", *sources, "start.c", "-o", "listen"]
    subprocess.run(command, cwd=library, check=True)
    heard = subprocess.check_output(library / "listen", input=STREAM.astype(np.int16).tobytes())
    assert heard.decode().split() == ["up", "down", "down", "up"]
