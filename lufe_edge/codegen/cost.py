"""What a model will cost on a board, without building it.

Tables and buffers are counted exactly. The rest is a weighted sum of the terms below. The weights,
in cost.json, are fitted by benchmarks/fit_costs.py so that no measured build exceeds its estimate.
"""

import json
import math
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Self

from lufe_edge.boards import Board
from lufe_edge.codegen.shape import AVR_MAX_TABLE, AVR_TABLE_ROOM, CONVERSION_BYTES, Shape
from lufe_edge.codegen.windows import window_layout
from lufe_edge.model import Signal

Terms = dict[str, float]

# Only AVR is simulated cycle by cycle. On other chips instructions are counted, and each is
# assumed to take this long, which allows for loads, branches and slow flash.
_CYCLES_PER_INSTRUCTION = 2

# Generous allowances for the Arduino cores that could not be built. Those for AVR are measured.
_CORE_FLASH, _CORE_RAM = 400_000, 100_000

SERIAL_LOOP_STACK = 160  # bytes above the model's own, with an interrupt on top


@dataclass(frozen=True)
class Cost:
    flash: int = 0  # bytes
    ram: int = 0  # bytes, with the stack
    cycles: int = 0  # at worst, from raw values to the label; for a signal, of one sample
    milliseconds: float = 0
    measured: bool = True  # false where the time rests on an assumed speed

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.flash + other.flash,
            self.ram + other.ram,
            self.cycles + other.cycles,
            self.milliseconds + other.milliseconds,
            self.measured and other.measured,
        )


def estimate(shape: Shape, board: Board) -> Cost:
    """The model alone: its runtime and its tables."""
    weights = _weights()[board.cpu][shape.kind]
    # Xtensa's instructions were not counted.
    time = weights.get("time") or _weights()["rv32"][shape.kind]["time"]
    measured = board.cpu == "avr"
    cycles = _weigh(time_terms(shape), time) * (1 if measured else _CYCLES_PER_INSTRUCTION)
    return Cost(
        flash=table_bytes(shape) + _weigh(code_terms(shape), weights["flash"]),
        ram=buffer_bytes(shape) + _weigh(stack_terms(shape), weights["ram"]),
        cycles=cycles,
        milliseconds=1000 * cycles / board.clock_hz,
        measured=measured,
    )


def firmware_overhead(shape: Shape, board: Board) -> Cost:
    """What the firmware adds to the model: the Arduino core, the serial loop and the labels."""
    n_values = shape.n_inputs if shape.signal is None else len(shape.signal.channels)
    if board.cpu == "avr":
        built = _weights()["firmware"]
        flash, ram = built.get(board.id) or max(built.values())
    else:
        flash, ram = min(_CORE_FLASH, board.flash // 3), min(_CORE_RAM, board.ram // 3)
    ram += 4 * n_values + SERIAL_LOOP_STACK + shape.label_size
    return Cost(flash + shape.label_bytes, ram)


def firmware_stack(shape: Shape, board: Board) -> int:
    """The most bytes of stack that the firmware takes."""
    return estimate(shape, board).ram - static_bytes(shape) + SERIAL_LOOP_STACK + shape.label_size


def table_limit_breach(shape: Shape, board: Board) -> str | None:
    """Why the board's chip cannot address the tables, if it cannot."""
    return avr_table_breach(shape) if board.cpu == "avr" else None


def avr_table_breach(shape: Shape) -> str | None:
    name, size = max(shape.tables.items(), key=lambda table: table[1])
    if size > AVR_MAX_TABLE:
        return f"its {name} take {size:,} bytes, and one table on an AVR at most {AVR_MAX_TABLE:,}"
    if (total := table_bytes(shape) + shape.label_bytes) > AVR_TABLE_ROOM:
        return f"its tables take {total:,} bytes, and an AVR reads only the first 64 KiB"
    return None


def table_bytes(shape: Shape) -> int:
    size = sum(shape.tables.values())
    if (signal := shape.signal) is not None:
        size += (
            CONVERSION_BYTES * len(signal.channels) + 4 * len(signal.tracks) + 7 * shape.n_inputs
        )
    return size


def buffer_bytes(shape: Shape) -> int:
    size = shape.n_inputs * shape.bits // 8 + 2 * shape.n_centres
    if shape.decision == "votes" and shape.n_classes > 2:
        size += shape.n_classes
    return size + static_bytes(shape)


def static_bytes(shape: Shape) -> int:
    return 0 if shape.signal is None else window_layout(shape.signal).ram


def code_terms(shape: Shape) -> Terms:
    terms = _paths(shape) | {"curve": shape.n_curved > 0}
    if shape.signal is not None:
        return terms | dict.fromkeys(_statistics(shape.signal), 1)
    for name, count in _sums(shape).items():
        # Sums are unrolled, and the terms left over stand outside the loop.
        terms |= {f"{name} & {bit}": bool(count & bit) for bit in (1, 2, 4, 8)}
        terms |= {f"{name} >= {size}": count >= size for size in (4, 8, 16, 32)}
    return terms


def stack_terms(shape: Shape) -> Terms:
    if (signal := shape.signal) is None:
        return _paths(shape)
    layout = window_layout(signal)
    padded = 0 if layout.uses_ring else layout.n_open
    return _paths(shape) | {"channel": len(signal.channels), "padded window": padded}


def _paths(shape: Shape) -> Terms:
    """Which parts of the runtime are compiled in."""
    terms: Terms = {f"{_kernel(shape)} {shape.bits}": 1, f"{_kernel(shape)} {_rule(shape)}": 1}
    if (signal := shape.signal) is not None:
        statistics = _statistics(signal)
        terms |= {
            "ring": window_layout(signal).uses_ring,
            "roots": bool(statistics.keys() & {"std", "rms", "band", "corr"}),
            "steps": bool(statistics.keys() & _STEP_STATISTICS),
            "corr": "corr" in statistics,
            "magnitude": _magnitudes(signal) > 0,
        }
    return terms


def time_terms(shape: Shape) -> Terms:
    # A signal's answer comes with its confidence, which takes about one more score for each class.
    n_scores = shape.n_scores + (0 if shape.signal is None else shape.n_classes)
    terms: Terms = {
        _kernel(shape): 1,
        f"score, {_rule(shape)} {shape.basis_bits}": n_scores,
        f"product {shape.basis_bits}": n_scores * shape.n_basis,
        f"centre {shape.bits}": shape.n_centres,
        f"square {shape.bits}": shape.n_centres * shape.n_inputs,
    }
    if (signal := shape.signal) is None:
        return terms | {
            _rule(shape): 1,
            f"loop {shape.basis_bits}": n_scores * (shape.n_basis >= 4),
            "row multiply": n_scores * (n_scores > 1) * (shape.n_basis.bit_count() > 1),
            f"bound {shape.bits}": shape.n_inputs * (shape.n_centres > 0),
            "float": shape.n_inputs,
            "curve test": shape.n_inputs * (shape.n_curved > 0),
        }
    layout = window_layout(signal)
    statistics = _statistics(signal)
    store, folds = ("ring", signal.window) if layout.uses_ring else ("running", layout.n_open)
    terms |= {
        "channel": len(signal.channels),
        "magnitude": _magnitudes(signal),
        "integer": shape.n_inputs,
        "curved integer": shape.n_curved,
        f"{store} step": folds,
        f"{store} fold": folds * shape.n_inputs,
        "band block": _band_blocks(signal),
        # Each statistic that is compiled in is one more test, and wide ones take registers.
        "test": folds * shape.n_inputs * len(statistics),
        "wide registers": folds * shape.n_inputs * (layout.wide[-1] > 0),
    }
    for name, count in statistics.items():
        terms |= {f"fold {name}": count * folds, f"finish {name}": count}
    return terms


def _kernel(shape: Shape) -> str:
    return "rbf" if shape.n_centres else "linear"


def _rule(shape: Shape) -> str:
    return "one score" if shape.n_scores == 1 else shape.decision


_STEP_STATISTICS = {"mean_abs_diff", "max_abs_diff", "drift", "crossings", "turns"}


def _sums(shape: Shape) -> dict[str, int]:
    sums = {f"products {shape.basis_bits}": shape.n_basis}
    return sums | ({f"squares {shape.bits}": shape.n_inputs} if shape.n_centres else {})


def _statistics(signal: Signal) -> Counter[str]:
    """How often each is taken. The bands share their code, so they count as one."""
    return Counter(feature.statistic.rstrip("12345") for feature in signal.features)


def _band_blocks(signal: Signal) -> int:
    """How many blocks the bands square, in 64 bits, on the sample that completes a window."""
    step = 1 if window_layout(signal).uses_ring else signal.hop
    names = (feature.statistic for feature in signal.features)
    blocks = [2 ** int(name.removeprefix("band")) for name in names if name.startswith("band")]
    return sum(seen % block == 0 for block in blocks for seen in range(signal.window, 0, -step))


def _magnitudes(signal: Signal) -> int:
    return sum(len(track) == 3 for track in signal.tracks)


def _weigh(terms: Terms, weights: Terms) -> int:
    return math.ceil(sum(value * weights.get(name, 0) for name, value in terms.items()))


@cache
def _weights() -> dict[str, Any]:
    return dict(json.loads(resources.files(__package__).joinpath("cost.json").read_bytes()))
