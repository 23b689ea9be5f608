"""The units that files state in a row below their header, and whether they agree."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from lufe_edge.data.words import fold, quoted
from lufe_edge.errors import LufeError

Units = Mapping[str, Mapping[str, str]]
"""By a column's folded name: each unit that is stated for it, and the first file to state it."""

_SPELLINGS = {
    r"[\s\[\]()^*]": "",
    r"degrees?|°": "deg",
    r"^(?:deg)?_?(?:(c)(?:elsius)?|(f)(?:ahrenheit)?)$": r"\1\2",
    "\u03bc": "u",
    r"sec(ond)?s?": "s",
    r"^dps$": "deg/s",
    r"^lux$": "lx",
    r"^volts?$": "v",
    r"^(%rh|rh%|percent)$": "%",
    r"^-+$": "",
}


def merged(parts: Iterable[Units]) -> Units:
    whole: dict[str, dict[str, str]] = {}
    for units in parts:
        for name, stated in units.items():
            for unit, source in stated.items():
                whole.setdefault(name, {}).setdefault(unit, source)
    return whole


def require_one_unit(units: Units, names: Iterable[str | None]) -> None:
    """Only the columns in use are judged, so one that is left out stops nothing."""
    for name in filter(None, names) if units else ():
        stated = reversed(list(units.get(fold(name), {}).items()))
        meant = {_spelt(unit): f"{quoted(unit)} in {source}" for unit, source in stated}
        meant.pop("", None)
        if len(meant) > 1:
            raise LufeError(
                f"Column {quoted(name)} is in {', but in '.join(reversed(meant.values()))}",
                "Convert the values to the unit that the device will read, and give every row of "
                "units that one; or leave the column out of training with --ignore",
            )


def _spelt(unit: str) -> str:
    """The same for degC, °C and [C]."""
    unit = fold(normalize("NFKC", unit.replace("\xba", "°")))
    for form, plain in _SPELLINGS.items():
        unit = re.sub(form, plain, unit)
    return unit
