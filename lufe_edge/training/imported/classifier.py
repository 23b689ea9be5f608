"""A fitted classifier's head. It gets no confidence, since nothing is known of its errors."""

from typing import Any

import numpy as np
from sklearn.svm import SVC

from lufe_edge.arrays import Floats
from lufe_edge.errors import LufeError
from lufe_edge.model import Bits, ClassHead, FloatModel
from lufe_edge.model.fields import MAX_CLASSES
from lufe_edge.model.heads import Fields
from lufe_edge.training.imported.inputs import Convert, OutputScale, ScaledColumns
from lufe_edge.training.quantise import Quantised


def convert(
    estimator: Any, by_kernel: Convert, inputs: ScaledColumns, rows: Floats | None, bits: Bits
) -> tuple[FloatModel, Quantised, ClassHead]:
    classes, is_libsvm = tuple(map(str, estimator.classes_)), type(estimator) is SVC
    if len(classes) > MAX_CLASSES:
        raise LufeError(
            f"The model has {len(classes):,} classes, and the limit is {MAX_CLASSES}",
            "Use fewer classes",
        )
    is_pairwise = is_libsvm or len(classes) == 2
    head = ClassHead(classes=classes, decision="votes" if is_pairwise else "largest")
    # With several classes, libsvm's score for a pair favours its first class; ours, the second.
    output = OutputScale(-1 if is_libsvm and len(classes) > 2 else 1)
    return *by_kernel(estimator, inputs, output, bits), head


def agreement(head: ClassHead, ours: Fields, estimator: Any, theirs: Any) -> float:
    return float(np.mean(estimator.classes_[ours["classes"]] == theirs))
