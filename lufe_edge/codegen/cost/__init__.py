"""What a model will cost, before it is trained or built: exact tables, and bounds for the rest.

`python benchmarks/bounds.py` checks the bounds against builds.
"""

from lufe_edge.codegen.cost.conversion import ConversionShape
from lufe_edge.codegen.cost.on_board import (
    Cost,
    SimulatedRun,
    firmware_bound,
    firmware_stack,
    model_bound,
)
from lufe_edge.codegen.cost.parts import FrontShape
from lufe_edge.codegen.cost.queue import Pace, pace
from lufe_edge.codegen.cost.shape import Shape, front_shape

__all__ = [
    "ConversionShape",
    "Cost",
    "FrontShape",
    "Pace",
    "Shape",
    "SimulatedRun",
    "firmware_bound",
    "firmware_stack",
    "front_shape",
    "model_bound",
    "pace",
]
