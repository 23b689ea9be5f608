"""Every part and CPU has a cost, and the tables are counted exactly."""

import re
from typing import get_args

import numpy as np
import pytest

from lufe_edge.boards import Cpu
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape
from lufe_edge.device.run.batch import Job, bench
from tests.costs.varied import VARIED, varied_model
from tests.models import random_model
from tests.targets.tools import require_target


@pytest.mark.parametrize("kind", VARIED)
def test_every_kind_has_a_cost_on_every_cpu(kind):
    shape = Shape.of(varied_model(kind, 0))
    for cpu in get_args(Cpu):
        bound = shape.bound(cpu)
        assert min(bound.code, bound.stack) > 0
        assert 0 < shape.mean_time(cpu) <= bound.time + 1e-6


def test_an_unknown_cpu_is_an_error():
    with pytest.raises(LookupError, match="z80"):
        Shape.of(random_model()).bound("z80")


@pytest.mark.parametrize("part", ["front", "scorer", "head"])
def test_an_unknown_kind_of_part_is_an_error(part):
    model = random_model()
    novel = getattr(model, part).model_copy(update={"kind": "novel"})
    with pytest.raises(LookupError, match="novel"):
        Shape.of(model.model_copy(update={part: novel}))


@pytest.mark.slow
@pytest.mark.parametrize("kind", VARIED)
def test_table_bytes_are_what_the_compiler_counts(kind):
    """Of every array in the C but those that hold names."""
    require_target("native")
    model = varied_model(kind, 1).replace(updatable=False)
    headers = {name: text for name, text in c_sources(model).items() if name.endswith(".h")}
    arrays = re.findall(r"(?m)^static (?:const )?(?!char)\w+ (\w+)\[", headers["model_tables.h"])
    size = " + ".join(f"sizeof {array}" for array in arrays)
    size = size.replace("sizeof lufe_cuts", "sizeof lufe_cuts / sizeof *lufe_cuts * 8")  # on an AVR
    with bench("native", headers) as compiled:
        found = compiled.measure(Job(size, '#include "model_tables.h"'), np.zeros((1, 1)))
    assert found.values.tolist() == [Shape.of(model).table_bytes]


def test_models_of_one_shape_have_equal_tables_with_their_own_values():
    first, second = (random_model(seed, centres=4) for seed in (1, 2))
    tables, wider = Shape.of(first).tables, random_model(centres=5)
    assert tables == Shape.of(second).tables != Shape.of(wider).tables
    weights = next(table for table in tables if table.name == "lufe_weights")
    assert np.array_equal(weights.values(second), second.scorer.weights)
    with pytest.raises(ValueError, match="reshape"):
        weights.values(wider)
