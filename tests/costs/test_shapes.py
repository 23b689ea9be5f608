"""Every part and CPU has a cost, and the tables are counted exactly."""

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


@pytest.mark.parametrize(("bits", "centres"), [(8, 0), (16, 0), (8, 5), (16, 5)])
def test_table_bytes_are_what_the_compiler_counts(bits, centres):
    require_target("native")
    model = random_model(k=7, n_classes=4, bits=bits, centres=centres)
    tables = ["conversions", "weights", "biases", "percent", *["centres"] * bool(centres)]
    size = " + ".join(f"sizeof lufe_{table}" for table in tables)
    headers = {name: text for name, text in c_sources(model).items() if name.endswith(".h")}
    with bench("native", headers) as compiled:
        found = compiled.measure(Job(size, '#include "model_tables.h"'), np.zeros((1, 1)))
    assert found.values.tolist() == [Shape.of(model).table_bytes]
