"""cvxopt is optional. The package imports it only here, and only when a solve needs it."""

from typing import Any

from lufe_edge.errors import LufeError


def has_cvxopt() -> bool:
    try:
        require_cvxopt()
    except LufeError:
        return False
    return True


def require_cvxopt(needed_by: str = "This learner") -> Any:
    """The cvxopt module."""
    try:
        import cvxopt
    except ImportError as error:
        raise LufeError(
            f"{needed_by} needs the package cvxopt, which is not installed",
            "Install it with `pip install cvxopt`, or choose another learner",
        ) from error
    return cvxopt
