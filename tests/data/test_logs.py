"""Pastes from a serial monitor, and logs with gaps, remarks and codes in them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lufe_edge.data import ReadOptions, read_inputs, read_table
from lufe_edge.errors import LufeError
from tests.data.samples import (
    CLEAN,
    HEADER,
    LABELS,
    NAMES,
    ROWS,
    VALUES,
    save,
    text,
    with_cell,
    with_column,
)
from tests.models import random_model

XYZ = random_model(k=3, names=["x", "y", "z"])
SKIP = ReadOptions(skip_bad_rows=True)


def printed(form, rows=VALUES[:, :3]):
    return "".join(form.format(*row) for row in rows)


@settings(max_examples=40)
@given(
    sign=st.sampled_from([":", ": ", "=", " = ", "\xa0=\xa0"]),
    between=st.sampled_from([",", ", ", "\t", " ", ";", " | ", "\n", "\r\n"]),
    end=st.sampled_from(["", ";", ",", " g", "\n"]),
    heading=st.sampled_from(["", "Reading:\n"]),
    boot=st.sampled_from(["", "IMU ready\nrate: 104\n", "rst:0x1 (POWERON)\n"]),
    clock=st.sampled_from(["", "10:15:01.250 -> "]),
    count=st.integers(4, 9),
)
def test_any_paste_reads_as_its_values(
    tmp_path_factory, sign, between, end, heading, boot, clock, count
):
    form = heading + between.join(f"{name}{sign}{{}}" for name in "xyz") + end + "\n"
    lines = (boot + printed(form, VALUES[:count, :3])).splitlines(keepends=True)
    path = save(tmp_path_factory.getbasetemp() / "paste.txt", "".join(clock + x for x in lines))
    table = read_inputs(path, XYZ)
    np.testing.assert_array_equal(table.values, VALUES[:count, :3])
    assert table.starts().sum() == 1


PRINTED = {
    "Tera Term": "[2024-03-01 10:00:00.123] {},{},{}",
    "a terminal on a phone": "10:00:00.123 {}, {}, {}",
    "the same, with names": "10:00:00.123 x={} y={} z={}",
    "ESP-IDF": "\x1b[0;32mI (310) imu: x={} y={} z={}\x1b[0m",
    "Zephyr": "[00:00:01.250,000] \x1b[0m<inf> main: x: {}, y: {}, z: {}\x1b[0m",
    "MicroPython": "({}, {}, {})",
    "a list": "[{}, {}, {}],",
    "pyserial": r"b'{},{},{}\r\n'",
    "ArduinoJson": '{{"x":{},"y": {},"z":{}}}',
    "a dictionary": "{{'x': {}, 'y': {}, 'z': {}}}",
    "start and end marks": "<{},{},{}>",
    "milliseconds in brackets": "[1250] x={} y={} z={}",
    "a query": "x={}&y={}&z={}",
    "any units": "x: {} furlongs, y: {} L/min, z: {} ug/m3",
    "Teleplot": ">x:{}\n>y:{}\n>z:{}",
    "dashes between recordings": "-,-,-\n{},{},{}",
}


@pytest.mark.parametrize("form", PRINTED)
def test_what_is_printed_round_the_readings(tmp_path, form):
    table = read_inputs(save(tmp_path / "log.txt", printed(PRINTED[form] + "\r\n")), XYZ)
    np.testing.assert_array_equal(table.values, VALUES[:, :3])


@pytest.mark.parametrize("clock", ["10:00:{:02} ", "2024-03-01 10:00:{:02} -0500,"])
def test_a_column_of_times_is_no_terminals_clock(read, clock):
    rows = (clock.format(second) + row for second, row in enumerate(ROWS))
    content = text(f"time,{HEADER}", *rows).replace("Temp °C", "temp")
    table = read(content.replace(",", clock[-1]).replace(".", "," if clock[-1] == " " else "."))
    np.testing.assert_array_equal(table.values, VALUES)
    assert np.diff(table.times).tolist() == [1] * 59


def test_a_row_of_marked_gaps_is_no_rule(tmp_path):
    path = save(tmp_path / "log.csv", text("x,y,z", "1,2,3", "-,-,-", "4,5,6"))
    assert len(read_inputs(path, XYZ, options=ReadOptions.of("-"))) == 3


@pytest.mark.parametrize(
    ("others", "label"),
    [
        ({"status": "ab", "battery": "987"}, "status"),
        ({"status": "ab", "occupied": "01"}, "occupied"),
        ({"status": "ab", "y": "012"}, "y"),
        ({"room": "ab", "sample": list(map(str, range(30)))}, "room"),
        ({"posture": "ab", "az": list(map(str, range(-9, 9)))}, "posture"),
        ({"sex": "fm", "rings": list(map(str, range(1, 16)))}, "rings"),
        ({"motion": "ab", "recording": "012"}, "motion"),
        ({"operator": "ab", "material_id": "012"}, "material_id"),
        ({"gesture": "ab", "button": "01"}, "gesture"),
        ({"anomaly": "01", "changepoint": "1" + "0" * 59}, "anomaly"),
        ({"anomaly": "01", "kind": "012"}, "kind"),
    ],
)
def test_the_last_column_is_the_label_unless_another_looks_more_like_one(read, others, label):
    cycles = others.values()
    rows = (",".join([str(VALUES[n, 0]), *(c[n % len(c)] for c in cycles)]) for n in range(60))
    assert read(text(",".join(["a", *others]), *rows)).roles.label == label


def test_lines_that_share_names_keep_their_values_apart(tmp_path):
    form = "Acceleration X: {}, Y: {} m/s^2\nRotation X: {}, Y: {} rad/s\n\n"
    for name, rows in ("jog", VALUES[:30]), ("sit", VALUES[30:]):
        save(tmp_path / f"{name}.txt", printed(form, rows))
    table = read_table(tmp_path)
    assert table.names == ("Acceleration X", "Acceleration Y", "Rotation X", "Rotation Y")
    np.testing.assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    "form",
    [
        "acc: ({}, {}) gyro: ({}, {})",
        "acc=[{}, {}], gyro=[{}, {}]",
        '{{"acc":[{},{}],"gyro":[{},{}]}}',
    ],
)
def test_a_list_of_values_after_a_name(tmp_path, form):
    model = random_model(k=4, names=["acc", "acc 2", "gyro", "gyro 2"])
    path = save(tmp_path / "log.txt", printed(form + "\n", VALUES))
    np.testing.assert_array_equal(read_inputs(path, model).values, VALUES)


@pytest.mark.parametrize(("cycle", "is_kept"), [(["1", "", "1"], True), (["1", ""], False)])
def test_a_column_of_one_value_is_kept_if_its_gaps_tell_the_class(read, cycle, is_kept):
    table = read(with_column("beacon", cycle * (len(ROWS) // len(cycle))))
    assert ("beacon" in table.names) == is_kept


@pytest.mark.parametrize(
    "form", ["label:{2}, a:{0}, b:{1}", "label={2} a={0} b={1}", "a:{0} | label:{2} | b:{1}"]
)
def test_a_word_may_stand_anywhere_among_the_pairs(read, form):
    table = read(printed(form + "\n", zip(*VALUES.T[:2], LABELS, strict=True)))
    np.testing.assert_array_equal(table.values, VALUES[:, :2])
    assert table.labels.tolist() == LABELS


def test_a_table_with_a_colon_in_a_column_of_text_is_no_paste(read):
    content = with_column("board", ["id:left"] * len(ROWS)).replace(",walk", ",2")
    table = read(content.replace(",idle", ",0").replace(",Größe", ",1"))
    assert (table.names, table.roles.label) == (NAMES, "label")


def test_a_title_before_the_pairs_names_them(tmp_path):
    model = random_model(k=4, names=["Accel x", "Accel y", "Gyro x", "Gyro y"])
    path = save(tmp_path / "log.txt", printed("Accel: x={} y={}\nGyro: x = {}, y = {}\n", VALUES))
    np.testing.assert_array_equal(read_inputs(path, model).values, VALUES)


@pytest.mark.parametrize("top", [[], ["Floor 2", "a,b,c,room"]])
def test_columns_that_are_mostly_a_gaps_marker(read, top):
    values = np.where(np.eye(3)[np.arange(60) % 3], VALUES[:, :3], np.nan)
    rows = printed("{},{},{},{}\n", zip(*values.T, LABELS, strict=True)).replace("nan", "-")
    table = read(text(*top) + rows, options=ReadOptions.of("-"))
    np.testing.assert_array_equal(table.values, values)


def test_a_log_that_is_mostly_messages_is_not_passed_over_as_a_note(tmp_path):
    for name, wait in ("jog", ""), ("sit", ""), ("run", "Sensor not ready\n" * 3):
        save(tmp_path / f"{name}.txt", printed("{},{},{}\n" + wait))
    with pytest.raises(LufeError, match=r"run\.txt.*--skip-bad-rows"):
        read_table(tmp_path)
    assert len(read_table(tmp_path, options=SKIP)) == 3 * len(VALUES)


def test_a_table_with_no_numbers_is_refused_in_words(read):
    with pytest.raises(LufeError, match="no numeric column"):
        read(with_column("place", ["in", "out"] * 30), ignore=["a*", "g*", "T*", "li*"])


def test_values_with_no_name_take_that_of_the_one_before(read):
    rows = [(*row, "ab"[number % 2]) for number, row in enumerate(VALUES)]
    table = read(printed("Accel: {}, {}, {} Light: {}, {}\n", rows))
    assert (table.names, table.roles.label) == (("Accel", "Accel 2", "Accel 3", "Light"), "x5")


def test_a_paste_with_no_labels_is_refused_for_that(read):
    with pytest.raises(LufeError, match=r"'right' .* continuous.* a file for each class"):
        read(printed("Reading:\n left = {}\n right = {}\n\n", VALUES[:4]))


def test_remarks_in_a_paste_are_counted_and_end_a_recording(tmp_path, caplog):
    lines = printed("x:{},y:{},z:{}\n").splitlines()
    path = save(tmp_path / "paste.txt", text("5,z:1", *lines[:20], "battery: 3.7", *lines[20:]))
    table = read_inputs(path, XYZ)
    np.testing.assert_array_equal(table.values, VALUES[:, :3])
    assert table.row_numbers[table.starts()].tolist() == [2, 23]
    assert "Skipped 2 lines" in caplog.text


def test_details_above_a_table_do_not_make_it_a_paste(read):
    details = (f"setting {name}: 1" for name in "abcdefgh")
    assert len(read(text(*details, HEADER, *ROWS[:6]))) == 6


@pytest.mark.parametrize(("cell", "marker"), [("-200.0", "-200"), (" - ", "-"), ("ERR", "err")])
def test_a_marker_for_gaps(read, tmp_path, cell, marker):
    table = read(with_cell(7, 1, cell), options=ReadOptions(missing=(marker,)))
    assert np.argwhere(np.isnan(table.values)).tolist() == [[7, 1]]
    model = random_model(k=1, names=["gyro"]).replace(gap_markers=table.as_read.gap_markers)
    assert np.isnan(read_inputs(tmp_path / "data.csv", model).values[:, 0]).nonzero() == (7,)


def test_a_marker_for_gaps_spares_a_class_of_that_name(read):
    table = read(CLEAN.replace("idle", "-1"), options=ReadOptions.of(-1))
    assert table.labels.tolist().count("-1") == 20


def test_a_column_that_is_mostly_gaps_is_kept(read):
    content = with_column("beacon", ["-"] * 55 + [-60, -61, -70, -65, -66])
    assert read(content, options=ReadOptions.of("-")).names[0] == "beacon"


@pytest.mark.parametrize("line", ["sensor timeout", "1,2", "1,2,3,4,5,walk", "1,ovf,3,4,walk"])
def test_the_refusal_of_a_bad_row_offers_a_flag_that_works(read, caplog, line):
    content = text(HEADER, *ROWS[:9], line, *ROWS[9:40], line, *ROWS[40:])
    with pytest.raises(LufeError, match=r"ow 11 of .* --skip-bad-rows"):
        read(content)
    table = read(content, options=SKIP)
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.row_numbers[9] == 12
    assert "Skipped 2 rows with no whole reading, the first being row 11" in caplog.text


def test_a_doubtful_number_is_not_skipped_as_a_bad_row(read):
    with pytest.raises(LufeError, match="more than one number"):
        read(with_cell(7, 1, '"1,234"'), options=SKIP)


def test_hexadecimal_is_named(read, caplog):
    with pytest.raises(LufeError, match=r"'031A' in row 7 .* look hexadecimal"):
        read(with_column("raw", map("{:04X}".format, range(0x310, 0x388, 2))), options=SKIP)
    read(with_column("raw", map(hex, range(0, 120, 2))))
    assert "Left out 'raw' (values that look hexadecimal" in caplog.text


def test_svmlight_with_an_amount_after_each_class(read):
    table = read(text(*(f"{n % 2};{n}0.0 1:{n} 2:{n % 3}" for n in range(1, 9))))
    assert table.labels.tolist() == ["1", "0"] * 4
    with pytest.raises(LufeError, match=r"Row 1 of .* has several labels"):
        read(text("1,2 1:5", "2 1:3"))
