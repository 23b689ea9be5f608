"""The short cut through a clean file changes nothing: not a bit, a notice or an error."""

import struct

import numpy as np
import pandas  # noqa: F401 (once it is loaded, even a small file may go through it)
import pytest

from lufe_edge.data import ReadOptions
from lufe_edge.data.read import clean, content, delimited
from lufe_edge.data.read.clean import CleanColumns
from lufe_edge.data.read.file import read_file
from lufe_edge.errors import LufeError
from tests.data.samples import CLEAN, FORMS, HEADER, ROWS, text

CELLS = [
    *("", " ", "nan", "-inf", "NA", "true", "ovf", "1_0", "0x1f", "1e400", "-0", "+.5", "5."),
    *(" 7 ", "\u22123", "\u0663", "1\xa0", "1\x1c", "1\x0b", "\x85", "#1", '"1"', '"', "1,5"),
    *("1;5", "é", "\0", "1\r", "Total", "label", "---", "[1", "10:15:01.250 -> 3", "9" * 120),
    *("1.250", "1d3", "1e 3", "-", ".", "1-2", "1.2.3", "1/2", "--1", "-.", "007", "-.5", "NULL"),
    *("-nan", "\ufeff1", "1e", "1e-400", "Infinity", "nan(1)"),
]
LINES = ["", " ", ",,,,", "-,-,-,-,-", HEADER, f"3{HEADER}", "1,2", "1,2,3,4,5,6", "Run,1,2,3,a"]


def sheet_of(content):
    return read_file(content.encode() if isinstance(content, str) else content, "a", ReadOptions())


def outcome(content, caplog):
    caplog.clear()
    try:
        sheet = sheet_of(content)
    except LufeError as error:
        return str(error), caplog.messages
    found = [sheet.header, sheet.units, sheet.mark, sheet.lines.tolist(), sheet.blocks.tolist()]
    for each in sheet, sheet.rows(np.arange(len(sheet))[::-2]):
        for place, column in enumerate(each.columns):
            found += [column.tolist(), *(part.tobytes() for part in each.values(place))]
            found += map(list, each.distinct(place))
    return found, caplog.messages


@pytest.fixture(params=[1, 1000], ids=["by pandas", "by numpy"])
def assert_same(request, monkeypatch, caplog):
    monkeypatch.setattr(clean, "_FEWEST_ROWS", request.param)
    monkeypatch.setattr(content, "_PIECE", 200)

    def assert_same(content):
        quick = outcome(content, caplog)
        with monkeypatch.context() as patched:
            patched.setattr(delimited, "clean_rows", lambda *_, **__: None)
            assert quick == outcome(content, caplog), content

    return assert_same


@pytest.mark.parametrize("form", ["tabs", "semicolons", "CRLF", "BOM", "title", "no header"])
def test_ordinary_files_take_it(form):
    assert isinstance(sheet_of(FORMS[form]).columns, CleanColumns)


@pytest.mark.slow
@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"gzip"}))
def test_every_form(assert_same, form):
    assert_same(FORMS[form])


@pytest.mark.slow
@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: ascii(cell[:9]))
def test_an_odd_cell(assert_same, cell):
    for row, column in (0, 0), (7, 2), (19, 4):
        rows = [line.split(",") for line in ROWS[:20]]
        rows[row][column] = cell
        assert_same(text(HEADER, *map(",".join, rows)))


@pytest.mark.slow
@pytest.mark.parametrize("line", LINES)
def test_an_odd_line(assert_same, line):
    for place in 0, 7, 20:
        assert_same(text("Run,1,2,3,a", HEADER, *ROWS[:place], line, *ROWS[place:20]))
        assert_same(text(HEADER, *ROWS[:place], line, *ROWS[place:20]))


def test_thousands_double_spacing_and_one_column(assert_same):
    assert_same(text("a,b", *(f"{n},{980 - n}" for n in range(9)), "9,1.250"))
    assert_same(CLEAN.replace("\n", "\n\n"))
    assert_same(text("a", "1", "", "2", "3"))


def test_labels_that_are_digits_keep_their_spelling(assert_same):
    for labels in ["0", "1"], ["01", "+1", "1"], ["true", "False"], ["1", "", "nan"]:
        rows = (f"{n}.5,{n % 3}.5,{labels[n % len(labels)]}" for n in range(20))
        assert_same(text("a,b,label", *rows))


def test_a_long_row_is_not_hidden_by_a_short_one(assert_same):
    for short, long in (9, 12), (12, 9), (19, 9):
        for rows in ROWS[:20], [row.rpartition(",")[0] + ",1.25" for row in ROWS[:20]]:
            rows[short], rows[long] = rows[short].partition(",")[2], f"1,{rows[long]}"
            assert_same(text(HEADER, *rows))
    for place in 0, 9, 19:
        assert_same(text(HEADER, *ROWS[:place], "", *ROWS[place:19], f"1,2,3,4,{ROWS[19]}"))
        assert_same(text(HEADER, *ROWS[:place], f"{ROWS[19]},1,2,3,4", *ROWS[place:19], ""))


def test_numbers_have_the_bits_that_python_gives_them():
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-320, 300, 2000)
    cells = [f"{value:.{n % 25}e}" for n, value in enumerate(values)]
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-8, 17, 20_000)
    cells += [f"{value:.{n % 20}f}" for n, value in enumerate(values)]
    sheet = sheet_of(text("a,b", *(f"1,{cell}" for cell in cells)))
    assert sheet.columns.numbers[1].tobytes() == struct.pack("22000d", *map(float, cells))
