"""Deciding which rows must stay on one side of every split, so that no figure flatters."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.data.words import counted, listed, quoted
from lufe_edge.evaluation.answered import names_by_number
from lufe_edge.evaluation.copies import originals, repeated_in, sharing_recordings
from lufe_edge.evaluation.drift import lone_strata, time_blocks, time_order
from lufe_edge.evaluation.splits import Splitter

log = logging.getLogger(__name__)

_FEWEST_RECORDINGS = 3  # of each stratum: to train, to tune and to test on
_MOST_NAMED = 3
_SHORTEST_HOLD = 8  # rows, on average
_SHORT_REACH = 2  # rows; a resemblance that ends so soon is no drift


@dataclass(frozen=True)
class Separation:
    table: Table  # the same rows, with `groups` and `timeline` set for a `Splitter`
    unit: str  # what a group is: "group", "recording", "block", "distinct row" or "row"
    reason: str  # a sentence that says which split this is, and why
    caution: str | None = None  # what even this split cannot show
    joined: str | None = None  # a sentence that names the groups which count as one


def separate(
    table: Table, strata: Ints | None = None, *, shuffled: bool = False, overlap: int | None = None
) -> Separation:
    """By the user's groups, else by recordings, blocks of time or copies, else at random.

    If the rows are windows of a signal, `overlap` is how many of them share samples with the next.
    """
    if shuffled:
        reason = "Split at random, as --shuffled asks. If rows resemble each other, that flatters"
        return Separation(replace(table, groups=None, timeline=None), "row", reason)
    strata = np.zeros(len(table), np.int64) if strata is None else strata
    first = originals(table, strata)
    if table.groups is not None and _can_use_groups(table, strata):
        return _whole(table, table.groups, "group", table.roles.group, first)

    table = replace(table, groups=None)
    recordings = table.recordings
    if recordings is not None and overlap is None and 2 * len(np.unique(recordings)) > len(table):
        recordings = None  # a blank line after every row makes no recordings
    are_meant = table.roles.recording is not None or overlap is not None
    if are_meant and recordings is not None and not lone_strata(recordings, strata):
        return _whole(table, recordings, "recording", table.roles.recording, first)

    distinct = np.flatnonzero(first == np.arange(len(table)))
    order, reach = time_order(table.take(distinct), strata[distinct])
    if reach or overlap is not None:
        if recordings is not None and _are_enough(recordings, strata):
            return _whole(table, recordings, "recording", None, first)
        return _by_time(table, strata, distinct[order], first, max(reach, 1), overlap)
    if copies := len(table) - len(distinct):
        reason = (
            f"Split with each row's copies kept together, because {copies:,} of the "
            f"{len(table):,} rows repeat another, exactly or nearly"
        )
        return Separation(replace(table, groups=first), "distinct row", reason)
    return Separation(table, "row", "Split at random, because the rows look independent")


def warn_of_repeats(test: Table, train: Table, noun: str = "row") -> float:
    """A model does better on rows that it was trained on. Returns their share of `test`."""
    if count := int(repeated_in(test, train).sum()):
        log.warning(
            f"{count:,} of the {counted(len(test), noun)} of {test.source} repeat training "
            f"{noun}s, exactly or nearly, which flatters the result. Test on a separate recording"
        )
    return count / max(1, len(test))


def _can_use_groups(table: Table, strata: Ints) -> bool:
    """Groups that the user named are used even if they allow no split, which is then an error."""
    return not table.roles.group_guessed or Splitter.of(table, strata).hold_out(seed=0) is not None


def _are_enough(recordings: Ints, strata: Ints) -> bool:
    fewest = min(len(np.unique(recordings[strata == each])) for each in np.unique(strata))
    return fewest >= _FEWEST_RECORDINGS and not lone_strata(recordings, strata)


def _whole(table: Table, groups: Ints, unit: str, column: str | None, first: Ints) -> Separation:
    pairs = _mostly_copies(groups, first)
    if unit == "group":
        pairs = np.vstack([pairs, sharing_recordings(table, groups)])
    joins = np.arange(groups.max() + 1)
    for copy, original in pairs:
        joins[joins == joins[copy]] = joins[original]
    merged = joins[groups]
    count = len(np.unique(merged))
    reason = f"Split by {unit}, keeping each of {count:,} whole, because "
    reason += (
        f"the column {quoted(column)} names them" if column else f"the rows of one {unit} are alike"
    )
    joined = _joined(joins, table.group_names if unit == "group" else table.recording_names)
    reason += f". {joined}" if joined else ""
    return Separation(replace(table, groups=merged), unit, reason, joined=joined)


def _mostly_copies(groups: Ints, first: Ints) -> Ints:
    """Each group that is mostly a copy of another, such as a file saved twice, with that one."""
    pairs = np.column_stack([groups, groups[first]])[groups != groups[first]]
    pairs, counts = np.unique(pairs, axis=0, return_counts=True)
    return np.asarray(pairs[2 * counts > np.bincount(groups)[pairs[:, 0]]])


def _joined(joins: Ints, names: tuple[str, ...]) -> str | None:
    if not len(shared := np.flatnonzero(np.bincount(joins) > 1)):
        return None
    sets = [
        listed(names_by_number(np.flatnonzero(joins == n), names)) for n in shared[:_MOST_NAMED]
    ]
    more = [f"and {len(shared) - len(sets):,} more"] * (len(shared) > len(sets))
    return f"These share copied rows, and so count as one: {'; '.join(sets + more)}"


def _by_time(
    table: Table, strata: Ints, order: Ints, first: Ints, reach: int, overlap: int | None
) -> Separation:
    """`order` leaves out the copies, each of which then takes its original's place in time."""
    starts = table.take(order).starts()
    if table.targets is not None:  # a target that is held at one value makes runs, as a label does
        changes = np.append(False, np.diff(table.targets[order]) != 0)
        starts |= changes & (changes.sum() * _SHORTEST_HOLD < len(order))
    blocks = time_blocks(starts, strata[order], reach, overlap or 0)
    place = np.empty(len(table), np.int64)
    place[order] = np.arange(len(order))
    place = place[first]
    noun = "row" if overlap is None else "window"
    reason = (
        f"Split by time, into {counted(int(blocks.numbers[-1]) + 1, 'block')} with gaps of up to "
        f"{counted(int(blocks.gaps.max()), noun)}, because neighbouring {noun}s are alike"
    )
    if len(order) < len(table):
        reason += ". Copies stay with their originals"
    separated = replace(table, groups=blocks.numbers[place], timeline=blocks.timeline[place])
    lone = np.isin(strata, lone_strata(np.cumsum(starts), strata[order]))
    if table.labels is None or not lone.any() or (reach <= _SHORT_REACH and overlap is None):
        return Separation(separated, "block", reason)
    names = np.unique(table.labels[lone]).tolist()
    caution = (
        f"{listed(names)} {'was' if len(names) == 1 else 'were each'} recorded in one stretch, so "
        "no split can tell a class from drift, and a new recording may score much lower. "
        f"Record each class at least {_FEWEST_RECORDINGS} times, taking turns"
    )
    return Separation(separated, "block", reason, caution)
