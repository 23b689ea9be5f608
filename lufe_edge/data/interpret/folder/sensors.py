"""A file for each sensor, as phone apps save them, joined on time."""

import logging
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data.interpret.clock import timed
from lufe_edge.data.interpret.features import bookkeeping
from lufe_edge.data.interpret.folder.stacking import with_points
from lufe_edge.data.interpret.roles import flag_to_use
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import rate_of
from lufe_edge.data.words import LABEL_NAMES, fold, listed
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

Sheets = dict[PurePosixPath, Sheet]

_MOTION = r"acc|accel|accelerometer|acceleration|gyr|gyro|gyroscope"
_OTHER = r"mag|magn|magnetometer|magnetic[-_ ]?field|gravity|orientation|barometer|pressure"
_SENSOR = re.compile(
    rf"[-_. ]?(?<![a-z])(?P<sensor>((linear|total|user|raw|watch|phone)[-_ ]?)*"
    rf"({_MOTION}|{_OTHER})([-_ ]?uncalibrated)?)(?![a-z])",
    re.I,
)
_SINCE_1970 = 1e9  # seconds; two such clocks can be compared, where two that start at 0 cannot
_APPLY_ALONE = "Give each recording's sensors the same clock, or move the odd file away"


def with_sensors_joined(sheets: Sheets, expected: Collection[str]) -> Sheets:
    """A sheet for each recording, by its path with the sensors' names taken out."""
    recordings = _by_sensor_names(sheets, expected) or _by_folder(sheets, expected)
    if not recordings:
        return sheets
    counts = Counter(fold(sensor) for sensors in recordings.values() for sensor in sensors)
    shared = {sensor for sensor, count in counts.items() if count == len(recordings)}
    if not shared:
        raise LufeError(
            f"No sensor has a file in every recording, among {listed(counts)}",
            "Record them all with the same sensors",
        )
    for sensor in sorted(counts.keys() - shared):
        lacking = next(path for path, each in recordings.items() if sensor not in map(fold, each))
        log.warning(f"Left out the sensor {listed([sensor])}: {listed([str(lacking)])} lacks it")
    kept = {
        path: {name: sheet for name, sheet in sensors.items() if fold(name) in shared}
        for path, sensors in recordings.items()
    }
    if len(shared) > 1:
        log.info(f"Joined the files of the sensors {listed(next(iter(kept.values())))}")
    return {path: _joined(sensors, expected) for path, sensors in kept.items()}


def _by_sensor_names(
    sheets: Sheets, expected: Collection[str]
) -> dict[PurePosixPath, dict[str, Sheet]] | None:
    """As in jog/Accelerometer.csv, jog_1_gyro.csv or acc/jog.csv."""
    found = {path: list(_SENSOR.finditer(str(path))) for path in sheets}
    if not any(re.search(_MOTION, str(path), re.I) for path in sheets if found[path]):
        return None
    folders = {path.parent for path in sheets if _SENSOR.fullmatch(path.name)}
    recordings: dict[PurePosixPath, dict[str, Sheet]] = {}
    for path, sheet in sheets.items():
        if path.parent in folders and not re.search(r"\d", path.name):
            sensor, rest = path.name, path.parent
        elif found[path]:
            match, written = found[path][-1], str(path)
            parts = (written[: match.start()] + written[match.end() :]).split("/")
            sensor, rest = match["sensor"], PurePosixPath(*(part.strip("-_. ") for part in parts))
        else:
            return None
        recordings.setdefault(rest, {})[sensor] = sheet
    if sum(map(len, recordings.values())) < len(sheets):
        return None
    asked = any(_is_expected(sensor, expected) for each in recordings.values() for sensor in each)
    # accel.csv beside brake.csv is a class, so files at the top must all be named as sensors.
    alone = PurePosixPath() in recordings and not all(found.values()) and not _all_timed(sheets)
    return recordings if asked or (len(recordings) < len(sheets) and not alone) else None


def _by_folder(
    sheets: Sheets, expected: Collection[str]
) -> dict[PurePosixPath, dict[str, Sheet]] | None:
    """Files of any names that recur in each folder, if they differ in kind or ran at one time."""
    folders: dict[PurePosixPath, dict[str, Sheet]] = {}
    for path, sheet in sheets.items():
        folders.setdefault(path.parent, {})[path.name] = sheet
    first = next(iter(folders.values()))
    if any(each.keys() != first.keys() for each in folders.values()):
        return None
    if any(_is_expected(sensor, expected) for sensor in first):
        return folders
    if len(first) == 1 or (len(folders) == 1 and not expected):
        return None
    clocks = [_timed(sheet).times for sheet in first.values()]
    spans = [(np.nanmin(times), np.nanmax(times)) for times in clocks if times is not None]
    if len(spans) < len(first) or max(spans)[0] >= min(end for _, end in spans):
        return None
    differ = len({frozenset(map(fold, sheet.names)) for sheet in first.values()}) == len(first)
    at_once = (
        min(spans)[0] > _SINCE_1970 and len(folders) > 1 and not re.search(r"\d", "".join(first))
    )
    return folders if differ or at_once else None


def _is_expected(sensor: str, expected: Collection[str]) -> bool:
    return any(name.startswith(f"{fold(sensor)}.") for name in expected)


def _timed(sheet: Sheet) -> Sheet:
    return timed(sheet, range(len(sheet.columns)))


def _all_timed(sheets: Sheets) -> bool:
    """Whether all were logged over the same stretch of the calendar."""
    clocks = [_timed(sheet).times for sheet in sheets.values()]
    starts = [np.nanmin(times) for times in clocks if times is not None]
    ends = [np.nanmax(times) for times in clocks if times is not None]
    return bool(
        len(starts) == len(sheets)
        and min(starts) > _SINCE_1970
        and np.median(starts) < np.median(ends)
    )


def _joined(sensors: dict[str, Sheet], expected: Collection[str]) -> Sheet:
    """On the clock of the fastest sensor. Each of the others gives its latest reading."""
    sensors = {name: _timed(with_points(sheet)) for name, sheet in sensors.items()}
    rates = {name: _rate(sheet) for name, sheet in sensors.items()}
    base = next(sensors[name] for name in sensors if rates[name] >= 0.9 * max(rates.values()))
    limits.check_shape(len(base), sum(len(each.columns) for each in sensors.values()), base.source)
    measured = {name: _measured(sheet) for name, sheet in sensors.items()}
    counts = Counter(fold(sensors[name].names[p]) for name in sensors for p in measured[name])
    about = [p for p in range(len(base.columns)) if _describes_rows(base, p)]
    header, columns = [], []
    covered = np.ones(len(base), bool)
    for sensor, sheet in sensors.items():
        rows, heard = _latest(sheet, base)
        if 2 * rates[sensor] >= max(rates.values()):  # a slow one has gaps instead
            covered &= heard
        for place in measured[sensor]:
            name, full = sheet.names[place], f"{sensor}.{sheet.names[place]}"
            header.append(full if counts[fold(name)] > 1 or fold(full) in expected else name)
            column = sheet.columns[place][rows]
            columns.append(np.where(rows < 0, "" if column.dtype == cells.TEXT else np.nan, column))
    if not covered.any():
        raise LufeError(
            f"The times in {' and '.join(each.source for each in sensors.values())} do not overlap",
            _APPLY_ALONE,
        )
    header += [base.names[place] for place in about]
    columns += [base.columns[place] for place in about]
    return replace(base, header=tuple(header), columns=columns, units=()).take(covered)


def _rate(sheet: Sheet) -> float:
    return 0.0 if sheet.times is None else rate_of(np.diff(sheet.times)) or 0.0


def _describes_rows(sheet: Sheet, place: int) -> bool:
    """A label or a subject, which each sensor's file repeats."""
    name = sheet.names[place]
    return fold(name) in LABEL_NAMES or flag_to_use(name) is not None or fold(name) == "activity"


def _measured(sheet: Sheet) -> list[int]:
    return [
        place
        for place in range(len(sheet.columns))
        if not _describes_rows(sheet, place)
        and not (sheet.clock and sheet.clock.column == sheet.names[place])
        and bookkeeping(sheet, place, sheet.values(place)[0]) in (None, "empty")
    ]


def _latest(sheet: Sheet, base: Sheet) -> tuple[Ints, Bools]:
    """For each row of `base`: the sheet's latest row or -1, and whether its sensor was running."""
    if sheet.times is None or base.times is None or np.array_equal(sheet.times, base.times, True):
        if len(sheet) != len(base):
            raise LufeError(
                f"{sheet.source} and {base.source} differ in length, and one has no clock",
                _APPLY_ALONE,
            )
        return np.arange(len(base)), np.ones(len(base), bool)
    order = _in_time_order(sheet.times, sheet)
    times, step = sheet.times[order], 1 / (_rate(base) or np.inf)
    # A reading that comes within half a step belongs to this row, though it is a moment late.
    places = np.searchsorted(times, base.times + step / 2, "right") - 1
    last = times[-1] + max(step / 2, 0.99 / (_rate(sheet) or np.inf))
    return np.where(places < 0, -1, order[places]), (places >= 0) & (base.times <= last)


def _in_time_order(times: Floats, sheet: Sheet) -> Ints:
    if (back := np.diff(times) < -10 / (_rate(sheet) or np.inf)).any():
        raise LufeError(
            f"The clock starts again in {sheet.where(int(back.argmax()) + 1)}, so its rows cannot "
            "be joined to another sensor's",
            "Give each recording files of its own",
        )
    return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
