"""A comparison's files: its CSV, its plots and its page."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lufe_edge.arrays import Floats
from lufe_edge.files import write_atomically
from lufe_edge.outputs import PAGE, PLOT, SCORES, check_outputs
from lufe_edge.report.compare import as_csv, method_name, metric_name, sections, verdict
from lufe_edge.report.html.page import write_page
from lufe_edge.report.plots import BLUE, GREY, ORANGE, canvas, image
from lufe_edge.study.comparison import Comparison
from lufe_edge.study.settings import ALL_FEATURES, Method
from lufe_edge.study.tasks import TASKS

_TITLES = {
    "scores": "How the scores spread",
    "gains": "Gain over the plain learner",
    "k": "Against the number of features",
    "learning-curves": "Against the number of rows",
    "diagnostics": "What goes with a gain",
}


@dataclass(frozen=True)
class ComparisonFiles:
    csv: Path | None = None
    plots: Path | None = None  # a folder
    report: Path | None = None
    inputs: tuple[object, ...] = ()  # of the comparison, which none of these may replace
    force: bool = False

    def check(self) -> None:
        """For before the work. Of the plots, only the first has its name by then."""
        plot = self.plots and self.plots / "scores.png"
        outputs = (self.csv, SCORES), (self.report, PAGE), (plot, PLOT)
        check_outputs(outputs, self.inputs, force=self.force)

    def write(self, comparison: Comparison, *, diagnostics: bool = False) -> None:
        self.check()
        if self.csv:
            write_atomically(self.csv, as_csv(comparison))
        if self.report:
            _write_page(comparison, self.report, diagnostics=diagnostics)
        if self.plots:
            named = _figures(comparison, diagnostics=diagnostics)
            figures = {self.plots / f"{name}.png": figure for name, figure in named.items()}
            check_outputs(((path, PLOT) for path in figures), self.inputs, force=self.force)
            for path, figure in figures.items():
                write_atomically(path, image(figure, "png"))


def _write_page(comparison: Comparison, path: Path, *, diagnostics: bool = False) -> None:
    """The verdict, then the tables and plots behind it."""
    figures = _figures(comparison, diagnostics=diagnostics)
    write_page(
        "comparison.html.j2",
        path,
        comparison=comparison,
        verdict=verdict(comparison) or [f"Only plain {comparison.svm}s were compared."],
        tables=sections(comparison, diagnostics=diagnostics),
        figures={_TITLES[name]: figure for name, figure in figures.items()},
    )


def _figures(comparison: Comparison, *, diagnostics: bool = False) -> dict[str, Figure]:
    """The figures that the grid has data for, under names that suit a file."""
    grid = comparison.grid
    privileged = [method for method in comparison.methods if method.is_privileged]
    figures = {"scores": _scores(comparison)}
    if any(method != method.plain for method in comparison.methods):
        figures["gains"] = _gains(comparison)
    if len(grid.k) > 1:
        figures["k"] = _against_k(comparison)
    if len(grid.train_sizes) > 1:
        figures["learning-curves"] = _learning_curves(comparison)
    if diagnostics and privileged and len(comparison.datasets) > 1:
        figures["diagnostics"] = _diagnostics(comparison, privileged[0])
    return figures


def _scores(comparison: Comparison) -> Figure:
    scores = {method: _units(comparison, method) for method in comparison.methods}
    return _strips(comparison, scores, f"{_metric(comparison)} (%)")[0]


def _gains(comparison: Comparison) -> Figure:
    gains = {
        method: _units(comparison, method) - _units(comparison, method.plain)
        for method in comparison.methods
        if method != method.plain
    }
    figure, axes = _strips(comparison, gains, f"Gain over the plain {comparison.svm} (points)")
    axes.axvline(0, color="black", linewidth=0.8)
    return figure


def _strips(
    comparison: Comparison, values: dict[Method, Floats], label: str
) -> tuple[Figure, Axes]:
    figure, (axes,) = canvas(height=1.3 + 0.34 * len(values))
    for place, (method, dots) in enumerate(values.items()):
        colour = BLUE if method.is_privileged else GREY if method.control == "none" else ORANGE
        spread = (np.arange(len(dots)) + 0.5) / len(dots) - 0.5
        axes.plot(100 * dots, place + 0.4 * spread, "o", color=colour, alpha=0.35, markersize=4)
        axes.plot(100 * dots.mean(), place, "|", color=colour, markersize=18, markeredgewidth=3)
    axes.set_yticks(range(len(values)), [method_name(m, comparison.grid) for m in values])
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
    unit = "data set" if len(comparison.datasets) > 1 else "draw" if comparison.hits else "fold"
    axes.set_xlabel(f"{label}\nA dot for each {unit}, and their mean")
    return figure, axes


def _against_k(comparison: Comparison) -> Figure:
    figure, (axes,) = canvas(height=4)
    curves: dict[str, dict[float, float]] = defaultdict(dict)
    for method in comparison.methods:
        for k in comparison.grid.k if method.selector == ALL_FEATURES else [method.k]:
            curves[method_name(method, comparison.grid, without="k")][k] = comparison.mean(method)
    _draw(axes, curves)
    axes.set(xlabel="Selected features, k", ylabel=f"{_metric(comparison)} (%)")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def _learning_curves(comparison: Comparison) -> Figure:
    figure, panels = canvas(height=4, columns=2)
    metric = TASKS[comparison.grid.task].metric
    for axes, rows, column in zip(
        panels, ("test", "training"), (metric, f"train_{metric}"), strict=True
    ):
        curves: dict[str, dict[float, float]] = defaultdict(dict)
        for method in comparison.methods:
            name = method_name(method, comparison.grid, without="train_size")
            curves[name][comparison.mean(method, "train_rows")] = comparison.mean(method, column)
        _draw(axes, curves)
        axes.set(
            xlabel="Training rows", ylabel=f"{metric_name(metric).capitalize()} on {rows} rows (%)"
        )
    figure.legend(handles=panels[0].get_lines(), loc="outside upper center", ncols=2, frameon=False)
    return figure


def _diagnostics(comparison: Comparison, method: Method) -> Figure:
    measures = comparison.diagnostics(method)
    gains = 100 * (comparison.by_dataset(method) - comparison.by_dataset(method.plain))
    figure, panels = canvas(height=2.4 * len(measures) / 2, rows=len(measures) // 2, columns=2)
    for axes, (name, values) in zip(panels, measures.items(), strict=True):
        axes.plot(values, gains, "o", color=BLUE, alpha=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.set_xlabel(name)
    figure.supylabel(f"Gain of {method_name(method, comparison.grid)} (points)", fontsize="medium")
    return figure


def _draw(axes: Axes, curves: dict[str, dict[float, float]]) -> None:
    for number, (name, curve) in enumerate(curves.items()):
        x, y = np.array(sorted(curve.items())).T
        colour, marker = colormaps["tab10"](number % 10), "os^Dv<>"[number % 7]
        axes.plot(x, 100 * y, marker=marker, markersize=4, color=colour, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))


def _units(comparison: Comparison, method: Method) -> Floats:
    """A score for each data set if there are several, otherwise for each fold."""
    if len(comparison.datasets) > 1:
        return comparison.by_dataset(method)
    return comparison.folds(method)[comparison.procedure.metric].to_numpy(dtype=np.float64)


def _metric(comparison: Comparison) -> str:
    return metric_name(comparison.procedure.metric).capitalize()
