"""A comparison's results as tables: cells of text for any medium, terminal text, and CSV."""

import numpy as np

from lufe_edge.report.answers import spreadsheet_safe
from lufe_edge.report.compare_words import method_name, metric_name, p_value, percent, signed_points
from lufe_edge.report.tables import Section
from lufe_edge.study import Comparison, Method

_FEWEST_TO_CORRELATE = 3
_MOST_METHODS_ACROSS = 4
_SHARES = {"Accuracy": "accuracy", "Balanced": "balanced_accuracy", "F1": "f1", "R² (%)": "r2"}
_ERRORS = "mae", "rmse"  # in the target's unit


def sections(comparison: Comparison, *, diagnostics: bool = False) -> list[Section]:
    found = [_scores(comparison)]
    if len(comparison.datasets) > 1:
        found.append(_by_dataset(comparison))
    if diagnostics:
        found += [_diagnostics(comparison, m) for m in comparison.methods if m.is_privileged]
    return found


def as_csv(comparison: Comparison) -> str:
    """A row for each data set, method and fold, with the parameters that tuning chose."""
    scores = comparison.scores
    safe = scores.assign(dataset=scores["dataset"].map(spreadsheet_safe))
    return safe.to_csv(index=False, lineterminator="\n")


def _scores(comparison: Comparison) -> Section:
    methods = comparison.methods
    columns = {name: key for name, key in _SHARES.items() if key in comparison.scores}
    if len(comparison.grid.train_sizes) > 1:
        columns["Training"] = f"train_{next(iter(columns.values()))}"
    has_one_unit = len(comparison.datasets) == 1
    errors = [key for key in _ERRORS if key in comparison.scores and has_one_unit]
    rows = [
        [
            method_name(method, comparison.grid),
            *(percent(comparison.mean(method, column)) for column in columns.values()),
            *(f"{comparison.mean(method, key):.4g}" for key in errors),
            *_against_plain(comparison, method),
        ]
        for method in methods
    ]
    header = ["Method", *columns, *map(str.upper, errors), "Gain", "Won-lost", "p"]
    metric = metric_name(comparison.procedure.metric)
    note = f"Gain: points of {metric} over the plain {comparison.svm} on the same features.\n"
    note += f"p: {comparison.test_name}."
    if len(comparison.datasets) > 1 and len(methods) > 2:
        ranks, p = comparison.friedman(methods)
        header.append("Rank")
        rows = [[*row, f"{rank:.1f}"] for row, rank in zip(rows, ranks, strict=True)]
        note += f"\nFriedman's test that all methods rank alike: p {p_value(p)}."
    return Section(_setting(comparison), header, rows, note)


def _against_plain(comparison: Comparison, method: Method) -> list[str]:
    if method == method.plain:
        return ["", "", ""]
    gain = comparison.gain(method, method.plain)
    return [signed_points(gain.mean), f"{gain.wins}-{gain.losses}", p_value(gain.p)]


def _setting(comparison: Comparison) -> str:
    grid, procedure, datasets = comparison.grid, comparison.procedure, comparison.datasets
    folds = comparison.scores["fold"].nunique()
    parts = [
        f"k = {', '.join(map(str, grid.k))} by {', '.join(grid.selectors)}",
        f"{procedure.kernel} kernel",
        f"{procedure.protocol} protocol",
        "scored on the test file" if comparison.hits else f"{folds} folds",
    ]
    subject = datasets[0].name if len(datasets) == 1 else f"Mean of {len(datasets)} data sets"
    return f"{subject}: {'; '.join(parts)}"


def _by_dataset(comparison: Comparison) -> Section:
    methods = [method for method in comparison.methods if method.control == "none"]
    table = [["", *(method_name(method, comparison.grid) for method in methods)]]
    for dataset in comparison.datasets:
        alone = comparison.on(dataset)
        table.append([dataset.name, *(_starred(alone, method) for method in methods)])
    if len(methods) > max(len(comparison.datasets), _MOST_METHODS_ACROSS):
        table = [list(column) for column in zip(*table, strict=True)]
    metric = metric_name(comparison.procedure.metric).capitalize()
    note = f"*: differs from the plain {comparison.svm} at p < 0.05 ({alone.test_name})."
    return Section(f"{metric} by data set", table[0], table[1:], note)


def _starred(comparison: Comparison, method: Method) -> str:
    differs = method.is_privileged and comparison.gain(method, method.plain).significant
    return ("*" if differs else "") + percent(comparison.mean(method))


def _diagnostics(comparison: Comparison, method: Method) -> Section:
    gains = comparison.by_dataset(method) - comparison.by_dataset(method.plain)
    correlates = len(gains) >= _FEWEST_TO_CORRELATE
    rows = []
    for name, values in comparison.diagnostics(method).items():
        row = [name, f"{values.mean():.4f}" if name.startswith("HSIC") else percent(values.mean())]
        if correlates:
            varies = np.ptp(values) and np.ptp(gains)
            row.append(f"{np.corrcoef(values, gains)[0, 1]:+.2f}" if varies else "n/a")
        rows.append(row)
    return Section(
        f"Diagnostics for {method_name(method, comparison.grid)}",
        ["Measure", "Mean", *(["r"] if correlates else [])],
        rows,
        "r: Pearson's correlation with the gain, over data sets." if correlates else "",
    )
