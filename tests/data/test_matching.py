"""Finding a model's inputs in new data, whole or as it arrives."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from lufe_edge.data import iter_inputs, read_inputs, read_like
from lufe_edge.errors import LufeError
from tests.data.samples import (
    CLASSES,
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
from tests.models import random_model

MODEL = random_model(k=2, names=["light", "accel"], classes=CLASSES).replace(columns=NAMES)
INPUTS = VALUES[:, [3, 0]]
FRAME = pd.DataFrame(VALUES, columns=NAMES)


@pytest.fixture
def inputs(tmp_path):
    return lambda content, model=MODEL: read_inputs(save(tmp_path / "new.csv", content), model)


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of standard input."""
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as end:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield end


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_inputs(inputs, form):
    table = inputs(FORMS[form])
    np.testing.assert_array_equal(table.values, INPUTS)
    assert table.labels.tolist() == LABELS


@pytest.mark.parametrize(
    "content",
    [
        FRAME[["light", "accel"]].to_csv(index=False, header=[" LIGHT", "Accel "]),
        FRAME[["accel", "light"]].assign(gyro="broken").to_csv(),
        FRAME.to_csv(index=False, header=False),
        FRAME.to_csv(header=False),
        FRAME[["light", "accel"]].to_csv(index=False, header=False),
    ],
    ids=["names in any case", "unused words", "full width", "numbered rows", "inputs alone"],
)
def test_inputs_are_found_by_name_or_else_by_position(inputs, content):
    table = inputs(content)
    np.testing.assert_array_equal(table.values, INPUTS)
    assert table.labels is None


@pytest.mark.parametrize("place", [0, 4])
def test_a_numeric_label_at_either_end_is_not_taken_for_a_feature(inputs, place):
    frame = FRAME.copy()
    frame.insert(place, "y", [0, 1, 2] * 20)
    model = random_model(k=2, names=MODEL.inputs, classes=list("012")).replace(columns=NAMES)
    table = inputs(frame.to_csv(index=False, header=False), model)
    np.testing.assert_array_equal(table.values, INPUTS)
    assert table.labels[:3].tolist() == ["0", "1", "2"]


def test_every_row_gets_an_answer_whatever_its_label_or_value(inputs):
    assert inputs(with_cell(7, 4, "")).labels[7] == ""
    assert inputs(with_cell(7, 0, "-inf")).values[7, 1] == -np.inf
    assert inputs(text(HEADER, ROWS[0])).values.tolist() == [INPUTS[0].tolist()]
    assert np.isnan(inputs(text(HEADER, ",,,,idle")).values).all()


def test_labels_take_the_models_spelling(inputs, caplog):
    assert inputs(CLEAN.replace("walk", "WALK")).labels.tolist() == LABELS
    inputs(with_cell(7, 4, "jog"))
    assert "training did not see: 'jog'" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("light", "lihgt"), "needs: 'light'.*it has 'lihgt'"),
        (with_cell(7, 3, "dark"), "'light' holds 'dark' in row 9"),
        ("1,2,3\n", "no header, and 3 columns"),
        ("1,2,3,4,5\n", "no header, and 5 columns"),
    ],
    ids=["missing column", "stray word", "too narrow", "too wide"],
)
def test_refusals(inputs, pipe, content, message):
    with pytest.raises(LufeError, match=message):
        inputs(content)
    pipe.write(content.encode())
    with pytest.raises(LufeError, match=message):
        list(iter_inputs("-", MODEL))


def test_svmlight_columns_that_are_never_mentioned_are_zero(inputs):
    model = random_model(k=3, names=["x2", "x4", "x90"])
    assert inputs("a 0:9 2:1.5\nb 4:7\n", model).values.tolist() == [[1.5, 0, 0], [0, 7, 0]]


def test_a_test_file_needs_labels_but_no_privileged_columns(read, tmp_path):
    table = read(with_column("lab", VALUES[::-1, 0]), privileged="lab")
    like = read_like(save(tmp_path / "test.csv", with_cell(0, 4, "")), table)
    assert (like.names, like.privileged) == (table.names, {"lab"})
    assert np.isnan(like.values[:, 0]).all()
    np.testing.assert_array_equal(like.values[:, 1:], VALUES[1:])
    with pytest.raises(LufeError, match="no labels"):
        read_like(FRAME, table)


PIPED = [form for form in FORMS if isinstance(FORMS[form], str) and form != "totals"]


@pytest.mark.slow
@pytest.mark.parametrize("form", [*PIPED, "BOM"])
def test_a_pipe_gives_what_its_file_gives(inputs, pipe, form):
    content = FORMS[form] if form == "BOM" else FORMS[form].encode()
    pipe.write(content)
    pipe.close()
    values, starts = map(np.concatenate, zip(*iter_inputs("-", MODEL), strict=True))
    np.testing.assert_array_equal(values, INPUTS)
    np.testing.assert_array_equal(starts, inputs(content).starts())


@pytest.mark.parametrize("header", ["light,accel\n", ""])
def test_no_row_waits_for_the_next(pipe, header):
    batches = iter_inputs("-", MODEL)
    seen = []
    with ThreadPoolExecutor(1) as reader, pipe:
        for arrival in f"{header}1,2\n", "3,4\r\n\r\n5,", "6\n":
            pipe.write(arrival.encode())
            values, starts = reader.submit(next, batches).result(timeout=60)
            seen.append((values.tolist(), starts.tolist()))
    assert seen == [([[1, 2]], [True]), ([[3, 4]], [False]), ([[5, 6]], [True])]


def test_rows_before_a_bad_one_are_delivered(pipe):
    pipe.write(b"1,2\n3,4\n5,x\n")
    batches = iter_inputs("-", MODEL)
    assert next(batches)[0].tolist() == [[1, 2], [3, 4]]
    with pytest.raises(LufeError, match="row 3 of standard input"):
        next(batches)


def test_a_sparse_matrix_is_matched_by_position():
    counted_from_zero = MODEL.replace(columns=["x0", "x1", "x2", "x3"], features=["x3", "x0"])
    for model in MODEL, counted_from_zero:
        for values in VALUES, INPUTS:
            np.testing.assert_array_equal(read_inputs(csr_array(values), model).values, INPUTS)
        with pytest.raises(LufeError, match="has 3 columns"):
            read_inputs(csr_array(VALUES[:, :3]), model)


def test_no_window_reaches_across_rows_with_no_label(read, tmp_path):
    labels = ["walk"] * 20 + [""] * 5 + ["walk"] * 15 + ["idle"] * 20
    content = FRAME.assign(label=labels).to_csv(index=False)
    table = read(content)
    for each in table, read_like(save(tmp_path / "test.csv", content), table):
        assert np.flatnonzero(each.starts()).tolist() == [0, 20, 35]


def test_double_spacing_is_no_break_in_a_signal(inputs, pipe):
    lines = FRAME.to_csv(index=False).splitlines()
    content = text(*lines[:31], "", *lines[31:]).replace("\n", "\n\n")
    pipe.write(content.encode())
    pipe.close()
    piped = np.concatenate([starts for _, starts in iter_inputs("-", MODEL)])
    for starts in piped, inputs(content).starts():
        assert np.flatnonzero(starts).tolist() == [0, 30]


def test_an_underscore_matches_a_space_unless_it_tells_columns_apart(tmp_path):
    model = random_model(k=1, names=["accel_x"])
    for content in "t,Accel X\n1,7\n", "accel x,Accel_X\n1,7\n":
        assert read_inputs(save(tmp_path / "new.csv", content), model).values.tolist() == [[7]]
