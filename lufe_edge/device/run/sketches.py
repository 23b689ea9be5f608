"""Trying a sketch on a simulated board, with a file's rows on its sensors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal, Self

import numpy as np

from lufe_edge.arrays import Floats, Ints
from lufe_edge.boards import Board
from lufe_edge.codegen.examples import SENSORS_FILE, SKETCH_FOLDER, Example, PinScale, Sensors
from lufe_edge.codegen.packages import export
from lufe_edge.data import read_columns, read_inputs
from lufe_edge.data.options import PLAIN
from lufe_edge.data.sounds import Clips
from lufe_edge.device.build.firmware import Build, build_sketch
from lufe_edge.device.run.simulator import simulated_chip
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged, write_atomically
from lufe_edge.model import Model, Sound
from lufe_edge.model.fronts.bands import Rate
from lufe_edge.model.fronts.window import last_readings

FULL_SCALE = 1023

_PINS = {"standard": 6, "eightanaloginputs": 8, "mega": 16}  # by the Arduino core's variant
_MOST_MINUTES = 10  # of a microphone's sound
_CONVERSIONS = Fraction(16_000_000, 13 * 32)  # a second, which slower free runs keep in step with
_GAP = 99_999  # FEED_GAP in firmware/simavr/feed.h
_MPU6050 = packaged("firmware") / "examples" / "mpu6050"
_SOURCES = (".ino", ".c", ".cpp", ".h", ".hpp")


@dataclass(frozen=True)
class SensorFeed:
    """Rows for the analogue pins from A0 onwards, or for an MPU-6050's six axes."""

    sensor: Literal["pins", "mpu6050"]
    names: Sequence[str]
    counts: Ints  # rows x names
    rate: float  # rows a second
    scales: Sequence[PinScale] = ()  # none if the values were counts already

    @classmethod
    def on_pins(cls, names: Sequence[str], values: Floats, rate: float, board: Board) -> Self:
        """Whole numbers from 0 to 1023 go as they are. Any others are stretched over that range."""
        if len(names) > (most := _PINS.get(simulated_chip(board).variant, 6)):
            raise LufeError(
                f"There are {len(names)} inputs, and {board.id} has {most} analogue pins",
                "Try the model with `lufe-edge stream`, which needs no pins",
            )
        finite = np.where(np.isfinite(values), values, np.nan)
        if np.isnan(finite).all(axis=0).any():
            raise LufeError("An input has no readings to put on its pin", "Give a file with all")
        held = last_readings(finite, np.zeros(len(values), bool))
        held = np.where(np.isnan(held), np.nanmedian(held, axis=0), held)
        if np.array_equal(held, np.rint(held).clip(0, FULL_SCALE)):
            return cls("pins", names, held.astype(np.int64), rate)
        zeros, spans = held.min(axis=0), np.ptp(held, axis=0)
        steps = np.where(spans > 0, spans, 1) / FULL_SCALE
        scales = list(map(PinScale, zeros.tolist(), steps.tolist()))
        return cls("pins", names, np.rint((held - zeros) / steps).astype(np.int64), rate, scales)

    @classmethod
    def of_microphone(cls, samples: Floats, rate: float) -> Self:
        """On A0, resting at half the supply, with the gain at which its peak just fits."""
        from scipy.signal import resample_poly

        if len(samples) > 60 * _MOST_MINUTES * rate:
            raise LufeError(
                f"A simulated microphone plays at most {_MOST_MINUTES} minutes",
                "Give a shorter recording, or answer this one with `lufe-edge predict`",
            )
        # The converter is not in step with the samples, so it must find a smooth wave between them.
        up, down = (_CONVERSIONS / round(rate)).as_integer_ratio()
        wave = resample_poly(np.nan_to_num(samples).ravel(), up, down, padtype="edge")
        wave -= wave.mean()
        counts = np.rint(512 + 511 * wave / max(1, np.abs(wave).max())).astype(np.int64)
        return cls("pins", ("sound",), counts[:, None], float(_CONVERSIONS))

    @classmethod
    def on_mpu6050(cls, names: Sequence[str], values: Floats, rate: float) -> Self:
        """In the counts that the logger prints. At a row with a gap, the sensor is unplugged."""
        whole = np.isfinite(values).all(axis=1, keepdims=True)
        counts = np.where(whole, values, 0)
        if not len(counts) or not np.array_equal(counts, np.rint(counts).clip(-(2**15), 2**15 - 1)):
            raise LufeError(
                "The rows for the MPU-6050 are not whole numbers from -32,768 to 32,767",
                "Give its counts: 4,096 for 1 g, and 32.8 for one degree a second",
            )
        return cls("mpu6050", names, np.where(whole, counts, _GAP).astype(np.int64), rate)

    def write(self, path: Path) -> Path:
        """As firmware/simavr/feed.h describes."""
        rows, columns = self.counts.shape
        words = [self.sensor, self.rate, columns, rows, *self.counts.ravel().tolist()]
        write_atomically(path, " ".join(map(str, words)))
        return path


def pin_feed(data: str, model: Model | None, sketch: Path | None, board: Board) -> SensorFeed:
    """The columns and the rate are those of the sketch's sensors file, or else the model's."""
    own = _own_sensors(sketch)
    if model and isinstance(model.front, Sound):
        samples = read_inputs(data, model, for_device=True).dense()
        return SensorFeed.of_microphone(samples, model.front.hertz)
    if not (model or own) and (clips := Clips.at(data, PLAIN, ())):
        rate: Rate = 16000 if clips.first_rate >= 16000 else 8000
        return SensorFeed.of_microphone(clips.read(rate, for_device=True).dense(), rate)
    if own and own.names and (model is None or own.names != model.inputs):
        names, values = own.names, read_columns(data, own.names)
    elif model:
        names, values = model.inputs, read_inputs(data, model).dense()
    else:
        raise LufeError(
            f"The sketch has no {SENSORS_FILE} to say which columns go on the pins",
            "Name the model too, whose inputs then go on A0 onwards",
        )
    return SensorFeed.on_pins(names, values, _rate(model, own), board)


def mpu6050_feed(data: str, model: Model | None, sketch: Path | None) -> SensorFeed:
    own, shipped = _own_sensors(sketch), Sensors.read(_MPU6050)
    names = own.names if own and len(own.names) == len(shipped.names) else shipped.names
    return SensorFeed.on_mpu6050(names, read_columns(data, names), _rate(model, own))


def _own_sensors(sketch: Path | None) -> Sensors | None:
    if sketch is None or not (path := _folder_of(sketch) / SENSORS_FILE).is_file():
        return None
    return Sensors.read(path)


def _rate(model: Model | None, own: Sensors | None) -> float:
    if model and model.front.sample_rate:
        return model.front.sample_rate
    return (own and own.rate) or (Example.of(model).rate if model else 100)


def build_example(model: Model, board: Board, folder: Path, feed: SensorFeed) -> Build:
    """The example that `export` writes, reading the sensor that is fed."""
    sensors = _MPU6050 if feed.sensor == "mpu6050" else None
    export(model, folder / "model", format="arduino", sensors=sensors, scales=feed.scales)
    return build_users_sketch(folder / "model" / SKETCH_FOLDER, None, board, folder)


def build_users_sketch(sketch: Path, model: Model | None, board: Board, folder: Path) -> Build:
    """With the libraries that it includes, and `model` exported under the name that it uses."""
    sketch = _folder_of(sketch)
    sources = [path for path in sketch.rglob("*") if path.suffix in _SOURCES and path.is_file()]
    text = "".join(path.read_text(encoding="utf-8", errors="replace") for path in sources)
    included = set(re.findall(r'#\s*include\s*[<"](\w+)\.h[>"]', text))
    included -= {path.stem for path in sources if path.suffix == ".h"}

    holder = [sketch.parent.parent] if sketch.parent.name == "examples" else []
    shelves = sketch.parent / "libraries", sketch.parent / "lib", Path.home() / "Arduino/libraries"
    installed = [library for shelf in shelves for library in sorted(shelf.glob("*"))]
    models = [name for name in sorted(included) if _calls_a_model(text, name)]
    libraries = {name: _library_with(name, [*holder, *installed]) for name in included}
    if model and len(models) == 1 and libraries[models[0]] not in holder:
        libraries[models[0]] = folder / models[0]
        export(model, folder / models[0], models[0], "arduino")
    if absent := [name for name in models if libraries[name] is None]:
        raise LufeError(
            f"The sketch includes {absent[0]}.h, which is in no library that could be found",
            f"Name its model, as in `lufe-edge simulate MODEL`, or export that to {shelves[0]}",
        )
    found = sorted({library for library in libraries.values() if library})
    try:
        return build_sketch(sketch, board, folder / "build", found)
    except LufeError as error:
        if (place := re.search(r"(?:/build/| )src/([^/\s]+:\d+:.*)", error.cause)) is None:
            raise
        raise LufeError(f"The sketch does not compile: {place[1]}", "Correct that line") from error


def _folder_of(sketch: Path) -> Path:
    folder = sketch.resolve().parent if sketch.is_file() else sketch.resolve()
    if not any(path for ending in ("ino", "cpp") for path in folder.glob(f"*.{ending}")):
        raise LufeError(f"{sketch} holds no sketch", "Name the folder that has the .ino file")
    return folder


def _calls_a_model(text: str, name: str) -> bool:
    calls = "push|predict|classify|detect|estimate|state_|queue_"
    return re.search(rf"\b{name}_({calls})|\b{name.upper()}_N_VALUES", text) is not None


def _library_with(name: str, libraries: Sequence[Path]) -> Path | None:
    headers = f"src/{name}.h", f"{name}.h"
    return next((each for each in libraries if any((each / h).is_file() for h in headers)), None)
