"""Training on raw samples: the host computes every window feature, the chip only those selected."""

from lufe_edge.training.signals.pipeline import SignalResult, Windowing

__all__ = ["SignalResult", "Windowing"]
