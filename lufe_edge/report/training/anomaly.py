"""What `train` says of an anomaly detector."""

import math

import numpy as np

from lufe_edge.data.words import counted, listed
from lufe_edge.evaluation.anomaly import AlarmScores
from lufe_edge.evaluation.judging import alarm_scores
from lufe_edge.model.heads.anomaly import AnomalyHead
from lufe_edge.report.evaluation.anomaly import charts_of
from lufe_edge.report.training.verdict import Scale, Verdict, tested_on
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.tasks.detector import DetectorScores

_SCALE = Scale("AUROC", is_share=True)
_ALARMS_NEEDED = 3  # that the held-out rows should be expected to raise, to place a threshold by
_FAR_OUT = 8  # times the distance of a typical normal row


def verdict(result: TrainingResult) -> Verdict:
    validation, held_out, noun = (
        result.search.validation,
        result.measured.scores,
        result.model.front.unit,
    )
    assert isinstance(validation, DetectorScores)
    assert isinstance(held_out, DetectorScores)
    alarms = held_out.at(validation.threshold)
    if result.measured.on_test_file is not None:
        alarms, _ = alarm_scores(result.measured.on_test_file)
    simulated = held_out.simulated_caught(validation.threshold)
    return Verdict(
        scale=_SCALE,
        answers="normal or anomaly",
        headline=f"{_claims(alarms, noun)}, {tested_on(result)}.",
        warnings=[
            *_too_few(validation, result),
            *_too_many(alarms, validation),
            *_far_out(validation),
        ],
        findings=[
            *_normal(result, alarms),
            *_by_the_hour(validation.false_alarms, result.answers_per_second),
        ],
        remarks=[
            _threshold(validation, result),
            *_simulated(simulated, alarms),
        ],
        charts=charts_of(_in_order(alarms), f"held-out {noun}"),
    )


def _in_order(alarms: AlarmScores) -> AlarmScores:
    """Folds come one after another, but blocks and recordings are numbered as they were logged."""
    if alarms.groups is None:
        return alarms
    order = np.argsort(alarms.groups, kind="stable")
    return AlarmScores(alarms.is_anomaly[order], alarms.scores[order], alarms.threshold)


def _claims(alarms: AlarmScores, noun: str) -> str:
    claims = []
    if alarms.caught is not None:
        share = _SCALE.with_interval(alarms.caught, alarms.interval(alarms.is_anomaly))
        claims.append(f"catches {share} of the faulty {noun}s")
    if alarms.false_alarms is not None:
        share = _SCALE.with_interval(alarms.false_alarms, alarms.interval(~alarms.is_anomaly))
        claims.append(f"raises a false alarm on {share} of the normal {noun}s")
    return f"It {', and '.join(claims)}"


def _normal(result: TrainingResult, alarms: AlarmScores) -> list[str]:
    head = result.model.head
    assert isinstance(head, AnomalyHead)
    if not head.normal:
        return []
    others = "" if alarms.caught is None else ", and any other label as a fault"
    return [f"It takes {listed(head.normal)} as normal{others}."]


def _threshold(validation: DetectorScores, result: TrainingResult) -> str:
    return (
        f"The threshold is set for {100 * validation.false_alarms:g}% false alarms, on normal "
        f"{result.model.front.unit}s that were held out while the centres were fitted."
    )


def _by_the_hour(false_alarms: float, answers_per_second: float | None) -> list[str]:
    if answers_per_second is None:
        return []
    answers = 3600 * answers_per_second
    return [
        f"At {_rounded(answers)} answers an hour, the threshold allows "
        f"{_rounded(false_alarms * answers)} false "
        "alarms an hour. For fewer, lower --false-alarms, or have the sketch wait for several "
        "with model_persists."
    ]


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def _too_few(validation: DetectorScores, result: TrainingResult) -> list[str]:
    # Folds may be dealt again, which tests the same rows again.
    share_normal = np.mean(validation.predictions.truth == 0)
    seen = round(share_normal * min(validation.n_rows, result.search.n_rows))
    if seen >= (needed := math.ceil(_ALARMS_NEEDED / validation.false_alarms)):
        return []
    noun = result.model.front.unit
    return [
        f"There is too little data to promise {100 * validation.false_alarms:g}% false alarms: "
        f"that takes about {counted(needed, f'normal {noun}')}, and the threshold rests on "
        f"{seen:,}. Record for longer, or raise --false-alarms."
    ]


def _too_many(alarms: AlarmScores, validation: DetectorScores) -> list[str]:
    is_normal = ~alarms.is_anomaly
    if not is_normal.any() or alarms.interval(is_normal).low <= validation.false_alarms:
        return []
    return [
        "That is more false alarms than were asked for, so normal running varies more than the "
        "training data shows. Record it on more occasions."
    ]


def _far_out(validation: DetectorScores) -> list[str]:
    found = validation.predictions
    if validation.threshold <= _FAR_OUT * max(1, np.median(found.answers[found.truth == 0])):
        return []
    return [
        "The threshold lies so far out that only a gross fault will pass it. If the data holds "
        "faults or glitches, remove them, or raise --false-alarms."
    ]


def _simulated(caught: float | None, alarms: AlarmScores) -> list[str]:
    if caught is None:
        return []
    made = f"simulated faults, which are small on purpose; the threshold catches {caught:.0%}"
    if (area := alarms.auroc) is not None:
        return [
            f"Against the real faults the AUROC is {area:.1%}. The search averages it with the "
            f"AUROC against {made} of those."
        ]
    return [
        f"No real fault was seen, so the AUROC is against {made} of them. To learn what it "
        "catches, record a real fault and run evaluate."
    ]
