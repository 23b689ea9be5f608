"""Trying an exported example: a file's rows on a simulated board's analogue pins."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.boards import Board
from lufe_edge.codegen.packages import Example, PinScale, export
from lufe_edge.device.build.firmware import Build, build_sketch
from lufe_edge.device.run.simulator import simulated_chip
from lufe_edge.errors import LufeError
from lufe_edge.files import write_atomically
from lufe_edge.model import Model
from lufe_edge.model.fronts.window import last_readings

FULL_SCALE = 1023
_PINS = {"atmega328p": 8, "atmega2560": 16}


@dataclass(frozen=True)
class PinFeed:
    """The model's first input goes to A0, the second to A1, and so on."""

    counts: Ints  # rows x pins
    period: int  # microseconds for each row
    scales: list[PinScale]  # none if the values were counts already

    @classmethod
    def of(cls, model: Model, values: Floats, board: Board) -> Self:
        """Whole numbers from 0 to 1023 go as they are. Any others are stretched over that range."""
        if len(model.inputs) > (most := _PINS[simulated_chip(board).mcu]):
            raise LufeError(
                f"The model has {len(model.inputs)} inputs, and {board.id} {most} analogue pins",
                "Try it with `lufe-edge stream`, which needs no pins",
            )
        finite = np.where(np.isfinite(values), values, np.nan)
        if np.isnan(finite).all(axis=0).any():
            raise LufeError("An input has no readings to put on its pin", "Give a file with all")
        held = last_readings(finite, np.zeros(len(values), bool))
        held = np.where(np.isnan(held), np.nanmedian(held, axis=0), held)
        period = Example.of(model, "model").period
        if np.array_equal(held, np.rint(held).clip(0, FULL_SCALE)):
            return cls(held.astype(np.int64), period, [])
        zeros, spans = held.min(axis=0), np.ptp(held, axis=0)
        steps = np.where(spans > 0, spans, 1) / FULL_SCALE
        scales = list(map(PinScale, zeros.tolist(), steps.tolist()))
        return cls(np.rint((held - zeros) / steps).astype(np.int64), period, scales)

    def write(self, path: Path) -> Path:
        """As firmware/simavr/pins.h describes."""
        rows, pins = self.counts.shape
        write_atomically(path, " ".join(map(str, [self.period, pins, rows, *self.counts.ravel()])))
        return path


def build_example(
    model: Model, board: Board, folder: Path, feed: PinFeed, sketch: Path | None = None
) -> Build:
    """The example that `export` writes; or a sketch's folder, with the library that holds it."""
    if sketch is None:
        export(model, folder / "model", format="arduino", scales=feed.scales)
        sketch = folder / "model" / "examples" / "ReadSensors"
    sketch = sketch.resolve().parent if sketch.is_file() else sketch.resolve()
    if sketch.parent.name != "examples" or not any(sketch.glob("*.ino")):
        raise LufeError(
            f"{sketch} is not an example of an exported library",
            "Name LIBRARY/examples/ReadSensors, as `lufe-edge export --format arduino` writes it",
        )
    return build_sketch(sketch, board, folder / "build", [sketch.parent.parent])
