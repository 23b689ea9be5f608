"""The significance tests, and the verdict that rests on them."""

import math

import numpy as np
import pytest
from scipy import stats

from lufe_edge.report.compare import sections, verdict
from lufe_edge.study import significance
from lufe_edge.study.comparison import Comparison
from lufe_edge.study.settings import MethodGrid
from tests.study.tables import QUICK, dataset

SCATTER = np.array([-2, -1, 0, 1, 2]) / 1000


def made_up(gains, controls=("shuffled",), collapsed=False, k=2):
    """Each (learner, control) scores its gain above 80%, give or take a little in each fold."""
    learners = tuple(dict.fromkeys(learner for learner, _ in gains))
    grid, results = MethodGrid(k=(k,), learners=learners, controls=controls), []
    for method in grid.methods():
        gain = gains.get((method.learner, method.control))
        scatter = SCATTER if method.control == "none" else -SCATTER
        for fold, score in enumerate([0.8] * 5 if gain is None else 0.8 + gain + scatter):
            outcome = dict.fromkeys(["accuracy", "balanced_accuracy", "f1"], score)
            outcome |= {"train_rows": 48, "test_rows": 12, "converged": True}
            results.append(("set", method, fold, outcome | {"collapsed": collapsed and not fold}))
    return Comparison.of([dataset()], grid, QUICK, results)


@pytest.mark.parametrize(
    ("real", "shuffled", "conclusion", "evidence"),
    [
        (0.05, 0.01, "learning helped", "(p < 0.001), more than with shuffled features (+1.0)."),
        (0.05, 0.048, "may not be the reason", "not clearly more than with shuffled"),
        (0.05, 0.06, "may not be the reason", "no more than with shuffled features (+6.0)."),
        (
            0.002,
            0.002,
            "not measurably help",
            "gained 0.2 points over the plain SVM (p = 0.132, wi",
        ),
        (0, 0, "not measurably help", "SVM+ tied with the plain SVM"),
        (-0.05, 0, "did harm", "SVM+ lost 5.0 points to the plain SVM (p < 0.001)."),
    ],
)
def test_the_verdict_follows_the_evidence(real, shuffled, conclusion, evidence):
    sentences = verdict(made_up({("svm+", "none"): real, ("svm+", "shuffled"): shuffled}))
    assert conclusion in sentences[0]
    assert evidence in sentences[1]


def test_a_gain_without_a_control_is_not_credited_to_the_features():
    assert "Add --control shuffled" in verdict(made_up({("svm+", "none"): 0.05}, ()))[0]


def test_trying_more_learners_does_not_manufacture_a_winner():
    marginal = {("svm+", "none"): 0.0032}
    assert "beat the plain SVM" in verdict(made_up(marginal, ()))[0]
    several = marginal | {("distill", "none"): 0, ("mtl", "none"): 0}
    assert "not measurably help" in verdict(made_up(several, ()))[0]


def test_with_no_feature_left_over_there_is_no_verdict_on_privilege():
    (sentence,) = verdict(made_up({("svm+", "none"): 0}, k=8))
    assert "say nothing about privileged learning" in sentence


def test_collapse_is_admitted():
    sentences = verdict(made_up({("svm+", "none"): 0}, (), collapsed=True))
    assert sentences[-1].startswith("3 of 15 final fits had all-zero weights")


def test_the_table_holds_scores_gains_and_wins():
    (table,) = sections(made_up({("svm+", "none"): 0.001}, ()))
    assert table.rows[1] == ["SVM", "80.0", "80.0", "80.0", "", "", ""]
    assert table.rows[2][:6] == ["SVM+", "80.1", "80.1", "80.1", "+0.1", "3-1"]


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
