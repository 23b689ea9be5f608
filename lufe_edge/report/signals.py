"""What training on raw samples adds to the result, in plain sentences."""

from lufe_edge.model import Signal
from lufe_edge.training import TrainingResult
from lufe_edge.training.signals import SignalResult


def signal_sentences(result: TrainingResult) -> list[str]:
    """None for a model of a feature table."""
    signal = result.model.front
    if not (isinstance(result, SignalResult) and isinstance(signal, Signal)):
        return []
    rate = f"{'an estimated' if result.fit.model.assumes_speed else 'at least'} "
    rate += f"{result.samples_per_second:,} samples a second"
    sentences = [
        f"It reads {', '.join(signal.channels)}, and answers every {signal.hop:,} samples from the "
        f"last {signal.window:,}. The {result.fit.board.name} sustains {rate}, not counting the "
        "time to read the sensors."
    ]
    if result.spare_channels:
        sentences.append(
            f"These can be left off the board: {', '.join(result.spare_channels)}.{_price(result)}"
        )
    return sentences


def _price(result: SignalResult) -> str:
    if result.unlimited is None:
        return ""
    ours, theirs = result.held_out.score, result.unlimited.score
    change = "costs" if ours <= theirs else "gains"
    return (
        f" That {change} {100 * abs(theirs - ours):.1f} points: {ours:.1%}, against {theirs:.1%} "
        "without --max-channels."
    )
