"""What `evaluate` finds of an anomaly detector."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.data.words import counted, listed
from lufe_edge.evaluation.anomaly import AlarmScores, normal_beside
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.judging import alarm_scores
from lufe_edge.model.heads.anomaly import AnomalyHead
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


def findings(answered: Answered) -> Findings:
    """Labels are optional: without them it still says how often, where and why alarms came."""
    head, labels = answered.model.head, answered.table.labels
    assert isinstance(head, AnomalyHead)
    normal = () if labels is None else normal_beside(head.normal, answered.table)
    is_judged = labels is not None and bool(normal)
    scores, units = alarm_scores(answered)
    alarms, is_anomaly = scores.alarms, scores.is_anomaly
    facts = {
        "alarms": float(alarms.mean()),
        "auroc": scores.auroc,
        "false_alarms": scores.false_alarms if is_judged else None,
        "caught": scores.caught,
        "by_label": _by_label(answered, alarms),
        "causes": _causes(answered, alarms),
        **by_recording_and_group(answered, lambda rows: {"alarms": float(alarms[rows].mean())}),
        "strangest": details_of(answered, _strangest(scores)),
    }
    noun = answered.model.front.unit
    sentences = [f"{alarms.mean():.1%} of {measured_on(answered, units)} raise an alarm."]
    if is_judged:
        sentences = [*_verdict(scores, noun), *sentences]
    elif labels is not None:
        sentences.append(
            f"Nothing says which of {listed(np.unique(labels).tolist())} are normal. Name them "
            "with --normal to count false alarms and missed anomalies."
        )

    right = 1 - float(np.mean(alarms != is_anomaly)) if is_judged or labels is None else None
    score = right if scores.auroc is None else scores.auroc
    return Findings(score, facts, sentences, _tables(facts, noun), charts_of(scores, noun))


def charts_of(scores: AlarmScores, noun: str) -> Callable[[], dict[str, "Figure"]]:
    def charts() -> dict[str, "Figure"]:
        from lufe_edge.report.plots import score_over_time

        return {"The score over time": score_over_time(scores, noun)}

    return charts


def _verdict(scores: AlarmScores, noun: str) -> list[str]:
    def share(rows: Bools, kind: str) -> str:
        low, high = scores.interval(rows)
        return (
            f"{scores.alarms[rows].mean():.1%} of {counted(int(rows.sum()), f'{kind} {noun}')} "
            f"(95% interval {low:.1%} to {high:.1%})"
        )

    sentences = []
    if scores.caught is not None:
        sentences.append(f"It catches {share(scores.is_anomaly, 'anomalous')}.")
    if scores.false_alarms is not None:
        sentences.append(f"It raises a false alarm on {share(~scores.is_anomaly, 'normal')}.")
    if (area := scores.auroc) is not None:
        sentences.append(f"An anomaly scores above a normal {noun} {area:.1%} of the time (AUROC).")
    return sentences


def _by_label(answered: Answered, alarms: Bools) -> list[Facts]:
    if (labels := answered.table.labels) is None:
        return []
    names, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    shares = np.bincount(places, alarms) / counts
    entries = zip(names.tolist(), counts.tolist(), shares.tolist(), strict=True)
    return [{"name": name, "rows": rows, "alarms": share} for name, rows, share in entries]


def _causes(answered: Answered, alarms: Bools) -> list[Facts]:
    counts = np.bincount(answered.fields["furthest"][alarms])
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [{"name": answered.model.features[i], "rows": int(counts[i])} for i in commonest]


def _strangest(scores: AlarmScores) -> Ints:
    return np.argsort(-scores.scores, kind="stable")[: min(WORST, int(scores.alarms.sum()))]


def _tables(facts: Facts, noun: str) -> list[Section]:
    tables = []
    for key, heading in ("by_label", "label"), ("groups", "group"), ("recordings", "recording"):
        if entries := sorted(facts.get(key, ()), key=lambda each: -each["alarms"])[: 2 * WORST]:
            shown = [each | {"alarms": percent(each["alarms"])} for each in entries]
            headings = {"name": heading.capitalize(), "rows": f"{noun.capitalize()}s"}
            title = f"Each {heading}, most alarms first"
            tables.append(section_of(title, shown, headings | {"alarms": "Alarms"}))
    if facts["causes"]:
        headings = {"name": "Feature", "rows": "Alarms"}
        tables.append(section_of("Furthest from normal", facts["causes"][:WORST], headings))
        keys = ("recording", "row", "truth", "score", "furthest")
        headings = {key: key.capitalize() for key in keys}
        tables.append(section_of(f"The strangest {noun}s", facts["strangest"], headings))
    return tables
