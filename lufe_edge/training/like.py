"""Training an earlier model's recipe on new data, so that it can take that model's place."""

import logging
from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Ints
from lufe_edge.codegen.updates import fixed_by_a_build
from lufe_edge.data import Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.model import Events, Model, Sound
from lufe_edge.model.scorers.nearest import Nearest
from lufe_edge.training.options import OPTIONS, Options, spelt
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.sources.base import FeatureSource

log = logging.getLogger(__name__)


def task_of(asked: str | None, like: Model | None) -> str:
    """It is needed before the data is read, since it says what the labels mean."""
    if like is None:
        return asked or Options.task
    if asked not in (None, like.head.task):
        raise LufeError(
            f"--like names a model for --task {like.head.task}, not {asked}",
            "Leave out one of the two",
        )
    return like.head.task


def options_like(model: Model, options: Options) -> Options:
    """The user's options, with all that the model decides or keeps."""
    given, rate = options.given(), model.front.sample_rate
    clashes = [name for name in given if OPTIONS[name].like == "decided"]
    clashes += ["rate"] * (options.rate is not None and rate not in (None, options.rate))
    clashes += ["events"] * (options.events and not isinstance(model.front, Events))
    clashes += ["sound"] * (options.sound and not isinstance(model.front, Sound))
    if clashes:
        raise LufeError(
            f"--like takes the recipe from its model, so {spelt(clashes[0])} cannot be given too",
            "Leave out one of the two",
        )
    kept = {
        name: value
        for name, value in SearchRecord.of(model).flags.items()
        if OPTIONS[name].like == "kept" and name not in given
    }
    if "unsure_below" in given:
        kept.pop("false_accepts", None)
    return replace(
        options,
        **kept,
        task=task_of(options.task, model),
        rate=rate or options.rate,
        sound=isinstance(model.front, Sound),
    )


def columns_like(model: Model, table: Table) -> Table:
    """With the model's columns, in its order, so that a full-width row stays as it was."""
    if table.as_read.sound_rate:
        return table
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


def features_like(model: Model, source: FeatureSource) -> Ints:
    places = {source.names[column]: column for column in source.selectable}
    if lacking := [name for name in model.features if name not in places]:
        raise LufeError(
            f"The model reads {listed(lacking)}, which cannot be made from this data",
            "Train without --like, and change the sketch to suit the new inputs",
        )
    return np.array([places[name] for name in model.features])


def recipe_like(model: Model) -> Recipe:
    """A detector may have kept fewer centres than its recipe names, and has room for no more."""
    recipe, scorer = SearchRecord.of(model).recipe, model.scorer
    return replace(recipe, centres=len(scorer.centres)) if isinstance(scorer, Nearest) else recipe


def sized_like(old: Model | None, new: Model) -> Model:
    """A detector may find fewer centres than the one whose tables it is to fill."""
    if old is None or not isinstance(old.scorer, Nearest) or not isinstance(new.scorer, Nearest):
        return new
    return new.replace(scorer=new.scorer.padded(len(old.scorer.centres)))


def warn_of_changes(old: Model, new: Model) -> None:
    before, after = fixed_by_a_build(old), fixed_by_a_build(new)
    if changed := [what for what in before if before[what] != after[what]]:
        log.info(
            f"`lufe-edge update` cannot put it in the earlier model's place, as they differ in "
            f"{' and '.join(changed)}. Flash it instead"
        )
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
