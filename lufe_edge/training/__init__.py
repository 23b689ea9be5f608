"""Table in, deployable model out."""

from lufe_edge.training.cutting import cutting_of
from lufe_edge.training.like import task_of
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.revalidation import cross_validate
from lufe_edge.training.run import feature_windows, train_model, train_table
from lufe_edge.training.sources.cutting import Windowing

__all__ = [
    "TrainingOptions",
    "TrainingResult",
    "Windowing",
    "cross_validate",
    "cutting_of",
    "feature_windows",
    "task_of",
    "train_model",
    "train_table",
]
