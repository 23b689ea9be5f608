"""What training on raw samples adds to the result, in plain sentences."""

from lufe_edge.codegen.cost import Shape
from lufe_edge.codegen.cost.on_board import pace
from lufe_edge.data.timing import hertz
from lufe_edge.model import Signal
from lufe_edge.report.training.verdict import Scale
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.sources.copies import TRIALS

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
    if spare := [name for name in model.columns if name not in model.inputs]:
        sentences.append(f"These can be left off the board: {', '.join(spare)}.")
    return sentences


def change_sentences(result: TrainingResult, scale: Scale) -> list[str]:
    """How the score falls when the sensor is replaced or remounted."""
    if not result.measured.changed:
        return []
    *others, last = (
        f"{scale.score(scores.score)} with {CHANGES[name]}"
        for name, scores in result.measured.changed.items()
    )
    return [
        f"On the same windows, {scale.name} goes from "
        f"{scale.score(result.measured.scores.score)} to "
        f"{', '.join(others)}, and {last}."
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
