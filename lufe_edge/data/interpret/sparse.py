"""A model's inputs in sparse data, whose columns have only numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lufe_edge.data.interpret.sources import IN_MEMORY
from lufe_edge.data.table import Table
from lufe_edge.data.words import counted, listed, position_name
from lufe_edge.errors import LufeError

Names = tuple[str, ...]


def matched_sparse(table: Table, inputs: Names, columns: Names) -> Table:
    """A column that no row mentions is all zeros."""
    from scipy.sparse import csr_array

    numbered_already = all(re.fullmatch(r"x\d+", name) for name in columns)
    names: Sequence[str] = table.names
    if table.source == IN_MEMORY and names == tuple(map(position_name, range(len(names)))):
        names = _matrix_columns(table, inputs, columns, numbered_already)
    elif not numbered_already and not set(inputs) <= set(names):
        if len(names) > len(columns):
            raise LufeError(
                f"{table.source} has {len(names):,} features, and training had {len(columns):,}",
                "Give data with the training data's columns",
            )
        names = columns[: len(names)]
    place_of = {name: place for place, name in enumerate(names)}
    values = csr_array(table.values, copy=True)
    values.resize(len(table), len(names) + 1)
    values = values[:, [place_of.get(name, len(names)) for name in inputs]]
    return replace(table, names=inputs, values=values)


def _matrix_columns(
    table: Table, inputs: Names, columns: Names, numbered_already: bool
) -> Sequence[str]:
    """A matrix states its width, so a wrong one is a mistake and not a run of zeros."""
    width = len(table.names)
    for names in (columns, inputs):
        if len(names) == width:
            return names
    if numbered_already and set(columns) <= set(table.names):  # training left some out
        return table.names
    raise LufeError(
        f"{table.source} has {counted(width, 'column')}",
        f"Give all {len(columns)} features in the training data's order, or only {listed(inputs)}",
    )
