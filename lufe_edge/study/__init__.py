"""The comparison harness: settings, controls and statistics."""

from lufe_edge.study.comparison import Comparison, Gain
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.harness import compare, default_k, default_selector
from lufe_edge.study.settings import Method, MethodGrid, Procedure

__all__ = [
    "Comparison",
    "Dataset",
    "Gain",
    "Method",
    "MethodGrid",
    "Procedure",
    "compare",
    "default_k",
    "default_selector",
]
