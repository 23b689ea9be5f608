"""The style of every plot, and those of a model's answers. No global state is involved."""

import io
from typing import Any, Literal

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lufe_edge.arrays import Bools
from lufe_edge.evaluation.anomaly import AlarmScores
from lufe_edge.evaluation.scores import ValueScores

_WIDTH = 7.5  # inches
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#6b6b6b"  # told apart by colour-blind readers
_DOTS: dict[str, Any] = {"ms": 4, "alpha": 0.6, "mew": 0, "rasterized": True}
_LEAST_SHOWN = 0.02  # of the threshold; a logarithmic axis has no zero


def canvas(height: float, rows: int = 1, columns: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    panels: list[Axes] = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, panels


def image(figure: Figure, kind: Literal["png", "svg"]) -> bytes:
    """The same figure always gives the same bytes."""
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "lufe-edge"}):
        figure.savefig(buffer, format=kind, dpi=150, metadata={"Date": None})
    return buffer.getvalue()


def residual_charts(scores: ValueScores, covered: Bools | None, noun: str) -> dict[str, Figure]:
    """A regressor's answers against the truth, and its errors in the order recorded.

    `covered` marks the rows that lie within their interval.
    """
    kinds: list[tuple[Bools, str, str]] = [(np.ones(scores.n_rows, bool), BLUE, "")]
    if covered is not None:
        kinds = [(covered, BLUE, "Within its interval"), (~covered, ORANGE, "Outside it")]
    (against, (values,)), (over_time, (errors,)) = canvas(height=4.6), canvas(height=3.2)
    order = np.arange(scores.n_rows) + 1
    for rows, colour, label in kinds:
        values.plot(scores.truth[rows], scores.answers[rows], "o", c=colour, label=label, **_DOTS)
        errors.plot(order[rows], scores.errors[rows], "o", c=colour, label=label, **_DOTS)
    values.axline((scores.truth.mean(),) * 2, slope=1, color="black", linewidth=1)
    values.set(xlabel="True value", ylabel="Predicted value")
    errors.axhline(0, color="black", linewidth=1)
    errors.set(xlabel=f"{noun.capitalize()}s, in the order recorded", ylabel="Predicted less true")
    if covered is not None:
        for figure in against, over_time:
            figure.legend(loc="outside upper right", ncols=2, frameon=False, markerscale=2)
    return {"Predicted against true": against, "The errors over time": over_time}


def score_over_time(scores: AlarmScores, noun: str) -> Figure:
    """A detector's score for each row or window, beside its threshold."""
    figure, (axes,) = canvas(height=3.2)
    order = np.arange(len(scores.scores)) + 1
    shown = (scores.scores / scores.threshold).clip(min=_LEAST_SHOWN)
    kinds = (~scores.is_anomaly, BLUE, "normal"), (scores.is_anomaly, ORANGE, "anomaly")
    for rows, colour, name in kinds:
        if rows.any():
            label = f"Labelled {name}" if scores.is_anomaly.any() else "Score"
            axes.plot(order[rows], shown[rows], ".", c=colour, ms=3, label=label, rasterized=True)
    axes.axhline(1, color="black", linewidth=1, linestyle="--", label="Threshold")
    axes.set(yscale="log", xlabel=f"{noun.capitalize()}s, in the order recorded", ylabel="Score")
    axes.yaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside upper right", ncols=3, frameon=False, markerscale=3)
    return figure
