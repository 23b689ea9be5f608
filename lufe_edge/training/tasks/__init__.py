"""What a model is trained to answer. A new task is a new module, and an entry here."""

from lufe_edge.training.tasks.anomaly import DetectAnomalies
from lufe_edge.training.tasks.base import Task
from lufe_edge.training.tasks.classify import Classify
from lufe_edge.training.tasks.regress import Regress

TASKS: dict[str, type[Task]] = {
    "classify": Classify,
    "regress": Regress,
    "anomaly": DetectAnomalies,
}
