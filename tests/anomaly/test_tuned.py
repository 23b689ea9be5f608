"""The AVR's assembly for centres gives the host's bits, at each length where its loops change."""

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.model.scorers.base import largest
from tests.anomaly.models import as_detector
from tests.models import random_model
from tests.targets.tools import require_target

PRELUDE = """
#include "model.h"
static int scored(const model_input_t *q)
{
    int32_t scores[2];
    model_scores_q(q, 0, 2, scores);
    port_write(scores, sizeof scores);
    return 0;
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "bits", "place_bits", "level"),
    [
        (1, 8, 8, "-Os"),
        (7, 16, 8, "-Og"),
        (6, 16, 16, "-O1"),
        (253, 8, 8, "-O2"),
        (255, 16, 8, "-Os"),
        (259, 16, 8, "-Os"),
        (515, 16, 16, "-Os"),
    ],
)
def test_the_scores_are_the_hosts(k, bits, place_bits, level):
    require_target("mega")
    rng, top = np.random.default_rng(k), largest(bits)
    model = as_detector(random_model(k=k, bits=bits))
    varied = model.scorer.replace(
        place_bits=place_bits,
        scale=rng.integers(2**16, size=k),
        centres=rng.integers(2**place_bits, size=(3, k)),
    )
    furthest = varied.replace(scale=np.full(k, 2**16 - 1), centres=np.zeros((1, k), int))
    inputs = np.vstack([rng.integers(-top, top + 1, (30, k)), [[top] * k, [-top] * k]])
    for scorer in varied, furthest:
        with bench("mega", c_sources(model.replace(scorer=scorer)), [level]) as compiled:
            job = Job("scored(row)", PRELUDE, extra_words=2)
            found = compiled.measure(job, inputs.astype(f"int{bits}"))
        assert np.array_equal(found.extra, scorer.scores(inputs))
