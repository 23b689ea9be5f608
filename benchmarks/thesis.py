"""Tables of Taylor's thesis (2018) on TechTC tasks. The thesis's own figures are in brackets."""

from dataclasses import replace

import numpy as np
from experiment import Bench, main, percent, points, print_table, star

from lufe_edge.data import read_table
from lufe_edge.study.comparison import Comparison
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.training.options import Options

K = 300
C = (0.001, 0.01, 0.1, 1.0, 10.0)
ALL_TASKS = Procedure.of("thesis", inner_folds=3, C=C, privileged_reg=(0.001, 1.0, 1000.0))
SOME_TASKS = replace(ALL_TASKS, folds=5, C=C[:4], privileged_reg=(1.0, 1000.0))
SELECTORS = ("rfe", "anova", "bahsic", "chi2", "mi")
BASE = MethodGrid(k=(K,), selectors=SELECTORS, controls=())

# Accuracy in per cent over the thesis's 295 tasks, in the order of SELECTORS.
THESIS_ALL_FEATURES = 81.2
THESIS = {
    ("svm", "none"): (82.6, 83.9, 83.8, 84.0, 85.0),
    ("svm+", "none"): (84.3, 85.9, 85.9, 85.9, 86.3),
    ("dsvm+", "none"): (80.1, 84.0, 83.9, 84.0, 84.9),
    ("svm-delta+", "none"): (83.7, 84.7, 84.9, 84.7, 86.0),
    ("svm+", "shuffled"): (83.6, 84.9, 84.8, 84.9, 85.3),
    ("svm+", "random"): (83.3, 84.3, 84.2, 84.3, 84.7),
}
THESIS_GAINS = (1.7, 2.0, 2.1, 1.9, 1.3)
THESIS_SHARES = {  # best with rfe, best with mi, worst with rfe, worst with mi
    10: (84.0, 86.5, 82.1, 84.9),
    25: (84.2, 86.2, 84.3, 85.2),
    50: (84.2, 86.4, 84.7, 86.3),
    75: (84.3, 86.3, 84.8, 86.3),
    100: (84.3, 86.3, 84.3, 86.3),
}
THESIS_CURVES = {  # all features, selected and SVM+, on test rows and then on training rows
    0.2: (64.3, 75.4, 76.3, 99.2, 95.3, 93.3),
    0.4: (72.6, 80.9, 82.0, 99.3, 96.1, 94.1),
    0.6: (77.0, 83.1, 84.3, 99.4, 96.2, 94.3),
    0.8: (79.7, 84.0, 85.4, 99.3, 96.3, 94.2),
    1.0: (81.2, 85.0, 86.3, 99.4, 96.4, 94.3),
}


def run(bench: Bench, grid: MethodGrid, procedure: Procedure = SOME_TASKS) -> Comparison:
    paths = sorted((bench.data / "techtc").glob("*.svm.gz"))
    if procedure is SOME_TASKS:
        paths = paths[::3][:15]
    tasks = [
        Dataset.of(path.name, read_table(path), options=Options(shuffled=True)) for path in paths
    ]
    return bench.compare(tasks, grid, procedure)


def beside_thesis(result: Comparison, method: Method) -> str:
    """Starred if it differs from the plain SVM on the same features."""
    theirs = THESIS[method.learner, method.control][SELECTORS.index(method.selector)]
    return f"{percent(result.mean(method))}{star(result.gain(method, method.plain))} ({theirs})"


def anova(bench: Bench) -> None:
    result = run(bench, replace(BASE, selectors=("anova",)), ALL_TASKS)
    plus = Method("anova", K, "svm+")
    gain = result.gain(plus, plus.plain)
    row = [
        f"{percent(result.mean(plus.on_all_features))} ({THESIS_ALL_FEATURES})",
        beside_thesis(result, plus.plain),
        beside_thesis(result, plus),
        f"{points(gain)} ({THESIS_GAINS[SELECTORS.index('anova')]:+})",
        f"{gain.wins}, {gain.losses}",
        f"{gain.p:.2g}",
    ]
    print_table(["All features", "SVM", "SVM+", "Gain", "Wins, losses", "p"], [row])


def selectors(bench: Bench) -> None:
    result = run(bench, BASE)
    rows = []
    for selector, theirs in zip(SELECTORS, THESIS_GAINS, strict=True):
        plus = Method(selector, K, "svm+")
        gain = result.gain(plus, plus.plain)
        rows.append(
            [
                selector,
                f"{percent(result.mean(plus.on_all_features))} ({THESIS_ALL_FEATURES})",
                beside_thesis(result, plus.plain),
                beside_thesis(result, plus),
                f"{points(gain)} ({theirs:+})",
                f"{gain.wins}, {gain.losses}",
                f"{gain.p:.2g}",
            ]
        )
    print_table(["Selector", "All features", "SVM", "SVM+", "Gain", "Wins, losses", "p"], rows)


def network(bench: Bench) -> None:
    result = run(bench, replace(BASE, learners=("svm+", "mtl")))
    rows = []
    for selector in SELECTORS:
        plus, mtl = Method(selector, K, "svm+"), Method(selector, K, "mtl")
        scores = (percent(result.mean(method)) for method in (plus.plain, plus, mtl))
        rows.append([selector, *scores, points(result.gain(mtl, plus))])
    print_table(["Selector", "SVM", "SVM+", "Network", "Network less SVM+"], rows)


def learners(bench: Bench) -> None:
    names = ("svm", "svm+", "dsvm+", "svm-delta+")
    result = run(bench, replace(BASE, learners=names))
    rows = [[s, *(beside_thesis(result, Method(s, K, name)) for name in names)] for s in SELECTORS]
    print_table(["Selector", "SVM", "SVM+", "dSVM+", "SVMΔ+"], rows)


def shares(bench: Bench) -> None:
    signed = (10, 25, 50, 75, 100, -10, -25, -50, -75)
    result = run(bench, replace(BASE, selectors=("rfe", "mi"), unselected=signed))
    rows = []
    for share, theirs in THESIS_SHARES.items():
        ends = share, -share if share < 100 else share
        methods = [Method(s, K, "svm+", unselected=end) for end in ends for s in ("rfe", "mi")]
        cells = (f"{percent(result.mean(m))} ({t})" for m, t in zip(methods, theirs, strict=True))
        rows.append([f"{share}%", *cells])
    print_table(
        ["Unselected features used", "Best, rfe", "Best, mi", "Worst, rfe", "Worst, mi"], rows
    )


def controls(bench: Bench) -> None:
    result = run(bench, replace(BASE, controls=("shuffled", "random")))
    rows = []
    for selector in SELECTORS:
        plus = Method(selector, K, "svm+")
        fakes = [replace(plus, control=control) for control in result.grid.controls]
        scores = (beside_thesis(result, method) for method in (plus.plain, plus, *fakes))
        rows.append([selector, *scores, *(points(result.gain(plus, fake)) for fake in fakes)])
    header = ["Selector", "SVM", "SVM+", "Shuffled", "Random"]
    print_table([*header, "SVM+ less shuffled", "SVM+ less random"], rows)


def diagnostics(bench: Bench) -> None:
    result = run(bench, replace(BASE, selectors=("anova",), controls=("unselected",)))
    plus = Method("anova", K, "svm+")
    gains = result.by_dataset(plus) - result.by_dataset(plus.plain)
    theirs = (-0.13, -0.12, -0.11, -0.38, 0.07, 0.32)
    rows = [
        [name, f"{np.corrcoef(values, gains)[0, 1]:+.2f} ({r:+.2f})"]
        for (name, values), r in zip(result.diagnostics(plus).items(), theirs, strict=True)
    ]
    print_table(["Measure", "Correlation with the gain of SVM+"], rows)


def curves(bench: Bench) -> None:
    result = run(bench, replace(BASE, selectors=("mi",), train_sizes=tuple(THESIS_CURVES)))
    rows = []
    for size, theirs in THESIS_CURVES.items():
        plus = Method("mi", K, "svm+", train_size=size)
        ours = [
            percent(result.mean(method, column))
            for column in ("accuracy", "train_accuracy")
            for method in (plus.on_all_features, plus.plain, plus)
        ]
        rows.append([f"{size:.0%}", *(f"{o} ({t})" for o, t in zip(ours, theirs, strict=True))])
    names = ["All features", "SVM", "SVM+"]
    print_table(["Training rows", *names, *(f"{name}, training" for name in names)], rows)


if __name__ == "__main__":
    main(
        __doc__,
        {
            "anova": anova,
            "5.1": selectors,
            "5.5": network,
            "5.6": learners,
            "5.7": shares,
            "6.1": controls,
            "6.2": diagnostics,
            "6.3": curves,
        },
    )
