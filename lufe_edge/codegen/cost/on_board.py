"""A shape's bounds on one board, alone and inside the firmware, and whether it keeps up."""

import math
from dataclasses import dataclass
from itertools import accumulate

from lufe_edge.boards import Board
from lufe_edge.codegen.cost.bound import ByCpu
from lufe_edge.codegen.cost.shape import Shape
from lufe_edge.codegen.cost.updating import update_size

AVR_MAX_TABLE = 32_767  # an object's size must fit a 16-bit ptrdiff_t
AVR_TABLE_REACH = 65_536  # LPM takes a 16-bit address, and the linker does not warn of more
AVR_TABLE_ROOM = AVR_TABLE_REACH - 2048  # the vectors and the core's own tables come first

SERIAL_LOOP_STACK = 160  # bytes above the model's own, with an interrupt on top

# AVR's times are cycles already. Elsewhere they are instructions, and two cycles for each allows
# for loads, branches and slow flash.
CYCLES_PER_UNIT = ByCpu(avr=1, plain=2)

# The flash and static RAM of the Arduino core and the serial loop. A chip with USB has the most.
_AVR_CORE_WITH_USB = 7_900, 290
_AVR_CORES = {"atmega328p": (5_800, 290), "atmega2560": (6_200, 290)}
_EEPROMS = {"atmega328p": 1024, "atmega32u4": 1024, "atmega2560": 4096}
# The serial loop's share in taking and storing records: in any case, for an adapter, for updates.
_RECORD_CODE, _LEARNT_CODE, _UPDATE_CODE, _RECORD_RAM = 1_500, 700, 1_900, 40
_UPDATE_TAG = 8
_OTHER_CORE = 400_000, 100_000  # generous allowances, since those cores cannot be built here


@dataclass(frozen=True)
class SimulatedRun:
    """A build that was run on a simulator."""

    target: str
    slowest: int | None  # of the inputs that were tried, so not the worst case; None if untimed
    unit: str | None


@dataclass(frozen=True)
class Cost:
    calls: str  # the C functions that it covers
    flash: int  # bytes
    ram: int  # bytes, with the stack
    cycles: int  # always a bound: for any row, or for any sample of a signal
    milliseconds: float
    assumes_speed: bool  # whether `cycles` comes from a bound on instructions
    trial: SimulatedRun | None = None  # without one, flash and RAM are bounds


def model_bound(shape: Shape, board: Board) -> Cost:
    """Of `shape.calls`: their code and the tables that they read."""
    return _cost(shape, board, shape.calls, more_flash=0, more_ram=0)


def firmware_bound(shape: Shape, board: Board) -> Cost:
    """Of the answer and its labels, with the Arduino core and the serial loop."""
    if board.cpu == "avr":
        flash, ram = _AVR_CORES.get(board.avr.mcu if board.avr else "", _AVR_CORE_WITH_USB)
    else:
        flash, ram = min(_OTHER_CORE[0], board.flash // 3), min(_OTHER_CORE[1], board.ram // 3)
    ram += 4 * shape.front.n_values + SERIAL_LOOP_STACK + shape.head.label_size
    ram += shape.label_bytes * board.tables_in_ram
    if stored := stored_bytes(shape):
        flash += _RECORD_CODE + _LEARNT_CODE * bool(shape.learnt_bytes)
        flash += (_UPDATE_CODE + 2 * update_size(shape.tables)) * shape.updatable
        ram += _RECORD_RAM + stored * (board.cpu != "avr")
    return _cost(shape, board, "the firmware", more_flash=flash + shape.label_bytes, more_ram=ram)


def firmware_stack(shape: Shape, board: Board) -> int:
    """The most bytes of stack that the firmware takes."""
    stack = math.ceil(shape.bound(board.cpu).stack)
    return stack + SERIAL_LOOP_STACK + shape.head.label_size


def stored_bytes(shape: Shape) -> int:
    """What the firmware keeps through a reset: LUFE_LINK_STORAGE."""
    update = (update_size(shape.tables) + _UPDATE_TAG) if shape.updatable else 0
    return update + (shape.learnt_bytes and 2 * shape.learnt_bytes + 1)


def eeprom_size(board: Board) -> int | None:
    """None where it sets no limit, or is not known."""
    return _EEPROMS.get(board.avr.mcu) if board.avr else None


def table_sizes(shape: Shape) -> tuple[str, int, int]:
    """The largest table's noun and bytes, and the bytes of all. The labels count as one."""
    sizes = [*((table.noun, table.size) for table in shape.tables), ("labels", shape.label_bytes)]
    return *max(sizes, key=lambda each: each[1]), sum(size for _, size in sizes)


def avr_table_breach(shape: Shape) -> str | None:
    """Why an AVR cannot address the tables, if it cannot."""
    name, size, total = table_sizes(shape)
    if size > AVR_MAX_TABLE:
        return f"its {name} take {size:,} bytes, and one table on an AVR at most {AVR_MAX_TABLE:,}"
    if total > AVR_TABLE_ROOM:
        return f"its tables take {total:,} bytes, and an AVR reads only the first 64 KiB"
    return None


def _cost(shape: Shape, board: Board, calls: str, more_flash: int, more_ram: int) -> Cost:
    bound = shape.bound(board.cpu)
    cycles = math.ceil(bound.time * CYCLES_PER_UNIT[board.cpu])
    tables = shape.table_bytes
    return Cost(
        calls=calls,
        flash=tables + math.ceil(bound.code) + more_flash,
        ram=math.ceil(bound.state + bound.stack) + tables * board.tables_in_ram + more_ram,
        cycles=cycles,
        milliseconds=1000 * cycles / board.clock_hz,
        assumes_speed=board.cpu != "avr",
    )


# Whether a board keeps up with a rate, when an interrupt puts integer readings in the queue.


MAX_SLOTS = 255
_SPARE_SLOTS = 2  # the one that always stays empty, and the one that is being taken


@dataclass(frozen=True)
class Pace:
    """Bounds, for a program that does nothing else."""

    cycles: float  # for each sample on average, with the interrupt and the answers
    load: float  # the share of the processor's time that they are
    slots: int | None  # with which no sample is lost; None if no queue is long enough
    queue_bytes: int  # of those slots, or of the most that a queue can have
    more_ram: int  # than the firmware takes


def pace(shape: Shape, board: Board, rate: float) -> Pace:
    """For `rate` samples a second."""
    feeding, scale = shape.front.feeding(board.cpu), CYCLES_PER_UNIT[board.cpu]
    answer = shape.bound(board.cpu).time - shape.front.bound(board.cpu).time
    times = [*feeding.times[:-1], feeding.times[-1] + answer]
    cycles = scale * (feeding.interrupt + sum(times) / len(times))
    period = board.clock_hz / rate
    slots = _slots(times, period / scale - feeding.interrupt) if cycles < period else None
    size = feeding.slot_bytes * (slots or MAX_SLOTS)
    return Pace(cycles, cycles / period, slots, size, max(0, size - feeding.spared))


def _slots(times: list[float], between_interrupts: float) -> int | None:
    """The work that waits is at its most within two rounds, since it shrinks over each."""
    waiting = accumulate(2 * times, lambda work, time: max(0, work - between_interrupts) + time)
    slots = math.ceil(max(waiting) / between_interrupts) + _SPARE_SLOTS
    return slots if slots <= MAX_SLOTS else None
