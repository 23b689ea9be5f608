"""scikit-learn's regressors, against their own predictions."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR, LinearSVR

import lufe_edge

_random = np.random.default_rng(0)
_Z = _random.normal(size=(300, 4))
X, y = _Z * [1, 50, 0.01, 3] + [0, 1000, 0, -7], _Z @ [2, -1, 0.5, 0] + np.sin(2 * _Z[:, 0])


@pytest.mark.slow
@pytest.mark.parametrize("sample", [None, X[:100]], ids=["no sample", "sample"])
@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
@pytest.mark.parametrize(
    "regressor",
    [SVR(C=10), SVR(kernel="linear"), LinearSVR(tol=0.1), Ridge(), Lasso(0.01), LinearRegression()],
    ids=repr,
)
def test_the_device_gives_the_pipeline_s_values(regressor, scaler, sample):
    pipeline = make_pipeline(scaler(), regressor).fit(X[:200], y[:200])
    answers = lufe_edge.from_sklearn(pipeline, sample=sample).answers(X[200:])
    assert answers["value"].to_numpy() == pytest.approx(pipeline.predict(X[200:]), abs=0.02)
    assert answers[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize(("offset", "unit"), [(101_325, 1), (0, 1e-12), (-3e15, 1e12)])
def test_the_target_s_units_do_not_matter(offset, unit):
    regressor = LinearRegression().fit(X, offset + unit * y[:, None])
    found = lufe_edge.from_sklearn(regressor, sample=X).predict(X)
    assert found == pytest.approx(regressor.predict(X).ravel(), abs=0.01 * unit, rel=0)


@pytest.mark.parametrize(
    ("regressor", "targets", "named"),
    [
        (Ridge(), np.column_stack([y, y]), "several targets"),
        (Lasso(100), y, "always gives one value"),
        (SVR(epsilon=100), y, "always gives one value"),
        (SVR(kernel="poly"), y, "kernel 'poly'"),
    ],
)
def test_what_a_device_cannot_run_is_refused(regressor, targets, named):
    with pytest.raises(lufe_edge.LufeError, match=named):
        lufe_edge.from_sklearn(make_pipeline(StandardScaler(), regressor).fit(X, targets))
