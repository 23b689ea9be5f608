"""Predicting a number, with an interval."""

from lufe_edge.training.tasks.regress.task import Regress

__all__ = ["Regress"]
