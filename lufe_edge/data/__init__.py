"""Users' files, arrays and data frames in, one `Table` out."""

from lufe_edge.data.interpret.label.labelling import labelling_for
from lufe_edge.data.interpret.live import iter_inputs
from lufe_edge.data.interpret.matching import read_inputs, read_like, read_unlabelled
from lufe_edge.data.interpret.sources import Source
from lufe_edge.data.interpret.training import from_arrays, read_table
from lufe_edge.data.read.options import LabelsFile, Markers, ReadFlags, ReadOptions, Renames
from lufe_edge.data.table import Clock, Table

__all__ = [
    "Clock",
    "LabelsFile",
    "Markers",
    "ReadFlags",
    "ReadOptions",
    "Renames",
    "Source",
    "Table",
    "from_arrays",
    "iter_inputs",
    "labelling_for",
    "read_inputs",
    "read_like",
    "read_table",
    "read_unlabelled",
]
