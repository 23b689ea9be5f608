"""From the user's data to a search that is ready to run: its columns, features, task and folds."""

import logging
from dataclasses import replace
from typing import NamedTuple

from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.progress import quietly
from lufe_edge.training.budget import Budget
from lufe_edge.training.columns import unfit_for_floats, without
from lufe_edge.training.examples import Examples
from lufe_edge.training.lengths import Lengths
from lufe_edge.training.like import columns_like, features_like
from lufe_edge.training.options import AUTO, Options
from lufe_edge.training.partition import Partition, partition
from lufe_edge.training.record import SearchRecord
from lufe_edge.training.request import Data
from lufe_edge.training.sources.choice import featured, holds_samples
from lufe_edge.training.tasks import TASKS
from lufe_edge.training.trainer import Setup
from lufe_edge.training.unlabelled import new_rows

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    readings: Data  # as the device would be given them
    features: Table  # the candidates, of the training readings
    setup: Setup  # before its source has chosen anything
    parts: Partition
    lengths: Lengths | None  # where the window was chosen from the training readings


class Afresh(NamedTuple):
    setup: Setup  # before its source has chosen anything
    train: Examples
    test: Examples


def prepare(data: Data, options: Options, earlier: Model | None) -> Prepared:
    """Samples are cut as `earlier`'s were. Only `options.like` fixes the features too."""
    like, kind, lost = options.like, TASKS[options.task], unfit_for_floats(data.table)

    def trimmed(rows: Table) -> Table:
        return without(rows, lost) if like is None else columns_like(like, without(rows, lost))

    is_signal = holds_samples(data.table, options, earlier)
    readings, options = kind.prepared(trimmed(data.table), options, is_signal=is_signal)
    lengths = None
    if options.window == AUTO and not options.events:
        lengths = Lengths.of(readings, options, kind)
        options = replace(options, window=lengths.announced())
    source, table, readings = featured(readings, options, kind.needs, earlier)
    if not len(source.selectable):
        raise LufeError(
            f"Every feature of {table.source} is privileged", "Mark fewer with --privileged"
        )
    test = test_readings = unlabelled = None
    if data.test is data.table:
        test, test_readings = table, readings
    elif data.test is not None:
        source, test, test_readings = source.including(trimmed(data.test))
    if data.unlabelled is not None and _has_teacher(options):
        source, more, _ = source.including(trimmed(data.unlabelled))
        unlabelled = new_rows(
            more, table, test, source.effort(options.effort).search_rows, source.bank.unit
        )
    elif earlier is not None and SearchRecord.of(earlier).had_unlabelled:
        log.warning("That model also learnt from unlabelled rows, so it may score lower without")
    task = kind.of(table, options)
    setup = Setup(
        task,
        replace(options, metric=task.metric, other=source.bank.unanswered_class),
        Budget.of(options, source.bank.sample_rate),
        source,
        None if like is None else features_like(like, source),
        unlabelled,
    )
    parts = partition(table, test, setup)
    return Prepared(Data(readings, test_readings), table, setup, parts, lengths)


def cut_afresh(
    lengths: Lengths | None, setup: Setup, train: Examples, test: Examples
) -> Afresh | None:
    """Both sides in other windows, if `train` alone would have led --window auto to those."""
    window = setup.options.window_length
    if not (lengths and window and (other := lengths.chosen_without(window, train, test))):
        return None
    window, seen, unseen = other
    options = replace(setup.options, window=window)
    try:
        with quietly():
            _, _, own, parts, _ = prepare(Data(seen, unseen), options, None)
    except LufeError:  # too little is left for that window, so it could not have been taken
        return None
    assert parts.held_out is not None
    # The task is the whole run's, so that a class has one number in every fold.
    rows, tested = (setup.task.examples(each.table) for each in (parts.seen, parts.held_out))
    return Afresh(replace(own, task=setup.task), rows, tested.sample(len(test), options.seed))


def _has_teacher(options: Options) -> bool:
    if "taught" not in TASKS[options.task].choices["learner"]:
        raise LufeError(
            f"--unlabelled does not apply to --task {options.task}, which has no teacher",
            "Leave it out. To learn what is normal from those rows, give them as DATA",
        )
    if options.like is None:
        can_serve = not {options.selector, options.learner}.isdisjoint({None, "taught"})
    else:
        can_serve = SearchRecord.of(options.like).recipe.learner == "taught"
    return can_serve and not options.no_privileged
