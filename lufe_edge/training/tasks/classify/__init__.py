"""Answering with a class, and a confidence."""

from lufe_edge.training.tasks.classify.task import Classify

__all__ = ["Classify"]
