"""Small tables to compare on."""

import numpy as np
import pandas as pd

from lufe_edge.data.table import Table
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.settings import Procedure

QUICK = Procedure(folds=3, inner_folds=2, C=(0.1, 1.0), privileged_reg=(1.0,))


def table(rows=60, columns=8, signal=1.0, seed=0, classes=2, **fields):
    """The first three columns carry the class."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    values = random.normal(size=(rows, columns))
    values[:, :3] += signal * y[:, None]
    names = tuple(f"x{i}" for i in range(columns))
    return Table("table", names, values, np.array(list("abcdef"))[y], **fields)


def dataset(name="set", **options):
    return Dataset.of(name, table(**options))


def save(path, table, **more_columns):
    frame = pd.DataFrame(table.values, columns=table.names)
    frame.assign(**more_columns, label=table.labels).to_csv(path, index=False)
    return path
