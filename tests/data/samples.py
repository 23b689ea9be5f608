"""One small table, and the forms in which people save it."""

import gzip
import io
import re
import zipfile

import numpy as np
import pytest

NAMES = ("accel", "gyro", "Temp °C", "light")
CLASSES = ("idle", "Größe", "walk")
LABELS = [CLASSES[row % 3] for row in range(60)]
_NOISE = np.random.default_rng(0).normal(size=(60, 4))
VALUES = np.round((_NOISE + np.outer(np.arange(60) % 3, [2, -1, 1, 0])) * [1, 50, 3, 900], 2)

HEADER = ",".join([*NAMES, "label"])
ROWS = [",".join([*map(str, row), label]) for row, label in zip(VALUES, LABELS, strict=True)]


def text(*lines):
    return "".join(f"{line}\n" for line in lines)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def with_cell(row, column, cell):
    """The clean file, with one cell changed."""
    rows = [line.split(",") for line in ROWS]
    rows[row][column] = cell
    return text(HEADER, *map(",".join, rows))


def with_column(name, cells):
    """The clean file, with one more column at its left."""
    return text(f"{name},{HEADER}", *(f"{c},{row}" for c, row in zip(cells, ROWS, strict=True)))


CLEAN = text(HEADER, *ROWS)
_EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "semicolons with decimal commas": _EUROPEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs with decimal commas": _EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', _EUROPEAN).replace(";", ","),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "no final line end": CLEAN.rstrip(),
    "blank rows": text("", HEADER, "", *ROWS[:9], "  ", ",,,,", *ROWS[9:], "", ""),
    "title": text("Bench run 7, 3 March", "", HEADER, *ROWS),
    "padded title and details": text("Bench run,,,,", "Rate,100,,,", ",,,,", HEADER, *ROWS),
    "title wider than the table": text("Board,Nano,Operator,Ann,Site,Lab", HEADER, *ROWS),
    "units": text(HEADER, "g,deg/s,°C,lx,", *ROWS),
    "headings above the names": text("IMU,IMU,Room,Room,Truth", HEADER, *ROWS),
    "separator named for Excel": "sep=;\n" + _EUROPEAN,
    "header as a comment": f"# {CLEAN}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": text(HEADER, *(f"{row}," for row in ROWS)),
    "spaces round cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces before quotes": re.sub(r",([^,\n]+)", r', "\1"', CLEAN),
    "repeated header": text(HEADER, *ROWS[:20], HEADER, *ROWS[20:]),
    "reset with boot text": text(
        HEADER, *ROWS[:20], "0.3,1", "rst:0x1 (POWERON),boot:0x13", HEADER, *ROWS[20:]
    ),
    "reset in mid-line": text(HEADER, *ROWS[:20], f"0.3,1{HEADER}", *ROWS[20:]),
    "serial monitor's clock": text(*(f"10:15:01.250 -> {line}" for line in [HEADER, *ROWS])),
    "cut-off last line": CLEAN + "0.52,-13.",
    "totals": CLEAN + "Total,1,2,3,\n",
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "a semicolon at each line's end": text(HEADER, *(f"{row};" for row in ROWS)),
    "commas after semicolons": _EUROPEAN.replace("\n", ";;,,\n"),
    "names in each line": text(
        *(
            "accel:{} gyro = {}\tTemp °C: {}, light={}, label:{}".format(*row.split(","))
            for row in ROWS
        )
    ),
    "R's row names": text(
        re.sub(r"[^,]+", r'"\g<0>"', HEADER), *(f'"{n}",{row}' for n, row in enumerate(ROWS, 1))
    ),
    "a rule below the header": text(HEADER, "-" * 30, *ROWS),
    "no header": text(*ROWS),
    "no header, torn first line": text("7,walk", *ROWS),
    "no header, spaces": text(*ROWS).replace(",", "  "),
}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


# For a test of many cases, none of which has to do with zips.
unzipped = pytest.mark.parametrize("lay_out", ["folder"], indirect=True)
