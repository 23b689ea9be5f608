"""The quick way from integer readings to samples, for channels whose step is a power of two."""

from lufe_edge.model import Conversion
from lufe_edge.model.conversion import MAX_GAIN

_LARGEST = 2**31 - 2**17  # leaves a 32-bit reading room to be rounded
_MOST_BITS = 15  # the C shifts up in 16 bits


def shift_arguments(conversion: Conversion) -> list[tuple[int, ...]]:
    """Those of lufe_shift_int for each channel, or none if any channel needs the general way."""
    fields = conversion.exponent.tolist(), conversion.offset.tolist(), conversion.span.tolist()
    channels = [
        (_lowest(offset - span, bits), -_lowest(-offset - span, bits), bits, offset, span)
        for bits, offset, span in zip(*fields, strict=True)
    ]
    suits = all(
        max(-lowest, highest, lowest, -highest) <= _LARGEST and abs(exponent) <= _MOST_BITS
        for lowest, highest, exponent, _, _ in channels
    )
    return list(channels) if suits and (conversion.gain == MAX_GAIN).all() else []


def _lowest(fixed: int, exponent: int) -> int:
    """The lowest reading that gives at least `fixed`, when halves are rounded away from zero."""
    if exponent >= 0:
        return -(-fixed >> exponent)
    return (fixed << -exponent) - (1 << (-exponent - 1)) + (fixed <= 0)
