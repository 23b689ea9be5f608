"""An anomaly detector's score for each row or window, beside its threshold."""

import numpy as np
from matplotlib.figure import Figure

from lufe_edge.evaluation.anomaly import AlarmScores
from lufe_edge.report.plots import BLUE, ORANGE, canvas

_LEAST_SHOWN = 0.02  # of the threshold; a logarithmic axis has no zero


def score_over_time(scores: AlarmScores, noun: str) -> Figure:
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
