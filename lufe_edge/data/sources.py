"""From a file, a folder, a zip, standard input or memory to a sheet, and on to a table."""

import logging
import os
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lufe_edge.arrays import Floats, Strings
from lufe_edge.data.columns import bookkeeping, classes_recur, recordings_in
from lufe_edge.data.folder.assembly import Known, read_folder, with_listed_labels, with_test_half
from lufe_edge.data.folder.sensors import as_sensors_file, with_rows_joined
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read.arrays import in_memory, to_column
from lufe_edge.data.read.cells import TEXT, Column, Numbered, marked_values, numbered, texts
from lufe_edge.data.read.content import content_at, content_of, members_beside, members_of_folder
from lufe_edge.data.read.file import read_file
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.table import AsRead, Roles, Table
from lufe_edge.data.units import require_one_unit
from lufe_edge.data.words import counted, listed
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


Source = str | os.PathLike[str] | Any
"""A file, a folder, "-" for standard input, a data frame, an array or a sparse matrix."""

STANDARD_INPUT = "standard input"
IN_MEMORY = "<data>"


def is_standard_input(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source) == "-"


def open_source(source: Source, options: ReadOptions, known: Known = None) -> Sheet | Table:
    """`known` is None for training data."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        opened = _open_path(source, options, known)
    else:
        if known is None and (options.path or options.labels):
            raise LufeError("--path and --labels apply to files", "Give the labels as y")
        opened = in_memory(source, IN_MEMORY, options.expected)
    if isinstance(opened, Table) and options.missing:
        values = opened.values.copy()
        values.data[np.isin(values.data, marked_values(options.missing))] = np.nan
        opened = replace(opened, values=values)
    if isinstance(opened, Sheet):
        return replace(opened, skips_bad_rows=options.skip_bad_rows, gap_markers=options.missing)
    return replace(opened, as_read=replace(opened.as_read, gap_markers=options.missing))


def _open_path(source: Source, options: ReadOptions, known: Known) -> Sheet | Table:
    path, piped = Path(source), is_standard_input(source)
    name = STANDARD_INPUT if piped else str(path)
    try:
        if not piped and path.is_dir():
            return read_folder(members_of_folder(path), name, options, known, zipped=False)
        found = read_file(
            content_of(sys.stdin.buffer, name) if piped else content_at(path), name, options
        )
        if isinstance(found, Sheet):
            found = as_sensors_file(found, path.stem, options.expected)
            if known is None and options.path is not None:
                raise LufeError(f"--path applies to a folder, and {name} is one file", "Drop it")
            found = with_rows_joined(found, options.expected, for_training=known is None)
            return with_listed_labels(found, [] if piped else members_beside(path), options)
        if isinstance(found, Table):
            return found
        whole = read_folder(found, name, options, known, zipped=True)
        return with_test_half(whole, False) if piped else whole  # a pipe is read only once
    except OSError as error:
        raise LufeError(
            f"Cannot read {error.filename or path}: {error.strerror}", "Check the path"
        ) from error
    except MemoryError as error:
        raise LufeError(f"{path} does not fit in memory", "Use a sample of its rows") from error


def table_of(
    sheet: Sheet, columns: dict[str, Floats], group: int | None, recording: int | None
) -> Table:
    """These values, with all that the sheet knows of its rows but their labels."""
    require_one_unit(sheet.stated_units, [*columns, sheet.clock.column if sheet.clock else None])
    groups = people_in(sheet) if group is None else sheet.numbered(group)
    recordings = recordings_in(sheet, recording)
    return Table(
        sheet.source,
        tuple(columns),
        _side_by_side(list(columns.values()), len(sheet)),
        groups=groups.numbers if groups else None,
        group_names=groups.names if groups else (),
        recordings=recordings.numbers,
        recording_names=recordings.names,
        times=sheet.times,
        clock=sheet.clock,
        row_numbers=sheet.lines,
        files=sheet.files,
        window=sheet.window,
        roles=Roles(
            group=None if group is None else sheet.names[group],
            recording=None if recording is None else sheet.names[recording],
        ),
        as_read=AsRead(
            sheet.gap_markers,
            wav_bits=sheet.wav_bits,
            units=sheet.stated_units,
            has_test_half=sheet.has_test_half,
        ),
    )


def _side_by_side(columns: list[Floats], n_rows: int) -> Floats:
    """A few rows at a time, which stay in the processor's cache."""
    values, step = np.empty((n_rows, len(columns))), 1024
    for start in range(0, n_rows if columns else 0, step):
        values[start : start + step].T[:] = [column[start : start + step] for column in columns]
    return values


def people_in(sheet: Sheet) -> Numbered | None:
    """The groups that a folder's paths or its file of labels give."""
    if not sheet.naming.groups or sheet.files is None:
        return None
    files = numbered(sheet.files)
    people = numbered(np.array([sheet.naming.groups[f] for f in dict.fromkeys(sheet.files)], TEXT))
    return Numbered(people.numbers[files.numbers], people.names)


def with_people_settled(sheet: Sheet, classes: Strings | None, has_other_groups: bool) -> Sheet:
    """People who were only recognised are no groups if holding one out would take a class away."""
    if (people := people_in(sheet)) is None:
        return sheet
    is_usable = sheet.naming.groups_are_asked or classes_recur(people.numbers, classes)
    if has_other_groups or not is_usable:
        return replace(sheet, naming=replace(sheet.naming, groups={}))
    log.info(f"Groups are the people in {sheet.source}: {listed(people.names, 3)}")
    return sheet


def per_row(values: Any, role: str, n_rows: int) -> Column:
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise LufeError(
            f"{role} has the shape {np.shape(values)}, but the data has {counted(n_rows, 'row')}",
            "Give one value for each row",
        )
    return to_column(values if np.ndim(values) == 1 else np.ravel(values))


# A whole window on each line, as NanoEdge logs them: x, y, z, x, y, z and so on.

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
