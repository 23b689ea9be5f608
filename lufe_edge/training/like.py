"""Training an earlier model's recipe on new data, so that it can take that model's place."""

import logging
from dataclasses import replace

import numpy as np

from lufe_edge.data import Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.learn.learners import OF_UNLABELLED
from lufe_edge.model import Model
from lufe_edge.training.cutting import Cutting, windowing_like
from lufe_edge.training.options import Like, TrainingOptions
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.sources.cutting import Windowing
from lufe_edge.training.sources.trigger import EventRequest

log = logging.getLogger(__name__)

_DECIDED = ("k", "selector", "learner", "kernel", "centres", "bits")


def task_of(asked: str | None, like: Model | None) -> str:
    """It is needed before the data is read, since it says what the labels mean."""
    if like is None:
        return asked or TrainingOptions.task
    if asked not in (None, like.head.task):
        raise LufeError(
            f"--like names a model for --task {like.head.task}, not {asked}",
            "Leave out one of the two",
        )
    return like.head.task


def options_like(
    model: Model, options: TrainingOptions, cutting: Cutting | None
) -> tuple[TrainingOptions, Windowing | None]:
    """The user's options, with all that the model decides."""
    given = [name for name in _DECIDED if getattr(options, name) is not None]
    if options.rate and model.front.sample_rate not in (None, options.rate):
        given.append("rate")
    if cutting is not None and not (model.front.is_triggered and cutting == EventRequest()):
        given.append(cutting.flag)
    if given:
        flag = "-k" if given[0] == "k" else f"--{given[0]}"
        raise LufeError(
            f"--like takes the recipe from its model, so {flag} cannot be given too",
            "Leave out one of the two",
        )
    record = SearchRecord.of(model)
    if (
        record.had_unlabelled
        and record.recipe.learner in OF_UNLABELLED
        and not options.has_unlabelled
    ):
        log.warning("That model also learnt from unlabelled rows. Give them to --unlabelled again")
    options = replace(
        options,
        task=record.task,
        like=Like(record.recipe, model.features, model.front.sample_rate),
        rate=model.front.sample_rate or options.rate,
        no_copies=options.no_copies or record.no_copies,
        effort=record.effort,
        metric=options.metric or record.metric,
        unsure_below=options.unsure_below or record.unsure_below,
        no_unknown=options.no_unknown or record.no_unknown,
        false_alarms=options.false_alarms or record.false_alarms,
        normal=options.normal or record.normal,
    )
    return options, windowing_like(model)


def columns_like(model: Model, table: Table) -> Table:
    """With the model's columns, in its order, so that a full-width row stays as it was."""
    readable = set(table.names) - table.privileged
    if lacking := [name for name in model.inputs if name not in readable]:
        raise LufeError(
            f"The model reads {listed(lacking)}, which {table.source} lacks, or holds only as a "
            "constant, a copy or a privileged column",
            "Record every input of the model, name one that was left out with --keep, or train "
            "without --like",
        )
    names = [name for name in model.columns if name in readable]
    names += [name for name in table.names if name in table.privileged]
    places = {name: place for place, name in enumerate(table.names)}
    return replace(
        table,
        names=tuple(names),
        values=table.values[:, np.array([places[name] for name in names])],
        roles=replace(table.roles, full_width=model.columns),
    )


def warn_of_changes(old: Model, new: Model) -> None:
    if new.classes != old.classes:
        log.warning(
            f"The classes are now {listed(new.classes)}, and were {listed(old.classes)}. Check any "
            "sketch that goes by their numbers"
        )
    if old.group_column is not None and new.group_column is None:
        log.warning(
            "The earlier model was measured on groups that it had not seen, and this one was not. "
            f"Add the column {listed([old.group_column])}, or name another with --group"
        )
