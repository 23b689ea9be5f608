"""The comparison harness: settings, controls and statistics."""

from lufe_edge.study.comparison import Comparison, Gain
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.harness import compare, default_k
from lufe_edge.study.settings import Method, Plan, Procedure

__all__ = ["Comparison", "Dataset", "Gain", "Method", "Plan", "Procedure", "compare", "default_k"]
