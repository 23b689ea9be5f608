"""What a model will cost, before it is trained or built: exact tables, and bounds for the rest.

`python benchmarks/bounds.py` checks the bounds against builds.
"""

from lufe_edge.codegen.cost.bound import FrontShape
from lufe_edge.codegen.cost.conversion import ConversionShape
from lufe_edge.codegen.cost.on_board import (
    Cost,
    Pace,
    SimulatedRun,
    firmware_bound,
    firmware_stack,
    model_bound,
    pace,
)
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
