"""The integer model against exact arithmetic written out afresh, and against hand-worked cases."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from lufe_edge.model import Calibration, Flag
from lufe_edge.model.conversion import Conversion, compand, expand
from lufe_edge.model.heads.classes import decide, margins
from lufe_edge.model.rounding import nearest, shift_down
from lufe_edge.model.scorers.rbf import RbfKernel, input_bound
from tests.models import extreme_rows, random_model, random_rows


def rounded(value):
    return int(math.copysign(math.floor(abs(value) + Fraction(1, 2)), value))


def one_input(**fields):
    usual = {"exponent": 0, "curved": 0, "offset": 0, "span": 100, "gain": 65535, "fill": 7}
    return Conversion(**{name: [value] for name, value in (usual | fields).items()})


def test_halves_round_away_from_zero():
    assert nearest(np.array([-2.5, -0.5, -0.49, 0.5, 1.5, 2.5])).tolist() == [-3, -1, 0, 1, 2, 3]
    assert shift_down(np.array([-6, -5, -2, 2, 5, 6]), 2).tolist() == [-2, -1, -1, 1, 1, 2]


@given(
    value=st.floats(width=32, allow_nan=False, allow_infinity=False) | st.integers(-9999, 9999),
    exponent=st.integers(-97, 120) | st.integers(-4, 12),
    curved=st.booleans(),
    offset=st.integers(-(2**29), 2**29) | st.integers(-50000, 50000),
    span=st.integers(0, 65535),
    gain=st.integers(0, 32767),
)
def test_conversion_is_exact(value, exponent, curved, offset, span, gain):
    size = abs(Fraction(value)) * Fraction(2) ** exponent
    doublings = 0
    while curved and size >= 2**14:
        size, doublings = size / 2, doublings + 1
    away = int(math.copysign(1, value)) * rounded(size + doublings * 2**13) - offset
    conversion = one_input(
        exponent=exponent, curved=int(curved), offset=offset, span=span, gain=gain, fill=0
    )

    inputs, flags = conversion.from_floats(np.array([[value]], dtype=float))

    assert inputs[0, 0] == rounded(Fraction(max(-span, min(span, away)) * gain, 2**16))
    assert flags[0] == (Flag.SATURATED if abs(away) > span else 0)


@pytest.mark.parametrize(
    ("value", "expected", "flags"),
    [
        (100, 100, 0),
        (101, 100, Flag.SATURATED),
        (-1e30, -100, Flag.SATURATED),
        (math.nan, 7, Flag.MISSING),
        (-math.inf, -100, Flag.SATURATED | Flag.INFINITE),
        (1e300, 100, Flag.SATURATED | Flag.INFINITE),  # no 32-bit float holds it
    ],
)
def test_unusual_values_are_flagged(value, expected, flags):
    inputs, raised = one_input().from_floats(np.array([[value]], dtype=float))
    assert (inputs[0, 0], raised[0]) == (expected, flags)


def test_the_curve_gains_one_for_each_doubling():
    values = np.array([0, 2, 4, 6, 8, 16, -24])
    assert compand(values, 4.0).tolist() == [0, 0.5, 1, 1.5, 2, 3, -3.5]
    assert (4 * expand(compand(values, 4.0))).tolist() == values.tolist()


@pytest.mark.parametrize(("rate", "peak_bits"), [(1, 14), (37, 14), (5000, 11)])
def test_the_kernel_is_within_two_steps_of_the_exponential(rate, peak_bits):
    kernel = RbfKernel(centres=[[0, 0]], rate=rate, peak_bits=peak_bits)
    inputs = np.linspace(0, 16383 / math.sqrt(rate), 3000).astype(int)[:, None] * [1, -1]
    exact = 2**peak_bits * 0.5 ** (rate * np.square(inputs).sum(axis=1) / 2**24)
    assert np.abs(kernel.values(inputs)[:, 0] - exact).max() < 2


@pytest.mark.parametrize("n_inputs", [1, 4, 5, 16, 300, 4096])
def test_no_distance_passes_32_bits(n_inputs):
    difference = 2 * input_bound(n_inputs)
    assert difference < 2**15
    assert n_inputs * difference**2 < 2**32


def test_ties_go_to_the_first_class():
    assert decide(np.array([[0], [1], [-1]]), "votes", 2).tolist() == [0, 1, 0]
    assert decide(np.array([[3, 9, 9], [4, 4, 4]]), "largest", 3).tolist() == [1, 0]
    # 1 beats 0, 0 beats 2, and 2 beats 1.
    assert decide(np.array([[5, -5, 5]]), "votes", 3).tolist() == [0]


def test_the_margin_is_the_lead_over_the_nearest_rival():
    assert margins(np.array([[9, 4, -7], [5, -5, 5]]), "votes", 3).tolist() == [7, 0]
    assert margins(np.array([[-3, 9, 2]]), "largest", 3).tolist() == [7]


def test_confidence_follows_its_line():
    calibration = Calibration(shift=2, percent=[50, 60, *[90] * 14, 99])
    found = calibration.confidence(np.array([0, 32, 64, 96, 1024, 2**32 - 1]), np.arange(6))
    assert found.tolist() == [50, 55, 60, 75, 99, 99]


def test_each_class_may_have_a_line_of_its_own():
    calibration = Calibration(shift=0, percent=[*range(80, 97), *range(0, 34, 2)], n_curves=2)
    found = calibration.confidence(np.array([0, 0, 24, 999, 999]), np.array([0, 1, 1, 0, 1]))
    assert found.tolist() == [80, 0, 3, 96, 32]


@pytest.mark.parametrize(("weight", "safe"), [(32766, True), (32767, False)])
def test_a_score_that_could_overflow_is_refused(weight, safe):
    scorer = random_model(k=3, n_classes=2).scorer
    # At inputs of -32768, the sum is (32767 + weight + 2) * 32768 + 32768.
    changes = {"weights": [[-32767, -weight, -2]], "biases": [32767]}
    if safe:
        assert scorer.replace(**changes).scores(np.full((1, 3), -32768))[0, 0] == 2**31 - 1
    else:
        with pytest.raises(ValidationError, match="a score can overflow"):
            scorer.replace(**changes)


@pytest.mark.parametrize(
    "shape", [{}, {"k": 200}, {"centres": 32}, {"centres": 500, "k": 30}, {"decision": "largest"}]
)
def test_sixteen_bits_keep_the_float_answers(shape):
    model = random_model(**shape)
    rows = np.vstack([random_rows(model, 1500), extreme_rows(model, 500)])
    answers, exact = model.answer(rows), model.answer(rows, use_float=True)
    assert len(set(exact.classes)) > 1
    assert np.mean(answers.classes == exact.classes) >= 0.995
