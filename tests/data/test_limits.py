"""Input past each stated limit is refused, in a process that may use no more than 2 GB."""

import gzip
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from lufe_edge.data import from_arrays
from lufe_edge.data.read import limits
from lufe_edge.errors import LufeError

READ = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from lufe_edge.data import read_table
from lufe_edge.errors import LufeError
for path in sys.argv[1:]:
    try:
        read_table(path)
    except LufeError as error:
        print(error)
"""


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"1,a\n" * 250_000) * 5000)


def workbook_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(limits.BYTES.most // 10**6 + 1):
            member.write(bytes(10**6))


def repeated_text(path):
    column = pd.Categorical.from_codes(np.zeros(10**6, int), ["x" * 10**4])
    pd.DataFrame({"note": column}).to_parquet(path, store_schema=False)


def long_parquet(path):
    pd.DataFrame({"v": np.zeros(limits.ROWS.most + 1, bool)}).to_parquet(path)


def writing(make):
    return lambda path: path.write_text(make())


CASES = {
    "gzip": (gzip_bomb, "500,000,000 bytes"),
    "xlsx": (workbook_bomb, "500,000,000 bytes"),
    "Parquet text": (repeated_text, "500,000,000 bytes"),
    "Parquet rows": (long_parquet, "5,000,000 rows"),
    "rows": (writing(lambda: "v,label\n" + "1,a\n" * 5_000_001), "5,000,000 rows"),
    "columns": (writing(lambda: "title\n" + ("10," * 200_000 + "a\n") * 200), "200,000 columns"),
    "svmlight columns": (writing(lambda: "a 1:1\nb 2000000000:1\n"), "200,000 columns"),
    "cells": (writing(lambda: ("1," * 99 + "a\n") * 500_001), "50,000,000 cells"),
    "line": (writing(lambda: "1,a\n" * 10**6 + "1" * 5_000_001), "5,000,000 bytes"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_past_each_limit(tmp_path):
    for case, (write, _) in CASES.items():
        write(tmp_path / case)
    command = [sys.executable, "-c", READ, *CASES]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    shutil.rmtree(tmp_path)
    assert run.returncode == 0, run.stderr
    for line, (case, (_, limit)) in zip(run.stdout.splitlines(), CASES.items(), strict=True):
        assert f"past the limit of {limit}" in line, case


def test_classes_on_either_side_of_the_limit():
    values = np.random.default_rng(0).normal(size=(257 * 4, 2))
    labels = np.repeat([f"c{index}" for index in range(257)], 4)
    assert len(set(from_arrays(values[4:], labels[4:]).labels)) == 256
    with pytest.raises(LufeError, match="257 classes, past the limit of 256"):
        from_arrays(values, labels)
