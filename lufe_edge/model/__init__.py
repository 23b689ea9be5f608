"""The deployable model, its integer arithmetic (the reference for the C) and its file format."""

from lufe_edge.model.conversion import Conversion, Scaling
from lufe_edge.model.file import load, save
from lufe_edge.model.flags import Flag, flag_names
from lufe_edge.model.fronts import Columns, Events, Front, Signal, Sound
from lufe_edge.model.heads import Calibration, ClassHead, Head
from lufe_edge.model.model import Answers, FloatModel, Model
from lufe_edge.model.scorers import Bits, FloatLinear, FloatRbf, Scorer

__all__ = [
    "Answers",
    "Bits",
    "Calibration",
    "ClassHead",
    "Columns",
    "Conversion",
    "Events",
    "Flag",
    "FloatLinear",
    "FloatModel",
    "FloatRbf",
    "Front",
    "Head",
    "Model",
    "Scaling",
    "Scorer",
    "Signal",
    "Sound",
    "flag_names",
    "load",
    "save",
]
