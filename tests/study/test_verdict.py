import numpy as np
import pytest

from lufe_edge.report.compare import sections, verdict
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
