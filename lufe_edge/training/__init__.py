"""Table in, deployable model out."""

from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.pipeline import train_table
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.signals import Windowing, train_model

__all__ = ["TrainingOptions", "TrainingResult", "Windowing", "train_model", "train_table"]
