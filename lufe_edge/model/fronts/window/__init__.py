"""The front of a signal's model: a window that slides over the samples, and its features."""

from lufe_edge.model.fronts.window.feature import MAX_LAG, STATISTICS, Bins, Track, WindowFeature
from lufe_edge.model.fronts.window.signal import MAX_CHANNELS, Signal
from lufe_edge.model.fronts.window.statistics.statistic import MAX_WINDOW, SAMPLE_LIMIT

__all__ = [
    "MAX_CHANNELS",
    "MAX_LAG",
    "MAX_WINDOW",
    "SAMPLE_LIMIT",
    "STATISTICS",
    "Bins",
    "Signal",
    "Track",
    "WindowFeature",
]
