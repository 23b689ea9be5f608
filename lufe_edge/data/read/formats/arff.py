"""Weka's ARFF."""

import re

import numpy as np

from lufe_edge.data.read import limits
from lufe_edge.data.read.cells import TEXT
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet, typed_sheet
from lufe_edge.data.read.text import Text

_ARFF = re.compile(r"\s*(%.*\s+)*+@relation\b", re.IGNORECASE)
# Read as strings, cells keep their spelling. The parser has no dates, and cuts 1.5 to an integer.
_ARFF_TYPE = re.compile(
    r"""^(@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(?:date|integer|numeric|real)\b.*""", re.I
)


def is_arff(text: Text) -> bool:
    return bool(_ARFF.match(text.content))


def read_arff(text: Text) -> Sheet:
    import arff

    with parsing(text.source, "ARFF"):
        lines = (line.strip().replace("\t", " ") for line in text.lines())
        lines = (_ARFF_TYPE.sub(r"\1string", line) for line in lines)
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        names = [name for name, _ in content["attributes"]]
        limits.check_shape(text.n_lines - len(names), len(names), text.source)
        rows = []
        try:
            for row in content["data"]:
                rows.append(np.array(["" if cell is None else cell for cell in row], dtype=TEXT))
        except arff.ArffException as error:
            error.line = len(rows) + 1
            raise ValueError(f"after @data, {error}") from error
    return typed_sheet(text.source, names, list(np.array(rows, dtype=TEXT).T))
