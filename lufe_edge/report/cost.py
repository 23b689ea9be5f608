"""A model's cost in words, the same in every command."""

from lufe_edge.boards import Board
from lufe_edge.codegen.cost import Cost


def cost_sentences(cost: Cost, board: Board) -> str:
    return f"{_sizes(cost, board)} {_time(cost)}{_probed(cost, board)}"


def cost_facts(cost: Cost, board: Board) -> dict[str, object]:
    """The keys are public: add to them, and never change one."""
    return {
        "board": board.id,
        "calls": cost.calls,
        "flash_bytes": cost.flash,
        "ram_bytes": cost.ram,
        "sizes_measured": cost.trial is not None,
        "bound_cycles": cost.cycles,
        "bound_milliseconds": cost.milliseconds,
        "speed_assumed": cost.assumes_speed,
    }


def marked_size(size: int, cost: Cost) -> str:
    """For a table's cell, where there is no room to say "a bound"."""
    return f"{size:,}" if cost.trial else f"<= {size:,}"


def marked_time(cost: Cost) -> str:
    return f"{'~' if cost.assumes_speed else '<='} {cost.milliseconds:.3g} ms"


def _sizes(cost: Cost, board: Board) -> str:
    sizes = f"{cost.flash:,} bytes of flash and {cost.ram:,} of RAM"
    if cost.trial is None:
        sizes = f"at most {sizes} (bounds)"
    else:
        sizes += f" (measured on a simulated {cost.trial.target})"
    return f"On the {board.name}, the cost of {cost.calls} is {sizes}."


def _time(cost: Cost) -> str:
    if cost.assumes_speed:
        return (
            f"The time is an estimated {cost.milliseconds:.3g} ms at worst (a bound on the "
            "instructions, at an assumed speed)."
        )
    return f"The time is at most {cost.milliseconds:.3g} ms for any input (a bound)."


def _probed(cost: Cost, board: Board) -> str:
    if (trial := cost.trial) is None or trial.slowest is None:
        return ""
    if trial.unit == "cycles":
        return f" The slowest input tried took {1000 * trial.slowest / board.clock_hz:.3g} ms."
    return f" The slowest input tried took {trial.slowest:,} {trial.unit}."
