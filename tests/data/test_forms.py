"""However a table was saved, it reads as the clean file does, or the message says why not."""

import csv
import gzip
import io
import sys
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lufe_edge.data import read_table
from lufe_edge.errors import LufeError
from tests.data.samples import (
    CLEAN,
    FORMS,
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

FRAME = pd.DataFrame(VALUES, columns=NAMES).assign(label=LABELS)


def assert_clean(table, names=NAMES):
    assert table.names == names
    assert table.labels.tolist() == LABELS
    np.testing.assert_array_equal(table.dense(), VALUES)


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_reads_as_the_clean_file(read, form):
    names = ("x1", "x2", "x3", "x4") if form.startswith("no header") else NAMES
    assert_clean(read(FORMS[form]), names)


@pytest.mark.parametrize("header", ["0,1,2,3,label", "0,1,2,3,4", "400,410,420,430,Class"])
def test_a_header_of_numbers_is_not_a_row(read, header):
    assert_clean(read(text(header, *ROWS)), tuple(header.split(",")[:4]))


def test_a_class_called_target_does_not_make_a_header(read):
    assert len(read(text(*ROWS).replace("idle", "target"))) == 60


def test_a_first_row_with_gaps_is_kept(read):
    for header in [HEADER], []:
        table = read(text(*header, "1.5,,,,idle", *ROWS))
        np.testing.assert_array_equal(table.values[0], [1.5, np.nan, np.nan, np.nan])


def test_decimal_commas_are_seen_however_late_they_start(read):
    rows = [f"{row * 7 % 11};{'ab'[row % 2]}" for row in range(500)]
    assert read(text("v;label", *rows, "2,5;a")).values[-1, 0] == 2.5


@pytest.mark.slow
def test_a_wide_file_with_decimal_commas(read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 3000))).add_prefix("band ")
    table = read(frame.assign(label=list("ab") * 3).to_csv(sep=";", decimal=",", index=False))
    np.testing.assert_array_equal(table.values, frame)


def test_numeric_labels_lose_their_decimal_commas_too(read):
    assert set(read(text("v;label", *["1,5;0,0", "2,5;1,0"] * 3)).labels) == {"0.0", "1.0"}


def test_xlsx(tmp_path):
    book = openpyxl.Workbook()
    page = book.create_sheet("Readings")
    for row in [["Bench run"], [], list(FRAME), *FRAME.to_numpy().tolist()]:
        page.append(row)
    book.save(tmp_path / "data.xlsx")
    assert_clean(read_table(tmp_path / "data.xlsx"))


def test_parquet(tmp_path):
    when = pd.date_range("2024-01-01", periods=60, freq="s")
    FRAME.assign(logged=when).set_axis(np.arange(60)[::-1] * 7).to_parquet(tmp_path / "data")
    assert_clean(read_table(tmp_path / "data"))


ARFF = text(
    "% a comment",
    "@RELATION bench",
    "@attribute accel numeric",
    "@attribute\tgyro\tREAL",
    "@attribute 'Temp °C' integer",
    "@attribute light numeric",
    "@attribute class {idle, Größe, walk}",
    "@data",
)


def test_arff(read):
    assert_clean(read(ARFF + text(*ROWS).replace(",", ", ")))


def test_arff_with_gaps_and_sparse_rows(read):
    table = read(ARFF + text(*ROWS, "1,?,3,4,walk", "{1 2.5}"))
    np.testing.assert_array_equal(table.values[-2:], [[1, np.nan, 3, 4], [0, 2.5, 0, 0]])
    assert table.labels[-1] == "idle"


def test_svmlight_is_dense_when_that_is_smaller(read):
    pairs = (" ".join(f"{i}:{value}" for i, value in enumerate(row, 1)) for row in VALUES)
    table = read(text("# made by hand", *map("{} {} # note".format, LABELS, pairs)))
    assert isinstance(table.values, np.ndarray)
    assert_clean(table, ("x1", "x2", "x3", "x4"))


def test_svmlight_stays_sparse_and_keeps_its_labels(read):
    table = read(text("+1", "+1 2:1.5", "-1 900:2", "-1 1:3 5:1"))
    assert table.labels.tolist() == ["+1", "+1", "-1", "-1"]
    assert table.values.nnz == 4
    assert table.dense()[2, table.names.index("x900")] == 2


def test_a_zip_of_one_file_is_that_file(read):
    assert_clean(read(zipped()))


def zipped():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("data.csv", CLEAN)
    return content.getvalue()


REFUSALS = {
    "has no rows of data": ["", "\n\n", text(HEADER)],
    "'gyro' holds 'ovf' in row 9 of": [with_cell(7, 1, "ovf")],
    "'accel' holds 'ERR' in row 2 of": [with_cell(0, 0, "ERR")],
    "'v' holds 'ERR' in row 2 of": [with_column("v", ["ERR"] * 40 + list(VALUES[:20, 0]))],
    "holds '3_14' in row 9": [with_cell(7, 1, "3_14")],
    "holds inf in row 9": [with_cell(7, 1, "inf")],
    "more than one number": [
        with_cell(7, 1, '"1,234"'),
        with_cell(7, 1, "(5.0)"),
        with_column("v", ['"1,234.5"'] * 60),
        with_column("v", ['"1,234"', "7"] * 30),
        text("v\tlabel", *["1,234\ta", "7\tb"] * 3),
        text("v;w;label", *["1.200;0,5;a", "7;1,5;b"] * 3),
    ],
    "Row 12 of .* has 2 cells where the table has 5": [text(HEADER, *ROWS[:10], "1,2", *ROWS[10:])],
    "'x1' holds 'ERR' in row 1 of": [text("ERR,1,a", *["1,2,a", "3,5,b"] * 3)],
    "has 1 name, but the rows below it have 2": [text("temp", *["21,5", "22,0"] * 3)],
    "Row 62 of .* has 6 cells": [CLEAN + "1,2,3,4,5,walk\n"],
    "Decimal commas": [CLEAN.replace(".", ",")],
    "row 9 of .*quote is not closed": [with_cell(7, 4, '"walk')],
    "both named 'gyro'": [with_column("gyro", VALUES[::-1, 0])],
    "as gzip": [gzip.compress(CLEAN.encode())[:200]],
    "as Parquet": [b"PAR1\0\0\0"],
    "as an xlsx workbook": [b"PK\x03\x04 and no more"],
    "is not text": [bytes(range(8)) * 99, CLEAN.encode("utf-16-le")],
    "an archive that is not a zip": [gzip.compress(tarfile.TarInfo("walk.csv").tobuf())],
    "compressed sound": [b"fLaC\0\0\0\x22"],
    "holds JSON": ['[{"accel": 1}]'],
    "as ARFF.*jog.*line 61": [ARFF + text(*ROWS, "1,2,3,4,jog")],
    "Cannot read row 3 of": [text("1 1:2", "2 1:3", "1 2:x", "2 1:1")],
}


@pytest.mark.parametrize(
    ("message", "content"),
    [
        pytest.param(message, content, id=message)
        for message, contents in REFUSALS.items()
        for content in contents
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(read, message, content):
    with pytest.raises(LufeError, match=message) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LufeError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.slow
@settings(max_examples=60)
@given(
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    decimal=st.sampled_from(".,"),
    header=st.booleans(),
    label=st.text("ab7é,;\t\"' ", min_size=1, max_size=5).filter(lambda s: s == s.strip()),
)
def test_whatever_pandas_writes_reads_back(
    tmp_path_factory, separator, quoting, ending, encoding, decimal, header, label
):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = FRAME.replace({"walk": label})
    frame.to_csv(
        path,
        index=False,
        sep=separator,
        quoting=quoting,
        lineterminator=ending,
        encoding=encoding,
        decimal=decimal,
        header=header,
    )
    table = read_table(path)
    assert table.labels.tolist() == frame.label.tolist()
    np.testing.assert_array_equal(table.values, VALUES)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'12.,,;\t\n\n\r" -:#ae\0', "label", "1,a\n", "2,b\n"])))
def test_any_text_is_read_or_refused_in_words(tmp_path_factory, pieces):
    path = save(tmp_path_factory.getbasetemp() / "any.csv", "".join(pieces))
    try:
        table = read_table(path)
    except LufeError:
        return
    assert table.values.shape == (len(table.labels), len(table.names))


def workbook(path, **pages):
    book = openpyxl.Workbook()
    for title, rows in pages.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


def test_every_sheet_with_the_same_header_is_read(tmp_path, caplog):
    names, rows = list(FRAME), FRAME.to_numpy().tolist()
    path = workbook(
        tmp_path / "days.xlsx",
        About=[["Logged on the bench"]],
        Mon=[names, *rows[:20]],
        Means=[["accel", "count"], [1.5, 20]],
        Tue=[["Second day"], [name.upper() for name in names], *rows[20:45]],
        Wed=[row[::-1] for row in [names, *rows[45:]]],
        Thu=[names],
    )
    table = read_table(path)
    assert_clean(table)
    assert np.bincount(table.recordings).tolist() == [20, 25, 15]
    assert "the sheets 'Mon', 'Tue', 'Wed' of" in caplog.text
    assert "'About', 'Means', 'Thu'" in caplog.text


def test_a_fault_in_a_later_sheet_is_placed(tmp_path):
    names, rows = list(FRAME), FRAME.to_numpy().tolist()
    bad = [names, *rows[30:], ["ovf", *rows[0][1:]]]
    with pytest.raises(LufeError, match="row 32 of the sheet 'Tue' of"):
        read_table(workbook(tmp_path / "a.xlsx", Mon=[names, *rows[:30]], Tue=bad))
    mon, tue = ([names, ["g", "dps", unit, "lx"], *rows] for unit in ("degC", "degF"))
    with pytest.raises(LufeError, match=r"'degC' in the sheet 'Mon'.*'degF' in the sheet 'Tue'"):
        read_table(workbook(tmp_path / "b.xlsx", Mon=mon, Tue=tue))


def test_parquet_without_its_extra_names_it(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "data")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(LufeError, match=r"lufe-edge\[parquet\]"):
        read_table(tmp_path / "data")
