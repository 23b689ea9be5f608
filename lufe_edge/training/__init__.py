"""Table in, deployable model out."""

from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.pipeline import train_table
from lufe_edge.training.result import TrainingResult

__all__ = ["TrainingOptions", "TrainingResult", "train_table"]
