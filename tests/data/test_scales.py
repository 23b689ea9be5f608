"""One scale for all of a column: WAV's encodings, rows of units, and signs."""

import csv
import struct

import numpy as np
import pytest

from lufe_edge.data import ReadOptions, labelling_for, read_inputs, read_like, read_table
from lufe_edge.errors import LufeError
from lufe_edge.model import load
from tests.data.samples import HEADER, ROWS, save, text
from tests.models import random_model
from tests.support import lufe

QUICK = "-k2", "--selector=anova", "--learner=svm", "--kernel=linear", "--effort=quick"
QUICK += ("--no-unknown",)
PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")


def wav(sound, encoding):
    """From 16-bit samples, laid out by hand as the format's specification says."""
    tag, width, more = 1, 4, b""
    if encoding.startswith("float"):
        tag, width = 3, int(encoding[5:]) // 8
        frames = (sound / 32768).astype(f"<f{width}").tobytes()
    elif encoding == "8":
        width, frames = 1, bytes(int(v) // 256 + 128 for v in sound)
    else:
        if encoding == "24 in 32":
            tag, more = 0xFFFE, struct.pack("<HHI", 22, 24, 4) + PCM_GUID
        else:
            width = int(encoding) // 8
        frames = b"".join(bytes(width - 2) + struct.pack("<h", int(v)) for v in sound)
    form = struct.pack("<HHIIHH", tag, 1, 8000, 8000 * width, width, 8 * width) + more
    chunks = ((b"fmt ", form), (b"data", frames))
    body = b"WAVE" + b"".join(name + struct.pack("<I", len(part)) + part for name, part in chunks)
    return b"RIFF" + struct.pack("<I", len(body)) + body


def tone(pitch, seed=0):
    noise = np.random.default_rng(seed).normal(size=1024)
    return 256 * np.round(60 * np.sin(pitch * np.arange(1024)) + 8 * noise)


def reading(name):
    return random_model(k=1).replace(columns=(name,), features=(name,))


@pytest.mark.parametrize("encoding", ["8", "16", "24", "24 in 32", "32", "float32", "float64"])
def test_every_encoding_gives_the_16_bit_samples(tmp_path, encoding):
    path = save(tmp_path / "a.wav", wav(tone(0.3), encoding))
    table = read_inputs(path, reading("x1").replace(wav_bits=16))
    assert table.values.ravel().tolist() == tone(0.3).tolist()


@pytest.mark.parametrize(
    ("encoding", "gain", "offset"),
    [("8", 1 / 256, 128), ("24", 256, 0), ("24 in 32", 65536, 0), ("float32", 1 / 32768, 0)],
)
def test_a_model_with_no_scale_is_given_them_as_stored(tmp_path, encoding, gain, offset):
    table = read_inputs(save(tmp_path / "a.wav", wav(tone(0.3), encoding)), reading("x1"))
    assert table.values.ravel().tolist() == (tone(0.3) * gain + offset).tolist()


@pytest.mark.slow
def test_classes_are_not_told_by_their_bit_depth(tmp_path):
    for name, pitch, trained, later in ("fan", 0.1, "16", "24"), ("whistle", 1.3, "24", "16"):
        for take in range(3):
            sound = tone(pitch, take)
            save(tmp_path / "wav" / f"{name}_{take}.wav", wav(sound, trained))
            rows = (f"{value:.0f}" for value in sound)
            save(tmp_path / "csv" / f"{name}_{take}.csv", text(*rows))
        save(tmp_path / "later" / f"{name}.wav", wav(tone(pitch, 9), later))
    for form in "wav", "csv":
        flags = "--window", 128, "--rate", 8000, "--no-copies", *QUICK
        lufe("train", form, "--test", form, "-o", f"{form}.json", *flags, cwd=tmp_path)
    assert load(tmp_path / "wav.json").hash == load(tmp_path / "csv.json").hash
    answers = lufe("predict", tmp_path / "wav.json", tmp_path / "later", "--details").stdout
    rows = csv.DictReader(answers.splitlines())
    assert {(row["label"], row["truth"]) for row in rows} == {
        ("fan", "fan"),
        ("whistle", "whistle"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("gain", [1 / 32768, 1, 256])
def test_a_model_from_a_log_gets_any_wav_on_the_logs_scale(tmp_path, gain):
    for name, pitch in ("fan", 0.1), ("whistle", 1.3):
        save(tmp_path / "csv" / f"{name}.csv", text("mic", *map(str, tone(pitch) * gain)))
    data = tmp_path / "csv"
    flags = "--window", 64, "--no-copies", *QUICK
    lufe("train", data, "--test", data, "-o", tmp_path / "m.json", *flags)
    for encoding in "8", "16", "24", "float32":
        path = save(tmp_path / "a.wav", wav(tone(0.3), encoding))
        table = read_inputs(path, load(tmp_path / "m.json"))
        assert table.values.ravel().tolist() == (tone(0.3) * gain).tolist()


def months(folder, first, second):
    save(folder / "jan.csv", text(HEADER, f"g,deg/s,{first},lx,", *ROWS[:30]))
    save(folder / "feb.csv", text(HEADER, f"g,°/s,{second},lux,", *ROWS[30:]))
    return folder


@pytest.mark.parametrize(("first", "second"), [("degC", "degF"), ("V", "mV"), ("[g]", "m/s^2")])
def test_units_that_differ_stop_the_run_until_the_advice_is_followed(tmp_path, first, second):
    with pytest.raises(LufeError, match="--ignore") as refusal:
        read_table(months(tmp_path, first, second))
    assert all(word in str(refusal.value) for word in (first, second, "jan", "feb", "Temp"))
    with pytest.raises(LufeError, match="but in"):
        read_like(tmp_path / "feb.csv", read_table(tmp_path / "jan.csv"))
    assert len(read_table(tmp_path, ignore=["Temp*"])) == 60
    assert len(read_table(months(tmp_path, first, first)).names) == 4


@pytest.mark.slow
def test_a_model_refuses_data_in_other_units(tmp_path):
    jan, feb = (months(tmp_path, "degC", "degF") / name for name in ("jan.csv", "feb.csv"))
    model = tmp_path / "m.json"
    lufe("train", jan, "--test", jan, "-o", model, *QUICK, "-k4")
    assert len(read_inputs(jan, load(model))) == 30
    for data, piped in (feb, None), ("-", feb.read_text()):
        refusal = lufe("predict", model, data, stdin=piped, status=2).stderr
        assert "'degC' in the model's training data, but in 'degF'" in " ".join(refusal.split())


@pytest.mark.parametrize(
    ("first", "second"),
    [("degC", "°C"), ("[C]", "deg C"), ("m/s²", "m/s^2"), ("µT", "uT"), ("V", "")],
)
def test_one_unit_may_be_spelt_in_two_ways(tmp_path, first, second):
    assert len(read_table(months(tmp_path, first, second))) == 60


def test_a_channel_too_small_to_square_stops_nothing(read):
    rows = (f"{n * 7 % 11}e-200,{n * 5 % 13},{n * 3 % 17}" for n in range(40))
    assert len(read(text("a,b,y", *rows), labelling=labelling_for("regress"))) == 40


def log_of(values):
    return text("y,x,label", *(f"{n * 7 % 11},{v:.0f},{'ab'[n % 2]}" for n, v in enumerate(values)))


@pytest.mark.parametrize("bits", [16, 24, 32])
@pytest.mark.parametrize(("mean", "spread"), [(0, 6), (0, 500), (4000, 4000)])
def test_a_lost_sign_stops_the_run_until_the_advice_is_followed(read, bits, mean, spread):
    signed = np.random.default_rng(0).normal(mean, spread, 200).round() + 0
    printed = signed % 2**bits
    with pytest.raises(
        LufeError, match=rf"(?s)'x' has lost its sign.*Subtract {2**bits}.*--keep x"
    ):
        read(log_of(printed))
    mended = np.where(printed >= 2 ** (bits - 1), printed - 2**bits, printed)
    assert read(log_of(mended)).values[:, 1].tolist() == signed.tolist()
    kept = read(log_of(printed), options=ReadOptions(keep=("x",)))
    assert kept.values[:, 1].tolist() == printed.tolist()


def test_unsigned_readings_are_not_taken_for_signed(read):
    rng = np.random.default_rng(0)
    dark = rng.integers(0, 300, 200)
    for values in (
        rng.integers(0, 2**16, 200),
        np.where(rng.random(200) < 0.1, 65535, dark),
        np.where(rng.random(200) < 0.5, 60000 + dark, dark),
        np.minimum(rng.lognormal(8, 2, 200).round(), 65535),
    ):
        assert read(log_of(values)).values[:, 1].tolist() == values.tolist()
