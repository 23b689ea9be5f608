"""Folders and zips as people and phone apps lay them out."""

import gzip
import io
import json
import zipfile

import numpy as np
import pytest

from lufe_edge.data import ReadOptions, read_inputs, read_like, read_table
from lufe_edge.data.read import limits
from lufe_edge.errors import LufeError
from tests.data.samples import CLEAN, HEADER, LABELS, ROWS, save, text, unzipped, zipped
from tests.models import random_model

N = 30


def values(seed, columns=3):
    return np.random.default_rng(seed).normal(size=(N, columns)).round(2)


def log(seed, header="x,y,z", clock=None):
    rows = [",".join(map(str, row)) for row in values(seed)]
    return text(header, *(rows if clock is None else map("{},{}".format, clock, rows)))


UNIX_NS = 17 * 10**17 + np.arange(N) * 10**7
SECONDS = np.arange(N) / 100
# For each app: the path and the content of a recording's two files.
APPS = {
    "Sensor Logger": lambda name, a, b: {
        f"{name}-2024-03-01_10-00-0{a}/Accelerometer.csv": log(a, "time,z,y,x", UNIX_NS),
        f"{name}-2024-03-01_10-00-0{a}/Gyroscope.csv": log(b, "time,z,y,x", UNIX_NS + 10**6),
        f"{name}-2024-03-01_10-00-0{a}/Metadata.csv": "version,device name\n3,phone\n",
        f"{name}-2024-03-01_10-00-0{a}/Annotation.csv": "",
    },
    "phyphox, a zip each": lambda name, a, b: {
        f"{name}/take {a}.zip": zipped(
            {
                "Accelerometer.csv": log(a, '"Time (s)",Acc x,Acc y,Acc z', SECONDS),
                "Gyroscope.csv": log(b, '"Time (s)",Gyro x,Gyro y,Gyro z', SECONDS - 0.002),
                "meta/time.csv": "event,experiment time,system time\nSTART,0,1.7e9\n",
            }
        )
    },
    "sensors in the names": lambda name, a, b: {
        f"{name}_{a}_acc.csv": log(a, "ms,x,y,z", np.arange(N) * 10),
        f"{name}_{a}_gyro.csv": log(b, "ms,x,y,z", np.arange(N) * 10),
    },
    "MetaWear": lambda name, a, b: {
        f"{name}{a}_MetaWear_2024-03-01T10.0{a}.00_C427_{sensor}_1.4.4.csv": log(
            seed, f"epoch (ms),x ({unit}),y ({unit}),z ({unit})", UNIX_NS // 10**6
        )
        for sensor, unit, seed in (("Accelerometer_100Hz", "g", a), ("Gyroscope_99Hz", "dps", b))
    },
    "a column that names each row's sensor": lambda name, a, b: {
        f"{name}_{a}.csv": text(
            "ms,sensor,x,y,z",
            *(
                "{},{},{},{},{}".format(10 * row, sensor, *values(seed)[row])
                for row in range(N)
                for sensor, seed in (("GYR", b), ("ACC", a))
            ),
        )
    },
    "the same with no header": lambda name, a, b: {
        f"{name}_{a}.csv": text(
            *(
                "{},{},{},{},{}".format(10 * row, sensor, *values(seed)[row])
                for row in range(N)
                for sensor, seed in (("ACC", a), ("GYR", b))
            ),
        )
    },
    "names with humps": lambda name, a, b: {
        f"{name}/take{a}AccelerometerData.csv": log(a, "t,x,y,z", SECONDS),
        f"{name}/take{a}GyroscopeData.csv": log(b, "t,x,y,z", SECONDS),
    },
    "a file for each axis": lambda name, a, b: {
        f"{name}/{a}/{sensor}_{axis}.txt": text(
            "t,value", *map("{},{}".format, SECONDS, values(seed)[:, place])
        )
        for sensor, seed in (("acc", a), ("gyro", b))
        for place, axis in enumerate("xyz")
    },
    "a folder for each sensor": lambda name, a, b: {
        f"accel/{name}{a}.csv": log(a, "t,x,y,z", SECONDS),
        f"gyro/{name}{a}.csv": log(b, "t,x,y,z", SECONDS),
    },
    "any names, logged at once": lambda name, a, b: {
        f"{name}/{a}/ankle.csv": log(a, "time,x,y,z", UNIX_NS),
        f"{name}/{a}/wrist.csv": log(b, "time,x,y,z", UNIX_NS),
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("app", APPS)
@unzipped
def test_a_file_for_each_sensor_is_joined_on_time(lay_out, app):
    takes = list(enumerate(["jog", "jog", "sit", "sit"]))
    table = read_table(lay_out({k: v for n, c in takes for k, v in APPS[app](c, n, n + 9).items()}))
    expected = np.vstack([np.hstack([values(n), values(n + 9)]) for n, _ in takes])
    np.testing.assert_array_equal(table.values, expected)
    assert table.labels[::N].tolist() == ["jog", "jog", "sit", "sit"]
    assert (len(table.recording_names), table.rate) == (4, 100)


def test_a_slower_sensor_holds_its_reading(lay_out):
    files = {}
    for name in "jog", "sit":
        files[f"{name}/Barometer.csv"] = "ms,hPa\n50,990\n150,991\n250,992\n"
        files[f"{name}/Gyroscope.csv"] = log(0, "ms,x,y,z", np.arange(N) * 10)
    held = read_table(lay_out(files)).values[:N, 0]
    np.testing.assert_array_equal(held, np.repeat([np.nan, 990, 991, 992], [5, 10, 10, 5]))


def test_a_reading_each_second_keeps_the_other_sensors_unit(lay_out):
    files = {}
    for name in "jog", "sit":
        files[f"{name}/Barometer.csv"] = "time,hPa\n0,990\n1,991\n2,992\n"
        files[f"{name}/Gyroscope.csv"] = log(0, "time,x,y,z", np.arange(N) / 10)
    table = read_table(lay_out(files))
    assert (table.rate, table.values[:N, 0].tolist()) == (10, [990] * 10 + [991] * 10 + [992] * 10)


def test_a_sensor_of_any_name_is_joined_beside_two_that_are_known(lay_out):
    names = [f"{name}_{sensor}.csv" for name in ("jog", "sit") for sensor in ("acc", "gyro", "emg")]
    table = read_table(lay_out({name: log(n, "t,x,y,z", SECONDS) for n, name in enumerate(names)}))
    assert (set(table.labels), table.values.shape) == ({"jog", "sit"}, (2 * N, 9))


def test_a_label_that_each_sensors_file_repeats_is_one_column(lay_out):
    modes = [str(row % 2) for row in range(N)]
    starts = list(map("{},{}".format, SECONDS, modes))
    files = {f"{name}.csv": log(n, "t,mode,x,y,z", starts) for n, name in enumerate(["acc", "gyr"])}
    table = read_table(lay_out(files), label="mode")
    assert (table.labels.tolist(), len(table.names)) == (modes, 6)


def test_a_model_finds_its_sensor_in_one_recording(lay_out):
    model = random_model(k=2, names=["Gyroscope.x", "Gyroscope.z"])
    source = lay_out({"Gyroscope.csv": log(1, "time,z,y,x", UNIX_NS)})
    table = read_inputs(source, model)
    np.testing.assert_array_equal(table.values, values(1)[:, [2, 0]])
    assert table.labels is None


@pytest.mark.parametrize("header", ["time,z,y,x", "time,Gyroscope.z,y,Gyroscope.x"])
def test_a_model_finds_its_sensor_in_one_file(tmp_path, header):
    model = random_model(k=2, names=["Gyroscope.x", "Gyroscope.z"])
    source = save(tmp_path / "Gyroscope.csv", log(1, header, UNIX_NS))
    np.testing.assert_array_equal(read_inputs(source, model).values, values(1)[:, [2, 0]])


def test_sensors_that_never_ran_together_are_refused(lay_out):
    files = {"acc.csv": log(0, "t,x,y,z", SECONDS), "gyro.csv": log(1, "t,x,y,z", SECONDS + 9)}
    with pytest.raises(LufeError, match="do not overlap"):
        read_table(lay_out({f"{c}/{name}": each for c in "ab" for name, each in files.items()}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("jog_1 jog_2 sit_1 sit_2", "jog sit"),
        ("jog1 jog2 sit", "jog sit"),
        ("jog-take1 jog-take2 sit(1) sit(2)", "jog sit"),
        ("01_jog 02_jog 03_sit", "jog sit"),
        ("dws_1/sub_1 dws_11/sub_1 jog_9/sub_1 jog_2/sub_2", "dws jog"),
        ("Jog_1 jog_2 sit_1", "jog sit"),
        ("jog_1_raw jog_2_raw sit_1_raw", "jog sit"),
        ("S01_jog_T1 S02_jog_T2 S01_sit_T1 S02_sit_T1", "jog sit"),
        ("subject1/jog subject1/sit subject2/jog subject2/sit", "jog sit"),
        ("session1/jog session1/sit session2/jog session2/sit", "jog sit"),
        ("2024-03-01/jog 2024-03-01/sit 2024-03-02/jog 2024-03-02/sit", "jog sit"),
        ("jog_2024-03-01_1 jog_2024-03-01_2 jog_2024-03-02_1 sit_2024-03-02_1", "jog sit"),
        ("jog_2024-03-01T10.15.00 sit_2024-03-01T11.05.00", "jog sit"),
        ("jog_1_2024-03-01 jog_2_2024-03-02 sit_1_2024-03-01", "jog sit"),
        ("jog_run1 jog_run2 sit_run1", "jog sit"),
        ("turn_r_1 turn_r_2 turn_l_1 turn_l_2", "turn_l turn_r"),
        ("fast_1 fast_run_1 fast_run_2", "fast fast_run"),
        ("freight_train night_train", "freight_train night_train"),
        ("subject1/a subject2/b", "subject1 subject2"),
        ("fan_1kg fan_2kg pump_1kg", "fan_1kg fan_2kg pump_1kg"),
        ("speed_1 speed_2 speed_3", "speed_1 speed_2 speed_3"),
        ("fan_100 fan_200 pump_100", "fan_100 fan_200 pump_100"),
        ("fan1.a8 fan2.b3 off.c1", "fan1 fan2 off"),
        ("acceleration braking magnet", "acceleration braking magnet"),
        ("bus/ann bus/bo train/ann train/bo", "bus train"),
    ],
)
@unzipped
def test_classes_from_names(lay_out, names, classes):
    files = {f"{name}.csv": log(n, "t,x,y,z", SECONDS) for n, name in enumerate(names.split())}
    table = read_table(lay_out(files))
    assert (sorted(set(table.labels)), table.names) == (classes.split(), ("x", "y", "z"))
    assert read_like(table.source, table).labels.tolist() == table.labels.tolist()


def test_takes_get_a_notice_whose_flag_undoes_it(lay_out, caplog):
    source = lay_out({f"{c}_{n}.csv": log(n) for c in ("jog", "sit") for n in (1, 2)})
    merged = read_table(source)
    assert "add --keep-numbers" in caplog.text
    apart = read_table(source, options=ReadOptions(keep_numbers=True))
    for table, count in (merged, 2), (apart, 4):
        assert len(set(read_like(source, table).labels)) == len(set(table.labels)) == count


def test_what_holds_no_readings_is_passed_over_by_name(lay_out, caplog):
    others = {
        "jog/empty.csv": "",
        "jog/header only.csv": "x,y,z\n",
        "sit/how it went.txt": "The strap, which slipped twice, was\ntightened at 10 or so.\n",
        "sit/settings.txt": "rate,range\n100,4\n",
        "subjects.csv": text("code,weight", *(f"{n},{60 + n}" for n in range(40))),
        "backup.zip": zipped({"a.csv": log(5)}),
    }
    data = {f"{name}/{n}.csv": log(n) for n, name in enumerate(["jog", "jog", "sit", "sit"])}
    table = read_table(lay_out(data | others))
    np.testing.assert_array_equal(table.values, np.vstack([values(n) for n in range(4)]))
    assert all(name in caplog.text for name in others)


@pytest.mark.parametrize("inner", ["recordings", "data/train"])
def test_notes_beside_the_folder_that_holds_the_classes(lay_out, inner):
    notes = {"about.txt": "Made on a walk.\n", "subjects.csv": "code,weight\n1,60\n2,70\n"}
    data = {f"{inner}/{name}/{n}.csv": log(n) for n, name in enumerate(["jog", "jog", "sit"])}
    assert read_table(lay_out(data | notes)).labels[::N].tolist() == ["jog", "jog", "sit"]


def test_small_files_of_marks_do_not_win_over_the_recordings(lay_out):
    files = {}
    for name in "jog", "sit":
        np.save(array := io.BytesIO(), values(len(files)))
        files |= {f"{name}.npy": array.getvalue(), f"{name}.txt": "0.1\t0.4\n0.5\t0.8\n"}
    assert read_table(lay_out(files)).values.shape == (2 * N, 3)


def test_labels_in_a_file_of_their_own_get_advice_that_works(tmp_path):
    arrays = {"X": values(0), "y": np.arange(N) % 2}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    with pytest.raises(LufeError, match=r"as X and y in an \.npz"):
        read_table(tmp_path)
    np.savez(tmp_path / "both", **arrays)
    assert read_table(tmp_path / "both.npz").labels.tolist() == ["0", "1"] * (N // 2)


def test_a_broken_file_of_readings_is_not_passed_over(lay_out):
    source = lay_out({"a.csv": log(0), "b.csv": log(1), "c.csv": log(2) + "1,2\n" + log(3)[6:]})
    with pytest.raises(LufeError, match=r"Row 32 of .*c\.csv"):
        read_table(source)


@pytest.mark.parametrize(
    "form",
    [
        "{half}ing/{name}.1.csv",
        "{name}/{half}/1.csv",
        "{name}_{half}.csv",
        "{half}_{name}.csv",
        "{half}_data/{name}.csv",
        "{half}Set/{name}.csv",
    ],
)
def test_halves(lay_out, form):
    parts = [(half, name) for half in ("train", "test") for name in ("jog", "sit")]
    source = lay_out({form.format(half=h, name=c): log(n) for n, (h, c) in enumerate(parts)})
    table = read_table(source)
    test = read_like(source, table)
    assert table.as_read.has_test_half
    for each, seeds in (table, (0, 1)), (test, (2, 3)):
        np.testing.assert_array_equal(each.values, np.vstack(list(map(values, seeds))))
        assert each.labels[::N].tolist() == ["jog", "sit"]


def test_a_second_take_tests_a_model_of_the_first(lay_out):
    paths = "train/jog_1", "train/sit_1", "test/jog_2", "test/sit_2"
    source = lay_out({f"{path}.csv": log(n) for n, path in enumerate(paths)})
    table = read_table(source)
    assert read_like(source, table).labels.tolist() == table.labels.tolist()


def test_halves_that_are_tables(lay_out):
    content = CLEAN.replace("label", "kind")
    table = read_table(lay_out({"train.csv": content, "test.csv": content}))
    assert (table.labels.tolist(), table.as_read.has_test_half) == (LABELS, True)


def test_edge_impulses_list_of_labels_wins_over_names(lay_out):
    files = [
        {"path": f"s.{n}.csv", "label": {"type": "label", "label": c}} for n, c in enumerate("ab")
    ]
    listing = json.dumps({"version": 1, "files": files})
    source = lay_out(
        {"training/info.labels": listing, "training/s.0.csv": log(0), "training/s.1.csv": log(1)}
    )
    assert read_table(source).labels[::N].tolist() == ["a", "b"]


def test_a_phones_guess_at_the_activity_does_not_win_over_names(lay_out):
    header = HEADER.replace("label", "activity(txt)")
    files = {"jog.csv": text(header, *ROWS[:30]), "sit.csv": text(header, *ROWS[30:])}
    assert set(read_table(lay_out(files)).labels) == {"jog", "sit"}


def test_a_last_column_wins_over_a_loggers_numbered_files(lay_out):
    header = HEADER.replace("label", "mode")
    files = {"LOG1": text(header, *ROWS[:30]), "LOG2": text(header, *ROWS[30:])}
    assert read_table(lay_out(files)).labels.tolist() == LABELS


def test_a_folder_with_no_readings_shows_what_it_has(lay_out):
    content = text("temp,humidity", *["21.5 C,40 %"] * 9)
    with pytest.raises(LufeError, match=r"a\.csv has lines such as '21\.5 C,40 %'"):
        read_table(lay_out({"a.csv": content, "b.csv": content}))


def test_a_column_of_activities_wins_over_the_names_of_days(lay_out):
    header = HEADER.replace("label", "Activity")
    files = {"monday.csv": text(header, *ROWS[:30]), "tuesday.csv": text(header, *ROWS[30:])}
    assert read_table(lay_out(files)).labels.tolist() == LABELS


@pytest.mark.parametrize(
    ("ending", "pack"),
    [("csv.gz", gzip.compress), ("zip", lambda content: zipped({"a.csv": content}))],
)
def test_the_limit_on_size_is_for_all_the_files_together(lay_out, monkeypatch, ending, pack):
    monkeypatch.setattr(limits, "BYTES", limits.Limit(10_000, "bytes", "Use less"))
    source = lay_out({f"{name}.{ending}": pack(b"1,2\n" * 1000) for name in "abc"})
    with pytest.raises(LufeError, match="past the limit of 10,000 bytes"):
        read_table(source)


def test_an_opendocument_is_named_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    with pytest.raises(LufeError, match=r"OpenDocument file\. Save it as CSV"):
        read_table(tmp_path / "data.ods")


def test_the_limit_on_files(lay_out, monkeypatch):
    monkeypatch.setattr(limits, "FILES", limits.Limit(2, "files", "Use fewer"))
    with pytest.raises(LufeError, match="past the limit of 2 files"):
        read_table(lay_out({f"{name}.csv": "1\n" for name in "abc"}))


@pytest.mark.slow
def test_a_damaged_zip_is_read_or_refused_in_words(tmp_path):
    whole, rng = zipped({"jog.csv": log(0), "sit.csv": log(1)}), np.random.default_rng(0)
    refused = 0
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.integers(256)
        try:
            table = read_table(save(tmp_path / "data.zip", bytes(damaged)))
        except LufeError:
            refused += 1
        else:
            np.testing.assert_array_equal(table.values, np.vstack([values(0), values(1)]))
    assert 0 < refused < 100
