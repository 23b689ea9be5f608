"""The SVM+ solver: arrays in, a plane and its convergence evidence out."""

from lufe_edge.learn.solver.choice import solve, solve_as
from lufe_edge.learn.solver.optional import has_cvxopt, require_cvxopt
from lufe_edge.learn.solver.problem import Problem, Solution

__all__ = ["Problem", "Solution", "has_cvxopt", "require_cvxopt", "solve", "solve_as"]
