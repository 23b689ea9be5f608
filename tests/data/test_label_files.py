"""Labels that are kept in another file, and logs with a row for each sensor."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import lufe_edge
from lufe_edge.data import ReadOptions, labelling_for, read_like, read_table
from lufe_edge.errors import LufeError
from tests.data.samples import save, text, unzipped
from tests.data.test_folders import N, log, values
from tests.data.test_paths import QUICK

CLIPS = {f"clip{n}.csv": ["hum", "whine"][n % 2] for n in range(4)}
FILES = {name: log(n) for n, name in enumerate(CLIPS)}
TABLE = text("filename,label", *map(",".join, CLIPS.items()))


def workbook(table):
    pd.read_csv(io.StringIO(table)).to_excel(content := io.BytesIO(), index=False)
    return content.getvalue()


def task(name, *results):
    made = [{"was_cancelled": False, "result": [{"value": value} for value in results]}]
    return {"id": 1, "data": {"audio": f"/data/upload/3/0a1b2c3d-{name}"}, "annotations": made}


TABLES = {
    "labels.csv": TABLE,
    "index.csv": TABLE,
    "semicolons.csv": TABLE.replace(",", ";"),
    "labels.txt": TABLE.replace(",", " "),
    "utf16.tsv": TABLE.replace(",", "\t").encode("utf-16"),
    "capitals.csv": TABLE.replace("filename,label", "File Name,LABEL").replace("clip", "CLIP"),
    "titled.csv": "Labels for the clips, March\n\n" + TABLE.replace("\n", "\r\n,\r\n"),
    "headed.csv": "Labels,March\nDate,2025-03-01\n" + TABLE,
    "kinds.csv": TABLE.replace("label", "kind"),
    "headless.csv": TABLE.partition("\n")[2],
    "german.csv": TABLE.replace("filename,label", "Datei,Klasse"),
    "no endings.csv": TABLE.replace(".csv", ""),
    "metadata.csv": text("category,fold,path", *(f"{c},1,C:\\old\\{f}" for f, c in CLIPS.items())),
    "metadata.jsonl": text(*(json.dumps({"file_name": f, "label": c}) for f, c in CLIPS.items())),
    "labels.xlsx": workbook(TABLE),
    "project.json": json.dumps([task(name, {"choices": [c]}) for name, c in CLIPS.items()]),
}


@pytest.mark.parametrize("name", TABLES)
@unzipped
def test_a_table_of_files_is_found_however_it_was_saved(lay_out, name):
    table = read_table(lay_out(FILES | {name: TABLES[name]}))
    assert table.labels[::N].tolist() == list(CLIPS.values())
    np.testing.assert_array_equal(table.values, np.vstack([values(n) for n in range(4)]))


def test_targets_with_decimal_commas(lay_out):
    source = lay_out(FILES | {"labels.csv": text("file;kg", *(f"clip{n};{n},5" for n in range(4)))})
    table = read_table(source, labelling=labelling_for("regress"))
    assert table.targets[::N].tolist() == [0.5, 1.5, 2.5, 3.5]


def test_absent_and_unlisted_files_are_named(lay_out, caplog):
    table = read_table(lay_out(FILES | {"labels.csv": TABLE.replace("clip3", "clip9")}))
    assert table.labels[::N].tolist() == ["hum", "whine", "hum"]
    assert "lists 1 absent file: 'clip9.csv'" in caplog.text
    assert "for 1 file: 'clip3'" in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE + "clip0.csv,whine\n", "is 'hum' by row 2 .* and 'whine' by row 6"),
        (TABLE.replace("clip", "take"), "names no file"),
        (TABLE + "clip0.csv,hum,whine\n", "3 cells in row 6"),
        (TABLE.replace("label", "kind").replace("\n", ",a\n"), "no column of it is plainly"),
        ("start,end,label\n0,1,hum\n", "does not say which"),
    ],
)
def test_a_table_that_cannot_be_followed_is_refused(lay_out, table, message):
    with pytest.raises(LufeError, match=message):
        read_table(lay_out(FILES | {"labels.csv": table}))


def test_one_name_in_two_folders_needs_its_folder(tmp_path):
    for n, day in enumerate("ab"):
        save(tmp_path / "data" / day / "clip.csv", log(n))
    options = ReadOptions.of(labels=save(tmp_path / "key.csv", "file,label\nclip.csv,hum\n"))
    with pytest.raises(LufeError, match="folder before its name"):
        read_table(tmp_path / "data", options=options)
    save(tmp_path / "key.csv", "file,label,speaker\na/clip.csv,hum,x\nb/clip.csv,whine,y\n")
    assert read_table(tmp_path / "data", options=options).labels[::N].tolist() == ["hum", "whine"]


def test_an_absent_files_label_is_not_given_to_its_namesake(lay_out, caplog):
    listing = TABLE.replace("clip", "ann/clip").replace("ann/clip3", "bo/clip3")
    files = {f"ann/{name}": content for name, content in FILES.items()}
    assert len(read_table(lay_out(files | {"labels.csv": listing}))) == 3 * N
    assert "1 absent file: 'bo/clip3.csv'" in caplog.text


def test_label_and_group_name_columns_of_the_table_in_later_data_too(lay_out):
    rows = (f"{name},{kind},{n // 2},{'cdcd'[n]}" for n, (name, kind) in enumerate(CLIPS.items()))
    source = lay_out(FILES | {"index.csv": text("file,label,Fold,load", *rows)})
    table = read_table(source, label="load", group="fold")
    for each in table, read_like(source, table):
        assert (each.labels[::N].tolist(), each.groups[::N].tolist()) == ([*"cdcd"], [0, 0, 1, 1])


def test_trainings_labels_are_not_given_to_test_files_of_the_same_names(tmp_path):
    for name, content in FILES.items():
        save(tmp_path / "first" / name, content)
        save(tmp_path / "later" / name, content)
    save(tmp_path / "later" / "labels.csv", text("file,label", *(f"{f},whine" for f in FILES)))
    options = ReadOptions.of(labels=save(tmp_path / "key.csv", TABLE))
    table = read_table(tmp_path / "first", options=options)
    assert set(read_like(tmp_path / "later", table, options=options).labels) == {"whine"}


def test_readings_that_equal_a_files_name_do_not_make_a_table_of_files(lay_out):
    rows = [f"{n * 7 % 31},{n % 4},{['hum', 'whine'][n % 2]}" for n in range(N)]
    source = lay_out({f"{n}.csv": text("adc,b,label", *rows[n:]) for n in (1, 2, 3)})
    assert len(read_table(source)) == 3 * N - 6


def test_a_key_to_the_classes_numbers_labels_nothing(lay_out):
    files = {"jog.csv": log(0), "sit.csv": log(1), "labels.txt": "0 jog\n1 sit\n"}
    assert set(read_table(lay_out(files)).labels) == {"jog", "sit"}


SOUND = (np.random.default_rng(0).normal(size=400) * np.repeat([9, 300, 9, 3000], 100)).astype("i2")
SPANS = [(0.1, 0.2, "drill"), (0.3, 0.4, "power saw")]
INSIDE = np.r_[100:200, 300:400]
REGIONS = [{"start": start, "end": end, "labels": [label]} for start, end, label in SPANS]
AUDACITY = "0.100000\t0.200000\tdrill\n\\\t80.0\t900.0\n0.300000\t0.400000\tpower saw\n"


def wav():
    wavfile.write(content := io.BytesIO(), 1000, SOUND)
    return content.getvalue()


def spans(header, form):
    return text(header, *(form(*span) for span in SPANS))


def export(**label):
    return json.dumps({"version": 1, "files": [{"path": "shop.wav", "label": label}]})


RANGES = {
    "shop.txt": AUDACITY,
    "shop.lab": AUDACITY.replace("\t", " "),
    "shop.wav.txt": "0\t0.05\t\n0.05\t0.1\t\n0.2\t0.3\t\n" + AUDACITY,
    "SHOP.TXT": spans(
        "No\tView\tLow\tBegin Time (s)\tEnd Time (s)\tAnnotation", "1\ta\t5\t{}\t{}\t{}".format
    ),
    "labels/shop.txt": AUDACITY.replace(".", ","),
    "shop_labels.csv": spans("Start;End;Label", "{};{};{}".format),
    "ranges.csv": spans("label,file,onset,duration", lambda s, e, c: f"{c},shop.wav,{s},0.1"),
    "labels.csv": spans("start_ms,end_ms,class", lambda s, e, c: f"{s * 1000},{e * 1000},{c}"),
    "labels.tsv": spans("from\tto\tevent", lambda s, e, c: f"0:0{s}\t0:0{e}\t{c}"),
    "project.json": json.dumps([task("shop.wav", *REGIONS)]),
    "min.json": json.dumps(
        [{"audio": "/data/local-files/?d=old%20site/shop.wav", "label": REGIONS}]
    ),
    "project.csv": pd.DataFrame(
        {"annotation_id": [1], "audio": ["/u/0a1b2c3d-shop.wav"], "label": [json.dumps(REGIONS)]}
    ).to_csv(index=False),
    "info.labels": export(
        type="multi-label",
        labels=[
            {"startIndex": round(s * 1000), "endIndex": round(e * 1000) - 1, "label": c}
            for s, e, c in SPANS
        ],
    ),
}


@pytest.mark.parametrize("name", RANGES)
@unzipped
def test_ranges_label_their_samples_and_no_others(lay_out, name):
    table = read_table(lay_out({"shop.wav": wav(), name: RANGES[name]}))
    assert table.labels.tolist() == ["drill"] * 100 + ["power saw"] * 100
    np.testing.assert_array_equal(table.values[:, 0], SOUND[INSIDE])


@pytest.mark.parametrize(
    ("first", "ranges"),
    [
        (5000, "start,end,label\n0.1,0.2,a\n0.2,0.3,b\n"),
        (5000, "start,end,label\n5100,5200,a\n5200,5300,b\n"),
        (0, "start,end,label\n100,200,a\n200,300,b\n"),
        (0, "start_sample,end_sample,label\n10,20,a\n20,30,b\n"),
        (
            1735689600000,
            "start,end,label\n2025-01-01 00:00:00.1,2025-01-01 00:00:00.2,a\n"
            "2025-01-01 00:00:00.2,2025-01-01 00:00:00.3,b\n",
        ),
        (
            5000,
            json.dumps(
                [
                    task(
                        "log.csv",
                        *(
                            {"start": s, "end": s + 100, "timeserieslabels": [c]}
                            for s, c in ((5100, "a"), (5200, "b"))
                        ),
                    )
                ]
            ),
        ),
    ],
)
def test_ranges_for_one_log(tmp_path, first, ranges):
    source = save(tmp_path / "log.csv", log(0, "time_ms,x,y,z", first + 10 * np.arange(N)))
    table = read_table(source, options=ReadOptions.of(labels=save(tmp_path / "marks", ranges)))
    assert table.labels.tolist() == ["a"] * 10 + ["b"] * 10
    np.testing.assert_array_equal(table.values, values(0)[10:])


@pytest.mark.parametrize(
    ("line", "message", "n_rows"),
    [
        ("0.15\t0.25\tfan", "overlaps one of 'drill'. Ranges that disagree leave 50 samples", 200),
        ("0.39\t0.42\tpower saw", "runs past the end of", 200),
        ("0.25\t0.25\tclick", "holds no sample", 200),
        (
            "100\t200\tfan",
            "runs past the end of .*shop.wav, which lasts 0.4 seconds.*start_ms",
            None,
        ),
        ("0.28\t0.22\tfan", "ends before it starts", None),
        ("0.22\tlater\tfan", "'later' in row 4 .* is not a time", None),
    ],
)
def test_a_faulty_range_is_named(tmp_path, caplog, line, message, n_rows):
    source = save(tmp_path / "shop.wav", wav())
    save(tmp_path / "shop.txt", f"{AUDACITY}{line}\n")
    if n_rows is None:
        with pytest.raises(LufeError, match=message):
            read_table(source)
    else:
        assert len(read_table(source)) == n_rows
        assert message in caplog.text


def test_a_faulty_first_range_is_not_taken_for_a_title(lay_out):
    with pytest.raises(LufeError, match=r"'n/a' in row 1 .* is not a time"):
        read_table(lay_out({"shop.wav": wav(), "shop.txt": f"n/a\t0.05\tdrill\n{AUDACITY}"}))


def test_edge_impulses_halves_and_unlabelled_files(lay_out):
    said = [("training", "a"), ("training", "b"), ("training", None), ("testing", "b")]
    files = [
        {
            "path": name,
            "category": half,
            "label": {"type": "label", "label": c} if c else {"type": "unlabeled"},
        }
        for name, (half, c) in zip(FILES, said, strict=True)
    ]
    source = lay_out(FILES | {"info.labels": json.dumps({"version": 1, "files": files})})
    table = read_table(source)
    assert (table.labels[::N].tolist(), table.as_read.has_test_half) == (["a", "b"], True)
    np.testing.assert_array_equal(read_like(source, table).values, values(3))


@pytest.mark.slow
def test_labels_in_another_file_give_a_plain_tables_hash(tmp_path):
    def hash_of(source):
        return lufe_edge.train(source, window=10, test=source, **QUICK).hash

    labels = np.repeat(["", "drill", "", "power saw"], 100)
    plain = text("t [ms],x1,label", *map("{},{},{}".format, range(400), SOUND, labels))
    save(tmp_path / "data" / "shop.wav", wav())
    save(tmp_path / "data" / "shop.txt", AUDACITY)
    assert hash_of(tmp_path / "data") == hash_of(save(tmp_path / "plain.csv", plain))


TIMES = [f"2025-02-01T00:{n:02}:00Z" for n in range(N)]
READINGS = [(name, TIMES[n], values(0)[n, p]) for p, name in enumerate("xyz") for n in range(N)]
INFLUX = text(
    "#group,false,false,true,true,false,false,true,true",
    "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string",
    "#default,mean,,,,,,,",
    ",result,table,_start,_stop,_time,_value,_field,_measurement",
)
QUERIED = [f",,{'xyz'.index(s)},{TIMES[0]},{TIMES[-1]},{t},{v},{s},shed" for s, t, v in READINGS]
LONG = {
    "Home Assistant": text(
        "entity_id,state,last_changed", *(f"{s},{v},{t}" for s, t, v in READINGS)
    ),
    "InfluxDB": INFLUX + text(*QUERIED),
    "InfluxDB, newest first": INFLUX + text(*QUERIED[::-1]),
    "InfluxDB, in tables": INFLUX
    + text(*QUERIED[:N], "")
    + INFLUX.replace("double", "long")
    + text(*QUERIED[N:]),
    "any logger": text("time,sensor,value", *sorted(f"{t},{s},{v}" for s, t, v in READINGS)),
    "a gateway": text("time,type,val", *sorted(f"{t},{s},{v}" for s, t, v in READINGS)),
    "a historian": text(
        "Time,site,Tag Name,Value,Unit,Quality",
        *(f"{t},shed,{s},{v},g,Good" for s, t, v in READINGS),
    ),
}
STATES = labelling_for("anomaly")


def test_a_reading_whose_time_cannot_be_read_is_left_out_and_named(read, caplog):
    whole = LONG["Home Assistant"]
    table = read(whole.replace(TIMES[7], "\uff12" + TIMES[7][1:], 1), labelling=STATES)
    expected = values(0).copy()
    expected[7, 0] = expected[6, 0]
    np.testing.assert_array_equal(table.values, expected)
    assert "of 'x' whose time cannot be read, the first in row 9" in caplog.text
    with pytest.raises(LufeError, match=r"'x', from row 2 of .* no clock"):
        read(whole.replace(TIMES[0], "soon", 1), labelling=STATES)


def test_files_that_are_only_numbered_are_found_in_a_table_of_any_name(lay_out):
    files = {f"{n}.csv": log(n) for n in (1, 2, 3)} | {"key.csv": "ID,Class\n1,a\n2,b\n3,a\n"}
    assert read_table(lay_out(files)).labels[::N].tolist() == ["a", "b", "a"]


@pytest.mark.parametrize("slip", ["hum.", "\uff48um"])
def test_a_slip_in_a_listed_label_is_no_new_class(lay_out, slip):
    with pytest.raises(LufeError, match="--rename"):
        read_table(lay_out(FILES | {"labels.csv": TABLE.replace("hum", slip, 1)}))


def test_audacitys_unnamed_ranges_are_no_readings(lay_out, caplog):
    marks = "0.100000\t0.200000\t\n\\\t10.0\t20.0\n0.300000\t0.400000\t\r\n"
    files = {
        f"{name}.csv": text("x,y", *map("{},{}".format, *values(n).T))
        for n, name in enumerate("ab")
    }
    assert len(read_table(lay_out(files | {"a.txt": marks}))) == 2 * N
    assert "no range has a name" in caplog.text


@pytest.mark.parametrize("app", LONG)
def test_a_row_for_each_sensor_becomes_a_column(read, app):
    table = read(LONG[app], labelling=STATES)
    assert (table.names, table.labels) == (("x", "y", "z"), None)
    for each in table, read_like(table.source, table, task="anomaly"):
        np.testing.assert_array_equal(each.values, values(0))


def test_names_with_a_recording_each_stay_classes(read):
    rows = (f"{20 * (n % N)},{s},{v}" for n, (s, _, v) in enumerate(READINGS))
    assert set(read(text("time,name,value", *rows)).labels) == {"x", "y", "z"}


def test_a_sensor_whose_unit_changes_stops_the_run(read):
    with pytest.raises(LufeError, match=r"'x' is in 'mg' .* but in 'g'"):
        read(LONG["a historian"].replace(",g,", ",mg,", 9), labelling=STATES)


def test_home_assistants_states_hold_until_they_change(read):
    door = [
        f"door,{state},{TIMES[n]}"
        for n, state in ((0, "off"), (9, "on"), (10, "unavailable"), (12, "off"))
    ]
    table = read(LONG["Home Assistant"] + text(*door), labelling=STATES)
    np.testing.assert_array_equal(table.values[:, 0], np.repeat([0, 1, np.nan, 0], [9, 1, 2, 18]))


@pytest.mark.slow
def test_a_long_log_gives_a_plain_tables_hash(tmp_path):
    forms = log(0, "time,x,y,z", TIMES), LONG["InfluxDB"]
    paths = (save(tmp_path / "log.csv", form) for form in forms)
    assert len({lufe_edge.train(path, task="anomaly", effort="quick").hash for path in paths}) == 1
