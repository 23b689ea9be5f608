"""What `evaluate` finds. A new task is a new module, and an entry here."""

from collections.abc import Callable, Collection
from dataclasses import replace

from lufe_edge.data import Table, labelling_for
from lufe_edge.evaluation.anomaly import normal_labels
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Model
from lufe_edge.report.answers import trigger_facts, trigger_sentences
from lufe_edge.report.evaluation import anomaly, classify, regress
from lufe_edge.report.evaluation.commands import is_command, with_commands
from lufe_edge.report.evaluation.findings import Findings, with_common_findings

_TASKS: dict[str, Callable[[Answered], Findings]] = {
    "classify": classify.findings,
    "regress": regress.findings,
    "anomaly": anomaly.findings,
}

__all__ = ["Findings", "evaluate"]


def evaluate(model: Model, table: Table, normal: Collection[str] = (), smooth: int = 1) -> Findings:
    """How the device's answers to the model's inputs compare with the table's labels."""
    if normal:
        model = model.replace(head=model.head.with_normal(normal_labels(table, normal)))
    answered = Answered.of(model, table, smooth=smooth)
    has_commands = answered.seconds is not None and model.head.task == "classify"
    if has_commands and not is_command(model, table.labels).any():  # noise, for its false starts
        bare = Findings(None, {"task": "classify", "hash": model.hash}, [], [])
        return with_commands(bare, answered, table)
    needs_no_truth = labelling_for(model.head.task).is_optional
    judged = answered.require_answers() if needs_no_truth else answered.with_truth()
    found = with_common_findings(_TASKS[model.head.task](judged), judged, len(answered))
    found = with_commands(found, answered, table) if has_commands else found
    facts = found.facts | trigger_facts(answered, table)
    sentences = found.sentences + trigger_sentences(answered, table)
    if smooth > 1:
        facts["smooth"] = smooth
        sentences.append(f"The answers were smoothed over {smooth}.")
    return replace(found, facts=facts, sentences=sentences)
