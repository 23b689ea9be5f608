import logging
import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lufe_edge
from lufe_edge import version
from lufe_edge.errors import LufeError
from lufe_edge.learn import LEARNERS, LUFeClassifier, SVMPlus, kernels, selectors
from lufe_edge.report.compare import learner_name
from lufe_edge.study import harness
from lufe_edge.study.controls import CONTROLS
from lufe_edge.study.dataset import Dataset, sample
from lufe_edge.study.harness import compare, default_k
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.study.trial import Trial, grid_for, points_of, search
from lufe_edge.training.options import Options
from tests.study.tables import QUICK, dataset, save, table

GRID = MethodGrid(k=(2,))
PLUS = Method("anova", 2, "svm+")


@pytest.mark.parametrize("protocol", ["nested", "thesis"])
@pytest.mark.slow
def test_random_labels_with_2000_features_score_chance(protocol):
    noise = table(rows=120, columns=2000, signal=0)
    grid = MethodGrid(k=(20,), selectors=("anova", "forward"), controls=("separable", "noise"))
    result = compare([Dataset.of("noise", noise)], grid, replace(QUICK, protocol=protocol))
    for method in result.methods:
        assert result.mean(method) == pytest.approx(0.5, abs=0.14)  # three standard errors

    # Selecting before splitting, the usual mistake, would have been caught.
    best = selectors.rank_features("anova", noise.values, noise.labels, 20)[:20]
    leaky = replace(noise, values=noise.values[:, best], names=noise.names[:20])
    leaked = compare([Dataset.of("leaky", leaky)], MethodGrid(k=(20,), controls=()), QUICK)
    assert leaked.mean(Method("anova", 20)) > 0.75


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::lufe_edge.learn.CollapseWarning")
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("columns", [8, 90])
def test_it_agrees_with_a_scikit_learn_pipeline(kernel, columns):
    train, validation, test = (table(50, columns, seed=seed, classes=3) for seed in range(3))
    test = test.take(np.arange(50) % 6 != 0)
    train.values[::7, 1] = test.values[::5, 0] = np.nan
    procedure = replace(QUICK, C=(0.01, 0.3, 10.0), kernel=kernel, privileged_kernel=kernel)
    result = compare([Dataset.of("set", train, validation, test)], GRID, procedure)

    learner = SVMPlus(kernel=kernel, privileged_kernel=kernel)
    steps = SimpleImputer(strategy="median"), StandardScaler()
    pipeline = make_pipeline(*steps, LUFeClassifier(SelectKBest(k=2), learner))
    grid = {"lufeclassifier__learner__C": procedure.C}
    tuned = GridSearchCV(pipeline, grid, cv=PredefinedSplit([-1] * 50 + [0] * 50), refit=False)
    tuned.fit(np.vstack([train.values, validation.values]), [*train.labels, *validation.labels])
    pipeline.set_params(**tuned.best_params_).fit(train.values, train.labels)
    answers = test.labels, pipeline.predict(test.values)
    expected = {
        "C": tuned.best_params_["lufeclassifier__learner__C"],
        "accuracy": accuracy_score(*answers),
        "balanced_accuracy": balanced_accuracy_score(*answers),
        "f1": f1_score(*answers, average="macro"),
        "train_accuracy": pipeline.score(train.values, train.labels),
    }
    assert {name: result.mean(PLUS, name) for name in expected} == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "rows"), [("nested", [40, 20, 20]), ("thesis", [40])])
def test_each_fold_is_ranked_once_and_only_thesis_skips_the_inner_ones(monkeypatch, protocol, rows):
    seen, rank = [], selectors.rank_features
    monkeypatch.setattr(
        selectors, "rank_features", lambda *a, **k: seen.append(len(a[1])) or rank(*a, **k)
    )
    compare([dataset()], MethodGrid(k=(2, 3)), replace(QUICK, protocol=protocol))
    assert sorted(seen) == sorted(rows * 3)


@pytest.mark.slow
def test_every_learner_and_control_runs_and_none_disturbs_another():
    grid = MethodGrid(k=(2,), learners=tuple(LEARNERS), controls=CONTROLS)
    procedure = replace(QUICK, C=(1.0,))
    result = compare([dataset(signal=2)], grid, procedure)
    assert len(result.scores) == 3 * (5 + 8 * 4 + 2)  # plain, privileged, the teacher's controls
    assert min(result.mean(method) for method in result.methods) > 0.7
    assert len({learner_name(method) for method in result.methods}) == len(result.methods)
    random = replace(PLUS, control="random")
    alone = compare([dataset(signal=2)], MethodGrid(k=(2,), controls=("random",)), procedure)
    for column in "accuracy", "train_accuracy":
        assert_allclose(alone.folds(random)[column], result.folds(random)[column])


@pytest.mark.slow
@pytest.mark.parametrize("field", ["groups", "recordings"])
def test_groups_are_never_divided(field):
    """Each group is a tight cluster with a label of its own, which only a leak could learn."""
    random, groups = np.random.default_rng(0), np.arange(240) // 4
    values = random.normal(size=(60, 8))[groups] + random.normal(0, 0.01, (240, 8))
    rows = replace(table(240), values=values, labels=np.array(["a", "b"])[groups % 2])
    procedure = replace(QUICK, kernel="rbf", gamma_scale=(10.0,), C=(10.0,))
    leaky, whole = (
        compare([data], MethodGrid(k=(2,), learners=()), procedure).mean(Method("all", 0))
        for data in (
            Dataset.of("set", rows, options=Options(shuffled=True)),
            Dataset.of("set", replace(rows, **{field: groups})),
        )
    )
    assert leaky > 0.9
    assert whole < 0.7


def test_privileged_columns_guide_but_are_never_read():
    train, test = table(privileged=frozenset({"x0"})), table(seed=1, rows=400)
    train.values[:, 0] = 9 * (train.labels == "a") + train.values[:, 0]
    blind = replace(test, names=test.names[1:], values=test.values[:, 1:])
    data = Dataset.of("set", train, test=blind)
    assert default_k([data]) == 7
    result = compare([data], MethodGrid(k=(7,), learners=("margin-transfer",)), QUICK)
    taught = Method("anova", 7, "margin-transfer")
    assert result.mean(taught.on_all_features, "train_accuracy") < 0.95
    assert result.hits["set", taught] != result.hits["set", taught.plain]


@pytest.mark.slow
def test_sparse_and_dense_tables_agree():
    dense = table()
    sparse = replace(dense, values=csr_array(dense.values))
    results = (compare([Dataset.of("set", t)], GRID, QUICK).scores for t in (dense, sparse))
    assert_frame_equal(*results)


@pytest.mark.slow
def test_learning_curves_draw_balanced_nested_samples():
    rows = dataset(rows=90, classes=3).train
    small, large = sample(rows, 0.2, seed=1), sample(rows, 45, seed=1)
    assert list(np.unique(small.labels, return_counts=True)[1]) == [6, 6, 6]
    assert set(small.values[:, 0]) < set(large.values[:, 0])
    result = compare([dataset()], MethodGrid(k=(2,), train_sizes=(0.5, 30), learners=()), QUICK)
    assert set(result.scores["train_rows"]) == {20, 30}


@pytest.mark.slow
def test_a_collapsed_setting_is_passed_over_or_reported():
    data = [Dataset.of("set", replace(table(rows=150), privileged=frozenset({"x7"})))]
    grid, plus = (
        MethodGrid(k=(3,), unselected=(0,), controls=()),
        Method("anova", 3, "svm+", unselected=0),
    )
    either = compare(data, grid, replace(QUICK, delta=(math.inf, 1.0))).folds(plus)
    assert list(either["delta"]) == [1, 1, 1]
    assert not either["collapsed"].any()
    assert compare(data, grid, replace(QUICK, delta=(math.inf,))).folds(plus)["collapsed"].all()


def test_refining_closes_in_on_the_best_value():
    def merit(point):
        return True, -abs(math.log10(dict(point)["C"]) - 0.8)

    grid = {"C": (0.01, 1.0, 100.0), "delta": (1.0, math.inf)}
    found = [dict(search(grid, merit, rounds)[0])["C"] for rounds in (0, 1, 3)]
    assert_allclose(np.log10(found), [0, 1, 0.75])


def test_nystrom_is_announced(monkeypatch, caplog):
    monkeypatch.setattr(kernels, "EXACT_ROWS", 30)
    monkeypatch.setattr(kernels, "NYSTROM_CENTRES", 10)
    with caplog.at_level(logging.INFO):
        compare([dataset()], MethodGrid(k=(2,), learners=()), replace(QUICK, kernel="rbf"))
    assert "the RBF kernel on 40 rows is approximated by at most 10 Nystrom centres" in caplog.text


@pytest.mark.slow
def test_an_interrupted_run_resumes_without_repeating_work(tmp_path, monkeypatch):
    journal, whole = tmp_path / "journal", compare([dataset()], GRID, QUICK)

    def interrupt(stage, done, total):
        if done >= total / 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare([dataset()], GRID, QUICK, journal=journal, progress=interrupt)
    with journal.open("a") as file:
        file.write('\n{"cut off": {"accur')
    folds, run = [], Trial.run
    monkeypatch.setattr(Trial, "run", lambda trial: folds.append(trial.fold) or run(trial))
    assert_frame_equal(compare([dataset()], GRID, QUICK, journal=journal).scores, whole.scores)
    assert folds == [1, 1, 2, 2]

    for data, procedure in (
        (dataset(), QUICK),
        (dataset(seed=1), QUICK),
        (dataset(), replace(QUICK, seed=1)),
    ):
        compare([data], GRID, procedure, journal=journal)
    assert len(folds) == 4 + 0 + 6 + 6


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("keep me")
    with pytest.raises(LufeError, match="not a comparison's journal"):
        compare([dataset()], GRID, QUICK, journal=notes)
    assert notes.read_text() == "keep me"


@pytest.mark.parametrize(
    ("data", "grid", "message"),
    [
        ({}, {"k": (9,)}, "k is 9, but set has 8 features"),
        ({}, {"k": (8,), "controls": ("unselected",)}, "no unselected features"),
        ({}, {"k": (2,), "train_sizes": (41,)}, "40 rows to train on, not 41"),
        ({}, {"k": (2,), "train_sizes": (0.01,)}, "too few rows"),
        ({"rows": 3}, {"k": (2,)}, "too few rows"),
        ({"groups": np.arange(60) // 30}, {"k": (2,)}, "too few groups"),
        ({"classes": 1}, {"k": (2,)}, "only one class"),
        ({}, {"k": (0,)}, "0 is not a valid value for k"),
    ],
)
def test_what_cannot_be_compared_is_refused(data, grid, message):
    with pytest.raises(LufeError, match=message):
        compare([dataset(**data)], MethodGrid(**grid), QUICK)


def test_a_test_table_that_could_only_mislead_is_refused():
    rows, other = table(), table(seed=1)
    with pytest.raises(LufeError, match=r"a copy of training rows.*--shuffled"):
        Dataset.of("set", rows, test=rows.take(np.arange(30)))
    assert len(Dataset.of("set", rows, test=rows, options=Options(shuffled=True)).test) == 60
    renamed = replace(other, labels=np.char.add("class ", other.labels))
    with pytest.raises(LufeError, match=r"none of the labels.*--rename"):
        compare([Dataset.of("set", rows, test=renamed)], GRID, QUICK)


def test_the_thesis_protocol_has_the_thesis_grid():
    procedure = Procedure.of("thesis", inner_folds=3)
    assert (procedure.folds, procedure.inner_folds) == (10, 3)
    assert len(points_of(grid_for(PLUS, procedure))) == 49


@pytest.mark.slow
def test_a_journal_of_other_code_is_not_reused(tmp_path, monkeypatch):
    """The digest is taken of a folder that stands in for the package."""
    flags = {"k": 2, "folds": 2, "C": 1, "learner": "svm", "journal": str(tmp_path / "journal")}
    save(tmp_path / "a.csv", table())
    monkeypatch.setattr(version, "__file__", str(tmp_path / "version.py"))
    monkeypatch.setattr(harness, "_code_stamp", harness._code_stamp.__wrapped__)
    monkeypatch.setattr(harness, "code_digest", version.code_digest.__wrapped__)

    def best_f1(code):
        (tmp_path / "tasks.py").write_text(code)
        return lufe_edge.compare(tmp_path / "a.csv", **flags).scores["f1"].max()

    first = best_f1("old")
    monkeypatch.setattr("lufe_edge.study.tasks.macro_f1", lambda *_: -1.0)
    assert (best_f1("old"), best_f1("new")) == (first, -1)
