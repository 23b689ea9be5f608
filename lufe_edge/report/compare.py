"""A comparison's results, as tables and in plain words."""

import math
from dataclasses import replace

import numpy as np

from lufe_edge.data.words import listed
from lufe_edge.report.answers import spreadsheet_safe
from lufe_edge.report.tables import Section
from lufe_edge.study.comparison import Comparison, Gain
from lufe_edge.study.settings import ALL_FEATURES, SHIPPED, Method, MethodGrid
from lufe_edge.study.significance import holm

_LEARNERS = {
    "svm": "SVM",
    "svm+": "SVM+",
    "svr": "SVR",
    "svr+": "SVR+",
    "ridge": "Ridge",
    "dsvm+": "dSVM+",
    "svm-delta+": "SVM-delta+",
    "margin-transfer": "Margin Transfer",
    "distill": "Distillation",
    "gpc+": "GPC+",
    "softmax": "Softmax",
    "taught": "Taught",
    SHIPPED: "The model's recipe",
    "mtl": "Multi-task network",
}
_TEACHER_CONTROLS = {"untaught": "no teacher", "self-taught": "a teacher of the selected features"}
_CONTROLS = {
    "none": "",
    "noise": " with noisy copies",
    "unselected": " on the unselected",
    "untaught": ", no teacher",
    "self-taught": ", teacher on the selected",
}


def control_name(method: Method) -> str:
    """What it has in place of the privileged features."""
    return _TEACHER_CONTROLS.get(method.control, f"{method.control} features")


def learner_name(method: Method) -> str:
    """The learner and its control, such as "SVM+, shuffled"."""
    if method.selector == ALL_FEATURES:
        return f"{_LEARNERS[method.learner]} on all features"
    return _LEARNERS[method.learner] + _CONTROLS.get(method.control, f", {method.control}")


def method_name(method: Method, grid: MethodGrid, *, without: str | None = None) -> str:
    """The learner, and whatever else varies in the grid, apart from one field of the method."""
    selects = method.selector != ALL_FEATURES
    end = "best" if method.unselected >= 0 else "worst"
    details = {
        "selector": (selects and len(grid.selectors) > 1, method.selector),
        "k": (selects and len(grid.k) > 1, f"k = {method.k}"),
        "unselected": (method.unselected != 100, f"{end} {abs(method.unselected):g}%"),
        "train_size": (grid.train_sizes != (1,), size_name(method.train_size)),
    }
    shown = [text for field, (varies, text) in details.items() if varies and field != without]
    return learner_name(method) + (f" ({', '.join(shown)})" if shown else "")


def metric_name(metric: str) -> str:
    return "R²" if metric == "r2" else metric.replace("_", " ")


def size_name(size: float) -> str:
    return f"{100 * size:g}% of rows" if size <= 1 else f"{size:g} rows"


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def signed_points(difference: float) -> str:
    return f"{round(100 * difference, 1) + 0:+.1f}"  # adding 0 turns -0.0 into 0.0


def p_value(p: float) -> str:
    return "n/a" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


# The tables.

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


# The verdict.

_MOST_SENTENCES = 6  # of one kind; the tables hold the rest
_FEWEST_DATASETS = 6  # below this, Wilcoxon's test cannot reach p < 0.05


def verdict(comparison: Comparison) -> list[str]:
    """Sentences: the conclusion, the evidence for it, what selection cost, then any cautions."""
    gains = _gains(comparison)
    sentences = [_conclusion(comparison, gains)] if gains else []
    best_first = sorted(gains, key=lambda m: (not gains[m].significant, -gains[m].mean))
    sentences += [_evidence(comparison, m, gains[m]) for m in best_first[:_MOST_SENTENCES]]
    if len(gains) > _MOST_SENTENCES:
        sentences.append(f"The other {len(gains) - _MOST_SENTENCES} are in the table.")
    if len(gains) > 1:
        sentences.append(f"These p-values allow for {len(gains)} methods having been tried (Holm).")
    return _shipped(comparison) + sentences + _selection(comparison) + _cautions(comparison)


def _shipped(comparison: Comparison) -> list[str]:
    sentences = []
    for dataset in comparison.datasets:
        if shipped := dataset.shipped:
            sentences.append(
                f"On all the folds of {dataset.name} together, the model's recipe scores "
                f"{shipped.pooled.score:.2%}. In train it scored {shipped.recorded:.2%}."
            )
    return sentences


def _gains(comparison: Comparison) -> dict[Method, Gain]:
    """Of each privileged method over the plain SVM. Trying many must not manufacture a winner."""
    gains = {
        method: comparison.gain(method, method.plain)
        for method in comparison.methods
        if method.is_privileged and any(data.has_privileged(method) for data in comparison.datasets)
    }
    raised = holm(np.array([gain.p for gain in gains.values()]))
    return {
        method: gain if math.isnan(gain.p) else replace(gain, p=float(p))
        for (method, gain), p in zip(gains.items(), raised, strict=True)
    }


def _controls(comparison: Comparison, method: Method) -> list[Method]:
    return [replace(method, control=c) for c in comparison.grid.controls_of(method.learner)]


def _beats(comparison: Comparison, method: Method, other: Method) -> bool:
    gain = comparison.gain(method, other)
    return gain.significant and gain.mean > 0


def _conclusion(comparison: Comparison, gains: dict[Method, Gain]) -> str:
    winners = [method for method, gain in gains.items() if gain.significant and gain.mean > 0]
    if not winners:
        if all(gain.significant for gain in gains.values()):
            return "Privileged learning did harm here."
        return "Privileged learning did not measurably help here."
    won = f"A privileged learner beat the plain {comparison.svm}"
    if not _controls(comparison, winners[0]):
        return f"{won}. Add --control shuffled to see why."
    if any(all(_beats(comparison, m, c) for c in _controls(comparison, m)) for m in winners):
        return "Privileged learning helped here."
    return f"{won}, but the features may not be the reason."


def _evidence(comparison: Comparison, method: Method, gain: Gain) -> str:
    name = method_name(method, comparison.grid)
    sentence = f"{name} {_change(gain)} the plain {comparison.svm}"
    if math.isnan(gain.p):
        sentence += " (one test group is too few for a p-value)"
    else:
        p = p_value(gain.p).replace("<", "< ") if gain.p < 0.001 else f"= {p_value(gain.p)}"
        sentence += f" (p {p}{'' if gain.significant else ', within chance'})"
    for control in _controls(comparison, method) if round(100 * gain.mean, 1) > 0 else []:
        theirs = comparison.gain(control, method.plain).mean
        if _beats(comparison, method, control):
            relation = "more"
        else:
            relation = "no more" if round(gain.mean - theirs, 3) <= 0 else "not clearly more"
        sentence += f", {relation} than with {control_name(control)} ({signed_points(theirs)})"
    return sentence + "."


def _change(gain: Gain) -> str:
    points = round(100 * gain.mean, 1)
    if points == 0:
        return "tied with"
    return f"gained {points:.1f} points over" if points > 0 else f"lost {-points:.1f} points to"


def _selection(comparison: Comparison) -> list[str]:
    widest = max(dataset.n_features for dataset in comparison.datasets)
    selected = [
        method
        for method in comparison.methods
        if method == method.plain and method.selector != ALL_FEATURES and method.k < widest
    ]
    if len(selected) > _MOST_SENTENCES:
        return []
    return [
        f"On {method.k} selected features, {method_name(method, comparison.grid, without='k')} "
        f"{_change(comparison.gain(method, method.on_all_features))} "
        f"an {comparison.svm} on all of them."
        for method in selected
    ]


def _cautions(comparison: Comparison) -> list[str]:
    scores, cautions = comparison.scores, []
    privileged = [method for method in comparison.methods if method.is_privileged]
    if bare := [d.name for d in comparison.datasets if not all(map(d.has_privileged, privileged))]:
        cautions.append(
            f"Where no feature of {listed(bare)} is left over, the scores say nothing about "
            "privileged learning. Give a smaller -k, or name columns with --privileged."
        )
    if collapsed := int(scores["collapsed"].sum()):
        cautions.append(
            f"{collapsed} of {len(scores)} final fits had all-zero weights at "
            "every setting, and are scored as they are. Try a smaller --delta, or an RBF kernel."
        )
    if stalled := int((~scores["converged"]).sum()):
        cautions.append(f"{stalled} of {len(scores)} final fits did not converge. Try a lower -C.")
    if 1 < len(comparison.datasets) < _FEWEST_DATASETS:
        cautions.append(
            f"With fewer than {_FEWEST_DATASETS} data sets no difference across them can be "
            "significant, so see each one's own test."
        )
    return cautions
