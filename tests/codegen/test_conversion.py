"""Each path of the conversion, in simulators: equal to Python for any value, and quick."""

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from tests.models import extreme_rows, random_model
from tests.targets.tools import require_target

NARROW = 2**23 - 2 - 32767  # the largest offset that an AVR keeps in three bytes, at this span
EXPONENTS = [-97, 120, -20, -9, -1, 0, 3, 7, 8, 15, 22, 30]
PRELUDE = """
#include "model.h"
static model_input_t q[MODEL_N_INPUTS];
static inline int with_inputs(int flags) {
    for (int i = 0; i < MODEL_N_INPUTS; i++) { int32_t word = q[i]; port_write(&word, 4); }
    return flags;
}"""


def model_with(k, *, exponent, curved, offset):
    model = random_model(k=k, n_classes=2)
    fields = {"exponent": exponent, "curved": curved, "offset": offset}
    fields |= {"span": [32767], "gain": [65535, 32768], "fill": [-7, 300]}
    conversion = model.conversion.replace(
        **{name: np.resize(values, k) for name, values in fields.items()}
    )
    return model.replace(conversion=conversion)


def floats_of_every_exponent():
    """With the mantissas that round up, round down and carry."""
    mantissas = [0, 1, 0x1FF, 0x200, 0x3FFFFF, 0x400000, 0x7FFDFF, 0x7FFE00, 0x7FFFFF]
    bits = (np.arange(512, dtype=np.uint32)[:, None] << 23) | np.array(mantissas, np.uint32)
    with np.errstate(invalid="ignore"):
        return bits.view(np.float32).astype(float).reshape(-1, 1)


def integers_of_every_length():
    sizes = (np.array([0x80000000, 0x80020000, 0xC0000001, 0xFFFFFFFF])[:, None]) >> np.arange(33)
    return np.concatenate([sizes, -sizes]).clip(-(2**31), 2**31 - 1).reshape(-1, 1)


def across_the_ranges(conversion):
    """Each input's ends and a little past them, and half steps on both sides of its centre."""
    low, high = np.transpose([conversion.range(i) for i in range(len(conversion))])
    shares = np.concatenate([np.linspace(-0.02, 1.02, 105), 0.5 + np.arange(-8, 9) / 131068])
    return low + (high - low) * shares[:, None]


def assert_as_python(target, model, floats, integers, flags=()):
    require_target(target)
    conversion = model.conversion
    with bench(target, c_sources(model), flags) as compiled:
        for call, rows, (inputs, raised) in [
            ("model_convert", floats, conversion.from_floats(floats)),
            ("model_convert_int", integers.astype(np.int32), conversion.from_integers(integers)),
        ]:
            job = Job(f"with_inputs({call}(row, q))", PRELUDE, extra_words=len(conversion))
            found = compiled.measure(job, rows)
            assert np.array_equal(found.extra, inputs)
            assert np.array_equal(found.values, raised)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "curved", "far"),
    [
        ("uno", 0, NARROW),
        ("uno", 1, NARROW),
        ("uno", 1, 2**29),
        ("cortex-m4", 0, 2**29),
        ("cortex-m4", 1, 2**29),
        ("native", 1, 2**29),
    ],
)
def test_every_kind_of_value(target, curved, far):
    model = model_with(
        26,
        exponent=[*EXPONENTS, *EXPONENTS, 0, 3],
        curved=[0] * 12 + [curved] * 12 + [0, 0],
        offset=[0, 0, 30_000, -70_000] * 6 + [far, -far],
    )
    assert model.conversion.wide == (far > NARROW)
    within = across_the_ranges(model.conversion)
    floats = np.vstack([within, floats_of_every_exponent().repeat(26, axis=1)])
    whole = within.round().clip(-(2**31), 2**31 - 1).astype(np.int64)
    integers = np.vstack([whole, integers_of_every_length().repeat(26, axis=1)])
    assert_as_python(target, model, floats, integers)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "k", "flags"),
    [
        ("mega", 256, ["-O2"]),  # the AVR's counter has one byte
        ("mega", 257, ["-Og"]),
        ("uno", 3, ["-O3", "-flto", "-fno-omit-frame-pointer"]),
        ("cortex-m4", 3, ["-Og", "-fno-omit-frame-pointer", "-ffixed-r9"]),
    ],
)
def test_any_count_under_other_compiler_options(target, k, flags):
    model = random_model(k=k, n_classes=2, bits=8)
    integers = np.random.default_rng(0).integers(-300, 300, (5, k))
    assert_as_python(target, model, extreme_rows(model, 5), integers, flags)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "offset", "most"), [("uno", 0, 110), ("uno", 2**29, 125), ("cortex-m4", 0, 25)]
)
def test_no_float_takes_longer_than_promised(target, offset, most):
    """The simulators count exactly, so this is no timed test. The figure includes the call."""
    require_target(target)
    model = model_with(32, exponent=[0], curved=[0] * 16 + [1] * 16, offset=[offset, 30_000])
    values = np.vstack([floats_of_every_exponent()[::9], [[offset + 64], [offset - 64], [np.nan]]])
    with bench(target, c_sources(model)) as compiled:
        job = Job("model_convert(row, q)", PRELUDE)
        assert compiled.measure(job, values.repeat(32, axis=1)).counts.max() <= most * 32
