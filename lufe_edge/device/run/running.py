"""A model's generated C, run on a target: its answers and what they cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import CYCLES_PER_UNIT
from lufe_edge.device.build import fit
from lufe_edge.device.heads import HeadInterface, interface_of
from lufe_edge.device.run.batch import EXTRA_MARK, Bench, Job, JobResult, bench
from lufe_edge.device.run.targets import Target, find_target
from lufe_edge.model import Answers, Model

_NO_ANSWER = -1  # from a sample that completes no window

_AVR_START_UP = 256  # bytes of vectors and start-up code that even the smallest program has

_RESET = "model_reset()"
QUANTIZE = Job(
    "model_quantize(row, q), 0", '#include "model.h"\nstatic model_input_t q[MODEL_N_INPUTS];'
)


@dataclass(frozen=True)
class Costs:
    """Measured on the given rows, apart from `bound`. A single time is the slowest row's."""

    calls: str  # the C functions that they cover
    flash_bytes: int
    ram_bytes: int  # static data and the deepest stack
    stack_bytes: int
    unit: Literal["cycles", "instructions"] | None  # None, with no times, where none are counted
    worst: int | None
    bound: int | None  # on the time of any row at all
    mean: float | None
    quantize: int | None  # model_quantize alone; None for a signal
    predict_q: int | None  # model_predict_q alone


@dataclass(frozen=True)
class TargetRun:
    answers: Answers  # from model_classify or its like, or from model_result
    other_calls: dict[str, tuple[str, Ints]]  # by name: the field that each returns, and its values
    costs: Costs | None  # None on this computer


def usual_job(model: Model) -> Job:
    """The calls whose cost is the model's: those that the exported examples make for an answer."""
    head = interface_of(model)
    first = head.fields[0]
    if model.front.keeps_samples:
        answer = first.as_integer(f"model_result().{first.member}")
        call = f"model_push(row) ? {answer} : {_NO_ANSWER}"
        return Job(call, restart=_RESET, result=head.plain_type)
    return _first_field(head, f"{head.row_call}(row, NULL).{first.member}")


def plain_job(model: Model) -> Job:
    """The cheapest call from raw values to the first field, with no confidence or guard."""
    if model.front.keeps_samples:
        return usual_job(model)
    return _first_field(interface_of(model), "model_predict(row)")


def time_bound(shape: Shape, target: Target) -> int:
    """On the time of `usual_job` for any row, in the unit that the target counts."""
    scale = CYCLES_PER_UNIT[target.cpu] if target.unit == "cycles" else 1
    return math.ceil(shape.bound(target.cpu).time * scale)


def run_on(
    target: str,
    model: Model,
    values: Floats,
    starts: Bools | None = None,
    *,
    flags: Sequence[str] = (),
    sources: Mapping[str, str] | None = None,
) -> TargetRun:
    """Run rows of `model.inputs` through the model's C, or through `sources` in its place.

    Raises `TooBig` if the target is a board that cannot hold the model and one row.
    """
    board = find_target(target).board
    if board:
        fit.check_avr_tables(model, board.flash, board.id)

    feed = model.front.feed(values, np.zeros(len(values), bool) if starts is None else starts)
    values, starts, row_bytes = feed.values, feed.starts, 4 * len(model.inputs)
    with bench(target, sources or c_sources(model), flags) as compiled:
        job = usual_job(model)
        if board:  # on one row first, so that a refusal comes quickly
            trial = compiled.measure(job, values[:1])
            fit.check_ram((trial.ram_bytes or 0) + row_bytes, board.ram, board.id)
            fit.check_flash((trial.flash_bytes or 0) + _AVR_START_UP, board.flash, board.id)
        whole = compiled.measure(job, values, starts)
        if board:
            fit.check_ram((whole.ram_bytes or 0) + row_bytes, board.ram, board.id)

        answers = answers_of(compiled, model, values, starts)
        head, inputs = interface_of(model), answers.inputs.astype(f"int{model.bits}")
        from_inputs = compiled.measure(_first_field(head, "model_predict_q(row)"), inputs)
        if model.front.keeps_samples:
            given = {"model_push": whole.values[answers.rows]}
        else:
            given = {"model_predict": compiled.measure(plain_job(model), values).values}
        given["model_predict_q"] = from_inputs.values
        other_calls = {call: (head.names[0], field) for call, field in given.items()}
        timed = compiled.target.unit and not model.front.keeps_samples
        quantize = compiled.measure(QUANTIZE, values) if timed else None

    answers = replace(answers, rows=feed.sources[answers.rows])
    if whole.flash_bytes is None or whole.ram_bytes is None or whole.stack_bytes is None:
        return TargetRun(answers, other_calls, None)
    shape = Shape.of(model)
    costs = Costs(
        shape.calls,
        whole.flash_bytes,
        whole.ram_bytes,
        whole.stack_bytes,
        compiled.target.unit,
        worst=_worst(whole),
        bound=time_bound(shape, compiled.target) if compiled.target.unit else None,
        mean=None if whole.counts is None or not len(values) else float(whole.counts.mean()),
        quantize=_worst(quantize),
        predict_q=_worst(from_inputs),
    )
    return TargetRun(answers, other_calls, costs)


def _first_field(head: HeadInterface, call: str) -> Job:
    return Job(head.fields[0].as_integer(call), result=head.plain_type)


def answers_of(compiled: Bench, model: Model, values: Floats, starts: Bools | None) -> Answers:
    head = interface_of(model)
    members = (f"(int32_t){field.as_integer(f'r.{field.member}')}" for field in head.fields)
    prelude = (
        f"#define ANSWER_MARK INT32_C({EXTRA_MARK})",
        f"#define ANSWER_TYPE {head.result_type}",
        f"#define ANSWER_ROW {head.row_call}",
        f"#define ANSWER_FIELDS(r) {', '.join(members)}",
        '#include "answer.h"',
    )
    widths = len(head.fields), len(model.features), model.scorer.n_scores
    restart = usual_job(model).restart
    job = Job("answer(row)", "\n".join(prelude), restart, sum(widths), marks_extra=True)
    output = compiled.measure(job, values, starts)
    rows = np.flatnonzero(output.values)
    fields, inputs, scores = np.hsplit(output.extra, np.cumsum(widths[:-1]))
    return Answers(rows, dict(zip(head.names, fields.T, strict=True)), inputs, scores)


def _worst(measurement: JobResult | None) -> int | None:
    if measurement is None or measurement.counts is None or not len(measurement.counts):
        return None
    return int(measurement.counts.max())
