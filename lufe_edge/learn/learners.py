"""The learners by name."""

from typing import Any

from lufe_edge.errors import LufeError
from lufe_edge.learn.gp import GPCPlus
from lufe_edge.learn.network import MultiTaskNetwork
from lufe_edge.learn.privileged import (
    Distillation,
    DSVMPlus,
    MarginTransfer,
    SVMDeltaPlus,
    SVMPlus,
)
from lufe_edge.learn.softmax import Softmax
from lufe_edge.learn.svm import SVM
from lufe_edge.learn.svr import SVR, Ridge, SVRPlus
from lufe_edge.learn.teaching import Mimic, SelfTaught, Taught, Untaught

LEARNERS: dict[str, Any] = {
    "svm": SVM,
    "svm+": SVMPlus,
    "dsvm+": DSVMPlus,
    "svm-delta+": SVMDeltaPlus,
    "margin-transfer": MarginTransfer,
    "distill": Distillation,
    "gpc+": GPCPlus,
    "softmax": Softmax,
    "mimic": Mimic,
    "taught": Taught,
    "self-taught": SelfTaught,
    "untaught": Untaught,
    "mtl": MultiTaskNetwork,
}
DEPLOYABLE = tuple(name for name in LEARNERS if name != "mtl")
REGRESSORS: dict[str, Any] = {"ridge": Ridge, "svr": SVR, "svr+": SVRPlus}
EVERY_LEARNER = LEARNERS | REGRESSORS
PLAIN = ("svm", "softmax", "self-taught", "untaught", "svr", "ridge")  # no privileged features
STUDENTS = {name: kind.sight for name, kind in LEARNERS.items() if issubclass(kind, Taught)}
"""The learners of synthetic rows, each with what its teacher sees."""
TEACHER_CONTROLS = ("untaught", "self-taught")  # a teacher is credited only beyond both
WITH_TEACHER = ("taught", "mimic")
OF_UNLABELLED = ("taught", "self-taught")  # those that learn from unlabelled rows too
PRIVILEGED = tuple(name for name in EVERY_LEARNER if name not in PLAIN)


def check_learner(name: str) -> None:
    if name not in LEARNERS:
        raise LufeError(f"There is no learner {name!r}", f"Choose from {', '.join(LEARNERS)}")


def parameters_of(name: str) -> frozenset[str]:
    return frozenset(EVERY_LEARNER[name].__dataclass_fields__)


def is_sound(fitted: Any) -> bool:
    """False if a learner's solver stopped short, or found its optimum at w = 0."""
    return getattr(fitted, "converged_", True) and not getattr(fitted, "collapsed_", False)


def make_learner(name: str, **parameters: Any) -> Any:
    """Parameters that only other learners have are left out, so one setting can serve them all."""
    if name not in REGRESSORS:
        check_learner(name)
    own = parameters_of(name)
    if unknown := set(parameters).difference(*map(parameters_of, EVERY_LEARNER)):
        raise TypeError(f"No learner has the parameter {min(unknown)!r}")
    return EVERY_LEARNER[name](**{key: value for key, value in parameters.items() if key in own})
