"""WAV files as people have them, read into levels."""

import shutil

import numpy as np
import pytest
from scipy.io import wavfile

from lufe_edge.data import ReadOptions, read_inputs, sounds
from lufe_edge.data.labelling import CLASSES
from lufe_edge.data.read.limits import Limit
from lufe_edge.errors import LufeError
from tests.sound.clips import save_takes, save_wav
from tests.sound.models import glide, in_a_row, sound_model

MODEL = sound_model(classes=("down", "other", "up"))


def inputs_of(path):
    table = read_inputs(path, MODEL)
    return MODEL.answer(table.dense(), table.starts()).inputs


@pytest.mark.parametrize(
    ("rate", "encode"),
    [
        (16000, lambda x: np.column_stack([1.5 * x, 0.5 * x]).astype(np.int16)),
        (44100, lambda x: (x / 32768).astype(np.float32)),
        (48000, lambda x: (x * 65536).astype(np.int32)),
        (11025, lambda x: np.rint(x / 256 + 128).astype(np.uint8)),
    ],
)
def test_any_rate_and_encoding_gives_the_same_sound(rate, encode, tmp_path):
    wavfile.write(tmp_path / "theirs.wav", rate, encode(16000 * glide("up", rate=rate)))
    up, down = (inputs_of(save_wav(tmp_path / "a.wav", 16000 * glide(n))) for n in ("up", "down"))
    assert np.linalg.norm(inputs_of(tmp_path / "theirs.wav") - up) < np.linalg.norm(down - up) / 15


def test_a_long_file_is_resampled_in_parts_with_no_seam(tmp_path, monkeypatch):
    path = save_wav(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 3000, 50_000), 11025)
    whole = read_inputs(path, MODEL, for_device=True).values
    monkeypatch.setattr(sounds, "_SAMPLES_AT_ONCE", 20_000)
    assert np.array_equal(read_inputs(path, MODEL, for_device=True).values, whole)


@pytest.mark.parametrize("start", [0, 2000, 4800])
def test_a_sound_is_found_anywhere_in_a_noisy_clip_and_noise_alone_is_none(start, tmp_path):
    clip = np.random.default_rng(start).normal(0, 300, 8000)
    assert len(inputs_of(save_wav(tmp_path / "noise.wav", clip))) == 0
    clip[start : start + 3200] += 9000 * glide("up")
    assert len(inputs_of(save_wav(tmp_path / "clip.wav", clip))) == 1


def test_a_device_is_given_the_samples_that_the_levels_came_from(tmp_path):
    zipped = shutil.make_archive(tmp_path / "all", "zip", save_takes(tmp_path / "clips", count=2))
    levels, samples = (read_inputs(zipped, MODEL, for_device=each) for each in (False, True))
    of_levels, of_samples = (MODEL.answer(t.dense(), t.starts()) for t in (levels, samples))
    assert np.array_equal(of_levels.inputs, of_samples.inputs)
    assert levels.labels[of_levels.rows].tolist() == ["down"] * 2 + ["other"] * 2 + ["up"] * 2
    assert np.array_equal(levels.row_numbers[of_levels.rows], samples.row_numbers[of_samples.rows])


def test_for_training_clips_that_were_cut_alike_begin_anywhere_in_a_column(tmp_path):
    for number in range(8):
        save_wav(tmp_path / "ab"[number % 2] / f"{number}.wav", 9000 * glide("up", 0.03))
    table = sounds.Clips.required(tmp_path, ReadOptions(), None).to_learn_from(8000, CLASSES)
    assert len(np.unique(MODEL.answer(table.dense(), table.starts()).inputs, axis=0)) == 8


def test_ranges_may_count_the_files_own_samples(tmp_path):
    path = save_wav(tmp_path / "a.wav", in_a_row([], 16000, gap=5), 16000)
    (tmp_path / "ranges.csv").write_text("start_sample,end_sample,label\n16000,32000,up\n")
    table = read_inputs(path, MODEL, options=ReadOptions.of(labels=tmp_path / "ranges.csv"))
    assert table.times[table.labels == "up"][[0, -1]] == pytest.approx([1, 2], abs=0.032)


def test_a_damaged_file_is_named_or_skipped(tmp_path):
    save_takes(tmp_path, count=2)
    save_wav(tmp_path / "up" / "2.wav", np.zeros(0))
    with pytest.raises(LufeError, match=r"2\.wav has no samples.*--skip-bad-rows"):
        read_inputs(tmp_path, MODEL)
    table = read_inputs(tmp_path, MODEL, options=ReadOptions(skip_bad_rows=True))
    assert len(table.recording_names) == 6


def test_too_much_sound_is_refused_before_it_is_read(tmp_path, monkeypatch):
    save_wav(tmp_path / "up" / "0.wav", np.zeros(8000))
    (tmp_path / "up" / "1.wav").write_bytes(bytes(3 * 60 * 16000))  # which would be damaged
    monkeypatch.setattr(sounds, "MINUTES", Limit(2, "minutes of sound", "Use less"))
    with pytest.raises(LufeError, match="past the limit of 2 minutes"):
        read_inputs(tmp_path, MODEL)
