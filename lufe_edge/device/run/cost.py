"""The one cost that is printed for a model: measured where it can be built, else a bound."""

import logging
import math
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.boards import Board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Cost, Shape, SimulatedRun, model_bound
from lufe_edge.codegen.cost.on_board import avr_table_breach
from lufe_edge.device.build.toolchains import MissingTool
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.running import time_bound, usual_job
from lufe_edge.device.run.targets import TARGETS, Target
from lufe_edge.errors import LufeError
from lufe_edge.model import Conversion, Model

_FEWEST_ROWS = 8  # of each pattern


def probing_rows(model: Model) -> Floats:
    """Values of `model.inputs`. The same model always gets the same rows."""
    if (slowest := model.front.slowest_rows()) is not None:
        return slowest
    conversion = model.input_conversion
    front = Shape.of(model).front
    length = max(_FEWEST_ROWS, front.rows_in_answer + front.rows_per_answer)  # holds a whole window
    low, high = np.array([conversion.range(index) for index in range(len(conversion))]).T
    stretches = every_magnitude(conversion), *_patterns(low, high, length)
    lead_in = model.front.lead_in(low, high)
    return np.vstack([rows for stretch in stretches for rows in (lead_in, stretch)])


def every_magnitude(conversion: Conversion) -> Floats:
    """Converting a float branches on its sign and exponent. In each row, all inputs go one way."""
    sizes = np.append(1.5 * 2.0 ** np.arange(-2, 33), [0, np.inf, np.nan])
    return np.outer(np.append(sizes, -sizes), 2.0 ** -conversion.exponent.astype(np.float64))


def _patterns(low: Floats, high: Floats, length: int) -> list[Floats]:
    """Stretches that vary much, little or not at all: sums, roots and distances branch on size."""
    noise = np.random.default_rng(0).uniform(-1, 1, (length, len(low)))
    alternating = np.resize([-1.0, 1.0], length)[:, None]
    shares = [
        *(size * noise for size in (0.001, 0.05, 0.3, 1)),
        1.5 * np.sign(noise),
        1.5 * alternating,
        np.full_like(noise, -1.5),
    ]
    return [(low + high) / 2 + share * (high - low) / 2 for share in shares]


# The one cost that is printed for a model: measured where it can be built, and bounded if not.


log = logging.getLogger(__name__)


def model_cost(model: Model, board: Board) -> Cost:
    """Builds the model for the board's CPU, which takes a fraction of a second."""
    shape, target = Shape.of(model), _nearest_target(board)
    bound = model_bound(shape, board)
    if shape.table_bytes > board.flash or (target.mcu and avr_table_breach(shape)):
        return bound
    try:
        target.check_tools()
        with bench(target.name, c_sources(model)) as compiled:
            found = compiled.measure(usual_job(model), probing_rows(model))
    except MissingTool:
        return bound
    except LufeError as error:
        log.warning("The costs are bounds, because measuring them failed: %s", error.cause)
        return bound

    assert found.flash_bytes is not None
    assert found.ram_bytes is not None
    slowest = None if found.counts is None else int(found.counts.max())
    is_slower = (slowest or 0) > time_bound(shape, target)
    if is_slower or found.flash_bytes > bound.flash or found.ram_bytes > bound.ram:
        log.warning(
            "With this version of %s the model costs more than its bounds, so they cannot be "
            "relied on. Leave a margin in any budget, and check it with `lufe-edge verify`",
            target.compiler,
        )
    trial = SimulatedRun(target.name, slowest, target.unit)
    ram = found.ram_bytes + shape.table_bytes * board.tables_in_ram
    cost = replace(bound, flash=found.flash_bytes, ram=ram, trial=trial)
    if not is_slower:
        return cost
    cycles = math.ceil(bound.cycles * (slowest or 0) / time_bound(shape, target))
    return replace(cost, cycles=cycles, milliseconds=1000 * cycles / board.clock_hz)


def _nearest_target(board: Board) -> Target:
    if board.cpu != "avr":
        return TARGETS[board.cpu]
    same_chip = (each for each in TARGETS.values() if board.avr and each.mcu == board.avr.mcu)
    return next(same_chip, TARGETS["uno"])
