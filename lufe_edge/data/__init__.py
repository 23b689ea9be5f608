"""Users' files, arrays and data frames in, one `Table` out."""

from lufe_edge.data.labelling import labelling_for
from lufe_edge.data.live import iter_inputs
from lufe_edge.data.matching import (
    read_columns,
    read_inputs,
    read_like,
    read_unlabelled,
    reading_as,
)
from lufe_edge.data.options import LabelsFile, Markers, ReadFlags, ReadOptions, Renames
from lufe_edge.data.sources import Source
from lufe_edge.data.table import AsRead, Clock, Roles, Table
from lufe_edge.data.training import from_arrays, read_table

__all__ = [
    "AsRead",
    "Clock",
    "LabelsFile",
    "Markers",
    "ReadFlags",
    "ReadOptions",
    "Renames",
    "Roles",
    "Source",
    "Table",
    "from_arrays",
    "iter_inputs",
    "labelling_for",
    "read_columns",
    "read_inputs",
    "read_like",
    "read_table",
    "read_unlabelled",
    "reading_as",
]
