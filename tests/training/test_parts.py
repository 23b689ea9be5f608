"""The parts of training, each against an independent account of it."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression, Ridge

from lufe_edge.learn.selectors import RANKERS, SelectionProblem, no_discounts, rank
from lufe_edge.learn.selectors.greedy import by_ridge
from lufe_edge.learn.softmax import fit_softmax
from lufe_edge.model.heads.classes import decide
from lufe_edge.training.budget import Budget
from lufe_edge.training.centres import RIDGE, CentreSettings, _Network, learn_centres
from lufe_edge.training.examples import Predictions
from lufe_edge.training.options import Options
from lufe_edge.training.quantise import linear_conversion
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.scaling import fit_scaling
from lufe_edge.training.sources.base import FeatureSource
from lufe_edge.training.tasks.classify import Classify
from lufe_edge.training.trainer import Setup, Trainer
from tests.training.tables import blobs, prepared, rings, table_of


def task_of(n_classes):
    return Classify(tuple(f"c{label}" for label in range(n_classes)), "accuracy")


def rows_of(X, y, groups=None, n_classes=3):
    return task_of(n_classes).examples(table_of(X, y, groups))


def trainer_of(X, y, n_classes=3):
    options = Options(k=2, effort="quick")
    source = FeatureSource.of_columns(table_of(X, y), options).source
    setup = Setup(task_of(n_classes), options, Budget.of(options), source)
    return Trainer(setup, rows_of(X, y, n_classes=n_classes))


def best(selector, X, y, *counts):
    return rank(RANKERS[selector], SelectionProblem(X, y, counts, np.ones(len(X))))[: max(counts)]


def test_softmax_matches_scikit_learn():
    X, y = blobs(apart=1)
    costs = np.random.default_rng(0).uniform(0.5, 2, len(X))
    peer = LogisticRegression(tol=1e-10, max_iter=1000).fit(X, y, sample_weight=costs)
    expected = np.column_stack([peer.coef_, peer.intercept_])
    assert fit_softmax(X, y, costs, 500) == pytest.approx(expected, abs=2e-3)


def test_the_centres_descend_on_the_stated_loss():
    rng = np.random.default_rng(0)
    (X, y), costs = blobs(40, features=3, apart=1), rng.uniform(0.5, 2, 40)
    network = _Network(X, y, costs, 4, CentreSettings(gamma=1, C=5))

    def stated(flat):
        log_widths, places, weights, biases = network.unpack(flat)

        def kernel(rows):
            return np.exp(-((rows[:, None] - places) ** 2) @ (np.exp(log_widths) / 3))

        scores = kernel(X) @ weights.T + biases
        losses = np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(40), y]
        norm = np.trace(weights @ (kernel(places) + RIDGE * np.eye(4)) @ weights.T)
        return (costs @ losses + norm / 10 + log_widths @ log_widths) / costs.sum()

    flat = network.pack(X[:4])
    flat += rng.normal(0, 0.1, len(flat))
    slopes = [(stated(flat + h) - stated(flat - h)) / 2e-6 for h in 1e-6 * np.eye(len(flat))]
    loss, gradient = network.loss(flat)
    assert loss == pytest.approx(stated(flat), rel=1e-5)
    assert gradient == pytest.approx(slopes, abs=1e-4)


def test_inputs_that_are_noise_get_wide_kernels():
    X, y = rings()
    scales = learn_centres(X, y, np.ones(len(X)), 6, CentreSettings(2, 10), 100, 0).scales
    assert scales[:2].min() > 1.4 * scales[2:].max()


@pytest.mark.parametrize("selector", ["discriminant", "sparse"])
def test_a_near_copy_is_passed_over_for_a_weaker_feature_that_adds_something(selector):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = rng.normal(size=(600, 12))
    X[:, :4] = (X[:, 0] + 1.5 * y)[:, None] + 0.05 * X[:, 4:8]
    X[:, 11] += 1.2 * y
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    assert max(best("anova", X, y, 2)) < 4
    copy, other = sorted(best(selector, X, y, 2))
    assert (copy < 4, other) == (True, 11)


@pytest.mark.slow
@pytest.mark.parametrize("selector", ["discriminant", "sparse", "trees"])
def test_one_ranking_of_a_wide_table_serves_every_k(selector):
    X, y = blobs(60, features=1200)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    order = best(selector, X[:, ::-1], y, 2, 40)
    assert set(order[:2]) == {1198, 1199}
    assert len(set(order)) == 40


def test_forward_selection_matches_scikit_learns_ridge():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 9)) @ rng.normal(size=(9, 9))
    scores = X @ rng.normal(size=(9, 3))

    def loss(columns):
        ridge = Ridge(0.24).fit(X[:, columns], scores)
        errors = ridge.predict(X[:, columns]) - scores
        return np.square(errors).sum() + 0.24 * (ridge.coef_**2).sum()

    chosen = []
    for _ in range(5):
        chosen.append(min(set(range(9)) - set(chosen), key=lambda more: loss([*chosen, more])))
    assert by_ridge(X, scores, 5, no_discounts, 0.24 / len(X))[:5].tolist() == chosen


def test_only_heavy_tails_are_curved():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=1000)
    values = np.column_stack([normal, normal + 50, rng.random(1000), np.exp(1.5 * normal)])
    assert (fit_scaling(values, np.arange(1000) % 2).knee > 0).tolist() == [False] * 3 + [True]


def test_sizes_that_the_device_cannot_hold_do_not_stop_training():
    X, y = blobs(features=4)
    X[:, 2], X[::3, 3] = np.exp(3 * X[:, 2]) * 1e-44, np.finfo(np.float32).max
    scaling = fit_scaling(X, y)
    assert (scaling.scale[2], scaling.reach[3] < 10) == (0, True)
    assert linear_conversion(scaling, 127).limits[3] == 127


def test_gaps_are_filled_with_the_median():
    values = np.array([[1, np.nan], [np.nan, np.nan], [2, np.nan], [10, np.nan], [4, np.nan]])
    assert fit_scaling(values, np.array([0, 1, 0, 1, 0])).fill.tolist() == [3, 0]


@pytest.mark.parametrize("grouped", [False, True])
def test_folds_judge_each_row_once_and_keep_groups_whole(grouped):
    X, y = blobs()
    X[:, 0] = np.arange(150)
    unit = np.arange(150) // 7 if grouped else np.arange(150)
    rows = rows_of(X, y, unit if grouped else None)
    splits = [rows.split(fold) for fold in rows.splitter.folds(4, seed=0)]
    judged = np.concatenate([unseen.table.values[:, 0] for _, unseen in splits])
    assert sorted(judged) == list(range(150))
    for split in [*splits, rows.split(rows.splitter.hold_out(seed=0))]:
        train, unseen = (set(unit[side.table.values[:, 0].astype(int)]) for side in split)
        assert not train & unseen
        assert train | unseen == set(unit)


@pytest.mark.parametrize(("recordings", "searched"), [(2, 1200), (3, 1200), (5, 960)])
def test_much_more_than_a_fifth_is_never_kept_from_the_search(recordings, searched):
    X, y = blobs(1200, classes=10, features=2)
    groups = y * recordings + np.arange(1200) // 10 % recordings
    assert len(prepared(table_of(X, y, groups)).parts.seen) == searched


def test_a_sample_keeps_a_rare_class():
    y = np.repeat([0, 1, 2], [6000, 3990, 10])
    sample = rows_of(np.zeros((len(y), 1)), y).sample(1000, 0)
    assert np.bincount(sample.targets).tolist() == [600, 399, 10]


@pytest.mark.parametrize("decision", ["votes", "largest"])
@pytest.mark.parametrize("absent", [[0], [2], [0, 3]])
def test_a_class_that_a_fold_lacks_never_wins(absent, decision):
    X, y = blobs(200, classes=4, apart=8)
    kept = ~np.isin(y, absent)
    recipe = Recipe("forward", 2, 0, None, decision, learner="svm")
    fitted = trainer_of(X[kept], y[kept], n_classes=4).fit(recipe)
    predicted = decide(fitted.integer.scores(X[:, fitted.columns]), decision, 4)
    assert (predicted[kept] == y[kept]).all()
    assert not np.isin(predicted, absent).any()


def test_a_table_too_wide_to_hold_keeps_its_telling_columns(monkeypatch):
    monkeypatch.setattr("lufe_edge.training.training_set._MOST_CELLS", 1000)
    X, y = blobs(features=1500)
    trainer = trainer_of(X[:, ::-1], y)
    assert len(trainer.rows.columns) == 500
    assert set(trainer.fit(Recipe("forward", 2, 0, None, "largest")).columns) == {1498, 1499}


def predictions(right, rows=100):
    answers = (np.arange(rows) >= right).astype(int)
    return Predictions(np.zeros(rows, int), answers, np.zeros(rows), np.ones(rows, bool))


def test_the_interval_is_wilsons():
    expected = binomtest(83, 100).proportion_ci(method="wilson")
    assert task_of(2).scores(predictions(83)).interval == pytest.approx(expected, abs=1e-4)
