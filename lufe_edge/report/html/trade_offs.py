"""What the search found that features and flash buy, as plots small enough for a phone."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from lufe_edge.report.training.verdict import Scale
from lufe_edge.training.result import Candidate, TrainingResult

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#9aa3ad"


def against_k(result: TrainingResult, scale: Scale) -> Figure:
    figure = _plot(
        result, result.search.by_k, lambda each: each.recipe.k, "Features read, k", scale
    )
    figure.axes[0].xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def against_flash(result: TrainingResult, scale: Scale) -> Figure:
    label = "Bound on flash (bytes)"
    figure = _plot(result, result.search.trade_off, lambda each: each.cost.flash, label, scale)
    (axes,) = figure.axes
    sizes = [each.cost.flash for each in result.search.candidates]
    if max(sizes) > 8 * min(sizes):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return figure


def _plot(
    result: TrainingResult,
    best: Sequence[Candidate],
    across: Callable[[Candidate], int],
    label: str,
    scale: Scale,
) -> Figure:
    def points(candidates: Sequence[Candidate]) -> tuple[list[int], list[float]]:
        return list(map(across, candidates)), [each.score for each in candidates]

    figure = Figure(figsize=(4.4, 3.1), layout="constrained")
    axes = figure.subplots()
    chosen = [each for each in result.search.candidates if each.chosen]
    axes.plot(*points(result.search.candidates), "o", color=_GREY, markersize=4, label="Tried")
    axes.plot(*points(best), "o-", color=_BLUE, markersize=4, label="Best")
    axes.plot(*points(chosen), "o", color=_ORANGE, markersize=9, label="Chosen")
    axes.set(xlabel=label, ylabel=scale.heading)
    axes.yaxis.set_major_formatter(lambda score, _: scale.score(score))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
