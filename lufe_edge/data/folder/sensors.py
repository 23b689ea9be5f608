"""Which files, or which rows of one file, are the several sensors of one recording."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data.clock import timed
from lufe_edge.data.columns import flag_to_use
from lufe_edge.data.folder.joining import joined, latest, with_times
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import LABEL_NAMES, argument, counted, fold, listed, quoted
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_NAME = re.compile(
    r"entity([ _]id)?|_?field|_?measurement|sensor([ _]?(type|name|id))?|metric|topic"
)
_LIKELY_NAME = re.compile(
    r"name|type|quantity|(key|tag|series|parameter|variable|channel|signal)([ _]?(name|id))?"
)
_VALUE = re.compile(r"state|_?value|val|reading")
_UNIT = re.compile(r"units?|unit_of_measurement")
_OF_THE_QUERY = ("result", "table", "_start", "_stop")
_STATES = {"on": "1", "off": "0", "unavailable": "", "unknown": ""}


def _with_column_for_each_sensor(
    sheet: Sheet, expected: Collection[str], for_training: bool
) -> Sheet:
    """On the clock of the sensor with the most rows. Each other gives its latest reading."""
    names = list(map(fold, sheet.names))
    value = next((place for place, name in enumerate(names) if _VALUE.fullmatch(name)), None)
    sure = [place for place, name in enumerate(names) if _NAME.fullmatch(name)]
    keys = sure or [p for p, name in enumerate(names[:value]) if _LIKELY_NAME.fullmatch(name)]
    if value is None or not keys or any(names[place] in expected for place in (value, *keys)):
        return sheet
    is_influx, is_home = "_field" in names, names[value] == "state" and "entity_id" in names
    about = [
        place
        for place, name in enumerate(names)
        if place not in keys
        and (name in (*LABEL_NAMES, *expected) or (flag_to_use(name) and not is_influx))
    ]
    if is_influx:  # its tags tell sensors apart too
        keys = [p for p in range(value + 1, len(names)) if p not in about] or keys
        keys = [p for p in keys if names[p] not in (*_OF_THE_QUERY, "_time")]
    others = [
        p for p, n in enumerate(names) if p not in (value, *keys, *about) and n not in _OF_THE_QUERY
    ]
    sensors = _sensors(sheet, keys, expected)
    if not (for_training and len(sensors) > 1) and set(map(fold, sensors)).isdisjoint(expected):
        return sheet
    limits.check_shape(max(map(len, sensors.values())), len(sensors), sheet.source)
    sensors = {name: _in_time_order(each, others) for name, each in sensors.items()}
    if not is_influx and not is_home and not _ran_together([*sensors.values()], others, bool(sure)):
        return sheet
    sensors = {name: _with_readable_times(name, each) for name, each in sensors.items()}
    base = max(sensors.values(), key=len)
    columns, stated = [], {}
    for name, each in sensors.items():
        places, heard = latest(each, base)
        written = [_STATES.get(fold(cell), cell) for cell in cells.texts(each.columns[value])]
        # Home Assistant logs only changes, so its last state holds.
        known = places >= 0 if is_home else heard
        columns.append(np.where(known, np.array(written, cells.TEXT)[places], ""))
        for place in (place for place in others if _UNIT.fullmatch(names[place])):
            stated[fold(name)] = dict.fromkeys(each.distinct(place).names, sheet.source)
    clock = sheet.names.index(base.clock.column or "") if base.clock else 0
    log.info(f"Joined the rows of the sensors {listed(sensors)}")
    return replace(
        base,
        header=(sheet.names[clock], *sensors, *(sheet.names[place] for place in about)),
        columns=[base.columns[clock], *columns, *(base.columns[place] for place in about)],
        blocks=np.zeros(len(base), np.int64),
        units=(),
        units_of_parts=stated,
    )


def _sensors(sheet: Sheet, keys: list[int], expected: Collection[str]) -> dict[str, Sheet]:
    """Each one's rows, named by the columns that tell it from the others."""
    columns = [list(map(str.strip, cells.texts(sheet.columns[place]))) for place in keys]
    telling = [column for column in columns if len(set(column)) > 1]
    telling = telling or [c for c in columns if fold(c[0]) in expected][:1] or columns[:1]
    rows: dict[str, list[int]] = {}
    for row, parts in enumerate(zip(*telling, strict=True)):
        rows.setdefault(".".join(filter(None, parts)), []).append(row)
    limits.COLUMNS.check(len(rows), sheet.source)
    return {name: sheet.rows(np.array(rows[name])) for name in sorted(rows)}


def _in_time_order(sheet: Sheet, clocks: list[int]) -> Sheet:
    """A query may give the newest row first."""
    forwards = timed(sheet, clocks)
    if forwards.times is not None:
        return forwards
    backwards = timed(sheet.rows(np.arange(len(sheet))[::-1]), clocks)
    return forwards if backwards.times is None else backwards


def _with_readable_times(sensor: str, sheet: Sheet) -> Sheet:
    """A reading with no time cannot be set beside the other sensors'."""
    if sheet.times is None or sheet.clock is None or sheet.clock.column is None:
        raise LufeError(
            f"The rows of {quoted(sensor)}, from {sheet.where(0)}, have no clock to join them by",
            "Give each of them its time",
        )
    if (unread := np.isnan(sheet.times)).any():
        log.warning(
            f"Left out {counted(int(unread.sum()), 'reading')} of {quoted(sensor)} whose time "
            f"cannot be read, the first in {sheet.where(int(unread.argmax()))}"
        )
    return sheet.take(~unread)


def _ran_together(sensors: list[Sheet], others: list[int], is_named_so: bool) -> bool:
    """Otherwise the names may be classes, and the other columns features."""
    varying = [p for p in others if any(len(each.distinct(p).names) > 1 for each in sensors)]
    if len(varying) > 2 or (spans := _spans(sensors)) is None:
        return False
    (starts, ends), rows = spans, np.sort([each.lines[[0, -1]] for each in sensors])
    take_turns = rows[:, 0].max() < rows[:, 1].min()
    is_plain = is_named_so or take_turns or starts.min() > _SINCE_1970
    return len(sensors) == 1 or bool(is_plain and starts.max() < ends.min())


def _spans(sheets: Iterable[Sheet]) -> Floats | None:
    """When each began, and when each ended. None unless all have clocks."""
    clocks = [with_times(sheet).times for sheet in sheets]
    spans = [(np.nanmin(times), np.nanmax(times)) for times in clocks if times is not None]
    return np.array(spans).T if len(spans) == len(clocks) else None


Sheets = dict[PurePosixPath, Sheet]

_MOTION = r"acc|accel|accelerometer|acceleration|gyr|gyro|gyroscope"
_OTHER = r"mag|magn|magnetometer|magnetic[-_ ]?field|gravity|orientation|barometer|pressure"
_HUMP = r"(?-i:(?<=[a-z])(?=[A-Z]))"  # as in jogAcc
_SENSOR = re.compile(
    rf"[-_. ]?((?<![a-z])|{_HUMP})(?P<sensor>((linear|total|user|raw|watch|phone)[-_ ]?)*"
    rf"({_MOTION}|{_OTHER})([-_ ]?(uncalibrated|data|[xyz]))?)((?![a-z])|{_HUMP})",
    re.I,
)
_LAST_WORD = re.compile(r"(.*[^-_. ])[-_. ]+([^-_. ]+)")
_SINCE_1970 = 1e9  # seconds; two such clocks can be compared, where two that start at 0 cannot
_SENSOR_COLUMN = re.compile(r"sensor([ _]?(type|name))?|type")
_MOST_SENSORS = 32


Sensors = dict[PurePosixPath, dict[str, Sheet]]
"""The sheets of each one's sensors, by its path with the sensors' names taken out."""


def by_recording(sheets: Sheets, expected: Collection[str]) -> Sensors | None:
    """None if each file is a recording of its own."""
    return (
        _by_sensor_names(sheets, expected, whole_name=True)
        or _by_sensor_names(sheets, expected, whole_name=False)
        or _by_folder(sheets, expected)
    )


def with_sensors_joined(recordings: Sensors, expected: Collection[str]) -> Sheets:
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
    return {path: joined(sensors, expected) for path, sensors in kept.items()}


def as_sensors_file(sheet: Sheet, name: str, expected: Collection[str]) -> Sheet:
    """Gyroscope.csv alone will do for a model that reads only Gyroscope.x."""
    is_bare = not _is_expected(name, list(map(fold, sheet.names)))
    return joined({name: sheet}, expected) if is_bare and _is_expected(name, expected) else sheet


def with_rows_joined(sheet: Sheet, expected: Collection[str], for_training: bool) -> Sheet:
    """Where a column says which sensor each row is from, a row for each moment instead."""
    sheet = _with_axes_joined(sheet, expected, for_training)
    return _with_column_for_each_sensor(sheet, expected, for_training)


def _with_axes_joined(sheet: Sheet, expected: Collection[str], for_training: bool) -> Sheet:
    """Each row holds all the axes of a sensor that is known by its name."""
    if (place := _sensor_column(sheet)) is None or fold(sheet.names[place]) in expected:
        return sheet
    column = np.strings.strip(sheet.columns[place].astype(cells.TEXT))
    names = list(dict.fromkeys(column.tolist()))
    known = sum(bool(_SENSOR.search(name)) for name in names)
    wanted = for_training or any(_is_expected(name, expected) for name in names)
    if not wanted or known < 2 or len(names) > _MOST_SENSORS:
        return sheet
    if with_times(sheet.take(column == column[-1])).times is None:
        flag = argument(sheet.names[place])
        raise LufeError(
            f"{sheet.source} has rows of the sensors {listed(names)}, and no clock to join them by",
            f"Log the time in each row. If those are the classes, give --label {flag}",
        )
    kept = [other for other in range(len(sheet.columns)) if other != place]
    rest = replace(
        sheet,
        header=tuple(sheet.names[other] for other in kept),
        columns=[sheet.columns[other] for other in kept],
        units=tuple(map(sheet.unit, kept)),
    )
    log.info(f"Joined the rows of the sensors {listed(names)}, by {quoted(sheet.names[place])}")
    return joined({name: rest.take(column == name) for name in sorted(names)}, expected)


def _sensor_column(sheet: Sheet) -> int | None:
    """By its name. With no header, by a sensor's name near the start of the first row."""
    if sheet.header:
        found = (p for p, name in enumerate(sheet.names) if _SENSOR_COLUMN.fullmatch(fold(name)))
    else:
        firsts = map(cells.first_filled, sheet.columns[:2])
        found = (p for p, first in enumerate(firsts) if _SENSOR.search(first))
    return next(found, None)


def _by_sensor_names(sheets: Sheets, expected: Collection[str], whole_name: bool) -> Sensors | None:
    """As in jog/Accelerometer.csv, jog_1_gyro.csv or acc/jog.csv.

    Without `whole_name`, what follows the sensor is passed over, as its rate is in jog_acc_50Hz.
    """
    found = {path: list(_SENSOR.finditer(str(path))) for path in sheets}
    if not any(re.search(_MOTION, str(path), re.I) for path in sheets if found[path]):
        return None
    folders = {path.parent for path in sheets if _SENSOR.fullmatch(path.name)}
    recordings: Sensors = {}
    others: Sheets = {}
    for path, sheet in sheets.items():
        if path.parent in folders and not re.search(r"\d", path.name):
            sensor, rest = path.name, path.parent
        elif found[path]:
            match, written = found[path][-1], str(path)
            after = written[match.end() :] if whole_name else ""
            parts = (written[: match.start()] + after).split("/")
            sensor, rest = match["sensor"], PurePosixPath(*(part.strip("-_. ") for part in parts))
        else:
            others[path] = sheet
            continue
        recordings.setdefault(rest, {})[sensor] = sheet
    for path, sheet in others.items():  # jog_gps is a sensor too, beside jog_acc and jog_gyro
        split = _LAST_WORD.fullmatch(path.name)
        if not split or len(beside := recordings.get(path.parent / split[1], {})) < 2:
            return None
        beside[split[2]] = sheet
    if sum(map(len, recordings.values())) < len(sheets):
        return None
    asked = any(_is_expected(sensor, expected) for each in recordings.values() for sensor in each)
    # accel.csv beside brake.csv is a class, so files at the top must all be named as sensors.
    alone = PurePosixPath() in recordings and not all(found.values()) and not _all_timed(sheets)
    return recordings if asked or (len(recordings) < len(sheets) and not alone) else None


def _by_folder(sheets: Sheets, expected: Collection[str]) -> Sensors | None:
    """Files of any names that recur in each folder, if they differ in kind or ran at one time."""
    folders: Sensors = {}
    for path, sheet in sheets.items():
        folders.setdefault(path.parent, {})[path.name] = sheet
    first = next(iter(folders.values()))
    if any(each.keys() != first.keys() for each in folders.values()):
        return None
    if any(_is_expected(sensor, expected) for sensor in first):
        return folders
    if len(first) == 1 or (len(folders) == 1 and not expected):
        return None
    if (spans := _spans(first.values())) is None or spans[0].max() >= spans[1].min():
        return None
    differ = len({frozenset(map(fold, sheet.names)) for sheet in first.values()}) == len(first)
    are_dated = spans[0].min() > _SINCE_1970
    at_once = are_dated and len(folders) > 1 and not re.search(r"\d", "".join(first))
    return folders if differ or at_once else None


def _is_expected(sensor: str, expected: Collection[str]) -> bool:
    return any(name.startswith(f"{fold(sensor)}.") for name in expected)


def _all_timed(sheets: Sheets) -> bool:
    """Whether all were logged over the same stretch of the calendar."""
    if (spans := _spans(sheets.values())) is None:
        return False
    return bool(spans[0].min() > _SINCE_1970 and np.median(spans[0]) < np.median(spans[1]))
