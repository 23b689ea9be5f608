"""The C against the Python model, through learning, storing and updating."""

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.updates import layout, update_bytes
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.model import records
from tests.adapt.models import with_everything_learnt
from tests.adapt.sequences import DAMAGED, KINDS, MISMATCHED, Op, Sequence, of_kind, random_sequence
from tests.link.fuzz import fuzz_records
from tests.models import random_model, random_rows
from tests.support import STRICT, require
from tests.targets.tools import require_target

pytestmark = pytest.mark.slow

CASES = [
    *((kind, "native", place % 2 == 0) for place, kind in enumerate(KINDS)),
    *((kind, "uno", kind != "votes") for kind in ("votes", "detector", "regressor")),
    ("votes", "esp32", True),
    ("rbf", "cortex-m4", True),
]


@pytest.mark.parametrize(("kind", "target", "updatable"), CASES)
def test_any_sequence_gives_the_hosts_answers(kind, target, updatable):
    """benchmarks/adapting.py runs every kind on every target."""
    require_target(target)
    models = [of_kind(kind, 1).replace(updatable=updatable), of_kind(kind, 2)]
    assert random_sequence(models, seed=len(kind), rounds=20).mismatches(target, STRICT) == []


def test_a_whole_update_is_refused_if_it_is_of_another_shape_or_out_of_range():
    require_target("native")
    model, other = of_kind("rbf"), of_kind("rbf", 2)
    sequence = Sequence(model.replace(updatable=True))
    renamed = other.replace(head=other.head.replace(classes=other.classes[::-1]))
    for wrong in renamed, other.replace(features=other.features[::-1]), of_kind("votes"):
        sequence.offer(Op.UPDATE, update_bytes(wrong), MISMATCHED)
    sequence.offer(Op.UPDATE, other.saved_learning(), MISMATCHED)

    record, start = records.Record.decode(update_bytes(other)), 0
    for table in layout(model).tables:
        start += table.count * table.element.size
        if table.limits:  # the last two bytes of a conversion are its gain
            width = min(table.element.size, 4)
            forged = record.contents[: start - width] + b"\xff" * width + record.contents[start:]
            sequence.offer(Op.UPDATE, records.Record(b"U", record.id, forged).encode(), DAMAGED)
    sequence.show(random_rows(model, 10))
    assert sequence.mismatches("native") == []


# For each cut: an older state, the old one, and then the new one, with the power failing at a byte.
POWER_CUT = """
#include <avr/eeprom.h>
#include "model.h"
static int16_t left;
static uint8_t get(size_t at) { return eeprom_read_byte((uint8_t *)at); }
static void set(size_t at, uint8_t byte) {
    if (left >= 0) eeprom_update_byte((uint8_t *)at, left-- == 0 ? (uint8_t)(at + byte) : byte);
}
static int cut(int16_t at) {
    const model_input_t q[MODEL_N_INPUTS] = {100};
    model_forget();
    for (int count = 1 + at % 2; count <= 3; count++) { /* so that both copies take a turn */
        model_learn_q(q, 0, 0);
        left = count == 3 ? at : 9999;
        model_store(get, set, 5);
    }
    model_forget();
    return model_recall(get, 5) == LUFE_TAKEN ? model_save()[6] + at % 2 : -1;
}
"""


def test_a_power_cut_at_any_byte_leaves_the_unos_old_state_or_its_new_one():
    require_target("uno")
    model = of_kind("two classes")
    size = len(model.saved_learning())
    with bench("uno", c_sources(model)) as compiled:
        cuts = np.arange(size + 2, dtype=np.int16)[:, None]
        counts = compiled.measure(Job("cut(row[0])", POWER_CUT), cuts).values.tolist()
    assert counts[:size] == [2] * size
    assert counts[size] in (2, 3)
    assert counts[size + 1] == 3


def test_a_short_fuzzing_run(tmp_path):
    require("clang")
    run = fuzz_records("window", tmp_path, "-runs=2000", "-seed=1")
    assert run.returncode == 0, run.stderr
    assert "Done 2000 runs" in run.stderr


def test_a_model_without_them_holds_none_of_their_c():
    plain, learning = c_sources(random_model()), c_sources(with_everything_learnt(of_kind("rbf")))
    assert {"lufe_record.h", "lufe_learnt.h"} <= learning.keys() - plain.keys()
    assert "lufe_update.h" not in learning
