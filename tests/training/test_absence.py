import numpy as np
import pytest

from lufe_edge.training.scaling import fit_scaling

CLASSES = np.arange(300) % 3


def readings(slope):
    return np.random.default_rng(0).normal(slope * CLASSES, 1)[:, None]


@pytest.mark.parametrize("slope", [-2, 2])
def test_gaps_that_tell_the_class_are_filled_past_the_end_where_readings_stop(slope):
    values = readings(slope)
    values[(CLASSES == 2) & (np.arange(300) < 200)] = np.nan
    fill = fit_scaling(values, CLASSES).fill[0]
    assert fill < np.nanmin(values) if slope < 0 else fill > np.nanmax(values)


def test_a_reading_that_never_varies_still_differs_from_its_gaps():
    scaling = fit_scaling(np.where(CLASSES == 2, np.nan, 1.0)[:, None], CLASSES)
    assert scaling.fill[0] != 1
    assert scaling.scale[0] > 0


def test_gaps_that_fall_anywhere_are_filled_with_the_median():
    values = np.tile(readings(2), 50)
    values[np.random.default_rng(1).random(values.shape) < 0.2] = np.nan
    np.testing.assert_allclose(fit_scaling(values, CLASSES).fill, np.nanmedian(values, axis=0))
