"""Logs with one value on each row and its sensor's name, as Home Assistant and InfluxDB export."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lufe_edge.data.interpret.columns.clock import timed
from lufe_edge.data.interpret.columns.roles import flag_to_use
from lufe_edge.data.interpret.folder.joining import latest
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.words import LABEL_NAMES, fold, listed
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)

_NAME = re.compile(
    r"entity([ _]id)?|_?field|_?measurement|sensor([ _]?(type|name|id))?|metric|topic"
)
_VALUE = re.compile(r"state|_?value|reading")
_OF_THE_QUERY = ("result", "table", "_start", "_stop")
_STATES = {"on": "1", "off": "0", "unavailable": "", "unknown": ""}


def with_column_for_each_sensor(
    sheet: Sheet, expected: Collection[str], for_training: bool
) -> Sheet:
    """On the clock of the sensor with the most rows. Each other gives its latest reading."""
    names = list(map(fold, sheet.names))
    value = next((place for place, name in enumerate(names) if _VALUE.fullmatch(name)), None)
    keys = [place for place, name in enumerate(names) if _NAME.fullmatch(name)]
    if value is None or not keys or any(names[place] in expected for place in (value, *keys)):
        return sheet
    is_influx, is_home = "_field" in names, names[value] == "state" and "entity_id" in names
    about = [
        place
        for place, name in enumerate(names)
        if place not in keys and (name in (*LABEL_NAMES, *expected) or flag_to_use(name))
    ]
    if is_influx:  # its tags tell sensors apart too
        about = [place for place in about if names[place] in (*LABEL_NAMES, *expected)]
        keys = [p for p in range(value + 1, len(names)) if p not in about] or keys
        keys = [p for p in keys if names[p] not in (*_OF_THE_QUERY, "_time")]
    clocks = [
        p for p, n in enumerate(names) if p not in (value, *keys, *about) and n not in _OF_THE_QUERY
    ]
    sensors = _sensors(sheet, keys, expected)
    if not (for_training and len(sensors) > 1) and set(map(fold, sensors)).isdisjoint(expected):
        return sheet
    limits.check_shape(max(map(len, sensors.values())), len(sensors), sheet.source)
    sensors = {name: _in_time_order(each, clocks) for name, each in sensors.items()}
    base = max(sensors.values(), key=len)
    if not is_influx and not is_home and not _ran_together(list(sensors.values()), len(clocks)):
        return sheet
    if base.clock is None or base.clock.column is None:
        raise LufeError(
            f"{sheet.source} has rows of {listed(sensors)}, and no clock to join them by",
            "Export it again with its times",
        )
    columns = []
    for each in sensors.values():
        places, heard = latest(each, base)
        written = np.array(
            [_STATES.get(fold(c), c) for c in cells.texts(each.columns[value])], cells.TEXT
        )
        # Home Assistant logs only changes, so its last state holds.
        columns.append(np.where(places >= 0 if is_home else heard, written[places], ""))
    kept = [sheet.names.index(base.clock.column), *about]
    log.info(f"Joined the rows of the sensors {listed(sensors)}")
    return replace(
        base,
        header=(sheet.names[kept[0]], *sensors, *(sheet.names[place] for place in about)),
        columns=[base.columns[kept[0]], *columns, *(base.columns[place] for place in about)],
        blocks=np.zeros(len(base), np.int64),
        units=(),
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
    return timed(sheet.rows(np.arange(len(sheet))[::-1]), clocks)


def _ran_together(sensors: list[Sheet], n_other_columns: int) -> bool:
    """Otherwise the names may be classes, and the other columns features."""
    clocks = [each.times for each in sensors if each.times is not None]
    if n_other_columns > 2 or len(clocks) < len(sensors):
        return False
    return len(clocks) == 1 or bool(max(map(np.nanmin, clocks)) < min(map(np.nanmax, clocks)))
