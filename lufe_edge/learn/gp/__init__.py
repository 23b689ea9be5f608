"""GPC+: a Gaussian process classifier whose noise is a function of the privileged features."""

from lufe_edge.learn.gp.classifier import GPCPlus

__all__ = ["GPCPlus"]
