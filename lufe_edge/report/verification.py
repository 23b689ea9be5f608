"""What `verify` says."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from rich.table import Table

from lufe_edge.arrays import Floats
from lufe_edge.device.run.parity import FlashedBoard, Verification
from lufe_edge.device.run.running import Costs
from lufe_edge.model import Answers, Model, flag_names
from lufe_edge.version import VERSION

_MISMATCHES_SHOWN = 3
_PLAIN_NAMES = {"rows": "whether it answered", "classes": "label"}


def facts(
    verified: Verification, model: Model, *, target: str | None = None, port: str | None = None
) -> dict[str, object]:
    """The keys are public: add to them, and never change one. Those with no value are absent."""
    found: dict[str, object] = {
        "target": target,
        "port": port,
        "hash": model.hash,
        "rows": len(verified.host),
        "mismatches": len(verified.mismatches),
        "float_agreement": verified.float_agreement,
        "accuracy": verified.accuracy,
    }
    if costs := verified.costs:
        found |= {
            "calls": costs.calls,
            f"{costs.unit}": costs.worst,
            f"bound_{costs.unit}": costs.bound,
            f"mean_{costs.unit}": costs.mean,
            f"quantize_{costs.unit}": costs.quantize,
            f"predict_q_{costs.unit}": costs.predict_q,
            "flash_bytes": costs.flash_bytes,
            "ram_bytes": costs.ram_bytes,
            "stack_bytes": costs.stack_bytes,
        }
    if board := verified.board:
        found |= {
            "board": board.name,
            "core": board.core,
            "microseconds": int(board.microseconds.max()),
            "mean_microseconds": float(board.microseconds.mean()),
        }
    return {key: value for key, value in found.items() if value is not None}


def summary(verified: Verification, model: Model, where: str, clock_hz: int | None) -> Table:
    count, wrong = len(verified.host), len(verified.mismatches)
    answers = f"{count:,} {model.front.unit}{'s' * (count != 1)}"
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    table.add_column(overflow="fold")
    table.add_row(
        "Parity",
        f"{wrong:,} mismatch{'es' * (wrong != 1)} in {answers} on {where}",
        style="red" if wrong else None,
    )
    table.add_row("Fidelity", f"{verified.float_agreement:.2%} of answers match the float model")
    if verified.accuracy is not None:
        table.add_row("Accuracy", f"{verified.accuracy:.2%}")
    if verified.costs:
        for row in _costs(verified.costs, model.front.row_name, clock_hz):
            table.add_row(*row)
    if verified.board:
        table.add_row()
        table.add_row("", "For a bug report, or a table of tested boards:")
        for row in _to_paste(verified, verified.board, model):
            table.add_row(*row)
    return table


def _to_paste(
    verified: Verification, board: FlashedBoard, model: Model
) -> Iterator[tuple[str, str]]:
    unnamed = "not named by this firmware"
    mean, worst = board.microseconds.mean(), board.microseconds.max()
    yield "lufe-edge", VERSION
    yield "Board", board.name or unnamed
    yield "Core", board.core or unnamed
    yield "Hash", model.hash
    yield "Rows", f"{len(verified.host):,}"
    yield "Mismatches", f"{len(verified.mismatches):,}"
    yield "Time", f"{mean:,.0f} us per answer, and {worst:,.0f} us at most"


def _costs(costs: Costs, item: str, clock_hz: int | None) -> Iterator[tuple[str, str]]:
    def time(count: int) -> str:
        milliseconds = f" ({1000 * count / clock_hz:.3g} ms)" if clock_hz else ""
        return f"{count:,} {costs.unit}{milliseconds}"

    yield "Cost", f"of {costs.calls}, measured on these {item}s"
    yield "Flash", f"{costs.flash_bytes:,} bytes"
    yield "RAM", f"{costs.ram_bytes:,} bytes, {costs.stack_bytes:,} of them stack"
    if costs.worst is not None:
        yield "Time", f"{time(costs.worst)} for the slowest {item}, {costs.mean:,.0f} on average"
        parts = {"model_quantize": costs.quantize, "model_predict_q": costs.predict_q}
        if any(parts.values()):
            yield "", ", ".join(f"{name} {count:,}" for name, count in parts.items() if count)
    if costs.bound is not None:
        yield "Bound", f"{time(costs.bound)} for any input"


def mismatch_lines(verified: Verification, model: Model, values: Floats) -> Iterator[str]:
    """The first few mismatches in full."""
    for row, differences in islice(verified.mismatches.items(), _MISMATCHES_SHOWN):
        yield f"Row {row + 1} differs in: {', '.join(_PLAIN_NAMES.get(d, d) for d in differences)}"
        yield f"  values         {' '.join(f'{value:.9g}' for value in values[row])}"
        sides = {"host": verified.host, "device": verified.device}
        shown = {side: _working(answers, row) for side, answers in sides.items()}
        for part in ("inputs", "scores", "answer"):
            for side, working in shown.items():
                yield f"  {f'{side} {part}':15}{working.get(part, 'none')}"


def _working(answers: Answers, row: int) -> dict[str, str]:
    if row not in answers.rows:
        return {}
    at = int(np.flatnonzero(answers.rows == row)[0])
    # The device's numbers are shown as they came, since a faulty one may name no class.
    shown = {_PLAIN_NAMES.get(name, name): field[at] for name, field in answers.fields.items()}
    shown["flags"] = " ".join(flag_names(int(shown["flags"]))) or "none"
    return {
        "inputs": " ".join(map(str, answers.inputs[at])),
        "scores": " ".join(map(str, answers.scores[at])),
        "answer": ", ".join(f"{name} {value}" for name, value in shown.items()),
    }
