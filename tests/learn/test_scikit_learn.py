import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import feature_selection as fs
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from lufe_edge.learn import LEARNERS, LUFeClassifier, SelectFeatures, SVMPlus, make_learner
from tests.learn import oracles
from tests.learn.test_selectors import planted

pytestmark = pytest.mark.filterwarnings("ignore::lufe_edge.learn.CollapseWarning")


@pytest.mark.slow
@parametrize_with_checks(
    [
        # The checks give no privileged features, and without those the rest do as these do.
        *map(make_learner, ["gpc+", "softmax", "mtl"]),
        SVMPlus(kernel="rbf", multi_class="ovr"),
        SelectFeatures(),
        LUFeClassifier(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_unselected_columns_become_privileged():
    X, y = planted()
    X[:, 3] = np.sin(np.arange(120))
    X, extra = scale(X), np.cos(np.arange(120.0))[:, None]
    model = LUFeClassifier("anova", SVMPlus(2), k=2, unselected=-50).fit(X, y, X_star=extra)
    worst = np.argsort(-fs.f_classif(X, y)[0])[-19:]
    direct = SVMPlus(2).fit(X[:, [7, 21]], y, X_star=np.hstack([extra, X[:, worst]]))
    assert_allclose(model.decision_function(X), direct.decision_function(X[:, [7, 21]]), atol=1e-5)
    X[:, model.ranking_[2:]] = 0
    assert_allclose(model.decision_function(X), direct.decision_function(X[:, [7, 21]]), atol=1e-5)


@pytest.mark.parametrize(
    "selector",
    [
        SelectFeatures("sparse", k=2),
        fs.SelectKBest(k=2),
        fs.RFE(RidgeClassifier(), n_features_to_select=2, step=5),
        fs.SelectFromModel(RidgeClassifier(), max_features=2),
        fs.SelectFromModel(RandomForestClassifier(20, random_state=0), max_features=2),
        fs.SequentialFeatureSelector(RidgeClassifier(), n_features_to_select=2, cv=2),
    ],
)
def test_any_scikit_learn_selector_serves(selector):
    X, y = planted()
    model = LUFeClassifier(selector).fit(scale(X[:, [0, 7, 1, 2, 21, 4]]), y)
    assert list(model.selected_) == [1, 4]
    assert sorted(model.privileged_) == [0, 2, 3, 5]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["svm+", "softmax"])
def test_a_pipeline_can_be_searched(name):
    X, y = planted(rows=60)
    pipeline = make_pipeline(StandardScaler(), LUFeClassifier(learner=make_learner(name), k=2))
    grid = {
        "lufeclassifier__selector": ["random", "forward"],
        "lufeclassifier__learner__class_weight": ["balanced"],
    }
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_["lufeclassifier__selector"] == "forward"
    assert search.best_score_ > 0.8


def test_a_search_splits_x_star_with_the_rows():
    X, y, Z = oracles.two_classes()
    search = GridSearchCV(SVMPlus(), {"delta": [0.5, 1]}, cv=2, error_score="raise")
    best = search.fit(X, y, X_star=Z).best_estimator_
    assert_allclose(best.coef_, SVMPlus(delta=best.delta).fit(X, y, X_star=Z).coef_)


def test_k_above_the_width_is_refused():
    with pytest.raises(ValueError, match="k must be from 1 to n_features=40"):
        LUFeClassifier(k=41).fit(*planted())


@pytest.mark.parametrize("name", LEARNERS)
def test_a_clone_learns_the_same_from_privileged_features(name):
    X, y, Z = oracles.two_classes()
    learner = make_learner(name, C=2, teacher_C=0.3)
    first, second = (each.fit(X, y, X_star=Z).predict(X) for each in (clone(learner), learner))
    assert (first == second).all()
    assert np.mean(first == y) > 0.7
