"""The generated C against the host, feature by feature."""

from itertools import product

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.window import shift_arguments, window_plan
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.model.fronts.window import MAX_WINDOW, STATISTICS
from tests.models import model_on, random_samples
from tests.support import SANITISED, STRICT
from tests.targets.parity import PROCESSORS
from tests.targets.tools import require_target
from tests.window.signals import (
    KERNELS,
    assert_c_agrees,
    drawn_features,
    feature,
    signal_of,
    straining,
)


def every_statistic(window, hop):
    rng = np.random.default_rng(window)
    names = [*STATISTICS, "power", "power", "mean", "corr", *KERNELS * 3]
    features = drawn_features(rng, names, window, hop=hop)
    return signal_of(features, window, hop, longest_gaps=(0, 2, 5) * (window % 2 == 0))


def with_gaps_and_breaks(window):
    rows = straining(window).astype(float)
    rng = np.random.default_rng(0)
    rows[rng.random(rows.shape) < 0.3 / window] = np.nan
    rows[window + 5 : window + 13] = np.nan
    rows[-2 * window, 0] = np.inf
    return rows, np.isin(np.arange(len(rows)), [window + 9, 9 * window + 1, 9 * window + 2])


@pytest.mark.slow
@pytest.mark.parametrize(("window", "hop"), [(100, 30), (2, 1), (33, 1), (300, 300)])
def test_every_statistic_with_sanitizers(window, hop):
    signal = every_statistic(window, hop)
    assert window_plan(signal).replays == (hop == 1)
    assert_c_agrees("native", signal, *with_gaps_and_breaks(window), flags=SANITISED + STRICT)


@pytest.mark.slow
@pytest.mark.parametrize("target", [*PROCESSORS[1:], "cortex-m0", "rv32"])
def test_every_statistic_on_each_kind_of_chip(target):
    require_target(target)
    assert_c_agrees(target, every_statistic(64, 48), *with_gaps_and_breaks(64))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno"])
def test_the_longest_windows_cannot_overflow(target):
    require_target(target)
    names = ["std", "rms", "log_std", "band5", "mean_abs_diff"]
    features = [feature(name) for name in names] + [
        feature("corr"),
        feature("power", bins=(256, 126, 128)),
    ]
    for name in ("slope", "relative_mean", "crest", "skewness", "kurtosis"):
        longest = STATISTICS[name].longest // (2 if name == "relative_mean" else 1)
        features += [
            feature(name, part=(at, at + longest)) for at in {0, (MAX_WINDOW - longest) // 2}
        ]
    for name, stride in product(KERNELS, (1, 255)):
        kernel = {"taps": (0, 1, 2), "stride": stride, "threshold": -1}
        features.append(feature(name, kernel=kernel))
    rows = straining(MAX_WINDOW)[: (12 if target == "native" else 4) * MAX_WINDOW]
    signal = signal_of(features, MAX_WINDOW, MAX_WINDOW)
    assert_c_agrees(target, signal, rows, flags=SANITISED * (target == "native"))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno"])
def test_single_bins_and_whole_frames_give_the_same_bits(target):
    require_target(target)
    few = [feature("power", bins=(128, 1, 1)), feature("power", (1,), bins=(256, 127, 128))]
    for features, routine in (
        (few, "lufe_add_to_bin"),
        (
            [*few, *(feature("power", (c,), bins=(128 << c, 2, 9)) for c in (0, 1))],
            "lufe_add_frame",
        ),
    ):
        signal = signal_of(features, 512, 256)
        names = {routine.name for routine in window_plan(signal).routines}
        assert names & {"lufe_add_to_bin", "lufe_add_frame"} == {routine}
        assert_c_agrees(target, signal, straining(200))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["native", "uno"])
def test_integer_readings_are_only_shifted(target):
    require_target(target)
    features = [feature(name, (c,)) for c in range(4) for name in ("mean", "drift")]
    conversion = {"exponent": [0, 3, -2, -9], "offset": [512, -9001, 8191, -20000]}
    signal = signal_of(features, 2, 2, channels=4, **conversion)
    ends = np.array([arguments[:2] for arguments in shift_arguments(signal.conversion)]).T
    near = np.vstack([np.repeat([end + step], 2, axis=0) for end in ends for step in range(-2, 3)])
    # One channel at a time, so that no flag hides another.
    middle = ends.sum(axis=0) // 2
    alone = [np.where(np.arange(4) == channel, near, middle) for channel in range(4)]
    within = np.random.default_rng(0).integers(*ends, (400, 4)) // 2 * 2
    extremes = np.repeat([[-(2**31)] * 4, [2**31 - 1] * 4], 2, axis=0)
    rows = np.vstack([*alone, within, within // 256 * 256, extremes])
    assert_c_agrees(target, signal, rows)


def test_a_sum_is_kept_once_for_all_features_and_windows():
    parts = [feature(name, part=(at, at + 25)) for name in ("mean", "std") for at in (0, 25, 75)]
    plan = window_plan(signal_of([feature("rms"), *parts], 100, 25))
    assert sorted(call.routine.name for call in plan.each) == [
        "lufe_add_sample_square",
        "lufe_add_to_sum",
    ]


@pytest.mark.slow
def test_one_model_follows_two_signals():
    model = model_on(every_statistic(20, 7))
    first, second = random_samples(200, 3, seed=1), random_samples(200, 3, seed=2)
    prelude = """
        #include <string.h>
        #include "model.h"
        static model_state_t states[2];
        static int turn;
        static void soil(void)
        {
            memset(&states[1], 0xa5, sizeof *states);
            model_state_reset(&states[1]);
        }
        static int follow(const float *sample)
        {
            model_state_t *const state = &states[turn++ % 2];
            return model_state_push(state, sample) ? model_state_result(state).confidence : -1;
        }
    """
    rows = np.stack([first, second], axis=1).reshape(-1, 3)
    with bench("native", c_sources(model)) as compiled:
        found = compiled.measure(Job("follow(row)", prelude, "soil()"), rows, np.arange(400) == 0)
    for answers, samples in zip(found.values.reshape(-1, 2).T, (first, second), strict=True):
        expected = model.answer(samples)
        assert np.array_equal(np.flatnonzero(answers >= 0), expected.rows)
        assert np.array_equal(answers[expected.rows], expected.confidence)
        assert len(set(expected.confidence)) > 3


@pytest.mark.slow
def test_a_queue_begins_afresh_after_a_loss():
    model = model_on(every_statistic(20, 7))
    samples = random_samples(200, 3)
    samples[[30, 101, 102], 1] = np.nan
    prelude = """
        #include "model.h"
        static model_slot_t slots[4];
        static model_queue_t queue = MODEL_QUEUE(slots);
        static model_state_t state;
        static int taken;
        static int follow(const float *sample)
        {
            int confidence = -1;
            const bool refused = !model_queue_put(&queue, sample);
            port_write((int32_t[]){refused, model_queue_lost(&queue)}, 8);
            taken++;
            while ((taken <= 90 || taken >= 95) && model_queue_take(&queue, &state))
                confidence = model_state_result(&state).confidence;
            return confidence;
        }
    """
    with bench("native", c_sources(model)) as compiled:
        found = compiled.measure(Job("follow(row)", prelude, extra_words=2), samples)
    # Samples 90 to 92 fill the queue while its reader is away.
    assert np.flatnonzero(found.extra[:, 0]).tolist() == [93, 94]
    assert found.extra[-1, 1] == 2
    expected = model.answer(np.delete(samples, [93, 94], axis=0), np.arange(198) == 93)
    assert np.array_equal(found.values[found.values >= 0], expected.confidence)
    assert np.flatnonzero(found.values >= 0)[-1] == expected.rows[-1] + 2
