"""Checks that the estimators share. They raise ValueError, as scikit-learn expects."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from lufe_edge.arrays import Floats, Ints


def training_data(estimator: Any, X: Any, y: Any) -> tuple[Floats, Ints]:
    """Dense rows and class numbers. Sets the estimator's `classes_` and `n_features_in_`."""
    numbered = type(y) is np.ndarray and y.dtype == np.int64
    if numbered and _is_ready(X) and y.shape == X.shape[:1]:
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
    else:
        X, y = validate_data(estimator, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y holds only one class; a classifier needs at least two")
    estimator.classes_ = classes
    return _dense(X), labels


def new_data(estimator: Any, X: Any) -> Floats:
    check_is_fitted(estimator)
    unnamed = not hasattr(estimator, "feature_names_in_")
    if unnamed and _is_ready(X) and X.shape[1] == estimator.n_features_in_:
        return _dense(X)
    return _dense(validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, reset=False))


def privileged_data(X_star: Any, rows: int) -> Floats | None:
    """Dense privileged rows, or None if there are no privileged columns."""
    if X_star is None:
        return None
    if _is_ready(X_star) and len(X_star) == rows:
        return _dense(X_star)
    Z = check_array(
        X_star, accept_sparse="csr", dtype=np.float64, ensure_min_features=0, input_name="X_star"
    )
    if Z.shape[0] != rows:
        raise ValueError(f"X_star has {Z.shape[0]} rows but X has {rows}")
    return _dense(Z) if Z.shape[1] else None


def require_positive(**parameters: Any) -> None:
    for name, value in parameters.items():
        if not (isinstance(value, Real) and 0 < float(value) < np.inf):
            raise ValueError(f"{name} must be a positive, finite number, not {value!r}")


def require_between(low: float, high: float, **parameters: Any) -> None:
    for name, value in parameters.items():
        if not (isinstance(value, Real) and low <= float(value) <= high):
            raise ValueError(f"{name} must be from {low} to {high}, not {value!r}")


def require_among(choices: Collection[str], **parameters: Any) -> None:
    for name, value in parameters.items():
        if not (isinstance(value, str) and value in choices):
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _is_ready(X: Any) -> bool:
    """Whether X needs no conversion. scikit-learn's checks take as long as a small fit does."""
    plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    return plain and bool(np.isfinite(X).all())


def _dense(X: Any) -> Floats:
    return np.asarray(X.toarray() if issparse(X) else X)
