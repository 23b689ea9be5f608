"""Putting a fitted scorer and its head together as a model of a table's columns."""

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.model import Columns, FloatModel, Model
from lufe_edge.model.heads import AnyHead
from lufe_edge.training.quantise import Quantised


def assemble(
    table: Table, columns: Ints, floating: FloatModel, integer: Quantised, head: AnyHead
) -> Model:
    return Model(
        columns=table.columns,
        features=tuple(table.names[column] for column in columns),
        label_column=table.roles.label,
        group_column=table.roles.group,
        recording_column=table.roles.recording,
        front=Columns(),
        conversion=integer.conversion,
        scorer=integer.scorer,
        head=head,
        floating=floating,
    )
