"""What training on raw samples adds to the result, in plain sentences."""

import math

from lufe_edge.codegen.cost import Shape, model_bound
from lufe_edge.codegen.cost.on_board import pace
from lufe_edge.data.timing import hertz
from lufe_edge.data.words import counted, listed
from lufe_edge.model import Signal
from lufe_edge.report.tables import Section
from lufe_edge.report.training.verdict import Scale
from lufe_edge.training.result import Saving, TrainingResult
from lufe_edge.training.sources.copies import TRIALS
from lufe_edge.training.sources.sensors import read_by, sensors_of

_USUAL_RATE, _MOST_NAMED = 100, 4
_SHARES = {1: "full", 2: "half", 4: "quarter"}
CHANGES = {
    "gain": f"each channel's gain off by {TRIALS['gain'].gain:.0%}",
    "offset": f"each channel's zero off by {TRIALS['offset'].offset:.0%} of its spread",
    "timing": f"the signal shifted and stretched by {TRIALS['timing'].timing:.0%} of a window",
    "turning": "the device turned any way round",
}


def signal_sentences(result: TrainingResult) -> list[str]:
    """None for a model of a feature table."""
    model = result.model
    if not isinstance(model.front, Signal):
        return []
    sentences = [f"{_reading(model.front)} {_keeping_up(result, model.front)}"]
    sensors = sensors_of(model.columns, are_channels=True)
    if spare := [name for name in sensors if name not in read_by(model.inputs, sensors)]:
        sentences.append(f"These can be left off the board: {', '.join(spare)}.")
    return sentences


def sensor_words(result: TrainingResult) -> str:
    """To end a sentence on the features. Of a table, only if the user counts its sensors."""
    model, is_asked = result.model, result.options.max_sensors is not None
    if not (model.front.keeps_samples or is_asked):
        return ""
    used = read_by(model.inputs, sensors_of(model.columns, are_channels=model.front.keeps_samples))
    return f", from {counted(len(used), 'sensor')}" + f" ({listed(used)})" * is_asked


def turned_sentences(result: TrainingResult, scale: Scale) -> list[str]:
    """Where the device may be worn any way round, this is the figure that the user will see."""
    turned = result.measured.changed.get("turning")
    if turned is None or not result.options.any_orientation:
        return []
    return [f"With {CHANGES['turning']}, {scale.name} is {scale.score(turned.score)}."]


def battery_section(result: TrainingResult, scale: Scale) -> Section | None:
    """Each row has its interval, and none is called better than the model's own."""
    if not (savings := result.battery.savings):
        return None
    front, board = result.model.front, result.fit.board
    known = front.sample_rate if front.keeps_samples else result.answers_per_second

    def row(saving: Saving) -> list[str]:
        rate, (low, high) = (known or _USUAL_RATE) / saving.divisor, saving.scores.interval
        if front.keeps_samples:
            busy = pace(saving.shape, board, rate).load
        else:
            busy = model_bound(saving.shape, board).milliseconds * rate / 1000
        names = ", ".join(saving.sensors)
        return [
            names if len(saving.sensors) <= _MOST_NAMED else counted(len(saving.sensors), "sensor"),
            hertz(rate) if known else _SHARES[saving.divisor],
            scale.score(saving.scores.score),
            f"{scale.score(low)} to {scale.score(high)}" if math.isfinite(low) else "",
            f"{100 * busy:.2g}%" if busy < 0.1 else f"{busy:.0%}",
        ]

    assumed = f", if the full rate is {hertz(_USUAL_RATE)}" * (not known)
    return Section(
        "What a battery would want",
        ["Sensors", "Rate", scale.heading, "95% interval", "Busy"],
        list(map(row, savings)),
        f"The first row is this model, and the others are its recipe with less to read. All are "
        f"by cross-validation.\nA score within the first row's interval shows neither a loss nor a "
        f"gain.\nBusy is the most of its time that the {board.name} would work{assumed}.",
    )


def change_sentences(result: TrainingResult, scale: Scale) -> list[str]:
    """How the score falls when the sensor is replaced or remounted."""
    if not result.measured.changed:
        return []
    *others, last = (
        f"{scale.score(scores.score)} with {CHANGES[name]}"
        for name, scores in result.measured.changed.items()
    )
    can_turn = "turning" in result.measured.changed and not result.options.any_orientation
    return [
        f"On the same windows, {scale.name} goes from "
        f"{scale.score(result.measured.scores.score)} to "
        f"{', '.join([*others, 'and ' * bool(others) + last])}."
        + " If it may be worn that way, give --any-orientation."
        * can_turn
    ]


def _reading(signal: Signal) -> str:
    channels = ", ".join(signal.channels)
    if signal.rate is None:
        return (
            f"It reads {channels}, and answers {signal.timing_words}. Give --rate to have the "
            "model remember its sample rate."
        )
    return f"It reads {channels} at {hertz(signal.rate)}, and answers {signal.timing_words}."


def _keeping_up(result: TrainingResult, signal: Signal) -> str:
    board, cost = result.fit.board, result.fit.model
    polled = int(1000 / cost.milliseconds)
    sentence = (
        f"The {board.name} sustains {'an estimated' if cost.assumes_speed else 'at least'} "
        f"{polled:,} samples a second, not counting the time to read the sensors."
    )
    if signal.rate is None or signal.rate <= polled:
        return sentence
    queued = pace(Shape.of(result.model), board, signal.rate)
    if queued.slots is None:
        return f"{sentence} That is too few, even with a queue."
    return (
        f"{sentence} It keeps up with {hertz(signal.rate)} if an interrupt queues integers in "
        f"{queued.slots} slots, and is then busy for up to {queued.load:.0%} of the time."
    )
