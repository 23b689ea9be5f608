"""scikit-learn estimators: selectors, learners, and the solver under them."""

from lufe_edge.learn.gp import GPCPlus
from lufe_edge.learn.learners import DEPLOYABLE, LEARNERS, LUFeClassifier, make_learner
from lufe_edge.learn.network import MultiTaskNetwork
from lufe_edge.learn.privileged import (
    Distillation,
    DSVMPlus,
    MarginTransfer,
    SVMDeltaPlus,
    SVMPlus,
)
from lufe_edge.learn.selectors import SELECTORS, SelectFeatures, rank_features
from lufe_edge.learn.softmax import Softmax
from lufe_edge.learn.svm import SVM, CollapseWarning
from lufe_edge.learn.svr import SVRPlus
from lufe_edge.learn.teaching import Taught

__all__ = [
    "DEPLOYABLE",
    "LEARNERS",
    "SELECTORS",
    "SVM",
    "CollapseWarning",
    "DSVMPlus",
    "Distillation",
    "GPCPlus",
    "LUFeClassifier",
    "MarginTransfer",
    "MultiTaskNetwork",
    "SVMDeltaPlus",
    "SVMPlus",
    "SVRPlus",
    "SelectFeatures",
    "Softmax",
    "Taught",
    "make_learner",
    "rank_features",
]
