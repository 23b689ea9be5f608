"""Imported pipelines answer as scikit-learn does."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC

from lufe_edge.errors import LufeError
from lufe_edge.model import load, save
from lufe_edge.training.imported.pipeline import from_sklearn

CLASSIFIERS = {"rbf": SVC, "linear": lambda: SVC(kernel="linear"), "one-vs-rest": LinearSVC}


def problem(n_classes, units=True):
    """300 rows to fit and 2,000 unseen ones, each column in a unit of its own."""
    X, y = make_classification(2300, 12, n_informative=7, n_classes=n_classes, random_state=0)
    if units:
        X = (X + np.arange(12)) * np.logspace(-3, 3, 12)
    return X[:300], np.array(list("edcba"))[y[:300]], X[300:]


def agreement(model, pipeline, rows):
    answers = model.answer(np.asarray(rows)[:, model.indices])
    return np.mean(np.array(model.classes)[answers.classes] == pipeline.predict(rows))


@pytest.mark.slow
@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(
    ("scaler", "n_classes"),
    [(StandardScaler, 2), (MinMaxScaler, 5), (MaxAbsScaler, 2), (RobustScaler, 5)],
)
def test_agrees_on_unseen_rows(scaler, classifier, n_classes):
    X, y, unseen = problem(n_classes)
    pipeline = make_pipeline(scaler(), SelectKBest(k=6), CLASSIFIERS[classifier]()).fit(X, y)
    assert len(set(pipeline.predict(unseen))) == n_classes
    assert agreement(from_sklearn(pipeline), pipeline, unseen) >= 0.995


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    "classifier",
    [
        LogisticRegression(),
        RidgeClassifier(),
        RidgeClassifier(fit_intercept=False),
        SGDClassifier(random_state=0),
        LinearDiscriminantAnalysis(),
    ],
)
def test_other_linear_classifiers(classifier, n_classes):
    X, y, unseen = problem(n_classes)
    pipeline = make_pipeline(StandardScaler(), SelectKBest(k=6), classifier).fit(X, y)
    assert len(set(pipeline.predict(unseen))) == n_classes
    assert agreement(from_sklearn(pipeline), pipeline, unseen) >= 0.995


def test_several_labels_a_row_are_refused():
    X, _, _ = problem(2, units=False)
    with pytest.raises(LufeError, match="multilabel"):
        from_sklearn(RidgeClassifier().fit(X, X[:, :3] > 0), sample=X)


@pytest.mark.parametrize(
    "steps",
    [
        [SVC()],
        [SVC(kernel="linear")],
        [SelectKBest(k=8), StandardScaler(), RFE(LinearSVC(), n_features_to_select=5), SVC(C=30)],
        [make_pipeline(VarianceThreshold(), StandardScaler(with_mean=False)), "passthrough", SVC()],
        [MinMaxScaler((-1, 1), clip=True), SVC(gamma=2, class_weight="balanced")],
        [StandardScaler(), LinearSVC(fit_intercept=False)],
    ],
)
def test_other_arrangements(steps):
    X, y, unseen = problem(3, units=False)
    pipeline = make_pipeline(*steps).fit(X, y)
    assert agreement(from_sklearn(pipeline), pipeline, unseen * 1.5) >= 0.995


@pytest.mark.parametrize("steps", [[MinMaxScaler(), SVC()], [StandardScaler(), LinearSVC()]])
def test_pixels_that_training_seldom_saw_lit(steps):
    X, y = load_digits(return_X_y=True)
    pipeline = make_pipeline(*steps).fit(X[:500], y[:500].astype(str))
    assert agreement(from_sklearn(pipeline), pipeline, X[500:]) >= 0.997


@pytest.mark.slow
@pytest.mark.parametrize(("n_rows", "width", "most"), [(400, 200, 0.0025), (2500, 10, 0.008)])
def test_scores_stay_close_with_wide_inputs_or_many_support_vectors(n_rows, width, most):
    X, y = make_classification(n_rows + 500, width, n_informative=5, flip_y=0.8, random_state=0)
    pipeline = make_pipeline(StandardScaler(), SVC()).fit(X[:n_rows], y[:n_rows])
    model, exact = from_sklearn(pipeline), pipeline.decision_function(X[n_rows:])
    error = model.answer(X[n_rows:]).scores[:, 0] / model.scorer.unit - exact
    assert np.sqrt(np.mean(error**2)) < most * exact.std()


def test_a_pipeline_fitted_on_a_sparse_matrix():
    X, y, unseen = problem(3)
    pipeline = make_pipeline(MaxAbsScaler(), SVC()).fit(csr_matrix(X), y)
    assert agreement(from_sklearn(pipeline), pipeline, unseen) >= 0.995


def test_sample_rows_stand_in_for_a_scaler():
    X, y, unseen = problem(3, units=False)
    bare = LinearSVC().fit(X, y)
    with pytest.raises(LufeError, match="what range its inputs have"):
        from_sklearn(bare)
    assert agreement(from_sklearn(bare, sample=X), bare, unseen) >= 0.995


def test_poor_agreement_on_the_sample_gets_a_warning(caplog):
    X, y, unseen = problem(5)
    pipeline = make_pipeline(StandardScaler(), SVC(C=1e4, gamma=0.003)).fit(X, y)
    from_sklearn(pipeline, sample=unseen, bits=8)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_names_come_from_the_data_frame_and_the_model_can_be_saved(tmp_path):
    X, y, _ = problem(2)
    frame = pd.DataFrame(X).add_prefix("sensor ")
    pipeline = make_pipeline(StandardScaler(), SelectKBest(k=3), SVC()).fit(frame, y)
    save(from_sklearn(pipeline, sample=frame.iloc[:, ::-1]), tmp_path / "model.json")
    assert load(tmp_path / "model.json").features == tuple(pipeline[:-1].get_feature_names_out())


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ([StandardScaler(), PCA(3), SVC()], "the step PCA"),
        ([RandomForestClassifier(2)], "RandomForestClassifier"),
        ([StandardScaler(), MinMaxScaler(), SVC()], "second scaler, MinMaxScaler"),
        ([SVC(kernel="poly")], "kernel 'poly'"),
        ([SVC(break_ties=True)], "break_ties"),
        ([GridSearchCV(SVC(), {"C": [1]})], "GridSearchCV. Export its best_estimator_"),
    ],
)
def test_anything_else_is_refused_by_name(steps, named):
    X, y, _ = problem(3, units=False)
    with pytest.raises(LufeError, match=named):
        from_sklearn(make_pipeline(*steps).fit(X, y))


def test_an_unfitted_pipeline_is_refused():
    with pytest.raises(LufeError, match="StandardScaler is not fitted"):
        from_sklearn(make_pipeline(StandardScaler(), SVC()))


def test_other_widths_than_8_and_16_bits_are_refused():
    X, y, _ = problem(2, units=False)
    with pytest.raises(LufeError, match="bits cannot be 12"):
        from_sklearn(SVC().fit(X, y), bits=12)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("unweighted", [0, 1, 2])
def test_a_class_with_no_weight_is_refused_until_its_rows_go(kernel, unweighted):
    y = np.arange(60) % 3
    X, kept = np.random.default_rng(0).normal(size=(60, 3)) + y[:, None], y != unweighted
    with pytest.raises(LufeError, match="learnt nothing of one class"):
        from_sklearn(SVC(kernel=kernel).fit(X, y, sample_weight=1.0 * kept), sample=X)
    assert len(from_sklearn(SVC(kernel=kernel).fit(X[kept], y[kept]), sample=X).classes) == 2


def test_a_gamma_of_zero_is_refused():
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 3)) + y[:, None]
    with pytest.raises(LufeError, match="gamma=0"):
        from_sklearn(SVC(gamma=0).fit(X, y), sample=X)
    assert from_sklearn(SVC(gamma="scale").fit(X, y), sample=X).classes == ("0", "1")
