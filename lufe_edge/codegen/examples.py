"""The programs that read sensors: the logger, and the example in an exported library.

On Arduino both include one file of the user's, which names the sensors and their rate.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from lufe_edge.boards import find_board
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import pace
from lufe_edge.codegen.rendering import render
from lufe_edge.codegen.sources import input_constants
from lufe_edge.codegen.stamps import SAME_RATE, listed, strings_in
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged, write_atomically
from lufe_edge.model import Model, Sound

SENSORS_FILE, _SAMPLING_FILE = "my_sensors.h", "lufe_sampling.h"
SKETCH_FOLDER = "examples/ReadSensors"

_RATE_IF_UNKNOWN, _RATE_OF_ROWS = 100, 2  # a second
_LATE_SHARE = 0.05  # of a window, which samples may be taken late without changing its look
_EEPROM = packaged("firmware") / "src" / "lufe_eeprom.h"
_LOGGER = packaged("firmware") / "examples" / "logger"


class PinScale(NamedTuple):
    """An input is `zero + step * analogRead(pin)`."""

    zero: float
    step: float


@dataclass(frozen=True)
class Sensors:
    """A user's sensors file. The compiler has the last word on what it says."""

    path: Path
    text: str
    names: tuple[str, ...]  # of every board that it provides for; none if they are not spelt out
    rate: float | None  # None unless it is a plain number

    @classmethod
    def read(cls, path: Path) -> Self:
        """From the file, or the folder of the sketch that holds it."""
        path = path / SENSORS_FILE if path.is_dir() else path
        remedy = f"Name the {SENSORS_FILE} that `lufe-edge logger` wrote"
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise LufeError(f"Cannot read {path}: {error.strerror}", remedy) from error
        if "readSensors" not in text or "SENSOR_NAMES" not in text:
            raise LufeError(f"{path} does not define SENSOR_NAMES and readSensors", remedy)
        code = re.sub(r'(?s)("[^"\n]*")|//[^\n]*|/\*.*?\*/', r"\1", text)
        lists = re.findall(r'SENSOR_NAMES\s*\[\w*\]\s*=\s*\{((?:"[^"]*"|[\s,])*)\}', code)
        rates = re.findall(r"(?m)^#define SAMPLES_PER_SECOND +(\d+\.?\d*) *$", code)
        names = tuple(dict.fromkeys(strings_in("".join(lists))))
        return cls(path, text, names, float(rates[0]) if len(rates) == 1 else None)

    def check_suits(self, model: Model) -> None:
        if self.names and (absent := [name for name in model.inputs if name not in self.names]):
            raise LufeError(
                f"The model reads {listed(absent)}, but {self.path} has {listed(self.names)}",
                "Give the file that the data was recorded with, or correct its SENSOR_NAMES",
            )
        rate = model.front.sample_rate
        if rate and self.rate and not math.isclose(rate, self.rate, rel_tol=SAME_RATE):
            raise LufeError(
                f"The model needs {rate:g} samples a second, but {self.path} takes {self.rate:g}",
                f"If the data was recorded with that file, train with --rate {self.rate:g}. "
                "Otherwise correct its SAMPLES_PER_SECOND",
            )


@dataclass(frozen=True)
class Example:
    """What the examples' templates need to know of a model."""

    constants: list[str]  # the macro for each input's place
    rate: float  # readings a second
    most_late: int  # periods by which a reading may be late; any more is an overrun
    avr_cycles: int  # a bound on the mean time of a sample

    @classmethod
    def of(cls, model: Model, name: str = "model") -> Self:
        front, shape = model.front, Shape.of(model)
        return cls(
            input_constants(model, name),
            front.sample_rate or (_RATE_IF_UNKNOWN if front.keeps_samples else _RATE_OF_ROWS),
            max(1, int(_LATE_SHARE * shape.front.rows_in_answer)),
            math.ceil(shape.mean_time("avr")),
        )


def arduino_example(model: Model, name: str, scales: Sequence[PinScale] = ()) -> dict[str, str]:
    """Its files, by their paths in the library. `scales` has one for each input, or none."""
    context = {"model": model, "name": name, "example": Example.of(model, name), "scales": scales}
    if isinstance(model.front, Sound):  # which samples in an interrupt, with no sensors file
        slots = pace(Shape.of(model), find_board("uno"), model.front.hertz).slots
        context |= {"slots": slots, "own_state": True}
        files = {"ReadSensors.ino": render("library/listen.ino.j2", **context)}
    else:
        files = {
            "ReadSensors.ino": render("library/sketch.ino.j2", **context),
            SENSORS_FILE: render(f"library/{SENSORS_FILE}.j2", **context),
            _SAMPLING_FILE: (_LOGGER / _SAMPLING_FILE).read_text(encoding="utf-8"),
        }
    if model.adapter is not None:
        files["learning.h"] = render("library/learning.h.j2", **context)
        files[_EEPROM.name] = _EEPROM.read_text(encoding="utf-8")
    return {f"{SKETCH_FOLDER}/{path}": text for path, text in files.items()}


def esp_idf_example(model: Model, name: str) -> dict[str, str]:
    context = {"model": model, "name": name, "example": Example.of(model, name)}
    templates = {
        "CMakeLists.txt": "example_project.cmake",
        "main/CMakeLists.txt": "example_main.cmake",
        "main/main.c": "listen.c" if isinstance(model.front, Sound) else "main.c",
    }
    return {
        f"examples/read_sensors/{path}": render(f"library/{template}.j2", **context)
        for path, template in templates.items()
    }


def write_logger(folder: Path, sensor: str) -> Path:
    """A sketch in a new folder, named after it as the Arduino IDE requires. Returns the sketch."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LufeError(f"{folder} is in use already", "Give -o a new or empty folder")
    if not re.fullmatch(r"\w[\w.-]{0,62}", name := folder.resolve().name, re.ASCII):
        raise LufeError(
            f"The Arduino IDE cannot open a sketch called {name!r}",
            "Name the folder with letters, digits and underscores, as in -o logger",
        )
    sensors = _LOGGER if sensor == "analog" else _LOGGER.with_name(sensor)
    sketch = folder / f"{name}.ino"
    write_atomically(sketch, (_LOGGER / "logger.ino").read_bytes())
    for source in _LOGGER / _SAMPLING_FILE, sensors / SENSORS_FILE:
        write_atomically(folder / source.name, source.read_bytes())
    return sketch
