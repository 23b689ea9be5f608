"""The levels beside scipy's, the listener beside what was played, and the C beside the host."""

import numpy as np
import pytest
from scipy.fft import rfft

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.parity import judge
from lufe_edge.device.run.running import run_on
from lufe_edge.model.fronts.bands import Bands
from tests.anomaly.models import as_detector, with_guard
from tests.sound.models import awkward, glide, in_a_row, sound_model
from tests.support import SANITISED, STRICT
from tests.targets.parity import PROCESSORS, checked_answers
from tests.targets.tools import require_target

MODEL = sound_model()


def exact_levels(samples, bands):
    """Of each band, and of the whole column. In floating point, by docs/model-file.md."""
    n, halves = bands.frame, samples.astype(int) // 2
    frames = np.diff(halves, prepend=halves[0])[: len(halves) // (2 * n) * 2 * n].reshape(-1, n)
    from_end = np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5
    window = np.sin(2 * np.pi * np.minimum(from_end, n / 4) / n) ** 2
    hertz = np.arange(n // 2 + 1) * bands.rate / n
    triangles = [np.interp(hertz, bands.edges[b : b + 3], [0, 1, 0]) for b in range(len(bands))]
    shares = np.column_stack([np.rint(16 * np.transpose(triangles)) / 16, np.ones(len(hertz))])
    energies = np.abs(rfft(frames * window) / n) ** 2 @ shares
    return np.hsplit(72 + 6 * np.log2(energies[0::2] + energies[1::2] + 1e-30), [len(bands)])


def at_full_scale(rate):
    """Square waves at every bin, their extremes, and noise, each for one column."""
    n = Bands(rate).frame
    waves = [np.cos(2 * np.pi * k * np.arange(2 * n) / n + k) for k in range(n // 2 + 1)]
    noise = np.random.default_rng(0).normal(size=20 * n)
    return np.where(np.concatenate([*waves, noise]) > 0, 32767, -32768)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_levels_are_within_a_decibel_and_a_half_of_scipys(rate):
    bands, rng = Bands(rate), np.random.default_rng(1)
    hiss = [np.rint(rng.normal(0, size, rate // 2)) for size in (3, 50, 5000)]
    for samples in *hiss, in_a_row([20000 * glide("up", 1, rate)], rate), at_full_scale(rate):
        exact, whole = exact_levels(samples, bands)
        counts = exact > whole.clip(min=90) - 80  # 40 dB
        assert np.abs(bands.levels(samples) - exact)[counts].max() <= 3


def test_each_sound_gets_one_answer_soon_after_its_end():
    sounds = [size * glide("up") for size in (600, 3000, 20000)]
    answers = MODEL.answer(in_a_row(sounds, gap=1)[:, None])
    starts = 1 + 1.4 * np.arange(3)
    assert answers.spans / 8000 == pytest.approx(np.c_[starts, starts + 0.4], abs=0.04)
    assert answers.rows / 8000 - starts - 0.4 == pytest.approx([0.3] * 3, abs=0.04)


def test_a_faint_sound_may_pause_for_longer_and_an_echo_delays_no_answer():
    syllable = 600 * glide("up", 0.2)
    faint = in_a_row([np.concatenate([syllable, np.zeros(2048), syllable])], gap=0.512)
    ringing = np.append(20000 * glide("high"), 1100 * glide("high", 0.6))
    assert len(MODEL.answer(faint[:, None])) == 1
    (row,) = MODEL.answer(in_a_row([ringing], noise=3)[:, None]).rows
    assert row / 8000 - 0.9 < 0.36


def test_features_ignore_loudness_speed_and_bias():
    def features(name, size=8000, seconds=0.4, bias=0):
        samples = in_a_row([size * glide(name, seconds)], noise=1) + bias
        found = MODEL.front.extract(
            samples[:, None], np.zeros(len(samples), bool), MODEL.conversion
        )
        return found.values[0, :-1]

    usual = features("up")
    apart = np.linalg.norm(features("down") - usual)
    for changed in {"size": 1000}, {"seconds": 0.6}, {"seconds": 1.9}, {"bias": 9000}:
        assert np.linalg.norm(features("up", **changed) - usual) < apart / 3, changed


def test_a_room_that_grows_louder_starts_nothing_and_is_still_listened_to():
    hiss = np.random.default_rng(0).normal(size=8000 * 12)
    samples = hiss * np.interp(np.arange(len(hiss)) / 8000, [0, 5, 6, 6.01], [20, 60, 60, 600])
    samples[80000:83200] += 9000 * glide("up")
    assert MODEL.answer(samples[:, None]).spans[:, 0] / 8000 == pytest.approx([10], abs=0.04)


def test_levels_get_the_answers_of_their_samples():
    samples = in_a_row([5000 * glide("up"), 5000 * glide("down")])
    of_samples, levels = MODEL.answer(samples[:, None]), MODEL.front.bands.levels(samples)
    assert np.array_equal(MODEL.answer(levels.astype(float)).inputs, of_samples.inputs)
    assert (len(of_samples), len(MODEL.answer(samples[:0, None]))) == (2, 0)


@pytest.mark.slow
@pytest.mark.parametrize("target", PROCESSORS[1:])
def test_the_c_answers_as_the_host_does(target):
    values, starts = awkward()
    if target != "uno":  # whose int is the narrowest; the sanitisers see every path too
        values = in_a_row([40000 * np.sign(glide("down", 0.2))], gap=0.3)[1200:, None]
        starts = starts[: len(values)]
    answers = checked_answers(target, sound_model(n_classes=2), values, starts)
    assert len(answers) == (6 if starts.any() else 1)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "kind"), [(8000, with_guard), (16000, as_detector)])
def test_full_scale_overflows_nothing(rate, kind):
    require_target("native")
    values, starts = awkward(rate)
    loudest = in_a_row(np.array_split(at_full_scale(rate), 3), rate, noise=0)
    values = np.vstack([loudest[:, None], values])
    starts = np.append(np.zeros(len(loudest), bool), starts)
    model = kind(sound_model(rate)).replace(updatable=rate == 8000)
    run = run_on("native", model, values, starts, flags=SANITISED + STRICT)
    assert judge(model, values, starts, None, run).mismatches == {}
    assert len(run.answers) >= 6


@pytest.mark.slow
def test_blocks_integers_and_the_queue_give_the_same_answers():
    require_target("native")
    samples = in_a_row([5000 * glide("up"), 5000 * glide("down")])[: 18 * 1000]
    prelude = """#include "model.h"
        static model_state_t by_block, by_queue;
        static model_slot_t slots[101];
        static model_queue_t queue = MODEL_QUEUE(slots);
        static int three_ways(const int16_t *row) {
            int32_t scores[3] = {0};
            model_input_t q[MODEL_N_INPUTS];
            const int16_t *block = row;
            size_t count = 100;
            while (model_state_push_block(&by_block, &block, &count)) {
                model_state_window_q(&by_block, q);
                model_scores_q(q, 0, 1, scores);
            }
            for (int i = 0; i < 100; i++) {
                const int32_t sample = row[i];
                model_queue_put_sample(&queue, row[i]);
                if (!model_push_int(&sample)) continue;
                model_window_q(q);
                model_scores_q(q, 0, 1, scores + 1);
            }
            model_queue_put_sample(&queue, 12345);
            while (model_queue_take(&queue, &by_queue)) {
                model_state_window_q(&by_queue, q);
                model_scores_q(q, 0, 1, scores + 2);
            }
            port_write(scores, sizeof scores);
            return model_queue_lost(&queue);
        }"""
    with bench("native", c_sources(MODEL), SANITISED) as compiled:
        job = Job("three_ways(row)", prelude, extra_words=3)
        found = compiled.measure(job, samples.astype(np.int16).reshape(-1, 100))
    host = MODEL.answer(samples[:, None])
    assert np.flatnonzero(found.extra.any(axis=1)).tolist() == (host.rows // 100).tolist()
    assert found.extra[host.rows // 100].T.tolist() == [host.scores[:, 0].tolist()] * 3
    assert found.values[-1] == len(found.values)
