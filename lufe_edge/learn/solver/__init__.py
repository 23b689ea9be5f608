"""The SVM+ solver: arrays in, a plane and its convergence evidence out."""

from lufe_edge.learn.solver.choice import attempt_pairs, solve, solve_as
from lufe_edge.learn.solver.interior import has_cvxopt, require_cvxopt
from lufe_edge.learn.solver.problem import Problem, Solution
from lufe_edge.learn.solver.splitting import KernelFactor, KernelMatrix, solve_by_splitting

__all__ = [
    "KernelFactor",
    "KernelMatrix",
    "Problem",
    "Solution",
    "attempt_pairs",
    "has_cvxopt",
    "require_cvxopt",
    "solve",
    "solve_as",
    "solve_by_splitting",
]
