"""A model's generated C, run on a target: its answers and what they cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen import c_sources
from lufe_edge.device.build import fit
from lufe_edge.device.run.batch import Bench, Job, Measurement, bench
from lufe_edge.device.run.targets import find_target
from lufe_edge.model import Answers, Model

_NO_ANSWER = -1  # from a sample that completes no window

_AVR_START_UP = 256  # bytes of vectors and start-up code that even the smallest program has

PREDICT = Job("model_predict(row)")
PUSH = Job(f"model_push(row) ? model_result().label : {_NO_ANSWER}", restart="model_reset()")
_PREDICT_Q = Job("model_predict_q(row)")
_QUANTIZE = Job(
    "model_quantize(row, q), 0", '#include "model.h"\nstatic model_input_t q[MODEL_N_INPUTS];'
)


@dataclass(frozen=True)
class Costs:
    """Of model_predict, or a signal's model_push and model_result. Times are the worst row's."""

    flash_bytes: int
    ram_bytes: int  # static data and the deepest stack
    stack_bytes: int
    unit: Literal["cycles", "instructions"] | None  # None, with no times, where none are counted
    worst: int | None
    mean: float | None
    quantize: int | None  # model_quantize alone; None for a signal
    predict_q: int | None  # model_predict_q alone


@dataclass(frozen=True)
class Run:
    answers: Answers  # from model_classify, or model_result
    predictions: dict[str, Ints]  # the classes from each of the other calls, by its name
    costs: Costs | None  # None on this computer


def run_on(
    target: str,
    model: Model,
    values: Floats,
    starts: Bools | None = None,
    *,
    flags: Sequence[str] = (),
    sources: Mapping[str, str] | None = None,
) -> Run:
    """Run rows of `model.inputs` through the model's C, or through `sources` in its place.

    Raises `TooBig` if the target is a board that cannot hold the model and one row.
    """
    board = find_target(target).board
    if board:
        fit.check_avr_tables(model, board.flash, board.id)

    row_bytes = 4 * len(model.inputs)
    with bench(target, sources or c_sources(model), flags) as compiled:
        job, call = (PUSH, "model_push") if model.signal else (PREDICT, "model_predict")
        if board:  # on one row first, so that a refusal comes quickly
            trial = compiled.measure(job, values[:1])
            fit.check_ram((trial.ram_bytes or 0) + row_bytes, board.ram, board.id)
            fit.check_flash((trial.flash_bytes or 0) + _AVR_START_UP, board.flash, board.id)
        whole = compiled.measure(job, values, starts)
        if board:
            fit.check_ram((whole.ram_bytes or 0) + row_bytes, board.ram, board.id)

        answers = _answers(compiled, model, values, starts)
        from_inputs = compiled.measure(_PREDICT_Q, answers.inputs.astype(f"int{model.bits}"))
        timed = compiled.target.unit and not model.signal
        quantize = compiled.measure(_QUANTIZE, values) if timed else None

    predictions = {call: whole.values[answers.rows], "model_predict_q": from_inputs.values}
    if whole.flash_bytes is None or whole.ram_bytes is None or whole.stack_bytes is None:
        return Run(answers, predictions, None)
    costs = Costs(
        whole.flash_bytes,
        whole.ram_bytes,
        whole.stack_bytes,
        compiled.target.unit,
        worst=_worst(whole),
        mean=None if whole.counts is None or not len(values) else float(whole.counts.mean()),
        quantize=_worst(quantize),
        predict_q=_worst(from_inputs),
    )
    return Run(answers, predictions, costs)


def _answers(compiled: Bench, model: Model, values: Floats, starts: Bools | None) -> Answers:
    k, n_scores = len(model.features), len(model.integer.biases)
    restart = PUSH.restart if model.signal else ""
    job = Job("answer(row)", '#include "answer.h"', restart, extra_words=2 + k + n_scores)
    output = compiled.measure(job, values, starts)
    rows = np.flatnonzero(output.values != _NO_ANSWER)
    confidence, flags, inputs, scores = np.hsplit(output.extra[rows], [1, 2, 2 + k])
    return Answers(rows, output.values[rows], confidence[:, 0], flags[:, 0], inputs, scores)


def _worst(measurement: Measurement | None) -> int | None:
    if measurement is None or measurement.counts is None or not len(measurement.counts):
        return None
    return int(measurement.counts.max())
