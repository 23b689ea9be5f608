"""What is normal: which labels, which values are no readings, and which columns never move."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.data import Table
from lufe_edge.data.words import argument, counted, listed, quoted
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.anomaly import are_anomalies, normal_labels
from lufe_edge.evaluation.wild import GAP, MOST_SHARE, is_typical, tame_range
from lufe_edge.learn.multiclass import class_means

_FEWEST_OF_A_STATE = 10  # of a state, for splits to share it out evenly
_MOST_STRATA = 20
_FEW_RECORDINGS = 10
_APART, _COLUMNS_APART = 4, 0.1  # unlike recordings differ by so many spreads, in such a share


@dataclass(frozen=True)
class KnownStates:
    normal: tuple[str, ...]  # as the table spells them
    has_faults: bool
    common: tuple[str, ...]  # that splits should put on both sides

    @classmethod
    def of(cls, table: Table, named: tuple[str, ...]) -> Self:
        """A label is normal only if it is named, says so by itself, or is the only one."""
        normal = normal_labels(table, named)
        if table.labels is None:
            return cls(normal, has_faults=False, common=())
        names, counts = np.unique(table.labels, return_counts=True)
        normal = normal or _only_label(names.tolist(), table.source)
        common = names[counts >= _FEWEST_OF_A_STATE].tolist()
        has_faults = bool(are_anomalies(table.labels, normal).any())
        return cls(normal, has_faults, tuple(common) if len(common) <= _MOST_STRATA else ())

    def faults(self, table: Table) -> Bools:
        if table.labels is None:
            return np.zeros(len(table), bool)
        return are_anomalies(table.labels, self.normal or normal_labels(table))

    def strata(self, table: Table) -> Ints:
        if table.labels is None or len(self.common) < 2:
            return _recordings_as_states(table)
        return np.searchsorted(self.common, table.labels).clip(max=len(self.common) - 1)


def _only_label(names: list[str], source: str) -> tuple[str, ...]:
    """Rows with no label count as one more, since those that have one may be the faults."""
    if len(names) > 1:
        raise LufeError(
            f"Nothing says which labels of {source} are normal: {listed(names)}",
            "Name each normal one with --normal, and the others are known faults. If none is a "
            "fault, give --normal all"
            + ". If only the faults are labelled, give --normal ''"
            * ("" in names),
        )
    return tuple(filter(None, names))


def _recordings_as_states(table: Table) -> Ints:
    """One stratum, unless one of a few recordings is like no other.

    That is a way of running that was recorded once, such as one speed of a fan. Held out whole, it
    would lie so far from the rest that the threshold would miss every fault.
    """
    one_stratum = np.zeros(len(table), np.int64)
    if table.recordings is None or not 1 < len(np.unique(table.recordings)) <= _FEW_RECORDINGS:
        return one_stratum
    numbers, values = np.unique(table.recordings, return_inverse=True)[1], table.dense()
    if np.bincount(numbers).min() < _FEWEST_OF_A_STATE:
        return one_stratum
    values = np.where(np.isfinite(values), values, 0)
    means = class_means(values, numbers)
    spread = (values - means[numbers]).std(axis=0)
    apart = np.abs(means[:, None] - means) > _APART * spread
    unlike = (apart.mean(axis=2) >= _COLUMNS_APART) | np.eye(len(means), dtype=bool)
    return numbers if unlike.all(axis=1).any() else one_stratum


# What the normal rows show of each column: values that are no readings, and what never moves.


log = logging.getLogger(__name__)

_MOST_CODES = 3  # at each end of a column
_FEWEST_LEVELS = 5  # of a column of readings; one with fewer may be a setting
_REAL_ENDS = (0, 255, 1023, 4095)  # where a stopped machine or a full converter truly rests
_LASTING = 5  # rows
_FEWEST_ROWS = 100  # of which a still column may stray in a few
_FEW_STRAYS, _RARE = 2, 0.005  # rows, or the share of a table's, for all still columns together
_NAMED = 3


def examined(table: Table, is_normal: Bools, strata: Ints, *, is_signal: bool) -> Table:
    """Without the error codes in its normal rows, and with its still columns named."""
    if not isinstance(table.values, np.ndarray) or not is_normal.any() or table.as_read.sound_rate:
        return table
    codes = np.zeros(table.values.shape, bool)
    for place, name in enumerate(table.names):
        if name not in table.privileged:
            rows = np.flatnonzero(is_normal & np.isfinite(table.values[:, place]))
            codes[rows, place] = _error_codes(table.values[rows, place], strata[rows])
    for place in np.flatnonzero(codes.any(axis=0))[:_NAMED]:
        _say_codes(table, place, np.flatnonzero(codes[:, place]))
    if others := [table.names[place] for place in np.flatnonzero(codes.any(axis=0))[_NAMED:]]:
        log.warning(f"There are such codes in {listed(others)} too")
    table = replace(table, values=np.where(codes, np.nan, table.values))
    still = _still(table.take(is_normal), strata[is_normal], is_signal)
    if still:
        log.info(
            f"Any change in {listed(still)} raises an alarm, as there is none in normal running. "
            f"For a setting, give --ignore {argument(still[0])}"
        )
    table, spoilt = replace(table, still=tuple(still)), np.asarray(codes.any(axis=1))
    # A filled gap makes a row that never was, so it goes, unless too little would be left.
    can_spare = not is_signal and 0 < spoilt.sum() < is_normal.sum() / 2
    return table.keeping(~spoilt) if can_spare else table


def far_values(values: Floats, strata: Ints, overlap: int) -> tuple[Bools, Bools]:
    """The columns in which a few values lie far from the rest, and the rows in which they are wild.

    They are not wild if they last and come again, as a compressor's short runs do. `overlap` is
    the number of rows that share a sample.
    """
    low, high = tame_range(values, strata)
    is_wild = np.zeros(len(values), bool)
    for far in (*(values < low).T, *(values > high).T):
        if (runs := _runs(far)) < 2 or far.sum() < runs * (_LASTING + overlap):
            is_wild |= far
    return np.asarray(((values < low) | (values > high)).any(axis=0)), is_wild


def _runs(marked: Bools) -> int:
    return int(np.count_nonzero(np.diff(marked.astype(np.int8), prepend=0) > 0))


def _error_codes(column: Floats, strata: Ints) -> Bools:
    """Where it repeats one exact value that lies far from its readings, which have noise."""
    found = np.zeros(len(column), bool)
    for sign in (-1, 1, -1):  # codes at one end can hide those at the other
        levels, counts = np.unique(sign * column[~found], return_counts=True)
        for n_codes in range(min(_MOST_CODES, len(levels) - _FEWEST_LEVELS), 0, -1):
            shares = np.cumsum(counts[:-n_codes]) / counts[:-n_codes].sum()
            low, edge = levels[np.searchsorted(shares, MOST_SHARE)], levels[-n_codes - 1]
            if levels[-n_codes] - edge > GAP * (edge - low) > 0:
                for code in sign * levels[-n_codes:]:
                    found |= (column == code) & _is_code(code, column == code, strata)
                break
    return found


def _is_code(value: float, rows: Bools, strata: Ints) -> bool:
    if rows.sum() < 2 or value in _REAL_ENDS or is_typical(rows, strata):
        return False
    return bool(value < 0 or rows.mean() <= MOST_SHARE or rows.sum() < _LASTING * _runs(rows))


def _say_codes(table: Table, place: int, rows: Ints) -> None:
    codes = [f"{code:.10g}" for code in np.unique(table.values[rows, place])]
    log.warning(
        f"The column {quoted(table.names[place])} has {counted(len(rows), 'error code')}, such as "
        f"{table.values[rows[0], place]:.10g} in {table.where(rows[0])}. They are not learnt, so "
        f"each will raise an alarm. To let them pass, give "
        f"{' '.join(f'--missing={code}' for code in codes)}, and have your sketch pass NAN"
    )


def _still(normal: Table, strata: Ints, is_signal: bool) -> list[str]:
    """The columns that keep one value, but for a stray row. Flags, which rest at 0, come first."""
    values = normal.values.astype(np.float32)  # as the device sees them
    known = np.count_nonzero(~np.isnan(values), axis=0)
    usual = np.take_along_axis(np.sort(values, axis=0), known[None] // 2, axis=0)[0]
    strays = (values != usual) & ~np.isnan(values)
    # One stray sample spoils many windows, so a signal may have hardly any.
    allowed = max(_FEW_STRAYS, 0 if is_signal else _RARE * len(values))
    allowed *= len(values) >= _FEWEST_ROWS
    still = []
    for place in np.argsort(strays.sum(axis=0), kind="stable"):
        if (count := strays[:, place].sum()) > allowed:
            break
        is_watched = normal.names[place] not in normal.privileged and 2 * known[place] > len(values)
        if is_watched and not is_typical(strays[:, place], strata):
            still.append(place)
            allowed -= count
    return [normal.names[place] for place in sorted(still, key=lambda p: (usual[p] != 0, p))]
