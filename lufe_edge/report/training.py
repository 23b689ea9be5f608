"""A training run, for the terminal."""

import textwrap
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from lufe_edge.device.run.cost import model_cost
from lufe_edge.report.cost import cost_sentences, marked_size, marked_time
from lufe_edge.report.signals import signal_sentences
from lufe_edge.training.result import BoardFit, Candidate, TrainingResult

_MOST_NAMES = 64
_MOST_CANDIDATES = 10


def describe_training(result: TrainingResult) -> RenderableType:
    result = with_measured_cost(result)
    return Group(
        Text(_model(result), style="bold"),
        _paragraph(_features(result)),
        Text(),
        Text(f"{metric_name(result).capitalize()} on {result.held_out_by}", style="bold"),
        _accuracies(result),
        *map(_paragraph, _findings(result)),
        Text(),
        Text("Trade-off, by cross-validation (<= marks a bound)", style="bold"),
        _trade_off(result),
        Text(),
        *map(_paragraph, board_sentences(result.fit) + signal_sentences(result)),
    )


def with_measured_cost(result: TrainingResult) -> TrainingResult:
    """Training itself builds nothing, so that its model is the same with or without a compiler."""
    cost = model_cost(result.model, result.fit.board)
    return replace(result, fit=replace(result.fit, model=cost))


def metric_name(result: TrainingResult) -> str:
    return "balanced accuracy" if result.metric == "balanced" else "accuracy"


def privileged_sentence(result: TrainingResult) -> str:
    if (effect := result.privileged) is None:
        if result.learner in ("svm", "softmax") and result.n_privileged:
            return "Privileged learning was not measured: it was not asked for, or gave no model."
        return "Privileged learning was not measured: it needs features that are left out."
    return (
        f"Privileged learning {effect.verdict}: with {result.n_privileged:,} privileged features, "
        f"{effect.learner} scored {100 * effect.gain:+.1f} points against the plain SVM on these "
        f"rows (p = {effect.p_value:.2f}), and {100 * effect.validation_gain:+.1f} in validation."
    )


def board_sentences(fit: BoardFit) -> list[str]:
    firmware, board = fit.firmware, fit.board
    cost = cost_sentences(fit.model, board)
    if fit.misfit is not None:
        return [cost, f"It does not fit that board: {fit.misfit}. Name yours with --board."]
    return [
        cost,
        f"With the serial firmware it needs at most {firmware.flash:,} of {board.flash:,} bytes of "
        f"flash, and {firmware.ram:,} of {board.ram:,} of RAM.",
    ]


def _paragraph(text: str) -> Text:
    return Text(textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False))


def _kind(centres: int) -> str:
    return f"RBF, {centres} centres" if centres else "linear"


def _model(result: TrainingResult) -> str:
    model = result.model
    return (
        f"Model: {model.scorer.name}, {model.bits} bits, {len(model.classes)} classes, "
        f"learner {result.learner}"
    )


def _features(result: TrainingResult) -> str:
    features = result.model.features
    names = [name if name.isprintable() else repr(name) for name in features[:_MOST_NAMES]]
    more = f" and {len(features) - len(names):,} more" if len(features) > len(names) else ""
    return (
        f"Features ({len(features):,} of {result.n_features:,}, by {result.selector}): "
        f"{', '.join(names)}{more}"
    )


def _accuracies(result: TrainingResult) -> Table:
    table = Table.grid(
        Column(), Column(justify="right"), Column(), padding=(0, 0, 0, 2), pad_edge=True
    )
    low, high = result.held_out.interval
    plain = result.plain_svm
    table.add_row(
        "This model", f"{result.held_out.score:.1%}", f"95% interval {low:.1%} to {high:.1%}"
    )
    table.add_row(
        f"Plain SVM on the same {len(result.model.features):,} features",
        "collapsed" if plain is None else f"{plain.score:.1%}",
    )
    if (baseline := result.all_features_svm) is not None:
        table.add_row(f"SVM on all {result.n_features:,} features", f"{baseline.score:.1%}")
    return table


def _findings(result: TrainingResult) -> list[str]:
    findings = [
        privileged_sentence(result),
        f"The integer model agrees with the float model on {result.fidelity:.1%} of these rows.",
    ]
    if result.metric == "balanced":
        findings.insert(0, f"Plain accuracy is {result.model.training['accuracy']:.1%}.")
    if result.refitted:
        findings.append(f"The saved model was then trained the same way on {result.n_rows:,} rows.")
    return findings


def _trade_off(result: TrainingResult) -> Table:
    table = Table("", "Model", "Learner", box=None, padding=(0, 1, 0, 0), header_style="dim")
    time = "Latency (est.)" if result.fit.model.assumes_speed else "Latency"
    for heading in ("k", "Bits", "Flash", time, metric_name(result).capitalize()):
        table.add_column(heading, justify="right")
    for each in _thinned(result.trade_off):
        cost = result.fit.model if each.chosen else each.cost
        table.add_row(
            "*" if each.chosen else " ",
            _kind(each.centres),
            each.learner,
            str(each.k),
            f"{each.bits:>5}",
            f"{marked_size(cost.flash, cost):>10} B",
            f"{marked_time(cost):>12}",
            f"{each.score:>9.1%}",
            style="bold" if each.chosen else None,
        )
    return table


def _thinned(front: list[Candidate]) -> list[Candidate]:
    """Without the candidates that gain least over the one before."""
    front = list(front)
    while len(front) > _MOST_CANDIDATES:
        spare = (place for place in range(1, len(front)) if not front[place].chosen)
        del front[min(spare, key=lambda place: front[place].score - front[place - 1].score)]
    return front
