"""Whether a column's values are on one scale: by the units that its files state, and by sign."""

import re
from collections.abc import Callable, Iterable, Mapping
from unicodedata import normalize

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data.read.cells import largest
from lufe_edge.data.table import Table
from lufe_edge.data.words import argument, fold, quoted, tidy
from lufe_edge.errors import LufeError
from lufe_edge.model import Model

Units = Mapping[str, Mapping[str, str]]
"""By a column's folded name: each unit that is stated for it, and the first file to state it."""

_WORD_SIZES = 16, 24, 32  # bits; a narrower converter often does swing from end to end
_FEWEST_NEAR_ZERO = 5  # different values each side, since 65535 alone may stand for a gap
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


def stated_in(names: Iterable[str], units: Iterable[str], source: str) -> Units:
    pairs = zip(names, map(tidy, units), strict=False)
    return {fold(name): {unit: source} for name, unit in pairs if unit}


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
                "units that one; or train without the column, by --ignore",
            )


def require_units_of(model: Model, units: Units) -> None:
    trained = {fold(name): {unit: "the model's training data"} for name, unit in model.units}
    require_one_unit(merged([trained, units]), model.inputs)


def wav_bits_for(table: Table) -> int:
    """The scale for WAV samples that go with this data: its own, or the least that holds it."""
    if table.as_read.wav_bits:
        return table.as_read.wav_bits
    values = table.values if isinstance(table.values, np.ndarray) else table.values.data
    size = largest(values)
    return next((bits for bits in (1, 16, 24) if size <= 2 ** (bits - 1)), 32)


def _spelt(unit: str) -> str:
    """The same for degC, °C and [C]."""
    unit = fold(normalize("NFKC", unit.replace("\xba", "°")))
    for form, plain in _SPELLINGS.items():
        unit = re.sub(form, plain, unit)
    return unit


def require_sign(name: str, column: Floats, where: Callable[[int], str]) -> None:
    """Refuses a signed reading that was printed as unsigned, so that -3 became 65533."""
    if (column > 2**15).any() and not (column < 0).any() and (bits := _wrapped_at(column)):
        row, whole = int(np.argmax(column >= 2 ** (bits - 1))), 2**bits
        raise LufeError(
            f"Column {quoted(name)} has lost its sign: {column[row]:.0f} in {where(row)} is how "
            f"{column[row] - whole:.0f} looks as an unsigned {bits}-bit number",
            f"Subtract {whole} from each value of {whole // 2} or more, in every such column, and "
            "have the sketch read the sensor as signed. If the values are right as they are, add "
            f"--keep {argument(name)}",
        )


def _wrapped_at(column: Floats) -> int | None:
    """The word size at both of whose ends the values crowd, with few between."""
    seen = np.unique(column[~np.isnan(column)])
    bits = next((bits for bits in _WORD_SIZES if seen[-1] < 2**bits), None)
    if bits is None or (seen != np.round(seen)).any():
        return None
    eighths = np.bincount((seen / 2 ** (bits - 3)).astype(np.int64), minlength=8)
    ends_meet = seen[0] + 2**bits - seen[-1] < 2**bits / 64
    crowded = min(eighths[0], eighths[-1]) >= max(_FEWEST_NEAR_ZERO, 4 * eighths[3:5].sum())
    return bits if ends_meet and crowded else None
