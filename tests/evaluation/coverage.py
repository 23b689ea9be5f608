"""Does the interval that `train` reports hold the accuracy that its model has on new data?

Each kind of log is a function of a random generator. It draws the log's form, and returns a
function that records such a log, so that the model can be scored on many fresh ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import lufe_edge
from lufe_edge.data import from_arrays
from tests.evaluation.logs import wander
from tests.training.tables import train

FRESH_LOGS = 20


def frame(values, labels, **more):
    return pd.DataFrame(values).add_prefix("x").assign(**more, label=labels)


def drift(random):
    """Slow noise, and labels in long runs; half of the time with a clock."""
    run, n_runs = random.integers(20, 80), random.integers(6, 20)
    memory, n_classes = random.choice([0.9, 0.98, 0.995]), random.integers(2, 4)
    rows, hiss = np.arange(run * n_runs), random.choice([0, 0.5])
    clock = {"timestamp": 100 * rows} if random.random() < 0.5 else {}

    def record():
        values = wander(random, len(rows), 6, memory) + random.normal(0, hiss, (len(rows), 6))
        return frame(values, rows // run % n_classes, **clock)

    return record


def copies(random):
    """Noise, with each row several times over, exactly or nearly."""
    originals, times = random.integers(30, 120), random.integers(2, 7)
    jitter, columns = random.choice([0, 0.03]), random.integers(4, 16)

    def record():
        which = random.permutation(originals * times) % originals
        values = random.normal(size=(originals, columns))[which]
        return frame(values + random.normal(0, jitter, values.shape), which % 2)

    return record


def groups(random):
    """Noise round each subject's own level, in shuffled rows. A subject has one class."""
    subjects, each = random.integers(8, 40), random.integers(5, 20)

    def record():
        who = random.permutation(subjects * each) % subjects
        values = random.normal(size=(subjects, 6))[who] + random.normal(0, 0.5, (len(who), 6))
        return frame(values, who % 2, subject=who)

    return record


def identifiers(random):
    """Noise, beside a session's number and a counter whose names say nothing."""
    sessions, each = random.integers(8, 30), random.integers(5, 20)
    rows = np.arange(sessions * each)

    def record():
        labels = (random.permutation(sessions) % 2)[rows // each]
        start = random.integers(1000)
        values = random.normal(size=(len(rows), 4))
        return frame(values, labels, p=start + rows // each, q=start + 25 * rows)

    return record


def independent(random):
    """Real signal in independent rows; half of the time sorted by class."""
    rows, apart, in_order = (
        random.integers(60, 900),
        random.uniform(0.7, 2.5),
        random.random() < 0.5,
    )

    def record():
        labels = np.arange(rows) * 2 // rows if in_order else random.integers(0, 2, rows)
        values = random.normal(size=(rows, 5))
        values[:, :2] += apart * labels[:, None] * [0.8, 0.6]
        return frame(values, labels)

    return record


NOISE = drift, copies, groups, identifiers


@dataclass(frozen=True)
class Draw:
    reported: float
    truth: float
    covered: bool
    widening: float  # the interval's width, over the binomial one's


def draw(kind, seed, **options):
    record = kind(np.random.default_rng(seed))
    result = train(from_arrays(record()), seed=seed, **options)
    fresh = pd.concat([record() for _ in range(FRESH_LOGS)], ignore_index=True)
    truth = float(np.mean(lufe_edge.Model(result.model).predict(fresh) == fresh["label"]))
    scores = result.measured.scores
    low, high = scores.interval
    binomial = binomtest(int(scores.right.sum()), scores.n_rows).proportion_ci(method="wilson")
    return Draw(scores.score, truth, low <= truth <= high, (high - low) / np.ptp(binomial))
