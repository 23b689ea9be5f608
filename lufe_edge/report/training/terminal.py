"""A training run, for the terminal."""

import textwrap

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from lufe_edge.data.words import counted, quoted
from lufe_edge.report.adapting import training_sentences
from lufe_edge.report.inspection import marked_size, marked_time
from lufe_edge.report.signals import (
    battery_section,
    change_sentences,
    sensor_words,
    signal_sentences,
    turned_sentences,
)
from lufe_edge.report.training import common
from lufe_edge.report.training.tasks import verdict_of
from lufe_edge.report.training.verdict import Scale, Verdict
from lufe_edge.training.adapter import EXAMPLES
from lufe_edge.training.result import BoardFit, Candidate, TrainingResult

_MOST_NAMES = 64
_MOST_CANDIDATES = 10


def describe_training(result: TrainingResult, *, verbose: bool = False) -> RenderableType:
    """A few lines; if `verbose`, the evidence comes before them."""
    verdict = verdict_of(result)
    lines = [
        *turned_sentences(result, verdict.scale),
        *verdict.findings,
        *_other_sounds(result),
        _reads(result, verdict),
        *common.privileged_sentences(result),
        *training_sentences(result.model, result.adapted, EXAMPLES),
        _fit(result.fit),
    ]
    return Group(
        *(_evidence(common.with_measured_cost(result), verdict) if verbose else ()),
        Text(verdict.headline, "bold"),
        *(Text(warning, "bold yellow") for warning in verdict.warnings),
        *map(Text, lines),
    )


def _other_sounds(result: TrainingResult) -> list[str]:
    other, options = result.options.other, result.options
    sentences = [] if other is None else [f"The class {quoted(other)} gets no answer."]
    if options.false_accepts is not None:
        threshold = result.model.head.facts()["unsure_below"]
        sentences.append(f"For --false-accepts, an answer is unsure below {threshold}% confidence.")
        sentences.append("Sounds unlike those recorded will pass more often than asked.")
    elif other is not None and not options.unsure_below:
        sentences.append("To let fewer such sounds pass for commands, give --false-accepts.")
    return [" ".join(sentences)] if sentences else []


def _reads(result: TrainingResult, verdict: Verdict) -> str:
    model, n_features, baseline = result.model, result.search.n_features, result.measured.baseline
    sentence = f"It reads {len(model.features):,} of {counted(n_features, 'feature')}"
    sentence += sensor_words(result)
    if baseline is None:
        return f"{sentence}."
    score = verdict.scale.score(baseline.score)
    return f"{sentence}. An {verdict.svm} on all {n_features:,} gets {score}."


def _fit(fit: BoardFit) -> str:
    board, firmware = fit.board, fit.firmware
    if fit.misfit is not None:
        return f"It does not fit the {board.name}: {fit.misfit}. Name your board with --board."
    time = f"{'about ' * fit.model.assumes_speed}{fit.model.milliseconds:.3g} ms an answer"
    return (
        f"It fits the {board.name}: {firmware.flash:,} of {board.flash:,} bytes of flash, "
        f"{firmware.ram:,} of {board.ram:,} of RAM, {time}, at worst."
    )


def _evidence(result: TrainingResult, verdict: Verdict) -> list[RenderableType]:
    findings = [
        *common.method_sentences(result),
        *verdict.remarks,
        *change_sentences(result, verdict.scale),
        f"The integer model agrees with the float model on "
        f"{result.measured.fidelity:.1%} of these rows.",
        *common.guard_sentences(result.model),
        *common.board_sentences(result.fit),
        *signal_sentences(result),
    ]
    battery = battery_section(result, verdict.scale)
    return [
        Text("\nTrade-off, by cross-validation (<= marks a bound)", style="bold"),
        _trade_off(result, verdict.scale),
        Text(),
        _paragraph(_model(result, verdict), "bold"),
        _paragraph(_features(result)),
        *map(_paragraph, findings),
        *([Text(f"\n{battery.as_text()}")] if battery else []),
        Text(),
    ]


def _paragraph(text: str, style: str = "") -> Text:
    return Text(textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False), style)


def _model(result: TrainingResult, verdict: Verdict) -> str:
    model = result.model
    return (
        f"Model: {model.scorer.name}, {model.bits} bits, {verdict.answers}, "
        f"learner {result.search.recipe.learner}"
    )


def _features(result: TrainingResult) -> str:
    features = result.model.features
    names = [name if name.isprintable() else repr(name) for name in features[:_MOST_NAMES]]
    more = f" and {len(features) - len(names):,} more" if len(features) > len(names) else ""
    return (
        f"Features ({len(features):,} of {result.search.n_features:,}, "
        f"by {result.search.recipe.selector}): "
        f"{', '.join(names)}{more}"
    )


def _trade_off(result: TrainingResult, scale: Scale) -> Table:
    table = Table("", "Model", "Learner", box=None, padding=(0, 1, 0, 0), header_style="dim")
    time = "Latency (est.)" if result.fit.model.assumes_speed else "Latency"
    for heading in ("k", "Bits", "Flash", time, scale.heading):
        table.add_column(heading, justify="right")
    for each in _thinned(result.search.trade_off):
        cost = result.fit.model if each.chosen else each.cost
        table.add_row(
            "*" if each.chosen else " ",
            each.size,
            each.recipe.learner,
            str(each.recipe.k),
            f"{each.recipe.bits:>5}",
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
