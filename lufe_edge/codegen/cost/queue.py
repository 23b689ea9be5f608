"""Whether a board keeps up with a rate, when an interrupt puts integer readings in the queue."""

import math
from dataclasses import dataclass
from itertools import accumulate

from lufe_edge.boards import Board
from lufe_edge.codegen.cost.on_board import CYCLES_PER_UNIT
from lufe_edge.codegen.cost.shape import Shape

MAX_SLOTS = 255
_SPARE_SLOTS = 2  # the one that always stays empty, and the one that is being taken


@dataclass(frozen=True)
class Pace:
    """Bounds, for a program that does nothing else."""

    cycles: float  # for each sample on average, with the interrupt and the answers
    load: float  # the share of the processor's time that they are
    slots: int | None  # with which no sample is lost; None if no queue is long enough
    queue_bytes: int  # of those slots, or of the most that a queue can have


def pace(shape: Shape, board: Board, rate: float) -> Pace:
    """For `rate` samples a second."""
    feeding, scale = shape.front.feeding(board.cpu), CYCLES_PER_UNIT[board.cpu]
    answer = shape.bound(board.cpu).time - shape.front.bound(board.cpu).time
    times = [*feeding.times[:-1], feeding.times[-1] + answer]
    cycles = scale * (feeding.interrupt + sum(times) / len(times))
    period = board.clock_hz / rate
    slots = _slots(times, period / scale - feeding.interrupt) if cycles < period else None
    return Pace(cycles, cycles / period, slots, feeding.slot_bytes * (slots or MAX_SLOTS))


def _slots(times: list[float], between_interrupts: float) -> int | None:
    """The work that waits is at its most within two rounds, since it shrinks over each."""
    waiting = accumulate(2 * times, lambda work, time: max(0, work - between_interrupts) + time)
    slots = math.ceil(max(waiting) / between_interrupts) + _SPARE_SLOTS
    return slots if slots <= MAX_SLOTS else None
