"""From what the user asked for to checked options, and the data that they name."""

import math
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from lufe_edge.data import Table, from_arrays, labelling_for, read_like, read_unlabelled
from lufe_edge.data.options import ReadOptions
from lufe_edge.data.sounds import Clips
from lufe_edge.data.sources import Source
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.learn.kernels import KERNELS
from lufe_edge.learn.learners import PRIVILEGED
from lufe_edge.learn.solver import require_cvxopt
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.training.budget import Budget
from lufe_edge.training.like import options_like
from lufe_edge.training.options import OPTIONS, Options, spelt
from lufe_edge.training.recipe import EFFORTS, needs_cvxopt
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.sources.choice import cutting_of
from lufe_edge.training.sources.sounds import read_sounds
from lufe_edge.training.tasks import TASKS

_MOST_CENTRES = 2048  # learning them takes memory by the square of their number


class Data(NamedTuple):
    """As the user gave it: rows of features, or samples."""

    table: Table
    test: Table | None = None
    unlabelled: Table | None = None


def settled(options: Options) -> Options:
    """With what --like's model supplies. Mistakes are found here, before any data is read."""
    if options.like is not None:
        options = options_like(options.like, options)
    _require_among(options, task=tuple(TASKS))
    _require_among(
        options, **TASKS[options.task].choices, kernel=KERNELS, bits=(8, 16), effort=tuple(EFFORTS)
    )
    for name in options.given():
        if (task := OPTIONS[name].task) not in (None, options.task):
            raise LufeError(
                f"{spelt(name)} does not apply to --task {options.task}",
                f"Leave it out, or give --task {task}",
            )
    _check_numbers(options)
    _check_recipe(options)
    Budget.of(options)
    cutting_of(options)
    return options


def read(
    source: Source,
    options: Options,
    *,
    y: Any = None,
    groups: Any = None,
    recordings: Any = None,
    test: Source | tuple[Source, Any] | None = None,
    unlabelled: Source | None = None,
) -> Data:
    """`y`, `groups` and `recordings` each name a column or hold one, in place of their flags."""
    options = settled(options)
    like, flags = options.like, signature(ReadOptions.of).parameters
    reading = ReadOptions.of(**{name: getattr(options, name) for name in flags}).as_for(like)
    y = _first(y, options.label, like and like.label_column)
    recordings = _first(recordings, options.recording, like and like.recording_column)
    table = training_rows(source, options, reading, y, _first(groups, options.group), recordings)
    test = _first(test, source if table.as_read.has_test_half else None)
    return Data(
        table,
        unseen_rows(test, table, reading, options.task),
        None if unlabelled is None else read_unlabelled(unlabelled, table, reading),
    )


def training_rows(
    source: Source, options: Options, reading: ReadOptions, y: Any, groups: Any, recordings: Any
) -> Table:
    labelling = labelling_for(options.task, options.normal)
    if options.sound:
        if _first(y, groups, recordings) is not None:
            raise LufeError("The labels of sounds come from their files", "Give path= or labels=")
        return read_sounds(Clips.required(source, reading, None), options, labelling)
    return from_arrays(
        source,
        y,
        groups=groups,
        recordings=recordings,
        ignore=options.ignore,
        privileged=options.privileged,
        labelling=labelling,
        options=reading,
    )


def unseen_rows(
    test: Source | tuple[Source, Any] | None, like: Table, reading: ReadOptions, task: str
) -> Table | None:
    if test is None:
        return None
    if isinstance(test, tuple | list) and len(test) == 2 and np.ndim(test[0]) == 2:
        return read_like(test[0], like, test[1], task, reading)
    return read_like(test, like, task=task, options=reading)


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def _require_among(options: Options, **choices: tuple[object, ...]) -> None:
    for name, known in choices.items():
        if (value := getattr(options, name)) is not None and value not in known:
            raise LufeError(
                f"--{name} cannot be {value!r}", f"Choose from {', '.join(map(str, known))}"
            )


def _check_numbers(options: Options) -> None:
    check_ranges(
        ("-k", options.k, 1, MAX_INPUTS),
        ("--centres", options.centres, 1, _MOST_CENTRES),
        ("--unsure-below", options.unsure_below, 0, 100),
        ("--seed", options.seed, 0, 2**32 - 1),
    )
    for name in "max_flash", "max_ram", "max_latency", "rate", "channels":
        if (limit := getattr(options, name)) is not None and not 0 < limit < math.inf:
            raise LufeError(f"{spelt(name)} cannot be {limit}", "Give a number above zero")
    if options.false_alarms is not None and not 0 < options.false_alarms <= 50:
        raise LufeError(
            f"--false-alarms cannot be {options.false_alarms}",
            "Give a percentage above 0 and up to 50, such as 1 or 0.1",
        )
    if options.jobs == 0:
        raise LufeError("--jobs cannot be 0", "Give a number of processes, or -1 for all cores")


def _check_recipe(options: Options) -> None:
    named = options if options.like is None else SearchRecord.of(options.like).recipe
    asked = [name for name in (named.learner, named.selector) if name in PRIVILEGED]
    if options.no_privileged and asked:
        raise LufeError(
            f"--no-privileged leaves out {asked[0]!r}, which learns from privileged features",
            "Drop that flag, or " + ("--like" if options.like else "choose another"),
        )
    if needs_cvxopt(named.learner):
        require_cvxopt(f"The learner {named.learner}")
    if options.kernel == "linear" and options.centres is not None:
        raise LufeError("A linear model has no centres", "Drop --centres, or use --kernel rbf")
