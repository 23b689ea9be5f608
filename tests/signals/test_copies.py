import numpy as np
import pytest

from lufe_edge.data import from_arrays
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


def test_a_fold_trains_only_on_copies_of_its_own_windows(ready, windows):
    owner = dict(zip(map(bytes, windows.copier.copies), windows.copier.copied, strict=True))
    for trainer, test, _ in folds_of(ready):
        rows = trainer.rows
        found = [owner[key] for key in map(bytes, rows.examples.table.values) if key in owner]
        assert len(found) == len(rows.examples) - len(rows) > len(rows)
        assert set(found) == set(rows.originals.table.ends)
        assert not set(rows.examples.table.groups) & set(test.table.groups)
        assert not any(key in owner for key in map(bytes, test.table.values))


def test_a_copy_reads_no_sample_outside_its_window(ready, windows):
    one = ready.features.take(np.array([1]))
    samples = windows.copier.samples.copy()
    samples[: one.ends[0] - 15] = samples[one.ends[0] + 1 :] = 999
    other = type(windows.copier)(**vars(windows.copier) | {"samples": samples})
    assert np.array_equal(
        other.copying(one, retake=lambda ends: None).copies,
        windows.copier.copying(one, retake=lambda ends: None).copies,
    )


def test_each_change_moves_what_it_should(ready, windows):
    examples = ready.parts.searched
    columns = np.array([windows.names.index(name) for name in ("level.mean", "ramp.std")])
    level, spread = examples.values(columns).T

    def after(**change):
        return windows.copier.changed(examples.table, Change(**change), columns).T

    assert np.array_equal(after(), [level, spread])
    assert np.abs(after(gain=0.1)[1] / spread - 1) == pytest.approx(0.1, abs=0.005)
    moved, same = after(offset=0.2)
    assert np.abs(moved - level) == pytest.approx(0.2 * 16 * windows.copier.spreads[0], rel=0.01)
    assert same == pytest.approx(spread, rel=0.001)
    same, moved = after(timing=0.1)
    assert np.array_equal(same, level)
    assert (moved != spread).all()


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
