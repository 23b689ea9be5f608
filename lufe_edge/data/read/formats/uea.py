"""The UEA and UCR archives' `.ts`: a recording on each line, with colons between its channels."""

import re

import numpy as np

from lufe_edge.data.read.cells import TEXT, Column
from lufe_edge.data.read.sheet import Sheet, recordings_sheet
from lufe_edge.data.read.text import Text
from lufe_edge.errors import LufeError

_START = re.compile(
    r"\s*([#%].*\s+)*+@(problemname|timestamps|univariate|classlabel|targetlabel)\b", re.I
)


def is_ts(text: Text) -> bool:
    return bool(_START.match(text.content))


def read_ts(text: Text) -> Sheet:
    stated: set[str] = set()  # the settings that are true
    recordings, labels, numbers = [], [], []
    for number, line in enumerate(map(str.strip, text.lines()), 1):
        if setting := re.match(r"@(\w+)\s+true", line, re.I):
            stated.add(setting[1].lower())
        if not line or line.startswith(("#", "%", "@")):
            continue
        if "timestamps" in stated:
            raise LufeError(
                f"{text.source} gives each value a time of its own (@timeStamps true)",
                "Save it at a steady rate, with no times",
            )
        channels = line.split(":")
        if stated & {"classlabel", "targetlabel"}:
            labels.append(channels.pop())
        recordings.append(samples_of(channels, f"Row {number} of {text.source}"))
        numbers.append(number)
    return recordings_sheet(text.source, recordings, numbers, labels or None)


def samples_of(channels: list[str], where: str) -> Column:
    """Samples x channels, from each channel's values with commas between them."""
    if len({channel.count(",") for channel in channels}) != 1:
        raise LufeError(
            f"{where} is cut off, or its channels differ in length",
            "Correct or delete that row, or fill the shorter channels with ?",
        )
    return np.array([channel.split(",") for channel in channels], dtype=TEXT).T
