"""What `inspect` says of a model, and a model's cost in the words of every command."""

from rich.console import Group
from rich.table import Table

from lufe_edge.boards import Board, all_boards
from lufe_edge.codegen import updates
from lufe_edge.codegen.cost import Cost, Shape
from lufe_edge.device.run.cost import model_cost
from lufe_edge.model import Model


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


# What `inspect` says of a model.


def facts(model: Model, board: Board | None = None) -> dict[str, object]:
    """The keys are public: add to them, and never change one."""
    board = board or _trained_for(model)
    shape = Shape.of(model)
    return {
        "format_version": model.encoded.version,
        "hash": model.hash,
        "task": model.head.task,
        "rate": model.front.sample_rate,
        "bits": model.bits,
        "guarded": model.guard is not None,
        "adaptable": model.adapter is not None,
        "adapted": bool(model.adapter and model.adapter.learnt),
        "state_bytes": shape.learnt_bytes,
        "update_bytes": updates.layout(model).size,
        "features": list(model.features),
        "classes": list(model.classes),
        "inputs": list(model.inputs),
        "indices": list(model.indices),
        "n_columns": len(model.columns),
        "table_bytes": shape.table_bytes,
        "cost": cost_facts(model_cost(model, board), board),
        **dict.fromkeys(("window", "hop", "trigger")),  # null for a front that has none
        **model.front.facts(),
        **model.scorer.facts(),
        **model.head.facts(),
        "training": model.training,
    }


def description(model: Model, board: Board | None = None) -> Group:
    board = board or _trained_for(model)
    summary = Table.grid(padding=(0, 2))
    summary.add_column(style="bold")
    summary.add_column(overflow="fold")
    summary.add_row("Model", f"{model.bits}-bit {model.scorer.name}, hash {model.hash}")
    summary.add_row("Tables", f"{Shape.of(model).table_bytes:,} bytes")
    summary.add_row("Cost", cost_sentences(model_cost(model, board), board))
    for part in model.head, model.scorer, model.front:
        for heading, text in part.summary().items():
            summary.add_row(heading, text)
    if model.guard is not None:
        summary.add_row("Guard", f"flags {model.front.unit}s unlike any in training as unknown")
    if (adapter := model.adapter) is not None:
        learnt = adapter.learnt_words(model) if adapter.learnt else "nothing yet"
        summary.add_row("Adapter", f"{len(model.saved_learning()):,} bytes; it has learnt {learnt}")
    if model.features != model.inputs:
        summary.add_row("Features", ", ".join(model.features))
    for key, value in model.training.items():
        if not isinstance(value, dict):  # those are for programs to read
            summary.add_row(key.replace("_", " ").capitalize(), _shown(value))
    return Group(summary, "", _inputs(model))


def _shown(value: object) -> str:
    if isinstance(value, list):
        are_names = all(isinstance(each, str) for each in value)  # or the ends of an interval
        return (", " if are_names else " to ").join(map(_shown, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _trained_for(model: Model) -> Board:
    """The Uno stands in if none was named, as it does in `train`, or if it was a user's own."""
    boards = {board.id: board for board in all_boards()}
    return boards.get(str(model.training.get("board")), boards["uno"])


def _inputs(model: Model) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("#", justify="right")
    table.add_column(f"Reads {len(model.inputs)} of {len(model.columns)}", overflow="fold")
    for heading in ("Column", "Saturates below", "and above"):
        table.add_column(heading, justify="right")
    for place, (name, index) in enumerate(zip(model.inputs, model.indices, strict=True)):
        low, high = model.input_conversion.range(place)
        table.add_row(str(place), name, str(index), f"{low:.6g}", f"{high:.6g}")
    return table
