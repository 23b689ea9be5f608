"""Train with every sensor feature; ship a fixed-point model that reads only k of them.

The names in `__all__` are the public Python interface. Every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from lufe_edge.errors import CheckFailed, LufeError

if TYPE_CHECKING:
    from lufe_edge.api.comparing import Comparison, compare
    from lufe_edge.api.model import Model, load
    from lufe_edge.api.training import export, from_sklearn, train
    from lufe_edge.learn import (
        SVM,
        CollapseWarning,
        Distillation,
        DSVMPlus,
        GPCPlus,
        LUFeClassifier,
        MarginTransfer,
        MultiTaskNetwork,
        SelectFeatures,
        Softmax,
        SVMDeltaPlus,
        SVMPlus,
        SVRPlus,
        Taught,
        rank_features,
    )

__all__ = [
    "SVM",
    "CheckFailed",
    "CollapseWarning",
    "Comparison",
    "DSVMPlus",
    "Distillation",
    "GPCPlus",
    "LUFeClassifier",
    "LufeError",
    "MarginTransfer",
    "Model",
    "MultiTaskNetwork",
    "SVMDeltaPlus",
    "SVMPlus",
    "SVRPlus",
    "SelectFeatures",
    "Softmax",
    "Taught",
    "compare",
    "export",
    "from_sklearn",
    "load",
    "rank_features",
    "train",
]


def __getattr__(name: str) -> Any:
    """Import on first use, lightest module first: `load` must not wait for scikit-learn."""
    if name in __all__:
        for home in ("api.model", "learn", "api.training", "api.comparing"):
            module = importlib.import_module(f"{__name__}.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
