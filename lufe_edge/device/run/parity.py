"""Parity: the C equals the integer model. Fidelity: the integer model follows the float one."""

from dataclasses import dataclass, replace

import numpy as np

from lufe_edge.arrays import Bools, Floats, Ints, Strings
from lufe_edge.device.link.client import connect
from lufe_edge.device.link.transport import DEFAULT_TIMEOUT
from lufe_edge.device.run.running import Costs, TargetRun, run_on
from lufe_edge.errors import LufeError
from lufe_edge.model import Answers, Model


@dataclass(frozen=True)
class FlashedBoard:
    """What a board on a port says of itself."""

    name: str | None  # these two are known only if `flash` built its firmware
    core: str | None
    microseconds: Floats  # for each answer, by its own clock


@dataclass(frozen=True)
class Verification:
    host: Answers
    device: Answers
    mismatches: dict[int, list[str]]  # by input row, the names of what differs
    float_agreement: float
    accuracy: float | None  # of the device's answers, on the rows that have a label
    costs: Costs | None
    board: FlashedBoard | None = None


def verify_target(
    target: str, model: Model, values: Floats, starts: Bools, labels: Strings | None = None
) -> Verification:
    """Run the generated C on one of `targets.TARGETS`."""
    _require_answers(model, values, starts)
    return judge(model, values, starts, labels, run_on(target, model, values, starts))


def verify_port(
    port: str,
    baud: int,
    model: Model,
    values: Floats,
    starts: Bools,
    labels: Strings | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verification:
    """Ask a flashed board."""
    _require_answers(model, values, starts)
    with connect(port, model, baud=baud, timeout=timeout) as device:
        answers = list(device.stream([(values, starts)], detail=True))
    run = TargetRun(device.gathered(answers), {}, None)
    verified = judge(device.model, values, starts, labels, run)
    microseconds = np.rint([1e6 * answer.seconds for answer in answers])
    board = FlashedBoard(device.welcome.board or None, device.welcome.core or None, microseconds)
    return replace(verified, board=board)


def judge(
    model: Model, values: Floats, starts: Bools, labels: Strings | None, run: TargetRun
) -> Verification:
    """Compare a device's answers, and what its other calls return, with the host's."""
    host, device = model.answer(values, starts), run.answers
    rows, in_host, in_device = np.intersect1d(host.rows, device.rows, return_indices=True)
    compared = *host.fields, "inputs", "scores"
    pairs = {name: (getattr(host, name), getattr(device, name)) for name in compared}
    unflagged = model.fields_of(host.inputs, host.scores, 0 * host.flags)  # as the _q calls are
    for call, (field, given) in run.other_calls.items():
        pairs[call] = (unflagged if call.endswith("_q") else host.fields)[field], given

    mismatches = {int(row): ["rows"] for row in np.setxor1d(host.rows, device.rows)}
    for name, (expected, actual) in pairs.items():
        differs = expected[in_host] != actual[in_device]
        for row in rows[differs.any(axis=1) if differs.ndim > 1 else differs]:
            mismatches.setdefault(int(row), []).append(name)

    agreement = model.head.agreement(
        host.fields, model.answer(values, starts, use_float=True).fields
    )
    accuracy = None
    if labels is not None:
        answered = {name: field[in_device] for name, field in device.fields.items()}
        accuracy = model.head.accuracy(answered, labels[rows])
        if accuracy and model.front.is_triggered:
            accuracy *= _share_answered(rows, starts, labels != "")
    return Verification(
        host, device, dict(sorted(mismatches.items())), agreement, accuracy, run.costs
    )


def _share_answered(rows: Ints, starts: Bools, has_label: Bools) -> float:
    """A labelled recording that started no event counts as one wrong answer, as in `evaluate`."""
    firsts = np.union1d([0], np.flatnonzero(starts))
    silent = np.setdiff1d(firsts, firsts[np.searchsorted(firsts, rows, side="right") - 1])
    return float(has_label[rows].sum() / has_label[np.append(rows, silent)].sum())


def _require_answers(model: Model, values: Floats, starts: Bools) -> None:
    feed = model.front.feed(values, starts)
    if not len(model.front.due(feed.values, feed.starts)):
        raise LufeError(
            f"The data has no {model.front.needed_for_an_answer}, so nothing would be checked",
            "Give more rows",
        )
