"""What a comparison found, in plain words."""

import math
from dataclasses import replace

import numpy as np

from lufe_edge.evaluation.statistics import holm
from lufe_edge.report.compare_words import control_name, method_name, p_value, signed_points
from lufe_edge.study import Comparison, Gain, Method
from lufe_edge.study.settings import ALL_FEATURES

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
    gains = {m: comparison.gain(m, m.plain) for m in comparison.methods if m.is_privileged}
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
