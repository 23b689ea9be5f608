"""A whole window on each line, as NanoEdge logs them: x, y, z, x, y, z and so on."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lufe_edge.data.interpret.columns.features import bookkeeping
from lufe_edge.data.read.cells import TEXT, texts
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.errors import LufeError

_KS_AT_ONE_PERCENT = 1.63


def channel_names(channels: int) -> tuple[str, ...]:
    return tuple(f"channel{number}" for number in range(1, channels + 1))


def unfolded(sheet: Sheet, channels: int, aside: Collection[int]) -> Sheet:
    """A row for each sample, and a recording for each line. Columns `aside` are repeated."""
    places = [p for p in range(len(sheet.columns)) if p not in aside and _holds_samples(sheet, p)]
    if channels < 1 or len(places) % channels or len(places) < 2 * channels:
        raise LufeError(
            f"{sheet.source} has {len(places):,} values on each line, which do not make a window "
            f"of {channels} channels",
            "Give --channels the number of values in one sample, and leave out other columns "
            "with --ignore. If each line is one sample, drop --channels",
        )
    window = len(places) // channels
    columns = [sheet.columns[place] for place in places]
    if len({column.dtype for column in columns}) > 1:
        columns = [np.array(texts(column), dtype=TEXT) for column in columns]
    lines = np.repeat(np.arange(len(sheet)), window)
    kept = sorted(aside)
    others = replace(sheet, columns=[sheet.columns[place] for place in kept]).rows(lines)
    return replace(
        others,
        header=(*channel_names(channels), *(sheet.names[place] for place in kept)),
        columns=[*np.stack(columns, axis=1).reshape(-1, channels).T, *others.columns],
        blocks=lines,
        units=(),
        times=None,
        clock=None,
        window=window,
    )


def check_label_is_last(sheet: Sheet, label: int, channels: int) -> None:
    """With no header, the label may as well come first. It is the end less like the samples."""
    last = len(sheet.columns) - 1
    if sheet.header or label != last or last < 2 * channels or not _holds_samples(sheet, 0):
        return

    def unlikeness(place: int, other: int) -> float:
        """Kolmogorov and Smirnov's distance from the next sample of the same channel."""
        pair = [np.sort(sheet.values(each)[0]) for each in (place, other)]
        ranks = [np.searchsorted(each, np.concatenate(pair), "right") for each in pair]
        return float(np.abs(ranks[0] - ranks[1]).max() / len(sheet))

    by_chance = min(_KS_AT_ONE_PERCENT * np.sqrt(2 / len(sheet)), 0.9)
    if unlikeness(0, channels) > max(unlikeness(last, last - channels), by_chance):
        raise LufeError(
            f"The first value on each line of {sheet.source} looks more like a label than the last",
            f"Give --label {sheet.names[0]} if it is, and --label {sheet.names[last]} if not",
        )


def _holds_samples(sheet: Sheet, place: int) -> bool:
    values, words = sheet.values(place)
    return 2 * words.sum() <= len(sheet) and bookkeeping(sheet, place, values) is None
