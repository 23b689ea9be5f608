from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lufe_edge.data import from_arrays
from lufe_edge.model.flags import Flag
from lufe_edge.training.sources.copies import Change
from tests.signals.recordings import takes, trained
from tests.training.tables import folds_of, prepared


def steady(rng):
    return {"level": np.full(32, rng.uniform(-1, 1)), "ramp": np.arange(32) + rng.normal()}


@pytest.fixture(scope="module")
def ready():
    samples = from_arrays(takes({"a": steady, "b": steady}, 12), "label", recordings="take")
    return prepared(samples, window=16, hop=8, effort="quick")


@pytest.fixture(scope="module")
def windows(ready):
    return ready.setup.source


def test_a_fold_trains_only_on_copies_of_its_own_windows(ready):
    for trainer, test, _ in folds_of(ready):
        rows, source = trainer.rows, trainer.rows.source
        every = source.copier.copied(source.bank, source.copies, slice(None))
        owner = dict(zip(map(bytes, every), source.copies.owners, strict=True))
        found = [owner[key] for key in map(bytes, rows.examples.table.values) if key in owner]
        assert len(found) == len(rows.examples) - len(rows) > len(rows)
        assert set(found) == set(rows.originals.table.ends)
        assert not set(rows.examples.table.groups) & set(test.table.groups)


def test_a_copy_reads_no_sample_outside_its_window(windows):
    end, copier, copies = 23, windows.copier, windows.copies
    samples, own = copier.samples.copy(), np.flatnonzero(copies.owners == end)
    samples[: end - 15] = samples[end + 1 :] = 999
    assert len(own) > 1
    assert np.array_equal(
        replace(copier, samples=samples).copied(windows.bank, copies, own),
        copier.copied(windows.bank, copies, own),
    )


def test_each_change_moves_what_it_should(ready, windows):
    examples = ready.parts.searched
    columns = np.array([windows.names.index(name) for name in ("level.mean", "ramp.std")])
    level, spread = examples.values(columns).T

    def after(**change):
        found = windows.copier.changed(windows.bank, examples.table.ends, Change(**change))
        return found[:, columns].T

    assert np.array_equal(after(), [level, spread])
    assert np.abs(after(gain=0.1)[1] / spread - 1) == pytest.approx(0.1, abs=0.005)
    moved, same = after(offset=0.2)
    assert np.abs(moved - level) == pytest.approx(0.2 * 16 * windows.copier.spreads[0], rel=0.01)
    assert same == pytest.approx(spread, rel=0.001)
    same, moved = after(timing=0.1)
    assert np.array_equal(same, level)
    assert (moved != spread).all()
    same, moved = after(warp=0.2)
    assert np.array_equal(same, level)
    assert (moved != spread).all()


@pytest.mark.slow
def test_copies_are_not_warped_where_timing_is_the_class():
    def late(delay):
        def make(rng):
            bump = np.exp(-np.square((np.arange(128) - 60 - delay) / 6))
            return {"x": rng.uniform(1, 2) * bump + rng.normal(0, 0.3, 128)}

        return make

    samples = from_arrays(
        takes({str(n): late(3 * n) for n in range(3)}, 40), "label", recordings="take"
    )
    ready = prepared(samples, window=128, effort="quick")
    assert ready.setup.source.copies.change.warp > 0
    assert ready.setup.chosen_on(ready.parts.seen).source.copies.change.warp == 0


@pytest.mark.slow
def test_any_orientation_survives_turning_and_its_guard_allows_it():
    def shaken(axis):
        def make(rng):
            values = rng.normal(0, 0.05, (32, 3)) + np.array([0, 0, 1])
            values[:, axis] += 0.5 * np.sin(np.arange(32) + rng.uniform(0, 6))
            return dict(zip(axes, values.T, strict=True))

        return make

    axes, makers = ["acc_x", "acc_y", "acc_z"], {"sideways": shaken(0), "upwards": shaken(2)}
    frame, later = takes(makers, 12), takes(makers, 30, seed=1)
    turns = Rotation.random(60, 0).as_matrix()
    later[axes] = (later[axes].to_numpy().reshape(60, 32, 3) @ turns).reshape(-1, 3)
    plain, robust = (trained(frame, window=32, k=2, any_orientation=on) for on in (False, True))
    assert plain.score(later) < 0.8 < 0.95 < robust.score(later)
    assert plain._training.measured.changed["turning"].score < 0.8
    assert "With the device turned any way round, accuracy is 100.0%" in robust.summary()
    flags = robust._model.answer(
        later[list(robust._model.inputs)].to_numpy(), np.arange(1920) % 32 == 0
    ).flags
    assert np.mean(flags & Flag.UNKNOWN > 0) < 0.2


@pytest.mark.slow
def test_copies_keep_a_model_from_leaning_on_how_the_sensor_was_mounted():
    def fan(level, shake):
        def make(rng):
            x, y, z = rng.normal(0, shake, (3, 64))
            return {"acc_x": x + level, "acc_y": y + 250, "acc_z": z + 970}

        return make

    fans = {"low": fan(40, 4), "high": fan(55, 5)}
    frame, later = takes(fans, 20), takes(fans, 30, seed=1)
    remounted = later.assign(acc_x=later["acc_x"] + 20)
    robust, plain = (trained(frame, later, window=64, k=3, no_copies=no) for no in (False, True))
    assert plain.score(remounted) < 0.7
    assert robust.score(remounted) > 0.9
    assert (
        plain._training.measured.changed["offset"].score
        < 0.85
        < plain._training.measured.changed["timing"].score
    )
    said = " ".join(plain.summary().split())
    assert (
        f"{plain._training.measured.changed['offset'].score:.1%} with each channel's zero off by"
        in said
    )
