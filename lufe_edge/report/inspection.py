"""What `inspect` says of a model."""

from rich.console import Group
from rich.table import Table

from lufe_edge.codegen.cost import table_bytes
from lufe_edge.codegen.shape import Shape
from lufe_edge.model import FORMAT_VERSION, Model
from lufe_edge.model.conversion import Conversion


def facts(model: Model) -> dict[str, object]:
    """The keys are public: add to them, and never change one."""
    calibration, signal = model.integer.calibration, model.signal
    return {
        "format_version": FORMAT_VERSION,
        "hash": model.hash,
        "kernel": model.kernel,
        "bits": model.bits,
        "n_centres": model.n_centres,
        "features": list(model.features),
        "classes": list(model.classes),
        "inputs": list(model.inputs),
        "indices": list(model.indices),
        "n_columns": len(model.columns),
        "decision": model.integer.decision,
        "table_bytes": table_bytes(Shape.of(model)),
        "calibrated": calibration is not None,
        "unsure_below": 0 if calibration is None else calibration.unsure_below,
        "window": None if signal is None else signal.window,
        "hop": None if signal is None else signal.hop,
        "training": model.training,
    }


def description(model: Model) -> Group:
    kind = f"RBF with {model.n_centres} centres" if model.n_centres else "linear"
    summary = Table.grid(padding=(0, 2))
    summary.add_column(style="bold")
    summary.add_column(overflow="fold")
    summary.add_row("Model", f"{model.bits}-bit {kind}, hash {model.hash}")
    summary.add_row("Tables", f"{table_bytes(Shape.of(model)):,} bytes")
    summary.add_row("Classes", ", ".join(model.classes))
    summary.add_row("Confidence", _confidence(model))
    if (signal := model.signal) is None:
        conversion = model.integer.conversion
    else:
        conversion = signal.conversion
        summary.add_row("Window", f"{signal.window} samples, answered every {signal.hop}")
        summary.add_row("Features", ", ".join(model.features))
    for key, value in model.training.items():
        if isinstance(value, dict):  # for programs to read
            continue
        shown = f"{value:.4g}" if isinstance(value, float) else str(value)
        summary.add_row(key.replace("_", " ").capitalize(), shown)
    return Group(summary, "", _inputs(model, conversion))


def _confidence(model: Model) -> str:
    if (calibration := model.integer.calibration) is None:
        return "none"
    threshold = calibration.unsure_below
    return "calibrated" + (f"; unsure below {threshold}%" if threshold else "")


def _inputs(model: Model, conversion: Conversion) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("#", justify="right")
    table.add_column(f"Reads {len(model.inputs)} of {len(model.columns)}", overflow="fold")
    for heading in ("Column", "Saturates below", "and above"):
        table.add_column(heading, justify="right")
    for place, (name, index) in enumerate(zip(model.inputs, model.indices, strict=True)):
        low, high = conversion.range(place)
        table.add_row(str(place), name, str(index), f"{low:.6g}", f"{high:.6g}")
    return table
