"""What `evaluate` finds of a regressor."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.judging import value_scores
from lufe_edge.evaluation.scores import ValueScores, share_interval
from lufe_edge.model.heads.value import COVERAGE
from lufe_edge.report.evaluation.findings import (
    WORST,
    Facts,
    Findings,
    by_recording_and_group,
    details_of,
    measured_on,
    percent,
    section_of,
)
from lufe_edge.report.tables import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTABLE_BIAS = 0.5  # of the root mean square error


def findings(answered: Answered) -> Findings:
    scores, units = value_scores(answered)
    truth, values, cells = scores.truth, scores.answers, answered.model.head.cells(answered.fields)
    low, high = (np.array(cells[name], np.float64) for name in ("low", "high"))
    covered = None if np.isnan(low).any() else (low <= truth) & (truth <= high)

    def figures(rows: Ints) -> Facts:
        part = ValueScores(truth[rows], values[rows])
        coverage = None if covered is None else float(covered[rows].mean())
        bias = float(part.errors.mean())
        return {"mae": part.mae, "rmse": part.rmse, "bias": bias, "coverage": coverage}

    facts = {
        "r2": _finite(scores.r2),
        "r2_interval": list(scores.interval) if math.isfinite(scores.interval.low) else None,
        **figures(np.arange(len(truth))),
        "mean_width": _finite((high - low).mean()),
        **by_recording_and_group(answered, figures),
        "worst_mistakes": details_of(answered, np.argsort(-np.abs(scores.errors))[:WORST]),
    }
    sentences = [
        headline(scores, f" on {measured_on(answered, units)}"),
        errors_sentence(scores),
        *like_guessing(scores),
        *([] if covered is None else coverage_sentences(covered, scores.groups, high - low)),
        *_bias(scores),
    ]
    noun = answered.model.front.unit
    tables, charts = _tables(facts, noun, len(truth)), charts_of(scores, covered, noun)
    return Findings(scores.score, facts, sentences, tables, charts)


def headline(scores: ValueScores, where: str = "") -> str:
    if math.isnan(scores.r2):
        return f"The true value never changes{where}, so R² has no meaning."
    low, high = scores.interval
    if math.isinf(low):
        return f"R² is {scores.r2:.3f}{where}, from too little data to say how sure that is."
    figure = f": {scores.r2:.3f}{where}" if where else ""
    return f"R² is {low:.3f} to {high:.3f} (95% interval){figure}."


def errors_sentence(scores: ValueScores) -> str:
    return (
        f"The mean error is {_number(scores.mae)} (MAE) and the root mean square error "
        f"{_number(scores.rmse)}, where the true values have a standard deviation of "
        f"{_number(scores.truth.std())}."
    )


def like_guessing(scores: ValueScores) -> list[str]:
    if math.isnan(scores.r2) or scores.interval.low > 0:
        return []
    if math.isinf(scores.interval.low) and scores.r2 > 0:
        return []  # the headline says that nothing is sure
    return [
        f"This model {'is' if scores.r2 <= 0 else 'may be'} no better than always answering with "
        "the mean."
    ]


def coverage_sentences(
    covered: Bools, groups: Ints | None, widths: Floats | None = None
) -> list[str]:
    """The share that is covered, and then a warning if that is surely too few."""
    wide = "" if widths is None else f", which is {_number(widths.mean())} wide on average,"
    sentences = [
        f"The {COVERAGE:.0%} interval{wide} holds {covered.mean():.1%} of the true values."
    ]
    if share_interval(covered, groups).high < COVERAGE:
        sentences.append(
            "The interval is too narrow for this data, which differs from what it was fitted to. "
            "Add data like this to the training data."
        )
    return sentences


def charts_of(
    scores: ValueScores, covered: Bools | None, noun: str
) -> Callable[[], dict[str, "Figure"]]:
    def charts() -> dict[str, "Figure"]:
        from lufe_edge.report.plots import residual_charts

        return residual_charts(scores, covered, noun)

    return charts


def _bias(scores: ValueScores) -> list[str]:
    bias = scores.errors.mean()
    if scores.n_rows < WORST or abs(bias) <= _NOTABLE_BIAS * scores.rmse:
        return []
    return [
        f"The answers are {_number(abs(bias))} too {'high' if bias > 0 else 'low'} on average. A "
        "sensor may have drifted."
    ]


def _tables(facts: Facts, noun: str, n_rows: int) -> list[Section]:
    tables = []
    for key in "groups", "recordings":
        if not 1 < len(facts.get(key, ())) < n_rows:
            continue  # with one answer each, the list of errors says it all
        worst = sorted(facts[key], key=lambda each: -each["mae"])[: 2 * WORST]
        headings = {"name": key[:-1].capitalize(), "rows": f"{noun.capitalize()}s", "mae": "MAE"}
        note = "Bias: the mean of predicted less true. Covered: true values within their interval."
        if rest := len(facts[key]) - len(worst):
            note += f"\nThe other {rest:,} have an MAE of {_number(worst[-1]['mae'])} or less."
        tables.append(
            section_of(
                f"Each {key[:-1]}, worst first",
                [each | {"coverage": percent(each["coverage"])} for each in worst],
                headings | {"bias": "Bias", "coverage": "Covered"},
                note,
            )
        )
    headings = {"recording": "Recording", "row": "Row", "truth": "Truth", "value": "Value"}
    in_full = [
        {name: None if cell is None else str(cell) for name, cell in each.items()}
        for each in facts["worst_mistakes"]
    ]
    tables.append(
        section_of("The largest errors", in_full, headings | {"low": "Low", "high": "High"})
    )
    return tables


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.3g}"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
