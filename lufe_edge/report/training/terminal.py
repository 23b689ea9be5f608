"""A training run, for the terminal."""

import textwrap

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from lufe_edge.report.cost import marked_size, marked_time
from lufe_edge.report.signals import change_sentences, signal_sentences
from lufe_edge.report.training import common
from lufe_edge.report.training.tasks import verdict_of
from lufe_edge.report.training.verdict import Scale, Verdict
from lufe_edge.training.result import Candidate, TrainingResult

_MOST_NAMES = 64
_MOST_CANDIDATES = 10


def describe_training(result: TrainingResult) -> RenderableType:
    result = common.with_measured_cost(result)
    verdict = verdict_of(result)
    findings = [
        *verdict.remarks,
        *change_sentences(result, verdict.scale),
        *common.privileged_sentences(result, verdict),
        f"The integer model agrees with the float model on {result.fidelity:.1%} of these rows.",
        *common.guard_sentences(result.model),
    ]
    return Group(
        _paragraph(_model(result, verdict), "bold"),
        _paragraph(_features(result)),
        Text(),
        _paragraph(verdict.headline, "bold"),
        *(_paragraph(warning, "bold yellow") for warning in verdict.warnings),
        *map(_paragraph, common.method_sentences(result)),
        _scores(result, verdict),
        *map(_paragraph, filter(None, findings)),
        Text(),
        Text("Trade-off, by cross-validation (<= marks a bound)", style="bold"),
        _trade_off(result, verdict.scale),
        Text(),
        *map(_paragraph, common.board_sentences(result.fit)),
        *map(_paragraph, signal_sentences(result, verdict.scale)),
    )


def _paragraph(text: str, style: str = "") -> Text:
    return Text(textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False), style)


def _model(result: TrainingResult, verdict: Verdict) -> str:
    model = result.model
    return (
        f"Model: {model.scorer.name}, {model.bits} bits, {verdict.answers}, "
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


def _scores(result: TrainingResult, verdict: Verdict) -> Table:
    table = Table.grid(Column(), Column(justify="right"), padding=(0, 0, 0, 2), pad_edge=True)
    for name, score in (
        (f"{verdict.scale.heading} of this model", result.held_out.score),
        *common.references(result, verdict),
    ):
        table.add_row(name, verdict.scale.score(score))
    return table


def _trade_off(result: TrainingResult, scale: Scale) -> Table:
    table = Table("", "Model", "Learner", box=None, padding=(0, 1, 0, 0), header_style="dim")
    time = "Latency (est.)" if result.fit.model.assumes_speed else "Latency"
    for heading in ("k", "Bits", "Flash", time, scale.heading):
        table.add_column(heading, justify="right")
    for each in _thinned(result.trade_off):
        cost = result.fit.model if each.chosen else each.cost
        table.add_row(
            "*" if each.chosen else " ",
            each.size,
            each.learner,
            str(each.k),
            f"{each.bits:>5}",
            f"{marked_size(cost.flash, cost):>10} B",
            f"{marked_time(cost):>12}",
            f"{scale.score(each.score):>9}",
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
