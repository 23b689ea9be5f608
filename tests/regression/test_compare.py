"""`compare` on a continuous target."""

import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import lufe_edge
from tests.regression.test_train import LINE, bumpy

ONE_SETTING = {"task": "regress", "C": 1, "privileged_reg": 1}


def test_the_plain_svr_scores_as_scikit_learn_s_does_and_rows_are_paired():
    train, test = bumpy(100), bumpy(80, seed=1)
    found = lufe_edge.compare(train, test=test, k=1, learner="ridge", **ONE_SETTING)

    def squared_errors(columns):
        scaler, y = StandardScaler().fit(train[columns]), train.target.to_numpy()
        svr = SVR(kernel="linear", tol=1e-6).fit(
            scaler.transform(train[columns]), (y - y.mean()) / y.std()
        )
        answers = y.mean() + y.std() * svr.predict(scaler.transform(test[columns]))
        return r2_score(test.target, answers), (answers - test.target) ** 2

    (on_all, errors_on_all), (on_one, errors_on_one) = map(squared_errors, (list("abcd"), ["a"]))
    assert found.scores.r2[:2].tolist() == pytest.approx([on_all, on_one], abs=1e-3)
    everything, selected, _ = found._found.methods
    expected = ttest_rel(errors_on_all, errors_on_one).pvalue
    assert found._found.gain(selected, everything).p == pytest.approx(expected, rel=0.05)


@pytest.mark.slow
def test_every_control_runs_and_is_reported(tmp_path):
    table = bumpy(80).assign(ref=lambda rows: rows.target - 3 * rows.a)
    controls = ["shuffled", "random", "separable", "noise", "unselected"]
    options = {"privileged": "ref", "k": 2, "folds": 2, "train_size": [0.6, 1], "diagnostics": True}
    found = lufe_edge.compare(table, control=controls, **options, **ONE_SETTING)
    found.report(tmp_path / "page.html")
    scores = (
        found.scores.query("k == 2 and train_size == 1").groupby(["learner", "control"]).r2.mean()
    )
    assert len(scores) == len(set(scores.round(9))) == 7
    assert scores["svr", "unselected"] < 0.1 < 0.5 < scores["svr", "none"]
    assert "SVR+, shuffled" in str(found)
    assert "SVM" not in str(found) + (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_it_reproduces_the_validation_score_of_train_s_winner():
    table = bumpy(200)
    model = lufe_edge.train(table, **LINE)
    score = f"{model.inspect()['training']['validation_score']:.2%}"
    verdict = lufe_edge.compare(table, like=model, learner="ridge", C=1).verdict
    assert f"scores {score}. In train it scored {score}." in verdict


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"learner": "svm+"}, r"Choose from ridge, svr, svr\+"),
        ({"balanced": True}, "--balanced weighs classes"),
        ({"task": "anomaly"}, "Choose from classify, regress"),
    ],
)
def test_what_has_no_meaning_for_it_is_refused(options, named):
    with pytest.raises(lufe_edge.LufeError, match=named):
        lufe_edge.compare(bumpy(40), **ONE_SETTING | options)
