"""A new task is a new module beside this one, and an entry here."""

from collections.abc import Callable

from lufe_edge.report.training import anomaly, classify, regress
from lufe_edge.report.training.verdict import Verdict
from lufe_edge.training.result import TrainingResult

_TASKS: dict[str, Callable[[TrainingResult], Verdict]] = {
    "classify": classify.verdict,
    "regress": regress.verdict,
    "anomaly": anomaly.verdict,
}


def verdict_of(result: TrainingResult) -> Verdict:
    return _TASKS[result.model.head.task](result)
