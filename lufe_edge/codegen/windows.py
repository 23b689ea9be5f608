"""How a device holds a signal's windows in RAM."""

from dataclasses import dataclass
from itertools import accumulate

from lufe_edge.model.fronts.statistics import STATISTICS
from lufe_edge.model.fronts.window import Signal


@dataclass(frozen=True)
class WindowLayout:
    """Running values for each window that is open, or the last window's samples in a ring."""

    n_open: int  # windows that overlap
    narrow: list[int]  # where each feature's 32-bit running values begin, then their total
    wide: list[int]  # the same for the 64-bit ones
    ring_bytes: int

    @property
    def running_bytes(self) -> int:
        return self.n_open * (4 * max(1, self.narrow[-1]) + 8 * max(1, self.wide[-1]) + 2)

    @property
    def uses_ring(self) -> bool:
        """The ring does all its work as a window ends, so it must save much RAM to be worth it."""
        return 2 * self.ring_bytes < self.running_bytes

    @property
    def ram(self) -> int:
        return self.ring_bytes if self.uses_ring else self.running_bytes


def window_layout(signal: Signal) -> WindowLayout:
    statistics = [STATISTICS[feature.statistic] for feature in signal.features]
    return WindowLayout(
        n_open=signal.overlapping,
        narrow=[0, *accumulate(statistic.narrow for statistic in statistics)],
        wide=[0, *accumulate(statistic.wide for statistic in statistics)],
        ring_bytes=2 * signal.window * len(signal.tracks),
    )
