"""A sliding window's C: the calls that make up one model's update, and what they cost."""

from lufe_edge.codegen.window.plan import Plan, shift_arguments, window_plan

__all__ = ["Plan", "shift_arguments", "window_plan"]
