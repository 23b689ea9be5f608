import math

import numpy as np
import pytest
from scipy import stats

from lufe_edge.study import significance

DIFFERENCES = np.array([0.03, 0.01, -0.01, 0.04, 0.02])


def test_the_corrected_test_shrinks_t_by_nadeau_and_bengios_factor():
    t = stats.ttest_1samp(DIFFERENCES, 0).statistic / math.sqrt(1 + 5 * 0.25)
    assert significance.corrected_t(DIFFERENCES, 0.25) == pytest.approx(2 * stats.t.sf(t, 4))


def test_one_draw_on_a_test_table_is_the_paired_t_test():
    rows = np.random.default_rng(0).integers(-1, 2, (1, 60)) + 0.1
    assert significance.paired_rows(rows, None) == pytest.approx(
        stats.ttest_1samp(rows[0], 0).pvalue
    )
    by_group = stats.ttest_1samp(rows.reshape(6, 10).mean(axis=1), 0).pvalue
    assert significance.paired_rows(rows, np.arange(60) // 10) == pytest.approx(by_group)
    assert math.isnan(significance.paired_rows(rows, np.zeros(60, int)))


def test_draws_that_differ_only_from_each_other_are_tested_as_draws():
    rows = np.tile(DIFFERENCES[:, None], 30)
    expected = stats.ttest_1samp(DIFFERENCES, 0).pvalue
    assert significance.paired_rows(rows, None) == pytest.approx(expected)


def test_wilcoxon_on_six_wins_is_two_in_sixty_four():
    assert significance.wilcoxon(np.arange(1, 7) / 100) == pytest.approx(2 / 64)


def test_friedman_ranks_the_best_first():
    ranks, p = significance.friedman(np.tile([0.9, 0.7, 0.8], (4, 1)))
    assert list(ranks) == [1, 3, 2]
    assert p == pytest.approx(math.exp(-4))  # chi-squared of 8, with 2 degrees of freedom


def test_no_difference_beyond_rounding_is_p_of_one():
    dust = np.full(8, 1e-16)
    assert significance.corrected_t(dust, 0.2) == significance.wilcoxon(dust) == 1
    assert significance.paired_rows(np.zeros((2, 9)), None) == 1
    assert significance.friedman(np.ones((4, 3)))[1] == 1


def test_holm():
    raised = significance.holm(np.array([0.04, 0.01, math.nan, 0.035]))
    assert raised == pytest.approx([0.105, 0.04, 1, 0.105])
