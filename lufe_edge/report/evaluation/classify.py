"""What `evaluate` finds of a classifier."""

from collections import Counter
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Ints, Strings
from lufe_edge.data.words import counted, listed, quoted
from lufe_edge.evaluation.answered import Answered
from lufe_edge.evaluation.judging import class_scores
from lufe_edge.evaluation.scores import ClassScores, class_figures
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

LARGEST_MATRIX = 40  # classes; beyond that the table of classes alone is readable
_WIDEST_HEADER = 72  # characters of class names; longer ones are numbered
_CLEAR_GAP = 0.15  # between a class's confidence and its precision
_ENOUGH_ANSWERS = 30


def findings(answered: Answered) -> Findings:
    classes, labels = answered.model.classes, answered.table.labels
    assert labels is not None
    scores, units = class_scores(answered)
    others = labels[scores.truth[: len(labels)] < 0]
    labels = np.append(labels, np.asarray(answered.silent.labels))
    balanced = replace(scores, metric="balanced")
    facts = {
        "accuracy": scores.accuracy,
        "accuracy_interval": list(scores.interval),
        "balanced_accuracy": scores.balanced_accuracy,
        "balanced_accuracy_interval": list(balanced.interval),
        "classes": list(classes),
        "confusion": scores.confusion.tolist(),
        "other_labels": dict(Counter(others.tolist())),
        "by_class": _by_class(answered, scores),
        **by_recording_and_group(
            answered, lambda rows: _part(scores, rows, labels, classes), with_silent=True
        ),
        "worst_mistakes": details_of(answered, _worst(answered, scores)),
    }
    sentences = _verdict(scores, balanced, measured_on(answered, units))
    noun = answered.model.front.unit
    if not len(answered):
        sentences.append(f"The data has no {answered.model.front.needed_for_an_answer}.")
    tables = _tables(facts, noun) if len(answered) else []
    return Findings(scores.accuracy, facts, sentences + _remarks(facts, noun), tables)


def _by_class(answered: Answered, scores: ClassScores) -> list[Facts]:
    confidence = np.array(answered.model.head.cells(answered.fields)["confidence"], np.float64)
    found = []
    for number, each in enumerate(class_figures(scores, answered.model.classes)):
        given = scores.answers == number
        stated = given.any() and np.isfinite(confidence).all()
        found.append(
            {
                "name": each.name,
                "rows": each.n_rows,
                "answers": int(given.sum()),
                "recall": each.recall,
                "precision": float(scores.right[given].mean()) if given.any() else None,
                "confidence": float(confidence[given[: len(answered)]].mean() / 100)
                if stated
                else None,
                "taken_for": each.taken_for,
            }
        )
    return found


def _part(scores: ClassScores, rows: Ints, labels: Strings, classes: tuple[str, ...]) -> Facts:
    right = scores.right[rows]
    wrong = np.bincount(scores.answers[rows][~right & (scores.answers[rows] >= 0)])
    present = np.unique(labels[rows]).tolist()
    return {
        "truth": present[0] if len(present) == 1 else None,
        "accuracy": float(right.mean()),
        "taken_for": classes[wrong.argmax()] if len(wrong) else None,
    }


def _worst(answered: Answered, scores: ClassScores) -> Ints:
    """The most confident first, but each kind of mistake in each recording before any repeats."""
    wrong = np.flatnonzero(~scores.right[: len(answered)])
    wrong = wrong[np.argsort(-answered.fields["confidence"][wrong], kind="stable")]
    kinds = [scores.truth, scores.answers, answered.table.recordings]
    keys = np.column_stack([kind[wrong] for kind in kinds if kind is not None])
    is_first = np.isin(np.arange(len(wrong)), np.unique(keys, axis=0, return_index=True)[1])
    return wrong[np.sort(np.argsort(~is_first, kind="stable")[:WORST])]


def _verdict(scores: ClassScores, balanced: ClassScores, measured_on: str) -> list[str]:
    low, high = scores.interval
    if scores.n_silent:
        answered = f"{measured_on} and " * (scores.n_silent < scores.n_rows)
        measured_on = f"{answered}{counted(scores.n_silent, 'recording')} with no event"
    sentences = [
        f"Accuracy is {low:.1%} to {high:.1%} (95% interval): {scores.accuracy:.1%} of "
        f"{measured_on} are right.",
        f"Balanced accuracy, which weighs each class equally, is {balanced.score:.1%}.",
    ]
    if scores.guessing < 1 and not (scores.beats_guessing or balanced.beats_guessing):
        sentences.append(
            "This is not clearly better than always answering with the commonest class, which "
            f"scores {scores.guessing:.1%}."
        )
    return sentences


def _remarks(facts: Facts, noun: str) -> list[str]:
    remarks = [
        f"The answer {quoted(each['name'])} has a mean confidence of {each['confidence']:.0%}, "
        f"but is right {each['precision']:.0%} of the time."
        for each in facts["by_class"]
        if each["answers"] >= _ENOUGH_ANSWERS
        and (each["confidence"] or 0) > each["precision"] + _CLEAR_GAP
    ]
    if others := facts["other_labels"]:
        remarks.append(
            f"The model does not know {listed(others)}. That makes "
            f"{counted(sum(others.values()), noun)} wrong, which the confusion matrix leaves out. "
            "If a class has another name here, give --rename OLD=NEW."
        )
    return remarks


def _tables(facts: Facts, noun: str) -> list[Section]:
    count = f"{noun.capitalize()}s"
    headings = {"name": "Class", "rows": count, "recall": "Recall", "precision": "Precision"}
    tables = [
        section_of(
            "Each class",
            [_in_percent(each, "recall", "precision", "confidence") for each in facts["by_class"]],
            headings | {"confidence": "Confidence", "taken_for": "Taken for"},
            f"Recall: the share of the class's {noun}s that were found.\n"
            "Precision: the share of its answers that were right; their confidence should match.",
        )
    ]
    if len(facts["classes"]) <= LARGEST_MATRIX:
        tables.append(matrix_section(facts["classes"], facts["confusion"], noun))
    for key in "groups", "recordings":
        if not 0 < len(facts.get(key, ())) < sum(map(sum, facts["confusion"])):
            continue  # with one answer each, the list of mistakes says it all
        worst = sorted(facts[key], key=lambda each: each["accuracy"])[: 2 * WORST]
        rest = len(facts[key]) - len(worst)
        headings = {
            "name": key[:-1].capitalize(),
            "truth": "Truth",
            "rows": count,
            "accuracy": "Accuracy",
        }
        tables.append(
            section_of(
                f"Each {key[:-1]}, worst first",
                [_in_percent(each, "accuracy") for each in worst],
                headings | {"taken_for": "Taken for"},
                f"The other {rest:,} score {worst[-1]['accuracy']:.1%} or more." if rest else "",
            )
        )
    if mistakes := facts["worst_mistakes"]:
        headings = {"recording": "Recording", "row": "Row", "truth": "Truth", "label": "Answer"}
        headings["confidence"] = "Confidence"
        tables.append(section_of("The most confident mistakes", mistakes, headings))
    return tables


def matrix_section(classes: list[str], confusion: list[list[int]], noun: str) -> Section:
    across = down = classes
    if len("  ".join(classes)) > _WIDEST_HEADER:
        across = [str(number + 1) for number in range(len(classes))]
        down = [f"{number}. {name}" for number, name in zip(across, classes, strict=True)]
    rows = [[name, *map(str, counts)] for name, counts in zip(down, confusion, strict=True)]
    note = f"{noun.capitalize()}s of each true class (down), by the answer given (across)."
    return Section("Confusion matrix", ["", *across], rows, note, confusion)


def _in_percent(entry: Facts, *keys: str) -> Facts:
    return entry | {key: percent(entry[key]) for key in keys}
