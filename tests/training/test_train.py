"""What `train` makes, and whether what it says of it is true."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from lufe_edge.errors import LufeError
from lufe_edge.learn import SVMPlus
from lufe_edge.model import Flag
from lufe_edge.training.sources.base import FeatureSource
from lufe_edge.training.tasks.classify import Classify
from tests.training.tables import accuracy, answers, blobs, rings, table_of, train, train_only

SMALL = {"k": 2, "selector": "forward", "kernel": "linear"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "classes", "centres"),
    [
        *((name, 2, None) for name in Classify.choices["learner"]),
        *((name, 4, 6) for name in ("softmax", "svm+", "taught")),
    ],
)
def test_every_learner_is_deployable(learner, classes, centres):
    options = SMALL | {"kernel": "rbf" if centres else "linear", "centres": centres}
    unseen = blobs(400, classes, seed=1)
    result = train(table_of(*blobs(60, classes)), table_of(*unseen), learner=learner, **options)
    assert (result.search.recipe.learner, result.model.scorer.facts()["n_centres"]) == (
        learner,
        centres or 0,
    )
    assert accuracy(result.model, *unseen) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("selector", Classify.choices["selector"])
def test_every_selector_is_deployable(selector):
    options = SMALL | {"selector": selector, "learner": "softmax"}
    result = train_only(table_of(*blobs(60, features=6)), **options)
    assert result.search.recipe.selector == selector
    assert (set(result.model.features) == {"f0", "f1"}) == (selector != "random")


@pytest.mark.slow
def test_the_search_finds_the_kernel_and_the_features_that_the_data_needs():
    result = train_only(table_of(*rings(300, 4)), learner="softmax", selector="trees")
    assert result.model.scorer.kind == "rbf"
    assert set(result.model.features) == {"f0", "f1"}
    assert accuracy(result.model, *rings(300, 4, seed=1)) > 0.98


@pytest.mark.slow
def test_of_models_that_tie_and_are_as_robust_the_smallest_wins():
    X, y = blobs(classes=2, apart=0)
    X[:, 0] += 30 * y
    result = train_only(table_of(X, y), kernel="linear")
    sizes = {candidate.cost.flash for candidate in result.search.candidates if candidate.score == 1}
    assert len(sizes) > 3
    assert result.fit.model.flash == min(sizes)


@pytest.mark.slow
def test_a_tie_does_not_go_to_a_model_that_leans_on_one_input():
    result = train_only(table_of(*blobs(classes=2, apart=9)), kernel="linear")
    assert any(
        candidate.recipe.k == 1 and candidate.score == 1 for candidate in result.search.candidates
    )
    assert set(result.model.features) == {"f0", "f1"}
    X, y = blobs(classes=2, apart=9, seed=1)
    X[:, result.model.indices[0]] = np.nan
    assert accuracy(result.model, X, y) > 0.95


@pytest.mark.slow
def test_random_labels_give_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 1500)), rng.permutation(300) % 2
    result = train(table_of(X, y), k=50, kernel="linear", selector="anova", learner="softmax")
    # Selecting before the split scores about 80% here.
    assert result.measured.scores.score == pytest.approx(0.5, abs=0.16)
    assert max(candidate.score for candidate in result.search.candidates) < 0.6


@pytest.mark.slow
def test_a_label_that_only_the_group_gives_away_earns_nothing():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    X = rng.normal(size=(100, 8))[groups] + rng.normal(0, 0.01, (500, 8))
    options = {"k": 8, "centres": 100, "learner": "softmax"}
    assert train(table_of(X, groups % 2), shuffled=True, **options).measured.scores.score > 0.9
    grouped = train(table_of(X, groups % 2, groups), **options)
    assert grouped.measured.scores.score < 0.75
    assert max(candidate.score for candidate in grouped.search.candidates) < 0.7


def test_a_test_table_is_measured_and_has_no_say_in_the_model():
    table, (X, y) = table_of(*blobs(apart=1.5)), blobs(apart=1.5, seed=1)
    result = train(table, table_of(X, y), **SMALL)
    predicted = answers(result.model, X).classes
    assert result.measured.scores.accuracy == np.mean(predicted == y) < 1
    assert (result.measured.scores.confusion == confusion_matrix(y, predicted)).all()
    assert result.measured.fidelity == np.mean(
        predicted == answers(result.model, X, use_float=True).classes
    )
    assert train(table, table_of(-X, y), **SMALL).model.hash == result.model.hash


def test_an_unknown_test_label_counts_as_wrong():
    X, y = blobs(classes=3, apart=9, seed=1)
    result = train(table_of(*blobs(apart=9)), table_of(X, np.where(y == 0, 7, y)), **SMALL)
    assert result.measured.scores.accuracy == pytest.approx(2 / 3)


@pytest.mark.slow
def test_the_model_depends_on_the_seed_but_not_on_storage():
    X, y = rings(120)
    table, options = table_of(X, y), {"k": 3, "centres": 8, "selector": "forward"}
    expected = train_only(table, **options).model.model_dump_json()
    for values in (csr_array(X), np.asfortranarray(X)):
        stored = replace(table, values=values)
        assert train_only(stored, **options).model.model_dump_json() == expected
    assert train_only(table, seed=1, **options).model.model_dump_json() != expected


def test_privileged_columns_guide_training_and_are_never_read():
    X, y = blobs(classes=2, features=3, apart=1)
    X[:, 2] = np.maximum(0, 1 - (2 * y - 1) * -X[:, :2].sum(axis=1))  # how hard each row is
    table = table_of(X, y, privileged=["f2"])
    model = train_only(table, learner="svm+", **SMALL).model
    assert model.columns == tuple(sorted(model.features)) == ("f0", "f1")
    X[:, 2] = X[::-1, 2]
    assert train_only(table, learner="svm+", **SMALL).model.hash != model.hash


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "expected"), [(600, [480]), (150, [150, 100, 100, 100])])
def test_a_source_chooses_by_no_row_that_it_is_measured_on(rows, expected, monkeypatch):
    seen = []

    def without_f0(source, examples, judge):
        seen.append(len(examples))
        return replace(source, privileged=frozenset({"f0"}))

    monkeypatch.setattr(FeatureSource, "chosen_on", without_f0)
    result = train(table_of(*blobs(rows)), **SMALL)
    assert seen == expected
    assert "f0" not in result.model.features


def test_a_collapsed_solution_is_never_chosen(monkeypatch):
    # Textbook SVM+ has w = 0 as its optimum on a long table with few privileged features.
    solve = SVMPlus._solve
    monkeypatch.setattr(
        SVMPlus, "_solve", lambda self, *problem: solve(self.set_params(delta=np.inf), *problem)
    )
    table = table_of(*blobs(400, classes=2, features=3, apart=0.4))
    result = train(table, **SMALL)
    assert result.search.recipe.learner != "svm+"
    with pytest.raises(LufeError, match=r"one answer.*--learner"):
        train(table, learner="svm+", **SMALL)


@pytest.mark.slow
def test_imbalanced_data_is_searched_by_balanced_accuracy(caplog):
    def sample(seed):
        rng = np.random.default_rng(seed)
        y = (np.arange(800) % 16 == 0).astype(int)
        return rng.normal(size=(800, 4)) + y[:, None], y

    X, y = sample(1)
    with caplog.at_level(logging.INFO, "lufe_edge"):
        result = train(table_of(*sample(0)), table_of(X, y), **SMALL)
    assert "balanced accuracy" in caplog.text
    balanced = balanced_accuracy_score(y, answers(result.model, X).classes)
    assert result.measured.scores.score == pytest.approx(balanced)
    plain = train(table_of(*sample(0)), table_of(X, y), metric="accuracy", **SMALL)
    assert plain.measured.scores.balanced_accuracy + 0.1 < balanced


@pytest.mark.slow
def test_confidence_is_the_chance_of_being_right():
    model = train(table_of(*blobs(1200, apart=1.3)), unsure_below=70, **SMALL).model
    X, y = blobs(20_000, apart=1.3, seed=1)
    given = answers(model, X)
    for low, high in ((0, 60), (60, 80), (80, 101)):
        band = (low <= given.confidence) & (given.confidence < high)
        assert band.sum() > 1000
        right = 100 * np.mean(given.classes[band] == y[band])
        assert given.confidence[band].mean() == pytest.approx(right, abs=5)
    assert ((given.flags & Flag.UNSURE > 0) == (given.confidence < 70)).all()


@pytest.mark.slow
@pytest.mark.parametrize(("kernel", "bits", "fidelity"), [("linear", 8, 0.975), ("rbf", 16, 0.998)])
def test_glitches_gaps_and_heavy_tails_do_not_use_up_the_range(kernel, bits, fidelity):
    def sample(seed):
        X, y = blobs(600, apart=2.5, seed=seed)
        X[:, 0], X[:, 1] = np.exp(X[:, 0]), X[:, 1] + 1e4
        X[[5, 6, 7, 8], [0, 1, 1, 0]] = 1e30, -1e9, np.nan, np.inf
        return X, y

    model = train(table_of(*sample(0)), k=2, kernel=kernel, bits=bits).model
    X, y = sample(1)
    assert model.bits == bits
    assert accuracy(model, X, y) > 0.93
    assert (
        np.mean(answers(model, X).classes == answers(model, X, use_float=True).classes) >= fidelity
    )


@pytest.mark.slow
def test_eight_bits_are_chosen_only_where_they_are_surely_faithful():
    options = {"k": 8, "kernel": "linear", "learner": "softmax"}
    assert train(table_of(*blobs(1500, apart=8)), **options).model.bits == 8
    assert train(table_of(*blobs(100, apart=8)), **options).model.bits == 16
    assert train(table_of(*blobs(1500, 12, apart=1)), **options).model.bits == 16


@pytest.mark.slow
def test_a_final_model_that_strays_at_eight_bits_is_widened(monkeypatch):
    monkeypatch.setattr("lufe_edge.training.search.FIDELITY", 0.9)  # so that the search takes 8
    monkeypatch.setattr("lufe_edge.training.search._TIE", 0.02)
    result = train(table_of(*blobs(1500, 12, apart=1)), k=8, kernel="linear", learner="softmax")
    *wide, narrow = result.search.candidates
    assert narrow.recipe.bits == 8
    assert narrow.fidelity > 0.95
    assert narrow.score > max(each.score for each in wide) - 0.02
    assert result.model.bits == 16


@pytest.mark.slow
def test_eight_bits_that_were_asked_for_stay_with_a_warning(caplog):
    table, test = table_of(*blobs(600, 12, apart=1)), table_of(*blobs(3000, 12, apart=1, seed=1))
    result = train(table, test, k=8, kernel="linear", learner="softmax", bits=8)
    assert result.model.bits == 8
    assert f"only {result.measured.fidelity:.1%}" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["softmax", "svm"])
@pytest.mark.parametrize("n_groups", [2, 3, 6])
def test_few_groups_and_a_class_that_only_one_group_has(n_groups, learner):
    X, y = blobs(180, apart=8)
    groups = np.where(y == 1, 0, np.arange(180) // 3 % n_groups)
    result = train(table_of(X, y, groups), learner=learner, **SMALL)
    assert accuracy(result.model, *blobs(apart=8, seed=1)) == 1


@pytest.mark.slow
def test_a_table_of_a_few_rows_trains():
    X, y = blobs(6, classes=2, features=2, apart=9)
    assert accuracy(train(table_of(X, y)).model, X, y) == 1


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"k": 11}, "only 10 features.*-k 10"),
        ({"groups": np.zeros(150, int)}, {}, "1 group.*--group"),
        ({"groups": np.arange(150) % 3}, {}, "3 groups.*--group"),
        ({"privileged": frozenset(f"f{n}" for n in range(10))}, {}, "Every feature.*privileged"),
        ({"values": np.ones((150, 10))}, {}, "always give one answer"),
        ({}, {"learner": "mtl"}, "--learner cannot be .mtl."),
        ({}, {"selector": "best"}, "--selector.*anova"),
        ({}, {"bits": 12}, "--bits.*8, 16"),
        ({}, {"k": 0}, "-k cannot be 0"),
        ({}, {"max_latency": float("nan")}, "--max-latency"),
        ({}, {"kernel": "linear", "centres": 4}, "no centres"),
    ],
)
def test_what_cannot_be_trained_is_refused_in_words(changes, options, message):
    with pytest.raises(LufeError, match=message):
        train(replace(table_of(*blobs()), **changes), **options)
