"""Data for a model that exists: finding the columns that it was trained on."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.data import units
from lufe_edge.data.clock import timed
from lufe_edge.data.columns import bookkeeping, readable_rows
from lufe_edge.data.labelling import Labelling, States, labelling_for
from lufe_edge.data.labels import labelled, renamed, spell
from lufe_edge.data.options import PLAIN, ReadOptions
from lufe_edge.data.read import cells, limits
from lufe_edge.data.read.sheet import Sheet
from lufe_edge.data.resampling import for_model_at
from lufe_edge.data.sounds import HOW_TO_LABEL, Clips
from lufe_edge.data.sources import IN_MEMORY, Source, open_source, per_row, table_of, unfolded
from lufe_edge.data.table import Roles, Table
from lufe_edge.data.words import LABEL_NAMES, counted, fold, listed, nearest_first, position_name
from lufe_edge.errors import LufeError
from lufe_edge.model import Model, Signal, Sound

log = logging.getLogger(__name__)


Names = tuple[str, ...]


@dataclass(frozen=True)
class Wanted:
    """What training knew about the columns."""

    inputs: tuple[str, ...]
    columns: tuple[str, ...]
    labelling: Labelling
    label: str | None
    group: str | None
    recording: str | None
    options: ReadOptions
    states: States | None = None  # which look for a column of labels, if none is known by name

    @classmethod
    def by(cls, model: Model, options: ReadOptions) -> Self:
        roles = model.label_column, model.group_column, model.recording_column
        return cls(
            model.inputs,
            model.columns,
            labelling_for(model.head.task, model.head.known_labels),
            *roles,
            _as_trained(options, model),
        )

    @classmethod
    def as_in(cls, table: Table, task: str, options: ReadOptions) -> Self:
        known = () if table.labels is None else tuple(np.unique(table.labels).tolist())
        roles = table.roles.label, table.roles.group, table.roles.recording
        inputs = tuple(name for name in table.names if name not in table.privileged)
        return cls(
            inputs, table.columns, labelling_for(task, known), *roles, _as_trained(options, table)
        )

    @property
    def names(self) -> list[str]:
        return [name for name in (*self.inputs, self.label, self.group, self.recording) if name]

    def clips(self, source: Source, y: Any = None) -> Clips | None:
        clips = Clips.at(source, self.options, self.labelling.known)
        if clips and y is not None:
            raise LufeError("The labels of sounds come from their files", "Give path= or labels=")
        return clips

    def open(self, source: Source, y: Any) -> Sheet | Table:
        """`y` holds the labels, if no column does."""
        options = self.options.expecting(self.names)
        opened = open_source(source, options, self.labelling.known)
        return opened if y is None else replace(opened, labels=spell(per_row(y, "y", len(opened))))


def _as_trained(options: ReadOptions, trained: Model | Table) -> ReadOptions:
    bits = units.wav_bits_for(trained) if isinstance(trained, Table) else trained.wav_bits
    return replace(options.as_for(trained), wav_bits=bits)


def reading_as(table: Table, model: Model) -> Model:
    """The model that was trained on this table, with all that it needs to read later data alike."""
    was = table.as_read
    kept: list[Any] = [name for name in model.inputs if name in table.roles.kept]
    stated = ((name, unit) for name in model.inputs for unit in was.units.get(fold(name), ()))
    return model.replace(
        training=model.training | ({"kept": kept} if kept else {}),
        label_column=table.roles.label,
        group_column=table.roles.group,
        recording_column=table.roles.recording,
        gap_markers=was.gap_markers,
        line_channels=was.line_channels,
        wav_bits=units.wav_bits_for(table) if isinstance(model.front, Signal) else was.wav_bits,
        path_pattern=was.path_pattern,
        renames=was.renames,
        units=tuple({name: unit for name, unit in stated if unit}.items()),
    )


@dataclass(frozen=True)
class Places:
    """Where those columns are in a sheet."""

    inputs: list[int]
    label: int | None = None
    group: int | None = None
    recording: int | None = None


def read_inputs(
    source: Source,
    model: Model,
    y: Any = None,
    *,
    options: ReadOptions = PLAIN,
    for_device: bool = False,
    states: States | None = None,
) -> Table:
    """The model's inputs, in its order, and at its rate; with labels if the data has them.

    A sound model's WAV files become columns of levels, unless they are `for_device`.
    """
    wanted = replace(Wanted.by(model, options), states=states)
    if isinstance(model.front, Sound) and (clips := wanted.clips(source, y)):
        return _labelled(clips.read(model.front.hertz, for_device=for_device), wanted)
    table = _labelled(_matched(wanted.open(source, y), wanted), wanted)
    units.require_units_of(model, table.as_read.units)
    limits.CELLS.check(len(table) * len(table.names), table.source)
    if (rate := model.front.sample_rate) is not None:
        table = for_model_at(rate, table)
    return replace(table, values=table.dense())


def read_columns(source: Source, names: tuple[str, ...]) -> Floats:
    """The values of these columns, row by row as they stand, for use with no model."""
    wanted = Wanted(names, names, labelling_for("anomaly"), None, None, None, PLAIN)
    return _matched(wanted.open(source, None), wanted).dense()


def read_like(
    source: Source,
    table: Table,
    y: Any = None,
    task: str = "classify",
    options: ReadOptions = PLAIN,
) -> Table:
    """Labelled rows to test on, with the columns of `table`. Absent privileged ones are NaN.

    `y` holds the labels, if no column does. The `task` says what they mean.
    """
    wanted = Wanted.as_in(table, task, options)
    if rate := table.as_read.sound_rate:
        sounds = Clips.required(source, wanted.options, wanted.labelling.known).read(rate)
        if sounds.labels is None and not wanted.labelling.is_optional:
            raise LufeError(f"{sounds.source} has no labels to test against", HOW_TO_LABEL)
        return _labelled(sounds, wanted)
    like = _with_columns_of(table, wanted.open(source, y), wanted)
    if like.labels is not None and (like.labels != "").any():
        like = like.keeping(labelled(like.labels, like.where))
    elif not wanted.labelling.is_optional:
        column = f"the column {listed([table.roles.label])}" if table.roles.label else "a column"
        raise LufeError(f"{like.source} has no labels to test against", f"Put them in {column}")
    return _labelled(like, wanted)


def read_unlabelled(source: Source, table: Table, options: ReadOptions = PLAIN) -> Table:
    """Rows with the columns of `table`, and no labels. If some have labels, only the others."""
    wanted = Wanted.as_in(table, "classify", options)
    if rate := table.as_read.sound_rate:
        return replace(Clips.unlabelled([source]).read(rate), labels=None)
    like = _with_columns_of(table, wanted.open(source, None), wanted)
    if like.labels is not None and (has_label := like.labels != "").any():
        if has_label.all():
            log.info(f"As {like.source} is given as unlabelled, any labels in it are ignored")
        else:
            log.info(f"Of {like.source}, only the rows with an empty label are used")
            like = like.keeping(~has_label)
    if isinstance(like.values, np.ndarray):
        is_empty = np.asarray(np.isnan(like.values).all(axis=0))
        if empty := [name for name in compress(like.names, is_empty) if name in table.columns]:
            log.warning(f"{like.source} has no values in {listed(empty)}. Check how it was saved")
    # Where a folder's labels changed, so did the recording, and no window may span the two.
    return replace(like, labels=None, stretches=np.cumsum(like.starts(), dtype=np.int64))


def _with_columns_of(table: Table, opened: Sheet | Table, wanted: Wanted) -> Table:
    like = _matched(opened, replace(wanted, inputs=table.names), optional=table.privileged)
    units.require_one_unit(
        units.merged([table.as_read.units, like.as_read.units]), [*table.names, table.roles.label]
    )
    values = like.dense() if isinstance(table.values, np.ndarray) else like.values
    like = replace(like, values=values, privileged=table.privileged)
    return like.with_roles(full_width=table.roles.full_width)


def _matched(
    opened: Sheet | Table, wanted: Wanted, optional: frozenset[str] = frozenset()
) -> Table:
    """With its labels as they were written."""
    if isinstance(opened, Table):
        return _matched_sparse(opened, wanted.inputs, wanted.columns)
    return _from_sheet(opened, wanted, optional)


def _labelled(table: Table, wanted: Wanted) -> Table:
    if table.labels is None:
        return table
    labels = renamed(table.labels, wanted.options.renames)
    return wanted.labelling.attach(replace(table, labels=None), labels)


def _from_sheet(sheet: Sheet, wanted: Wanted, optional: frozenset[str]) -> Table:
    required = tuple(name for name in wanted.inputs if name not in optional)
    sheet = with_samples_as_rows(sheet, wanted)
    places = locate(sheet, replace(wanted, inputs=required))
    if wanted.options.skip_bad_rows:
        sheet = sheet.take(readable_rows(sheet, places.inputs))
    found: dict[str, int | None] = dict(zip(required, places.inputs, strict=True))
    found |= {name: sheet.find(name) for name in optional}

    def values_at(place: int | None) -> Floats:
        return np.full(len(sheet), np.nan) if place is None else sheet.numbers(place)

    labels = None if sheet.labels is None else spell(sheet.labels, sheet.mark)
    by_column = wanted.label is not None and wanted.options.labels is None  # as in training
    if places.label is not None and (by_column or not sheet.naming.is_asked):
        labels = wanted.labelling.written(sheet, places.label)
    sheet = with_clock(sheet, wanted, {*found.values(), places.label})
    values = {name: values_at(found[name]) for name in wanted.inputs}
    table = replace(table_of(sheet, values, places.group, places.recording), labels=labels)
    return replace(table, roles=Roles(wanted.label, wanted.group, wanted.recording))


def with_clock(sheet: Sheet, wanted: Wanted, taken: set[int | None]) -> Sheet:
    """With its rows' times, if a column gives them that is neither `taken` nor a feature."""
    measured = {*wanted.columns, *wanted.inputs} if sheet.header else set()
    free = (place for place, name in enumerate(sheet.names) if name not in measured)
    return timed(sheet, (place for place in free if place not in taken))


def with_samples_as_rows(sheet: Sheet, wanted: Wanted) -> Sheet:
    """A model that was trained on a window a line takes those, and a sample a line too."""
    channels = wanted.options.channels
    if (
        channels is None
        or len(sheet.columns) <= channels + 2
        or sheet.find(wanted.inputs[0]) is not None
    ):
        return sheet
    names = filter(None, (wanted.group, wanted.recording))
    aside = {place for name in names if (place := sheet.find(name)) is not None}
    label = None if wanted.label is None else sheet.find(wanted.label)
    if label is not None and (sheet.header or wanted.labelling.fits(sheet.columns[label])):
        aside.add(label)
    return unfolded(sheet, channels, aside)


def locate(sheet: Sheet, wanted: Wanted) -> Places:
    if sheet.header is None and not _laid_out_as_in_training(sheet, wanted):
        return _by_position(sheet, wanted)
    found = [sheet.find(name) for name in wanted.inputs]
    if missing := [name for name, place in zip(wanted.inputs, found, strict=True) if place is None]:
        raise LufeError(
            f"{sheet.source} lacks {counted(len(missing), 'column')} that the model needs: "
            f"{listed(missing)}",
            f"Add or rename columns; it has {listed(nearest_first(missing[0], sheet.names))}",
        )
    label, group, recording = (
        None if name is None else sheet.find(name)
        for name in (wanted.label, wanted.group, wanted.recording)
    )
    if label is None:
        named = (sheet.find(name) for name in LABEL_NAMES if name not in wanted.columns)
        label = next((place for place in named if place is not None), None)
    if label is None and wanted.states and sheet.labels is None:
        measured = {*found, group, recording, *map(sheet.find, wanted.columns)}
        free = [place for place in range(len(sheet.names)) if place not in measured]
        label = wanted.states.default_column(sheet, free)
    return Places([place for place in found if place is not None], label, group, recording)


def _laid_out_as_in_training(sheet: Sheet, wanted: Wanted) -> bool:
    """Whether training had no header either, and had these columns."""
    names = [*wanted.columns, *filter(None, (wanted.label, wanted.group, wanted.recording))]
    if not all(re.fullmatch(r"x[1-9]\d*", name) for name in names):
        return False
    *_, before, last = sorted([0, *(int(name[1:]) for name in names)])
    width = len(sheet.columns)
    return width == last or (wanted.label == f"x{last}" and before <= width == last - 1)


def _by_position(sheet: Sheet, wanted: Wanted) -> Places:
    """Every feature in the training data's order, or just the inputs in the device's."""
    numeric, clocks, label = [], [], None
    for place, column in enumerate(sheet.columns):
        values, words = sheet.values(place)
        if 2 * words.sum() <= len(sheet) or any(map(cells.looks_numeric, column[words][:100])):
            numeric.append(place)
            clocks += [place] if bookkeeping(sheet, place, values) not in (None, "empty") else []
        elif wanted.labelling.fits(column):
            label = place

    # Each reading of the row: its label, and its features.
    readings = [(label, numeric), (label, [place for place in numeric if place not in clocks])]
    if label is None and sheet.labels is None:
        readings += [
            (places[end], [place for place in places if place != places[end]])
            for _, places in readings
            for end in (-1, 0)
            if places and wanted.labelling.fits(sheet.columns[places[end]])
        ]
    for names, what in (wanted.columns, "features"), (wanted.inputs, "model's inputs"):
        for label, places in readings:
            if len(places) == len(names):
                log.info(f"With no header, the columns are taken as the {what}: {listed(names, 3)}")
                place_of = dict(zip(names, places, strict=True))
                return Places([place_of[name] for name in wanted.inputs], label)
    raise LufeError(
        f"{sheet.source} has no header, and {counted(len(numeric), 'column')} of numbers",
        f"Add a header, or give all {len(wanted.columns)} features in the training data's order, "
        f"or only {listed(wanted.inputs)}",
    )


def _matched_sparse(table: Table, inputs: Names, columns: Names) -> Table:
    """A column that no row mentions is all zeros."""
    from scipy.sparse import csr_array

    numbered_already = all(re.fullmatch(r"x\d+", name) for name in columns)
    names: Sequence[str] = table.names
    if table.source == IN_MEMORY and names == tuple(map(position_name, range(len(names)))):
        names = _matrix_columns(table, inputs, columns, numbered_already)
    elif not numbered_already and not set(inputs) <= set(names):
        if len(names) > len(columns):
            raise LufeError(
                f"{table.source} has {len(names):,} features, and training had {len(columns):,}",
                "Give data with the training data's columns",
            )
        names = columns[: len(names)]
    place_of = {name: place for place, name in enumerate(names)}
    values = csr_array(table.values, copy=True)
    values.resize(len(table), len(names) + 1)
    values = values[:, [place_of.get(name, len(names)) for name in inputs]]
    return replace(table, names=inputs, values=values)


def _matrix_columns(
    table: Table, inputs: Names, columns: Names, numbered_already: bool
) -> Sequence[str]:
    """A matrix states its width, so a wrong one is a mistake and not a run of zeros."""
    width = len(table.names)
    for names in (columns, inputs):
        if len(names) == width:
            return names
    if numbered_already and set(columns) <= set(table.names):  # training left some out
        return table.names
    raise LufeError(
        f"{table.source} has {counted(width, 'column')}",
        f"Give all {len(columns)} features in the training data's order, or only {listed(inputs)}",
    )
