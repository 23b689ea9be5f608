"""Clocks as loggers write them: twice, in bursts, and packed."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from lufe_edge.data import read_table
from lufe_edge.data.timing import ended_at_jumps, runs_of
from tests.data.samples import save, text

N = 240
STEPS = np.arange(N)


def folder_of(path, header, clocks):
    """`clocks` gives the columns that stand before and after a reading, from a start in seconds."""
    rng = np.random.default_rng(0)
    for name, start in ("grip", 100), ("pinch", 300):
        first, *others = clocks(start)
        rows = zip(first, rng.normal(size=N).round(2), *others, strict=True)
        save(path / f"{name}.csv", text(header, *(",".join(map(str, row)) for row in rows)))
    return read_table(path)


@pytest.mark.parametrize(
    ("first", "second", "gain"),
    [
        *(("X[s]", "X[s].1", 1), ("X[s]", "X[s]", 1), ("X [s]", "X [s] 2", 0.37)),
        *(("Time (s)", "Time (s).1", 2), ("time_s", "timestamp_2", 1), ("time_s", "host", 1)),
        ("time_s", "board", 1000.3),
    ],
)
def test_a_second_clock_is_no_channel(tmp_path, first, second, gain):
    def clocks(start):
        return (start + STEPS / 50).round(2), (gain * (start + STEPS / 50)).round(4)

    table = folder_of(tmp_path, f"{first},emg,{second}", clocks)
    assert (table.names, table.rate) == (("emg",), 50)


@pytest.mark.parametrize("name", ["T1", "level", "pulse [ms]"])
def test_a_reading_that_rises_is_still_a_channel(tmp_path, name):
    rising = np.cumsum(np.random.default_rng(1).uniform(0.1, 3, N)).round(2)
    table = folder_of(tmp_path, f"time_s,emg,{name}", lambda start: (start + STEPS / 50, rising))
    assert table.names == ("emg", name)


@pytest.mark.parametrize(("size", "step"), [(10, 1), (3, 1), (5, 0.2), (20, 0.5), (12, 0)])
@pytest.mark.parametrize("jitter", [0, 8])
def test_stamps_in_bursts_give_the_mean_rate(tmp_path, size, step, jitter):
    late = np.random.default_rng(0).uniform(0, jitter, N)[STEPS // size]
    stamps = (20 * size * (STEPS // size) + step * (STEPS % size) + late).round(2)
    table = ended_at_jumps(folder_of(tmp_path, "time_ms,x", lambda start: [start + stamps]))
    rates = [table.rate, *(run.rate for run in runs_of(table))]
    assert rates == pytest.approx([50] * 3, rel=0.005 if jitter else 1e-9)


@pytest.mark.parametrize(("size", "period"), [(20, 10_000), (60, 500)])
def test_snapshots_are_not_bursts(tmp_path, size, period):
    stamps = period * (STEPS // size) + STEPS % size
    table = ended_at_jumps(folder_of(tmp_path, "time_ms,x", lambda start: [start + stamps]))
    assert (table.rate, len(runs_of(table))) == (1000, 2 * N // size)


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        *("%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%d-%H%M%S.%f"),
        *("%Y%m%d%H%M%S000", "%Y-%m-%d_%H-%M-%S", "%Y%m%d %H:%M:%S"),
    ],
)
@pytest.mark.parametrize("header", ["", "when,x"])
def test_packed_stamps_are_read(tmp_path, form, header):
    midnight = datetime(2017, 2, 28, 23, 57)
    stamps = [(midnight + timedelta(seconds=2 * n)).strftime(form) for n in range(N)]
    table = folder_of(tmp_path, header, lambda _: [stamps])
    assert (len(table.names), table.rate, len(runs_of(ended_at_jumps(table)))) == (1, 0.5, 2)
