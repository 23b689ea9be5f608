from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from lufe_edge.evaluation.drift import time_blocks
from lufe_edge.evaluation.separation import separate, warn_of_repeats
from lufe_edge.evaluation.splits import Splitter
from tests.evaluation import logs


@pytest.fixture
def random():
    return np.random.default_rng(0)


def strata(table):
    return np.unique(table.labels, return_inverse=True)[1]


def split(table, **options):
    separation = separate(table, strata(table), **options)
    return separation, Splitter.of(separation.table, strata(table)).folds(5, seed=0)


def never_divided(folds, units):
    return len(folds) > 1 and all(set(units[a]).isdisjoint(units[b]) for a, b in folds)


def test_drift_keeps_each_run_of_a_label_whole_and_leaves_a_gap(random):
    separation, folds = split(logs.drifting(random))
    assert separation.reason.startswith("Split by time, into 10 blocks")
    assert separation.caution is None
    assert never_divided(folds, np.arange(1000) // 100)
    assert all(abs(train[:, None] - test).min() > 15 for train, test in folds)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(1000))


def test_one_drifting_column_among_many_is_enough(random):
    log = logs.drifting(random)
    log.values[:, 1:] = random.normal(size=(1000, 7))
    assert split(log)[0].unit == "block"


def test_a_shuffled_log_is_put_in_order_by_its_clock(random):
    order = random.permutation(1000)
    log = replace(logs.drifting(random), times=np.arange(1000.0)).take(order)
    assert never_divided(split(log)[1], order // 100)


def test_a_class_recorded_once_is_cut_in_time_with_a_caution(random):
    separation, folds = split(logs.drifting(random, run=500))
    assert "'a', 'b' were each recorded in one stretch" in separation.caution
    assert never_divided(folds, np.arange(1000) // 100)


def test_many_classes_recorded_once_leave_most_of_each_to_train_on():
    strata = np.repeat(np.arange(26), 42)
    blocks = time_blocks(np.diff(strata, prepend=-1) > 0, strata, reach=2, overlap=0)
    fold = Splitter(strata, 26, blocks.numbers, blocks.timeline).hold_out(seed=0)
    assert np.bincount(strata[fold.test]).max() <= 9
    assert np.bincount(strata[fold.train]).min() >= 42 - 9 - 2 * 2  # a gap on either side


def test_a_log_without_labels_is_split_by_time(random):
    separation = separate(replace(logs.drifting(random), labels=None))
    train, test = Splitter.of(separation.table).hold_out(seed=0)
    assert (separation.unit, len(test)) == ("block", 200)
    assert abs(train[:, None] - test).min() > 15


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normal", "coarse", "switches", "resting", "sparse"])
@pytest.mark.parametrize(("rows", "columns"), [(40, 3), (300, 1), (300, 6), (200, 80)])
def test_independent_rows_sorted_by_class_are_split_at_random(random, kind, rows, columns):
    classes = np.arange(rows) * 4 // rows
    values = random.normal(size=(rows, columns)) + 3 * classes[:, None]
    if kind == "coarse":
        values = values.round()
    elif kind == "switches":
        values = (random.random(values.shape) < 0.2 + classes[:, None] / 5) * 1.0
    elif kind == "resting":
        values[classes == 0] = 0
    elif kind == "sparse":
        values = csr_array(values * (random.random(values.shape) < 0.05))
    assert split(logs.table(values, classes))[0].unit == "row"


@pytest.mark.parametrize("jitter", [0, 0.1])
@pytest.mark.parametrize("side_by_side", [False, True])
def test_copies_stay_on_one_side(random, jitter, side_by_side):
    log, which = logs.repeated(random, jitter=jitter)
    order = np.argsort(which) if side_by_side else np.arange(len(log))
    separation, folds = split(log.take(order))
    assert "240 of the 300 rows repeat another" in separation.reason
    assert never_divided(folds, which[order])


@pytest.mark.slow
def test_a_rare_class_padded_with_near_copies_is_found(random):
    common, which = random.normal(size=(1000, 6)), np.arange(80) % 10
    rare = random.normal(size=(10, 6))[which] + random.normal(0, 0.02, (80, 6))
    log = logs.table(np.vstack([common, rare]), np.repeat([0, 1], [1000, 80]))
    assert never_divided(split(log)[1], np.append(np.arange(1000) + 10, which))


def test_a_recording_saved_twice_stays_with_its_twin(random):
    recordings = np.arange(240) // 20
    log = logs.table(logs.wander(random, 240, 4, 0.9), recordings % 2, recordings=recordings)
    log.values[200:220] = log.values[:20]
    separation, folds = split(log)
    assert (separation.unit, "count as one: '1', '11'" in separation.reason) == ("recording", True)
    assert never_divided(folds, np.where(recordings == 10, 0, recordings))


@pytest.mark.parametrize("copied", [0, 10])
def test_groups_that_share_a_copied_recording_are_one_and_are_named(random, copied):
    people, names = np.arange(1200) // 200, ("ann", "bo", "cy", "di", "ed", "flo")
    log = logs.table(
        random.normal(size=(1200, 4)), np.arange(1200) // 10 % 2, groups=people, group_names=names
    )
    log.values[820 : 820 + copied] = log.values[220 : 220 + copied]
    log.values[np.arange(1200) % 200 > 180] = 0  # everyone rests alike
    separation, folds = split(log)
    assert ("count as one: 'bo', 'ed'" in separation.reason) == bool(copied)
    assert len(set(separation.table.groups)) == (5 if copied else 6)
    assert never_divided(folds, np.where(people == 4, 1, people) if copied else people)


@pytest.mark.parametrize(("distinct", "columns"), [(9, 5), (6, 2), (12, 3), (4, 8)])
def test_a_few_distinct_rows_are_a_few_rows(random, distinct, columns):
    which = random.permutation(7 * distinct) % distinct
    log = logs.table(random.normal(size=(distinct, columns))[which], which % 3)
    groups = split(log)[0].table.groups
    assert len(set(groups)) == len(set(zip(groups, which, strict=True))) == distinct


def test_windows_that_share_samples_are_never_on_both_sides(random):
    windows = logs.table(random.normal(size=(120, 4)), np.arange(120) // 60)
    separation, folds = split(windows, overlap=3)
    assert "neighbouring windows" in separation.reason
    assert len(folds) == 5
    assert all(abs(train[:, None] - test).min() > 3 for train, test in folds)


def test_shuffled_overrides_everything(random):
    log = replace(logs.drifting(random), groups=np.arange(1000) // 50)
    assert split(log)[0].unit == "group"
    assert not never_divided(split(log, shuffled=True)[1], log.groups)


def test_many_groups_are_dealt_evenly(random):
    groups = np.arange(9000) // 3
    folds = Splitter(groups % 2, 2, groups).folds(5, seed=0)
    assert never_divided(folds, groups)
    assert [np.bincount(groups[test] % 2).tolist() for _, test in folds] == [[900, 900]] * 5


@pytest.mark.parametrize(("jitter", "count"), [(0, 3), (0, 40), (0.01, 40)])
def test_test_rows_that_repeat_training_rows_are_counted(random, caplog, jitter, count):
    train, test = logs.independent(random, 200, 8), logs.independent(random, 100, 8)
    warn_of_repeats(test, train)
    assert not caplog.text
    test.values[:count] = train.values[:count] + jitter * random.normal(size=(count, 8))
    warn_of_repeats(test, train)
    assert f"{count} of the 100 rows of log repeat training rows" in caplog.text


def test_coarse_readings_may_repeat_by_chance(random, caplog):
    train, test = (logs.table(random.integers(0, 4, (n, 3)) * 1.0, [0] * n) for n in (200, 50))
    warn_of_repeats(test, train)
    assert not caplog.text


def test_every_fold_tests_each_class_that_has_two_groups():
    groups = np.arange(60) // 10
    folds = Splitter(groups % 3, 3, groups).folds(3, seed=0)
    assert [np.bincount(groups[fold.test] % 3).tolist() for fold in folds] == [[10, 10, 10]] * 2


def test_groups_of_unequal_sizes_are_dealt_afresh_for_each_repeat():
    groups = np.repeat(np.arange(14), 6 * np.arange(2, 16))
    splitter = Splitter(np.arange(len(groups)) % 3, 3, groups)
    folds = splitter.repeated_folds(4, seed=0, tested_rows=2 * len(groups))
    assert len({fold.test.tobytes() for fold in folds}) == 8
    assert not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)
