"""What an updatable build adds: tables in RAM, and single numbers that are no longer constants."""

from lufe_edge.codegen.cost.bound import Bound, ByCpu, Tables
from lufe_edge.codegen.tables import CONVERSION
from lufe_edge.model.records import ENVELOPE

HASH_SIZE = 16

_WIDER_CONVERSION = ByCpu(avr=2, plain=0, dsp=4)  # bytes, in the tuned layouts
_ALIGNMENT = ByCpu(avr=0, plain=3)  # bytes, before any member of the struct
# Every conversion allows for a curve, and an RBF kernel multiplies by its rate in plain C.
_CODE, _SLOWER = ByCpu(avr=600, plain=400), 0.3


def update_size(tables: Tables) -> int:
    trained = (table.count * table.element.size for table in tables if table.trained)
    return ENVELOPE + HASH_SIZE + sum(trained)


def updating_bound(tables: Tables, fixed: Bound, cpu: str) -> Bound:
    """`fixed` is the bound of the same model when it is not updatable."""
    n_conversions = sum(table.count for table in tables if table.element == CONVERSION)
    padding = n_conversions * _WIDER_CONVERSION[cpu] + len(tables) * _ALIGNMENT[cpu]
    state = update_size(tables) + padding - sum(table.size for table in tables if table.writable)
    return Bound(code=_CODE[cpu] + padding, state=state, stack=16, time=_SLOWER * fixed.time)
