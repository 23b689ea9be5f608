"""Made-up models and rows, for tests that need no training."""

import numpy as np

from lufe_edge.model import (
    Calibration,
    ClassHead,
    Columns,
    FloatLinear,
    FloatModel,
    FloatRbf,
    Model,
    Scaling,
    Signal,
)
from lufe_edge.model.conversion import Conversion, compand, expand
from lufe_edge.model.fronts.statistics import STATISTICS
from lufe_edge.model.heads.classes import score_count
from lufe_edge.training.quantise import quantise


def random_model(
    seed=0,
    *,
    k=6,
    n_classes=3,
    centres=0,
    bits=16,
    decision="votes",
    curved=True,
    names=None,
    classes=None,
) -> Model:
    """A calibrated model whose features are every other column of a table twice as wide."""
    rng = np.random.default_rng(seed)
    spread = 10 ** rng.uniform(-3, 3, k)
    knee = np.where(curved & (np.arange(k) % 3 == 2), 2 ** np.round(np.log2(spread)), 0)
    spread = np.where(knee > 0, 1, spread)
    scaling = Scaling(
        fill=rng.normal(size=k) * spread,
        knee=knee,
        centre=rng.normal(size=k) * spread,
        reach=4 * spread,
        scale=rng.uniform(0.5, 1.5, k) / spread / (np.sqrt(k) if centres else 1),
    )
    n_scores = score_count(decision, n_classes)
    weights = rng.normal(size=(n_scores, centres or k))
    places = {"centres": rng.normal(size=(centres, k)) / np.sqrt(k)} if centres else {}
    scorer = (FloatRbf if centres else FloatLinear)(
        **places,
        weights=weights - weights.mean(axis=1, keepdims=True) * (centres > 1),
        biases=rng.normal(size=n_scores) / 50,
    )
    floating = FloatModel(scaling=scaling, scorer=scorer)
    integer = quantise(floating, bits)
    n_curves = n_classes if bits == 8 else 1
    calibration = Calibration(
        shift=max(0, int(np.log2(integer.scorer.unit)) - 7),
        percent=np.linspace(40 - np.arange(n_curves) % 30, 99, 17, axis=1).astype(int).ravel(),
        n_curves=n_curves,
        unsure_below=50,
    )
    features = tuple(names or (f"x{2 * j}" for j in range(k)))
    return Model(
        columns=[name for j, kept in enumerate(features) for name in (kept, f"x{2 * j + 1}")],
        features=features,
        label_column="label",
        front=Columns(),
        conversion=integer.conversion,
        scorer=integer.scorer,
        head=ClassHead(
            classes=classes or [f"class{c}" for c in range(n_classes)],
            decision=decision,
            calibration=calibration,
        ),
        floating=floating,
    )


def random_signal_model(
    seed=0, *, window=20, hop=10, channels=3, statistics=None, curved=False, **shape
) -> Model:
    """A model on channels that run from -10 to 10, with one feature for each statistic."""
    rng = np.random.default_rng(seed)
    tracks = [(c,) for c in range(channels)] + [
        (c, c + 1, c + 2) for c in range(0, channels - 2, 3)
    ]
    if statistics is None:
        statistics = ["mean", "std", "min", "max", "range", "rms", "mean_abs", "mean_abs_diff"]
        statistics += ["max_abs_diff", "drift", "crossings", "turns", "corr"]
        statistics += [f"band{level}" for level in range(1, 6) if 2**level <= window]
    signal = Signal(
        channels=[f"acc{c // 3 or ''}_{'xyz'[c % 3]}" for c in range(channels)],
        conversion=Conversion(
            exponent=[12] * channels,
            curved=[0] * channels,
            offset=[0] * channels,
            span=[40960] * channels,
            gain=[13106] * channels,
            fill=np.resize([5, -7, 0], channels),
        ),
        window=window,
        hop=hop,
        features=[
            {
                "statistic": name,
                "tracks": [tracks[i] for i in np.resize(rng.permutation(len(tracks)), n)],
            }
            for name, n in ((name, STATISTICS[name].n_tracks) for name in statistics)
        ],
    )
    return model_on(signal, seed, curved=curved, **shape)


def model_on(signal, seed=0, *, curved=False, **shape) -> Model:
    """A model whose scaling suits the signal's features of `random_samples`."""
    samples = random_samples(signal.window + 40 * signal.hop, len(signal.channels), seed)
    seen = signal.windows(samples).features
    model = random_model(seed, k=len(signal.features), curved=False, **shape)
    knee = np.where(curved & (np.arange(len(signal.features)) % 2 == 0), 64.0, 0)
    seen = compand(seen.astype(float), knee)
    spread = seen.std(axis=0) + np.where(knee > 0, 0.1, 1)
    scaling = model.floating.scaling
    floating = model.floating.replace(
        scaling=scaling.replace(
            knee=knee,
            centre=seen.mean(axis=0),
            reach=4 * spread,
            scale=scaling.scale * scaling.reach / (4 * spread),
        )
    )
    integer = quantise(floating, model.bits)
    return model.replace(
        columns=signal.channels,
        front=signal,
        conversion=integer.conversion,
        scorer=integer.scorer,
        floating=floating,
    )


def random_samples(n, n_channels, seed=0):
    """Noise whose level and strength wander."""
    rng = np.random.default_rng(seed)
    wander = np.sin(np.arange(n)[:, None] / rng.uniform(5, 40, (2, 1, n_channels)))
    return 2 * wander[0] + (1.1 + wander[1]) * rng.normal(size=(n, n_channels))


def random_rows(model, n, seed=0) -> np.ndarray:
    """Ordinary values for `model.inputs`."""
    if model.front.keeps_samples:
        return random_samples(n, len(model.inputs), seed)
    scaling = model.floating.scaling
    draws = np.random.default_rng(seed).normal(size=(n, len(scaling.scale)))
    curved = scaling.centre + draws * scaling.reach / 4
    return np.where(scaling.knee > 0, expand(curved * (scaling.knee > 0)) * scaling.knee, curved)


def extreme_rows(model, n, seed=0) -> np.ndarray:
    """Ordinary values mixed with NaN, infinities, zeros, subnormals and arbitrary bit patterns."""
    rng = np.random.default_rng(seed)
    rows = random_rows(model, n, seed)
    special = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, 3.4e38, -3.4e38], rows.shape)
    with np.errstate(invalid="ignore"):
        arbitrary = rng.integers(0, 2**32, rows.shape, np.uint32).view(np.float32).astype(float)
    wildness = rng.uniform(size=rows.shape) / rng.uniform(size=(n, 1))
    return np.select([wildness < 0.2, wildness < 0.4], [special, arbitrary], rows)


def write_rows(path, model, rows):
    """Save rows of `model.inputs` as a CSV file, and return its path."""
    np.savetxt(path, rows, delimiter=",", header=",".join(model.inputs), comments="")
    return path
