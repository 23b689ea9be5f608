"""What a table knows of each row: its time, its place in its file, its group and its recording."""

import numpy as np
import pytest

from lufe_edge.data import Clock, read_inputs, read_table
from tests.data.samples import CLASSES, HEADER, NAMES, ROWS, save, text, with_column
from tests.models import random_model

MODEL = random_model(k=2, names=["light", "accel"], classes=CLASSES).replace(columns=NAMES)
TICKS = np.arange(60)


@pytest.mark.parametrize(
    ("name", "cells", "unit", "stated"),
    [
        ("timestamp", TICKS * 20, "milliseconds", False),
        ("t", TICKS / 50, "seconds", False),
        ("Time (s)", TICKS / 50, "seconds", True),
        ("time_us", TICKS * 20_000, "microseconds", True),
        ("elapsedMillis", TICKS * 20, "milliseconds", True),
        ("time", 1_700_000_000_000 + TICKS * 20, "milliseconds", True),
        ("time", 17 * 10**17 + TICKS * 20_000_000, "nanoseconds", True),
        ("timestamp", 49 * 10**12 + TICKS * 20_000_000, "nanoseconds", False),
        ("at", [f"2024-03-01T10:00:{tick / 50:06.3f}Z" for tick in TICKS], "dates and times", True),
        ("at", [f"13.03.2024 10:00:{tick / 50:06.3f}" for tick in TICKS], "dates and times", True),
        ("at", [f"10:00:{tick / 50:06.3f}" for tick in TICKS], "dates and times", True),
    ],
)
def test_a_clock_is_read_in_seconds(tmp_path, name, cells, unit, stated):
    path = save(tmp_path / "log.csv", with_column(name, cells))
    for table in read_table(path), read_inputs(path, MODEL):
        assert table.clock == Clock(name, unit, stated)
        np.testing.assert_allclose(table.times - table.times[0], TICKS / 50, atol=1e-6)


def test_a_row_of_units_tells_the_clocks_unit(read):
    header, *rows = with_column("time", TICKS * 2).splitlines()
    assert read(text(header, "s,g,deg/s,°C,lx,", *rows)).times[-1] == 118


def test_the_rate_is_not_misled_by_a_coarse_clock_or_a_pause(read):
    ticks = np.arange(600) * 10 // 3 + 5000 * (np.arange(600) > 100)
    rows = (f"{tick},{tick % 7},{'ab'[row // 300]}" for row, tick in enumerate(ticks))
    assert read(text("millis,v,label", *rows)).rate == pytest.approx(300, rel=0.002)


def test_a_shuffled_clock_gives_no_times(read):
    table = read(with_column("timestamp", np.random.default_rng(0).permutation(60)))
    assert (table.times, table.clock, table.rate) == (None, None, None)


def test_rows_remember_where_they_came_from(tmp_path):
    save(tmp_path / "monday.csv", text("Title", HEADER, *ROWS[:10], "", *ROWS[10:30]))
    save(tmp_path / "tuesday.csv", text(HEADER, *ROWS[30:]))
    for table in read_table(tmp_path), read_inputs(tmp_path, MODEL):
        assert table.recording_names == ("monday.csv #1", "monday.csv #2", "tuesday.csv")
        some = table.take(np.array([0, 10, 30]))
        assert some.row_numbers.tolist() == [3, 14, 2]
        assert some.where(2) == f"row 2 of {tmp_path / 'tuesday.csv'}"


@pytest.mark.parametrize("name", ["group", "Subject", "participant_id"])
def test_a_column_named_as_a_group_is_one(read, name):
    content = with_column(name, np.repeat(["ann", "bo"], 30))
    table = read(content)
    assert (table.names, table.roles.group, table.group_names) == (NAMES, name, ("ann", "bo"))
    assert np.bincount(table.groups).tolist() == [30, 30]
    assert read(content, ignore=name).groups is None


def test_a_group_for_each_class_is_no_use_to_a_split(read):
    assert read(with_column("subject", [4, 5, 6] * 20)).groups is None


def test_a_column_named_recording_numbers_them(read):
    table = read(with_column("Recording", TICKS // 20 + 7))
    assert (table.roles.recording, table.recording_names) == ("Recording", ("7", "8", "9"))
