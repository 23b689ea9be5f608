"""What `train` says of the model that it made."""

from lufe_edge.report.training.terminal import describe_training

__all__ = ["describe_training"]
