"""The deployable model, its integer arithmetic (the reference for the C) and its file format."""

from lufe_edge.model.confidence import Calibration
from lufe_edge.model.file import FORMAT_VERSION, load, save
from lufe_edge.model.flags import Flag, flag_names
from lufe_edge.model.floating import FloatModel, Scaling
from lufe_edge.model.integer import Bits, IntegerModel
from lufe_edge.model.model import Answers, Model
from lufe_edge.model.signal import Signal

__all__ = [
    "FORMAT_VERSION",
    "Answers",
    "Bits",
    "Calibration",
    "Flag",
    "FloatModel",
    "IntegerModel",
    "Model",
    "Scaling",
    "Signal",
    "flag_names",
    "load",
    "save",
]
