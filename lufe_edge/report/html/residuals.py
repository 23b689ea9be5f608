"""A regressor's answers against the truth, and its errors over time."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lufe_edge.arrays import Bools
from lufe_edge.evaluation.regression import ValueScores
from lufe_edge.report.plots import BLUE, ORANGE, canvas

_DOTS: dict[str, Any] = {"ms": 4, "alpha": 0.6, "mew": 0, "rasterized": True}


def residual_charts(scores: ValueScores, covered: Bools | None, noun: str) -> dict[str, Figure]:
    """The rows must be in the order recorded. `covered` marks those within their interval."""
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
