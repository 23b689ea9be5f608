"""The ways into training, for tables and signals alike."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import JsonValue

from lufe_edge.codegen.cost import Shape
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.reliance import warn_of_drifting_input
from lufe_edge.model import Model
from lufe_edge.model.fronts.window import MAX_CHANNELS
from lufe_edge.progress import Progress, silent
from lufe_edge.threads import one_thread
from lufe_edge.training.columns import (
    unfit_for_floats,
    warn_of_unread_alarms,
    warn_of_wild_values,
    without,
)
from lufe_edge.training.cutting import Cutting
from lufe_edge.training.earlier.like import columns_like, options_like, warn_of_changes
from lufe_edge.training.figures import with_final_figures
from lufe_edge.training.guard import with_guard
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.pipeline import Keep, train_table
from lufe_edge.training.result import BoardFit, TrainingResult
from lufe_edge.training.search.budget import Budget
from lufe_edge.training.signals.pipeline import WindowedSamples, train_signal, windowed
from lufe_edge.training.signals.rates import at_one_rate, like_training
from lufe_edge.training.signals.windowing import Windowing
from lufe_edge.training.tasks import TASKS
from lufe_edge.training.unlabelled import is_usable

log = logging.getLogger(__name__)

_SHORTEST_RECORDING = 8


def train_model(
    table: Table,
    options: TrainingOptions,
    cutting: Cutting | None = None,
    *,
    test: Table | None = None,
    unlabelled: Table | None = None,
    like: Model | None = None,
    progress: Progress = silent,
    keep: Keep | None = None,
) -> TrainingResult:
    """With `cutting` the table's rows are samples; without, they are features already.

    With `like` there is no search: that model's recipe, inputs and windows are used again.
    """
    options = replace(options, has_unlabelled=unlabelled is not None)
    if like is not None:
        options, cutting = options_like(like, options, cutting)
    if unlabelled is not None and not is_usable(unlabelled, options):
        options, unlabelled = replace(options, has_unlabelled=False), None
    lost = unfit_for_floats(table)

    def trimmed(rows: Table) -> Table:
        return without(rows, lost) if like is None else columns_like(like, without(rows, lost))

    table, test, unlabelled = (
        trimmed(table),
        test and trimmed(test),
        unlabelled and trimmed(unlabelled),
    )
    is_signal = cutting is not None or (like is None and table.window is not None)
    table, options = TASKS[options.task].prepared(table, options, is_signal=is_signal)
    windowing = None
    if is_signal:
        (table, rate), asked = at_one_rate(table, options.rate), options.rate
        at_that_rate = partial(like_training, rate=rate, resample=asked is not None)
        test, unlabelled = test and at_that_rate(test), unlabelled and at_that_rate(unlabelled)
        options, windowing = (
            replace(options, rate=rate),
            (cutting or Windowing.of_examples(table)).settled(table),
        )
    elif table.as_read.wav_bits and like is None:
        raise LufeError(
            f"{table.source} holds sound, and a single sample says nothing of it",
            "Give --window with the number of samples for each answer, such as --window 256; or "
            "--events, if each file holds one short sound",
        )
    elif options.rate is not None or options.no_copies:
        raise LufeError("--rate and --no-copies apply to raw samples", "Add --window, or drop them")

    def as_read(model: Model) -> Model:
        kept: list[JsonValue] = [name for name in model.inputs if name in table.roles.kept]
        return model.replace(
            training=model.training | ({"kept": kept} if kept else {}),
            gap_markers=table.as_read.gap_markers,
            line_channels=table.as_read.line_channels,
            wav_bits=table.as_read.wav_bits,
            path_pattern=table.as_read.path_pattern,
            renames=table.as_read.renames,
        )

    keep_as_read = keep and (lambda model: keep(as_read(model)))
    if windowing is not None:
        result = train_signal(table, options, windowing, test, unlabelled, progress, keep_as_read)
    else:
        if _looks_like_recordings(table):
            log.info(f"The rows come in runs of one label each. {_advice_on_signals(table)}")
        result = train_table(
            table, options, test=test, unlabelled=unlabelled, progress=progress, keep=keep_as_read
        )
    task = TASKS[options.task].of(table, replace(options, metric=result.metric))
    strata = task.examples(table).splitter.strata
    warn_of_wild_values(table, result.model.inputs, strata)
    warn_of_unread_alarms(table, result.model.inputs)
    warn_of_drifting_input(result.model, table)
    if like is not None:
        warn_of_changes(like, result.model)
    model, budget = as_read(result.model), Budget.of(options)
    if options.wants_guard:
        usual = (
            table if windowing is None else windowing.for_guard(table, model.front, options.seed)
        )
        strata = task.examples(usual).splitter.strata
        with one_thread():
            model = with_guard(model, usual, strata, budget, options.seed)
    budget.check_build(model)
    result = replace(
        result,
        model=model,
        fit=BoardFit.of(Shape.of(model), budget),
        answers_per_second=model.front.answer_rate(table.rate),
    )
    return with_final_figures(result, task, table, test)


def feature_windows(samples: Table, windowing: Windowing) -> WindowedSamples:
    """As `train` would make them, with a column for each feature of the bank, and no copies."""
    samples, rate = at_one_rate(samples, None)
    return windowed(samples, TrainingOptions(rate=rate, no_copies=True), windowing, silent)


def _advice_on_signals(table: Table) -> str:
    samples = "If they are raw samples, give --window"
    windows = "If each line is a whole window, give --channels"
    if len(table.names) > MAX_CHANNELS:
        return windows
    return f"{samples}. {windows}" if len(table.names) >= 2 * _SHORTEST_RECORDING else samples


def _looks_like_recordings(table: Table) -> bool:
    if table.groups is not None or table.roles.recording is not None:
        return False
    count = 0 if table.recordings is None else len(np.unique(table.recordings))
    return 1 < count == table.starts().sum() <= len(table) / _SHORTEST_RECORDING
