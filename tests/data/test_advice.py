"""Each flag that a refusal advises settles it, and is not advised again."""

import io
import re
import shlex

import numpy as np
import pytest

from lufe_edge.data import ReadOptions, labelling_for, read_table
from lufe_edge.errors import LufeError
from tests.data.samples import CLEAN, HEADER, ROWS, VALUES, save, text, with_cell, with_column
from tests.data.test_folders import log
from tests.data.test_paths import crossed, logs


def npy(n_bytes=None):
    np.save(content := io.BytesIO(), VALUES)
    return content.getvalue()[:n_bytes]


def with_unit(unit, rows):
    return text(HEADER, f"{unit},dps,C,lx,", *rows)


WINDOWS = [f"{n * 23 % 60 / 7 + 50:.2f}," + ",".join(map(str, row)) for n, row in enumerate(VALUES)]
# For each: the files, the flags given, and the values of those that the advice leaves to the user.
REFUSED = {
    "a word among numbers": (with_cell(7, 1, "ovf"), "", {}),
    "a ragged row": (text(HEADER, *ROWS[:9], "1,2", *ROWS[9:]), "", {}),
    "a word in every row": (
        text("a,b,label", *(f"{n % 7},err,a\nerr,{n % 5},b" for n in range(30))),
        "--skip-bad-rows",
        {"--missing": "err"},
    ),
    "a lost sign": (with_column("raw", (n * 7 % 23 - 11 & 0xFFFF for n in range(60))), "", {}),
    "labels in two cases": (CLEAN.replace("walk", "Walk", 3), "", {}),
    "labels in two notations": (CLEAN.replace("walk", "1.0", 3).replace("walk", "1"), "", {}),
    "sensors with no clock": (with_column("sensor", ["acc", "gyro"] * 30), "", {}),
    "measurements as labels": (
        text("a,kind,b", *(f"{a},{n % 2},{b}" for n, (a, b, *_) in enumerate(VALUES))),
        "",
        {"--label": "kind"},
    ),
    "one class": (
        with_column("kind", "ab" * 30).replace("idle", "walk").replace("Größe", "walk"),
        "",
        {"--label": "kind"},
    ),
    "a target before its window": (text(*WINDOWS), "--task regress --channels 2", {}),
    "two units": (
        {"a.csv": with_unit("g", ROWS[:30]), "b.csv": with_unit("mg", ROWS[30:])},
        "",
        {"--ignore": "accel"},
    ),
    "people or classes": (logs(*crossed("{p}/{c}")), "", {}),
    "a cut-off file": ({"jog_1.npy": npy(), "jog_2.npy": npy(300), "sit_1.npy": npy()}, "", {}),
    "a table with no plain label": (
        {f"clip{n}.csv": log(n) for n in range(4)}
        | {"index.csv": text("file,speed,load", *(f"clip{n}.csv,5,{n % 2}" for n in range(4)))},
        "",
        {"--label": "load"},
    ),
}
ADVICE = re.compile(r"(--[a-z-]+)(?: ('[^']+'|(?!if\b|or\b)[^\s,;]*[^\s,;.]))?")


def read(source, given):
    flags = {flag[2:].replace("-", "_"): value for flag, value in given.items()}
    roles = {name: flags.pop(name) for name in ("label", "ignore") if name in flags}
    labelling = labelling_for(flags.pop("task", "classify"))
    flags["channels"] = int(flags.get("channels", 0)) or None
    return read_table(source, **roles, labelling=labelling, options=ReadOptions.of(**flags))


def flags_in(words, chosen):
    found = [
        (flag, chosen.get(flag) or shlex.split(value)) for flag, value in ADVICE.findall(words)
    ]
    return [(f, True if f == "--skip-bad-rows" else "".join(value)) for f, value in found]


@pytest.mark.slow
@pytest.mark.parametrize("case", REFUSED)
def test_each_advised_flag_is_new_and_settles_the_refusal(tmp_path, case):
    files, flags, chosen = REFUSED[case]
    for name, content in ({"a.csv": files} if isinstance(files, str) else files).items():
        save(tmp_path / name, content)
    source = tmp_path / "a.csv" if isinstance(files, str) else tmp_path
    given = dict(flags_in(flags, {}))
    with pytest.raises(LufeError) as refusal:
        read(source, given)
    advised = flags_in(refusal.value.remedy, chosen)
    assert advised
    for flag, value in advised:
        assert flag not in given
        assert len(read(source, given | {flag: value}))
