import logging
from contextlib import nullcontext
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.image import imread
from typer import Typer
from typer.testing import CliRunner

from lufe_edge.cli.compare import compare
from lufe_edge.errors import LufeError
from tests.study.tables import save, table
from tests.support import lufe

QUICK = ["--folds", "3", "--inner-folds", "2", "-C", "0.1,1", "--privileged-reg", "1"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.csv", table())
    return tmp_path / "cache"


def invoke(*arguments):
    app = Typer()
    app.command()(compare)
    return CliRunner().invoke(app, [*QUICK, *arguments], catch_exceptions=False)


def run(*arguments):
    return invoke(*arguments).stdout


@pytest.mark.slow
def test_one_data_set(cache):
    result = lufe("compare", "a.csv", "--selector", "anova,mi", "--csv", "out.csv", *QUICK)
    scores = pd.read_csv("out.csv")
    assert list(scores)[:6] == ["dataset", "selector", "learner", "control", "fold", "accuracy"]
    assert len(scores) == 3 * (1 + 2 * 3)
    plus = scores.query("selector == 'mi' and learner == 'svm+' and control == 'none'")
    (line,) = (line for line in result.stdout.splitlines() if line.startswith("SVM+ (mi)  "))
    assert line.split()[2] == f"{100 * plus['accuracy'].mean():.1f}"
    assert "a: k = 4 by anova, mi" in result.stdout
    assert "Privileged learning did not measurably help here." in result.stdout
    assert not list(cache.rglob("*.jsonl"))


@pytest.mark.slow
def test_many_data_sets_with_sweeps_diagnostics_and_plots(tmp_path):
    names = ["a.csv", *(save(tmp_path / n, table(seed=len(n))).name for n in ("=b.csv", "[c].csv"))]
    text = run(
        *names,
        *("-k", "2,3", "--train-size", "50%,100%", "-C", "1", "--control", "unselected"),
        *("--diagnostics", "--plots", "plots", "--csv", "out.csv"),
    )
    for expected in "Wilcoxon", "Friedman", "HSIC, selected and unselected", "[c]", "fewer than 6":
        assert expected in text
    assert set(pd.read_csv("out.csv")["dataset"]) == {"a", "'=b", "[c]"}
    plots = {path.stem: imread(path) for path in (tmp_path / "plots").iterdir()}
    assert set(plots) == {"scores", "gains", "k", "learning-curves", "diagnostics"}
    assert all(pixels.std() > 0.05 for pixels in plots.values())


@pytest.mark.slow
def test_validation_and_test_files_need_no_privileged_columns(tmp_path):
    for seed, name in enumerate(["v.csv", "t.csv"], 1):
        rows = table(seed=seed, rows=30)
        save(tmp_path / name, replace(rows, names=rows.names[1:], values=rows.values[:, 1:]))
    text = run(
        *("a.csv", "--privileged", "x0", "--validation", "v.csv", "--test", "t.csv", "--balanced"),
        *("--train-size", "40", "--repeats", "2", "--refine", "1", "--csv", "out.csv"),
    )
    scores = pd.read_csv("out.csv")
    assert "k = 7" in text
    assert "points of balanced accuracy" in text
    assert set(zip(scores["train_rows"], scores["test_rows"], strict=True)) == {(40, 30)}


@pytest.mark.slow
def test_shares_of_the_unselected():
    text = run("a.csv", "--best", "50%", "--worst", "25,100", "--control", "none")
    for name in "SVM+ (best 50%)  ", "SVM+ (worst 25%)  ", "SVM+  ":
        assert name in text


@pytest.mark.slow
def test_ctrl_c_keeps_what_is_finished(cache, caplog, monkeypatch):
    """test_interruption.py sends the real signal."""

    def progress(stage, done, total):
        if any("accuracy" in path.read_text() for path in cache.rglob("*.jsonl")):
            raise KeyboardInterrupt

    arguments = ["a.csv", "--control", "none"]
    with monkeypatch.context() as patched:
        patched.setattr("lufe_edge.cli.compare.progress_bar", lambda: nullcontext(progress))
        stopped = invoke(*arguments)
    assert "Run the same command to resume" in stopped.stderr
    assert stopped.exit_code == 130
    with caplog.at_level(logging.INFO):
        run(*arguments)
    assert "Resuming" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--selector", "anova,best"], "no selector 'best'. Choose from anova"),
        (["--learner", "svn"], "no learner 'svn'"),
        (["--control", "fake"], "no control 'fake'"),
        (["--protocol", "mine"], "no protocol 'mine'"),
        (["-k", "two"], "-k cannot take 'two'"),
        (["-C", "1,nan"], "nan is not a valid value for C"),
        (["--best", "101"], "out of range"),
        (["--train-size", "150%"], "cannot take '150%'"),
        (["--folds", "1"], "at least 2 folds"),
        (["--refine", "11"], "--refine cannot be 11"),
        (["--jobs", "0"], "--jobs is 0"),
        (["--test", "a.csv"], "given twice"),
        (["--csv", "a.csv"], "would overwrite"),
        (["b.csv"], "b.csv"),
        (["b.csv", "--test", "c.csv"], "go with one data set"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(LufeError, match=message):
        run("a.csv", *arguments)
