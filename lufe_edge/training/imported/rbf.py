"""The function of an SVC or an SVR with an RBF kernel."""

from typing import Any, cast

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.model import Bits, FloatModel, FloatRbf, Scaling
from lufe_edge.model.rounding import nearest
from lufe_edge.model.scorers import MAX_SCORE, Rbf, largest
from lufe_edge.model.scorers.rbf import MAX_PEAK_BITS, score_bounds
from lufe_edge.training.imported.inputs import OutputScale, ScaledColumns, Spreads, dense
from lufe_edge.training.quantise import Quantised, quantise

SPREADS = Spreads(deviations=8, quartile_ranges=8)  # the support vectors mark the tails themselves
_KERNEL_FADES = 3.0  # this far from every centre the kernel is exp(-9), so clipping does no harm
_UNSEEN_REACH = 1.5  # in the kernel's widths, for an input that never varied in training
_WIDE = 64  # inputs; with more, steps are scarce, and one that saturates matters less
_PROBES = 256  # centres at which roundings are compared


def convert(
    svc: Any, inputs: ScaledColumns, output: OutputScale, bits: Bits
) -> tuple[FloatModel, Quantised]:
    vectors = inputs.support_vectors(svc)
    scaling = _scaling(inputs, vectors, svc._gamma)  # what gamma="scale" came to has no public name
    twin = FloatRbf(
        centres=(vectors - scaling.centre) * scaling.scale,
        weights=output.gain * _pair_weights(svc),
        biases=output.gain * svc.intercept_ + output.shift,
    )
    floating = FloatModel(scaling=scaling, scorer=twin)
    return floating, _rebalanced(quantise(floating, bits), twin, scaling)


def _scaling(inputs: ScaledColumns, vectors: Floats, gamma: float) -> Scaling:
    (low, high), scale = inputs.covering(vectors).ends(), inputs.gain * np.sqrt(gamma)
    spans = np.ptp(vectors, axis=0) * scale
    margin = min(_KERNEL_FADES, spans.max() / 2) if len(scale) > _WIDE else _KERNEL_FADES
    low = np.maximum(low, vectors.min(axis=0) - margin / scale)
    high = np.minimum(high, vectors.max(axis=0) + margin / scale)
    centre = (low + high) / 2
    reach = np.where(high > low, (high - low) / 2, 1 / scale)
    if not inputs.clipped:  # inputs share one step, so each can reach as far as the widest
        reach = np.where(spans > 0, reach * scale, _UNSEEN_REACH).max() / scale
    return Scaling(fill=centre, knee=0 * centre, centre=centre, reach=reach, scale=scale)


def _rebalanced(quantised: Quantised, twin: FloatRbf, scaling: Scaling) -> Quantised:
    """With a score's bits shared between the weights and the kernel as suits an SVC.

    Where classes overlap, most weights are exactly C. With C a whole number they lose nothing to
    rounding, and can spare bits for the kernel.
    """
    conversion, integer = quantised.conversion, cast("Rbf", quantised.scorer)
    size = np.abs(twin.weights).max()
    probes = twin.centres[:: len(twin.centres) // _PROBES + 1] / scaling.scale
    probes += scaling.centre
    exact = FloatModel(scaling=scaling, scorer=twin).scores(probes)
    inputs, _ = conversion.from_floats(probes)

    weights, candidates = twin.weights / size, [integer]
    for peak_bits in range(integer.kernel.peak_bits, MAX_PEAK_BITS + 1):
        kernel = integer.kernel.replace(peak_bits=peak_bits)
        biases = twin.biases / size * 2**peak_bits
        slack = score_bounds(0.5 * (weights != 0), np.ones_like(biases), peak_bits)
        room = (MAX_SCORE - 2 * slack) / score_bounds(weights, biases, peak_bits)
        if (whole := min(int(room.min()), largest(16))) > 0:
            rounded, unit = nearest(weights * whole), float(whole / size * 2**peak_bits)
            # The biases take up whatever error all rows share.
            best = (exact * unit - kernel.values(inputs) @ rounded.T).mean(axis=0)
            best = nearest(best.clip(biases * whole - slack, biases * whole + slack))
            candidates.append(
                integer.replace(kernel=kernel, weights=rounded, biases=best, unit=unit)
            )
    errors = [np.abs(each.scores(inputs) / each.unit - exact).mean() for each in candidates]
    return Quantised(conversion, candidates[np.argmin(errors)])


def _pair_weights(svc: Any) -> Floats:
    """One row for each pair of classes, from libsvm's one row for each *other* class."""
    packed = dense(svc.dual_coef_)
    if len(packed) == 1:  # two classes, or a regressor
        return packed
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    pairs = zip(*np.triu_indices(len(svc.classes_), 1), strict=True)
    return np.array([packed[j - 1] * (owner == i) + packed[i] * (owner == j) for i, j in pairs])
