"""How a comparison's methods and figures are named for people."""

import math

from lufe_edge.study import Method, MethodGrid
from lufe_edge.study.settings import ALL_FEATURES, SHIPPED

_LEARNERS = {
    "svm": "SVM",
    "svm+": "SVM+",
    "svr": "SVR",
    "svr+": "SVR+",
    "ridge": "Ridge",
    "dsvm+": "dSVM+",
    "svm-delta+": "SVM-delta+",
    "margin-transfer": "Margin Transfer",
    "distill": "Distillation",
    "gpc+": "GPC+",
    "softmax": "Softmax",
    "mimic": "Mimic",
    "taught": "Taught",
    "self-taught": "Self-taught",
    "untaught": "Untaught",
    SHIPPED: "The model's recipe",
    "mtl": "Multi-task network",
}
_TEACHER_CONTROLS = {"untaught": "no teacher", "self-taught": "a teacher of the selected features"}
_CONTROLS = {
    "none": "",
    "noise": " with noisy copies",
    "unselected": " on the unselected",
    "untaught": ", no teacher",
    "self-taught": ", teacher on the selected",
}


def control_name(method: Method) -> str:
    """What it has in place of the privileged features."""
    return _TEACHER_CONTROLS.get(method.control, f"{method.control} features")


def learner_name(method: Method) -> str:
    """The learner and its control, such as "SVM+, shuffled"."""
    if method.selector == ALL_FEATURES:
        return f"{_LEARNERS[method.learner]} on all features"
    return _LEARNERS[method.learner] + _CONTROLS.get(method.control, f", {method.control}")


def method_name(method: Method, grid: MethodGrid, *, without: str | None = None) -> str:
    """The learner, and whatever else varies in the grid, apart from one field of the method."""
    selects = method.selector != ALL_FEATURES
    end = "best" if method.unselected >= 0 else "worst"
    details = {
        "selector": (selects and len(grid.selectors) > 1, method.selector),
        "k": (selects and len(grid.k) > 1, f"k = {method.k}"),
        "unselected": (method.unselected != 100, f"{end} {abs(method.unselected):g}%"),
        "train_size": (grid.train_sizes != (1,), size_name(method.train_size)),
    }
    shown = [text for field, (varies, text) in details.items() if varies and field != without]
    return learner_name(method) + (f" ({', '.join(shown)})" if shown else "")


def metric_name(metric: str) -> str:
    return "R²" if metric == "r2" else metric.replace("_", " ")


def size_name(size: float) -> str:
    return f"{100 * size:g}% of rows" if size <= 1 else f"{size:g} rows"


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def signed_points(difference: float) -> str:
    return f"{round(100 * difference, 1) + 0:+.1f}"  # adding 0 turns -0.0 into 0.0


def p_value(p: float) -> str:
    return "n/a" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
