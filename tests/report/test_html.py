"""The reports, in a real browser with the network off."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from lufe_edge.evaluation.scores import ClassScores, class_figures
from lufe_edge.model import load
from tests.support import lufe, require

LABELS = ["<script>alert(1)</script>", '"><img src=x>', "$\\frac$ &amp; " + "Größe" * 20]
COLUMNS = ["</td><b>x", "{{ 7 * 7 }}", "<!--", "d", "e"]


def table(seed):
    rng = np.random.default_rng(seed)
    classes = np.arange(90) % 3
    values = rng.normal(size=(90, 5)) + np.outer(classes, [1.5, -1, 1, 0, 0])
    return pd.DataFrame(values, columns=COLUMNS).assign(label=np.array(LABELS)[classes])


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, path):
    """The page, once it is known to fetch nothing, to run nothing and to fit a phone."""
    page = browser.new_page(offline=True, viewport={"width": 360, "height": 700})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints
    assert page.locator("script, b, img:not([src^='data:'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 2
    assert all(widths)
    return page


@pytest.mark.slow
def test_the_training_report(browser, tmp_path):
    data, test, path = tmp_path / "data.csv", tmp_path / "test.csv", tmp_path / "model.json"
    table(0).to_csv(data, index=False)
    (unseen := table(1)).to_csv(test, index=False)
    report = tmp_path / "report.html"
    flags = "--effort", "quick", "--kernel", "linear", "--report", report
    lufe("train", data, "-o", path, "--test", test, *flags)
    page, model = opened(browser, report), load(path)

    printed = lufe("predict", path, test, "--json").stdout.splitlines()
    answers = [json.loads(line)["label"] for line in printed]
    low, high = binomtest(int(sum(unseen.label == answers)), 90).proportion_ci(method="wilson")
    assert page.inner_text("h1").count(f"(95% interval {100 * low:.1f} to {100 * high:.1f})") == 1
    assert page.inner_text(".tiles dd") == f"{np.mean(unseen.label == answers):.1%}"
    cells = [int(cell or 0) for cell in page.locator(".confusion td").all_inner_texts()]
    assert cells == confusion_matrix(unseen.label, answers, labels=model.classes).ravel().tolist()
    names = page.locator("section:has(h2:text('Each class')) tbody th").all_inner_texts()
    assert sorted(names) == sorted(LABELS)
    assert tuple(page.locator("#inputs tbody th").all_inner_texts()) == model.features


@pytest.mark.slow
def test_the_comparison_report(browser, tmp_path):
    data, report = tmp_path / "a&amp;b.csv", tmp_path / "report.html"
    table(0).to_csv(data, index=False)
    printed = lufe("compare", data, "-k", 2, "--folds", 3, "-C", 1, "--report", report).stdout
    page = opened(browser, report)
    assert page.inner_text("h1") in printed.splitlines()
    assert page.title().endswith("a&amp;b")
    assert all(label in page.inner_text("main") for label in LABELS)


def test_a_report_never_overwrites_the_data(tmp_path):
    (data := tmp_path / "data.csv").write_text("precious")
    refusal = lufe("train", data, "-o", tmp_path / "model.json", "--report", data, status=2)
    assert "would overwrite" in refusal.stderr
    assert data.read_text() == "precious"


def test_class_figures_match_scikit_learns():
    truth, answers = [0, 0, 0, 1, 1, 2, 2], [0, 0, 3, 1, 0, 1, 1]
    figures = class_figures(
        ClassScores(np.array(truth), np.array(answers), 5, "accuracy"), tuple("abcde")
    )
    ours = np.array([(each.precision, each.recall, each.f1) for each in figures], dtype=float)
    theirs = precision_recall_fscore_support(truth, answers, labels=range(5), zero_division=np.nan)
    np.testing.assert_allclose(ours.T, theirs[:3])
    assert [each.taken_for for each in figures] == ["d", "a", "b", None, None]
