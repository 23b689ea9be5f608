"""What the columns and the labels are taken to mean."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from lufe_edge.data import from_arrays, labelling_for, read_table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import normal_labels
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

STATES = labelling_for("anomaly")
RNG = np.random.default_rng(1)


def relabelled(labels):
    rows = (f"{row.rpartition(',')[0]},{label}" for row, label in zip(ROWS, labels, strict=True))
    return text(HEADER, *rows)


@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("Time [ms]", RNG.permutation(60) * 20, "timestamp"),
        ("t", np.tile(np.arange(10) / 50, 6), "timestamp"),
        ("when", 5000 + 20 * np.arange(60) + RNG.integers(0, 2, 60), "timestamp"),
        ("when", 1.7e9 + RNG.uniform(1, 90, 60).cumsum(), "timestamp"),
        ("when", (np.arange(60) * 17 % 36 + 5).cumsum(), "timestamp"),
        ("seconds_elapsed", np.arange(60) ** 1.5, "timestamp"),
        ("when", [f"{day % 28 + 1:02}.01.2024" for day in range(60)], "timestamp"),
        ("", RNG.permutation(60), "row number"),
        ("reading", range(1, 61), "row number"),
        ("note", ["ok", "", "loose cable"] * 20, "text"),
        ("spare", [""] * 60, "empty"),
        ("subject", [3] * 60, "not a measurement; to split by it, add --group subject"),
        ("runNo", RNG.integers(0, 5, 60), "not a measurement; to split by it, add --group runNo"),
    ],
)
def test_what_is_not_a_measurement_is_left_out_with_a_notice(read, caplog, name, cells, why):
    table = read(with_column(name, cells))
    assert table.names == table.columns == NAMES
    assert f"Left out '{name or 'x1'}' ({why})" in caplog.text


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("T", 20 + RNG.normal(0.1, 0.1, 60).cumsum()),
        ("rise_time", RNG.uniform(size=60)),
        ("n", RNG.integers(0, 9, 60)),
        ("sorted", np.sort(RNG.normal(size=60))),
    ],
)
def test_a_measurement_that_resembles_a_clock_is_kept(read, name, cells):
    assert read(with_column(name, cells)).names == (name, *NAMES)


@pytest.mark.parametrize("form", ["{} °C", "temp:{}"])
def test_numbers_with_words_round_them_are_not_passed_off_as_text(read, caplog, form):
    assert read(with_column("probe", map(form.format, VALUES[:, 0]))).names == NAMES
    assert "only bare numbers are read" in caplog.text


def test_true_and_false_are_one_and_zero(read):
    assert read(with_column("on", ["TRUE", "false"] * 30)).values[:2, 0].tolist() == [1, 0]


def test_constant_and_duplicate_columns_keep_their_place_in_a_full_row(read, caplog):
    constant = read(with_column("supply", [3.3] * 60))
    assert (constant.names, constant.columns) == (NAMES, ("supply", *NAMES))
    assert read(with_column("copy", VALUES[:, 1])).names == ("copy", "accel", "Temp °C", "light")
    assert "'supply' (constant)" in caplog.text
    assert "'gyro' (the same as another column)" in caplog.text


def test_of_two_copies_the_one_that_a_device_can_read_stays(read):
    assert read(with_column("lab", VALUES[:, 1]), privileged="lab").names == NAMES


def test_a_giveaway_gets_a_warning(read, caplog):
    read(CLEAN)
    assert "WARNING" not in caplog.text
    read(with_column("code", np.tile([7, 2, 4], 20) + RNG.random(60)))
    assert "'code' alone gives the label away" in caplog.text
    caplog.clear()
    read(with_column("code", np.tile([7, 2, 4], 20) + RNG.random(60)), labelling=STATES)
    assert "WARNING" not in caplog.text  # it is a detector's best sensor


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("healthy", "1 0"),
        ("status_ok", "1 0"),
        ("status_not_ok", "0 1"),
        ("is_broken", "false true"),
        ("Machine failure", "0 1"),
        ("mode", "run fault"),
    ],
)
def test_a_detector_finds_the_column_that_marks_its_faults(read, name, states):
    labels = np.tile(states.split(), 30).tolist()
    content = with_column(name, labels).replace(",label", ",room")
    table = read(content, labelling=STATES)
    assert table.labels.tolist() == labels
    assert normal_labels(table) == (() if name == "mode" else (labels[0],))


@pytest.mark.parametrize("cell", ["", " ", "NaN", "nan", "NA", "n/a", "#N/A", "?"])
def test_an_empty_cell_is_nan(read, caplog, cell):
    assert np.argwhere(np.isnan(read(with_cell(7, 1, cell)).values)).tolist() == [[7, 1]]
    assert "1 empty cell in 1 column" in caplog.text


def test_labels_keep_their_spelling(read):
    labels = ["+1", "007", "NA", "Größe", "1.50", "None"] * 10
    assert read(relabelled(labels)).labels.tolist() == labels


def test_nan_among_numeric_labels_is_a_gap(read):
    assert read(relabelled(["0.0", "1.0", "NaN"] * 20)).labels.tolist() == ["0.0", "1.0"] * 20


def test_short_lookalike_labels_are_pointed_out(read, caplog):
    table = read(relabelled(["CO", "Co", "idle", " idle"] * 15))
    assert set(table.labels) == {"CO", "Co", "idle"}
    assert "'CO', 'Co' differ only in case" in caplog.text
    assert "are one class: ' idle'" in caplog.text


@pytest.mark.parametrize(("label", "notice"), [("", "1 row with no label"), ("wa", "one row")])
def test_a_row_with_no_class_to_learn_is_left_out(read, caplog, label, notice):
    np.testing.assert_array_equal(read(with_cell(7, 4, label)).values, np.delete(VALUES, 7, 0))
    assert notice in caplog.text
    assert "row 9 of" in caplog.text


def test_a_tiny_class_is_kept_with_a_warning(read, caplog):
    assert len(read(relabelled(["rare"] * 3 + LABELS[3:]))) == 60
    assert "figures for 'rare' will be rough" in caplog.text


@pytest.mark.parametrize(
    ("content", "roles", "message"),
    [
        (relabelled(["idle"] * 60), {}, "only one class, 'idle'"),
        (relabelled([""] * 60), {}, "'label' of .* is empty"),
        (relabelled(["idle"] * 59 + ["walk"]), {}, "only one row of 'walk'"),
        (CLEAN, {"label": "gyro"}, "'gyro' of .* looks continuous"),
        (CLEAN, {"label": "lable"}, "no column 'lable'.*Choose among 'label'"),
        (CLEAN, {"ignore": ["magnet*"]}, r"--ignore 'magnet\*' matches no column"),
        (CLEAN, {"privileged": ["[agt]*", "light"]}, "no numeric column"),
        (CLEAN, {"label": "label", "group": "label"}, "both the label and the group"),
        (with_column("who", ["a"] * 59 + [""]), {"group": "who"}, "'who' is empty in row 61"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_refusals(read, content, roles, message):
    with pytest.raises(LufeError, match=message):
        read(content, **roles)


def test_the_label_is_found_by_name_or_else_is_last(read, caplog):
    assert read(with_column("Class", "ab" * 30).replace("label", "z")).roles.label == "Class"
    assert read(CLEAN.replace("label", "gesture")).roles.label == "gesture"
    assert "last column, 'gesture'" in caplog.text


@pytest.mark.parametrize(
    ("name", "cells", "last", "last_cells", "chosen"),
    [
        ("Label_Tag", LABELS, "step", np.arange(60) // 20, "Label_Tag"),
        ("activity", LABELS, "subject", np.arange(60) // 20, "activity"),
        ("room", LABELS, "lux", VALUES[::-1, 3], "room"),
        ("weekday", LABELS, "occupied", [0, 1] * 30, "occupied"),
        ("target_speed", [10, 20, 30] * 20, "worn", [0, 1] * 30, "worn"),
        ("class_size", [10, 20, 30] * 20, "room", "ab" * 30, "room"),
    ],
)
def test_the_last_column_yields_only_to_a_likelier_label(
    read, name, cells, last, last_cells, chosen
):
    frame = pd.DataFrame({name: cells, "v": VALUES[:, 0], last: list(last_cells)})
    assert read(frame.to_csv(index=False)).roles.label == chosen


def test_roles(read):
    content = with_column("Who", "bbaacc" * 10).replace("light", "light [lx]")
    table = read(content, group=" who", ignore=["GY*"], privileged=["*[lx]"])
    assert table.names == ("accel", "Temp °C", "light [lx]")
    assert table.columns == ("accel", "Temp °C")
    assert table.groups[:6].tolist() == [0, 0, 1, 1, 2, 2]
    assert table.roles.group == "Who"


def test_a_pattern_spares_the_label(read):
    table = read(with_column("lab_ph", VALUES[::-1, 0]), privileged="lab*")
    assert (table.roles.label, table.privileged) == ("label", {"lab_ph"})


def test_recordings_come_from_blank_lines_and_resets_or_from_a_column(read):
    blocks = read(text(HEADER, *ROWS[:10], "", "", *ROWS[10:30], HEADER, *ROWS[30:]))
    assert np.bincount(blocks.recordings).tolist() == [10, 20, 30]
    named = read(with_column("take", "a" * 25 + "b" * 35), recording="take")
    assert np.bincount(named.recordings).tolist() == [25, 35]
    assert not read(CLEAN.replace("\n", "\r\r\n")).recordings.any()


@pytest.mark.parametrize(
    "paths",
    [
        ("idle.csv", "idle.TXT", "tea-black.csv"),
        ("idle.16577.csv", "idle.16578.csv", "tea-black.json.2k9.csv"),
        ("idle/a.csv", "idle/day 2/b.csv", "tea-black/a.csv"),
    ],
)
def test_a_folder_names_its_classes(tmp_path, paths):
    contents = ["a,b\n1.5,2\n", "B;A\n4;3,5\n", "a\tb\n5\t6\n\n7\t8\n"]
    for path, content in zip(paths, contents, strict=True):
        save(tmp_path / path, content)
    for stray in "README.txt", ".DS_Store", "photo.jpg":
        save(tmp_path / stray, "not data")
    table = read_table(tmp_path)
    rows = dict(
        zip(
            table.values[:, [name.lower() for name in table.names].index("a")],
            table.labels,
            strict=True,
        )
    )
    assert rows == {1.5: "idle", 3.5: "idle", 5: "tea-black", 7: "tea-black"}
    assert table.recordings.tolist() == [0, 1, 2, 3]


def test_a_label_column_in_a_folder_wins_over_file_names(tmp_path):
    save(tmp_path / "monday.csv", text(HEADER, *ROWS[:30]))
    save(tmp_path / "tuesday.csv", text(HEADER, *ROWS[30:]))
    assert read_table(tmp_path).labels.tolist() == LABELS


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"photo.jpg": ""}, "holds no data files"),
        ({"a.csv": "x,y\n1,2", "b.csv": "x\n1"}, r"a\.csv has a column 'y', and .*b\.csv has not"),
        ({"a.csv": "x\n1\n2", "b.csv": "x\n1\n2\n3\nERR\n4"}, r"'ERR' in row 5 of .*b\.csv"),
        ({"training/a.1.csv": "", "testing/a.2.csv": ""}, "holds no data files"),
    ],
)
def test_folder_refusals(tmp_path, files, message):
    for path, content in files.items():
        save(tmp_path / path, content)
    with pytest.raises(LufeError, match=message):
        read_table(tmp_path)


def test_a_data_frame_means_what_its_file_means(tmp_path):
    frame = pd.DataFrame(VALUES, columns=NAMES).assign(
        logged=pd.date_range("2024-01-01", periods=60),
        count=pd.array([1, None, 3, 9] * 15, dtype="Int64"),
        who=pd.Categorical(list("ab") * 30),
        label=[None, *LABELS[1:]],
    )
    frame.to_csv(tmp_path / "data.csv", index=False)
    file = read_table(tmp_path / "data.csv", group="who")
    for table in (
        from_arrays(frame, groups="who"),
        from_arrays(frame.set_index("who"), "label", groups="who"),
        from_arrays(frame.drop(columns="label"), frame.label, groups=frame.who),
    ):
        assert table.names == file.names == (*NAMES, "count")
        for part in "values", "labels", "groups":
            np.testing.assert_array_equal(getattr(table, part), getattr(file, part))


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, csr_matrix, pd.DataFrame])
def test_arrays(form):
    table = from_arrays(form(VALUES), [0, 1, 2] * 20, privileged="x4")
    assert (table.columns, table.privileged) == (("x1", "x2", "x3"), {"x4"})
    assert table.labels[:3].tolist() == ["0", "1", "2"]
    np.testing.assert_array_equal(table.dense(), VALUES)


def test_arrays_of_the_wrong_shape_are_refused():
    with pytest.raises(LufeError, match=r"y has the shape \(59,\)"):
        from_arrays(VALUES, LABELS[1:])
    with pytest.raises(LufeError, match=r"shape \(60,\)"):
        from_arrays(VALUES[:, 0], LABELS)


@pytest.mark.parametrize(("name", "cell"), [("timestamp", "170000000{}"), ("notes", "")])
def test_a_clock_or_an_empty_column_at_the_right_is_not_the_label(read, name, cell):
    rows = (f"{row},{cell.format(index // 20)}" for index, row in enumerate(ROWS))
    table = read(text(f"{HEADER.replace('label', 'activity')},{name}", *rows))
    assert (table.names, table.labels.tolist()) == (NAMES, LABELS)


def test_whole_rows_in_one_cell_are_explained(read):
    with pytest.raises(LufeError, match=r"only one column.*Text to Columns"):
        read(text(*(f'"{line}"' for line in [HEADER, *ROWS])))


@pytest.mark.parametrize("mark", ".,")
def test_thousands_are_not_taken_for_decimals(read, mark):
    rows = (f"{900 + 7 * index:,};{label}" for index, label in enumerate(LABELS))
    with pytest.raises(LufeError, match=rf"'1\{mark}005' in row 17 .* more than one number"):
        read(text("lux;label", *rows).replace(",", mark))


@pytest.mark.parametrize(
    "cells",
    [["-999", "1.250", "2.375", "4.500"] * 15, [f"{100 + n / 8:g}" for n in range(60, 0, -1)]],
)
def test_decimals_among_whole_numbers_are_read(read, cells):
    assert read(with_column("lux", cells)).values[:, 0].tolist() == list(map(float, cells))


@pytest.mark.parametrize("boot", [[], ["0.3,1", "rst:0x1"]])
def test_a_header_that_first_comes_with_a_reset_names_the_columns(read, boot):
    table = read(text(*ROWS[:9], *boot, HEADER, *ROWS[9:]))
    assert (table.names, table.labels.tolist()) == (NAMES, LABELS)
    np.testing.assert_array_equal(table.values, VALUES)


def test_windows_1252_gets_a_notice(read, caplog):
    read(CLEAN)
    assert "Windows-1252" not in caplog.text
    read(CLEAN.encode() + "1,2,3,4,Grö".encode()[:-1])
    assert "read as Windows-1252" in caplog.text


def test_masked_values_are_gaps():
    table = from_arrays(np.ma.masked_greater(VALUES, 1500), LABELS)
    np.testing.assert_array_equal(table.values, np.where(VALUES > 1500, np.nan, VALUES))


def test_slips_in_python_are_explained():
    with pytest.raises(LufeError, match="parts of different shapes"):
        from_arrays([VALUES, LABELS])
    with pytest.raises(LufeError, match=r"'0' matches no column.*'x1'"):
        from_arrays(VALUES, LABELS, ignore=[0])
