import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from lufe_edge.evaluation.scores import ClassScores, macro_f1, resampled_interval, share_interval


@pytest.mark.parametrize("groups", [None, np.arange(80)])
@pytest.mark.parametrize("hits", [0, 31, 80])
def test_independent_rows_get_wilson_s_interval(hits, groups):
    expected = binomtest(hits, 80).proportion_ci(method="wilson")
    assert share_interval(np.arange(80) < hits, groups) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("n_groups", [2, 5, 12, 40])
@pytest.mark.parametrize(("a", "b"), [(0.2, 0.2), (2, 2), (1.8, 0.2), (8, 2), (80, 20)])
def test_the_interval_covers_the_truth_however_groups_differ(n_groups, a, b):
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        groups = np.repeat(np.arange(n_groups), random.integers(10, 60, n_groups))
        hits = random.random(len(groups)) < random.beta(a, b, n_groups)[groups]
        low, high = share_interval(hits, groups)
        covered += low <= a / (a + b) <= high
    assert covered >= 180


def test_five_faultless_recordings_are_five_trials():
    interval = share_interval(np.ones(500, bool), np.arange(500) // 100)
    assert interval == pytest.approx(binomtest(5, 5).proportion_ci(method="wilson"), abs=1e-4)


def test_resampling_groups_gives_about_student_s_interval_of_their_means():
    means = np.random.default_rng(0).normal(size=30)
    values, groups = np.repeat(means, 10), np.arange(300) // 10
    low, high = resampled_interval(lambda rows: values[rows].mean(), 300, groups)
    assert high - low == pytest.approx(2 * 2.045 * means.std(ddof=1) / 30**0.5, rel=0.15)
    assert resampled_interval(np.mean, 300, groups * 0) is None


def test_guessing():
    truth = np.repeat([0, 1], [80, 20])
    always = ClassScores(truth, truth * 0, 2, "accuracy")
    assert (always.guessing, always.beats_guessing) == (0.8, False)
    assert ClassScores(truth, truth * 0, 2, "balanced").guessing == 0.5
    perfect = ClassScores(truth, truth, 2, "accuracy")
    assert perfect.beats_guessing


def test_f1_is_scikit_learn_s():
    truth, answers = np.random.default_rng(0).integers(0, [[3], [4]], (2, 50))
    assert macro_f1(truth, answers) == pytest.approx(f1_score(truth, answers, average="macro"))
