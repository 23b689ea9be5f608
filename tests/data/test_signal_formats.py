"""Signals in the formats of other tools, each written by an independent writer."""

import contextlib
import io
import json
import pickle
import struct
import wave
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from lufe_edge.data import ReadOptions, read_inputs, read_table
from lufe_edge.data.read import limits
from lufe_edge.errors import LufeError
from tests.data.samples import save, text
from tests.models import random_model

CLASSES = ("jog",) * 4 + ("sit",) * 4


def recordings(seed=0, samples=12, channels=3):
    """Recordings x samples x channels, in whole numbers that every format can hold."""
    return np.random.default_rng(seed).integers(-3000, 3000, (len(CLASSES), samples, channels))


def written_by(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def wav(samples, width=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((samples.shape[1], width, 250, 0, "NONE", ""))
        sound.writeframes(
            b"".join(int(v).to_bytes(width, "little", signed=True) for v in samples.flat)
        )
    return file.getvalue()


def edge_impulse(samples):
    sensors = [{"name": f"axis{n}", "units": "g"} for n in range(samples.shape[1])]
    values = samples.ravel() if samples.shape[1] == 1 else samples
    payload = {"interval_ms": 4, "sensors": sensors, "values": values.tolist()}
    return json.dumps({"protected": {"ver": "v1"}, "signature": "0", "payload": payload}, indent=1)


def joined(separator, rows):
    return separator.join(",".join(map(str, row)) for row in rows)


def ts(data):
    rows = (f"{joined(':', each.T)}:{label}" for each, label in zip(data, CLASSES, strict=True))
    return text("# by hand", "@problemName Moves", "@classLabel true jog sit", "@data", *rows)


def relational(data):
    inner = (f"@attribute t{n} numeric" for n in range(data.shape[1]))
    rows = ("'" + joined(r"\n", x.T) + f"',{y}" for x, y in zip(data, CLASSES, strict=True))
    head = "@relation r", "@attribute bag relational", *inner, "@end bag"
    return text(*head, "@attribute class {jog,sit}", "@data", *rows)


# A file for each recording: its ending, its writer, and the rate that it states.
EACH = {
    "WAV": ("wav", wav, 250),
    "24-bit WAV": ("WAV", lambda x: wav(256 * x, 3), 250),
    "Edge Impulse": ("json", edge_impulse, 250),
    "NumPy": ("npy", lambda x: written_by(np.save, x.astype(np.float32)), None),
    "NumPy, named": ("npz", lambda x: written_by(np.savez, signal=x, fs=250), 250),
    "MATLAB": ("mat", lambda x: written_by(savemat, {"log": {"data": x, "Fs": 250.0}}), 250),
    "MATLAB 4": (
        "mat",
        lambda x: written_by(savemat, {"data": 1.0 * x, "Fs": 250.0}, format="4"),
        250,
    ),
    "MATLAB vectors": (
        "mat",
        lambda x: written_by(savemat, dict(zip("xyzw", x.T, strict=False)), do_compression=True),
        None,
    ),
}
# One file for them all.
WHOLE = {
    "ts": ts,
    "arff": relational,
    "npz": lambda data: written_by(np.savez_compressed, X=data, y=CLASSES),
}


def assert_holds(table, data):
    np.testing.assert_array_equal(table.values, data.reshape(-1, data.shape[2]))
    assert table.labels.tolist() == np.repeat(CLASSES, data.shape[1]).tolist()
    assert np.bincount(table.recordings).tolist() == [data.shape[1]] * len(data)


SHAPES = {"seed": st.integers(0, 99), "samples": st.integers(5, 9), "channels": st.integers(1, 4)}


@pytest.mark.slow
@pytest.mark.parametrize("form", EACH)
@settings(max_examples=4)
@given(**SHAPES)
def test_a_file_for_each_recording(tmp_path_factory, form, seed, samples, channels):
    ending, write, rate = EACH[form]
    data, folder = recordings(seed, samples, channels), tmp_path_factory.mktemp("each")
    for number, (label, each) in enumerate(zip(CLASSES, data, strict=True)):
        save(folder / f"{label}.{number}.{ending}", write(each))
    table = read_table(folder)
    assert_holds(table, data)
    assert table.rate == rate


@pytest.mark.parametrize("form", WHOLE)
@settings(max_examples=4)
@given(**SHAPES)
def test_one_file_of_recordings(tmp_path_factory, form, seed, samples, channels):
    data = recordings(seed, samples, channels)
    table = read_table(save(tmp_path_factory.mktemp("whole") / f"all.{form}", WHOLE[form](data)))
    assert_holds(table, data)
    assert table.window == samples


@pytest.mark.slow
@pytest.mark.parametrize("form", [*EACH, *WHOLE])
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, form):
    ending, write, _ = EACH.get(form) or (form, WHOLE[form], None)
    content = write(recordings()[0] if form in EACH else recordings())
    whole = content.encode() if isinstance(content, str) else content
    model, rng = (
        random_model(k=1).replace(columns=["x1"], features=["x1"]),
        np.random.default_rng(0),
    )
    for turn in range(30):
        damaged = bytearray(whole if turn % 2 else whole[: rng.integers(len(whole))])
        if turn % 2:
            damaged[rng.integers(len(whole))] = rng.integers(256)
        with contextlib.suppress(LufeError):
            table = read_inputs(save(tmp_path / f"damaged.{ending}", bytes(damaged)), model)
            assert table.values.shape == (len(table.row_numbers), 1)


def test_edge_impulse_names_the_channels(tmp_path):
    for label, each in zip(("jog", "sit"), recordings(), strict=False):
        save(tmp_path / f"{label}.json", edge_impulse(each))
    assert read_table(tmp_path).names == ("axis0", "axis1", "axis2")


def test_an_array_of_text_names_the_channels(tmp_path):
    for name, samples in zip(("jog", "sit"), recordings(), strict=False):
        np.savez(tmp_path / name, data=samples, channels=["ax", "ay", "az"], fs=50)
    table = read_table(tmp_path)
    assert (table.names, table.rate) == (("ax", "ay", "az"), 50)


def test_a_matlab_table_of_features_and_labels(tmp_path):
    rows, labels = recordings().reshape(-1, 3), ["up", "down"] * 48
    savemat(tmp_path / "set.mat", {"X": rows.T, "labels": np.array(labels, object)})
    table = read_table(tmp_path / "set.mat")
    assert (table.values.tolist(), table.labels.tolist()) == (rows.tolist(), labels)


def test_a_window_on_each_line(tmp_path):
    data, options = recordings(), ReadOptions(channels=3)
    lines = [" ".join(map(str, each.flat)) for each in data]
    save(tmp_path / "logs" / "jog.csv", text(*lines[:4]))
    save(tmp_path / "logs" / "sit.csv", text(*lines[4:]))
    save(tmp_path / "one.csv", text(*map("{} {}".format, lines, CLASSES)))
    for source in "logs", "one.csv":
        table = read_table(tmp_path / source, options=options)
        assert_holds(table, data)
        assert (table.window, table.as_read.line_channels) == (12, 3)
    with pytest.raises(LufeError, match=r"36 values on each line, .* of 5 channels"):
        read_table(tmp_path / "logs", options=ReadOptions(channels=5))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file's code ran",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npy", written_by(np.save, np.array([Trap(), Trap()]))),
        ("a.npz", written_by(np.savez, X=np.array([Trap(), Trap()]))),
        ("a.pkl", pickle.dumps(Trap())),
    ],
    ids=["npy", "npz", "pickle"],
)
def test_nothing_pickled_is_read(tmp_path, name, content):
    with pytest.raises(LufeError, match="could run code"):
        read_table(save(tmp_path / name, content))


def matlab_bomb():
    packed = zlib.compress(bytes(10**6))
    return written_by(savemat, {}) + struct.pack("<II", 15, len(packed)) + packed


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.mat", matlab_bomb(), "BYTES"),
        ("a.npz", written_by(np.savez_compressed, X=np.zeros(10**5)), "BYTES"),
        ("a.npy", written_by(np.save, np.zeros((6000, 2), np.int8)), "CELLS"),
        ("a.wav", wav(np.zeros((10_001, 1))), "ROWS"),
        ("a.json", edge_impulse(np.zeros((10_001, 1))).replace("\n", ""), "ROWS"),
        ("a.ts", ts(np.zeros((8, 1251, 1))), "ROWS"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_the_limits_hold(tmp_path, monkeypatch, name, content, limit):
    monkeypatch.setattr(limits, limit, limits.Limit(10_000, "units", "Use less"))
    with pytest.raises(LufeError, match="past the limit of 10,000 units"):
        read_table(save(tmp_path / name, content))


def test_a_folder_of_cbor_is_named_as_that(tmp_path):
    for name in "jog", "sit":
        save(tmp_path / f"{name}.1.cbor", b"\xa3\x69protected\xa2\x63ver\x62v1")
    with pytest.raises(LufeError, match="is in CBOR"):
        read_table(tmp_path)
    for name, samples in zip(("jog", "sit"), recordings(), strict=False):
        save(tmp_path / f"{name}.1.json", edge_impulse(samples))
    assert len(read_table(tmp_path)) == 24
