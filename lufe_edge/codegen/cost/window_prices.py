"""What the steps round a window's routines take on an AVR. Each routine states its own price."""

from collections.abc import Hashable, Iterable, Mapping

from lufe_edge.codegen.cost.bound import Bound
from lufe_edge.codegen.window import arithmetic
from lufe_edge.codegen.window.calls import Call, Sample, walk
from lufe_edge.codegen.window.stores import Place, Read

CUT_BYTES = 8  # a lufe_cut_t

ENTRY = 55  # cycles of model_push itself
PUSH = Bound(code=700, state=17, stack=36, time=130)  # lufe_take
END_WINDOW = 105
HOLD = Bound(code=230, stack=6, time=50)
HOLD_CHANNEL = Bound(state=2, time=60)
REPLAY = Bound(code=140, stack=44, time=50)  # the time is for each sample of the window
REPLAY_TRACK = 13  # cycles to copy one track's sample out of the ring
TRACK = Bound(code=8, state=2, time=10)
MAGNITUDE = Bound(code=arithmetic.MAGNITUDE.price.site, time=arithmetic.MAGNITUDE.price.cycles)
SAMPLE = Bound(code=3, time=3)  # to fetch a call's argument
PAST_SAMPLE = Bound(code=22, time=14)  # the same from a ring, or to store one there
CASE = Bound(code=12, time=5)  # the time is for each halving of a switch's cases
FRAME_END = Bound(code=24, time=30)
CUTS, CUT, CUT_BYTE = 100, 70, 9  # cycles at a phase that has any, for each, and for each byte
FEATURE = Bound(code=16, stack=4, time=14)

# Cycles for a sample of integers that comes through the queue. It has no gaps.
INTERRUPT = 180  # to enter and leave the handler, and to move the queue's head
READING, READING_BIT = 56, 8  # to fetch and shift one, and for each bit of the shift
DEQUEUE = 50


def of_calls(calls: Iterable[Hashable], places: Mapping[Read, Place]) -> Bound:
    """The code that makes these calls, without the routines' bodies, and the time of each once."""
    code = time = 0.0
    for part in (part for call in calls for part in walk(call)):
        if isinstance(part, Call):
            reads = (read for read in part.arguments if isinstance(read, Read))
            items = part.items + sum(places[read].length for read in reads)
            code += part.routine.price.site
            time += part.routine.price.cycles + part.routine.price.each * items
        elif isinstance(part, Sample):
            fetch = PAST_SAMPLE if part.lag else SAMPLE
            code, time = code + fetch.code, time + fetch.time
    return Bound(code=code, time=time)


def deepest(calls: Iterable[Hashable]) -> int:
    """The most stack that any of these calls takes."""
    parts = (part for call in calls for part in walk(call))
    return max(part.routine.price.stack for part in parts if isinstance(part, Call))
