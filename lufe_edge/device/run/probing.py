"""Rows that lead a model's C down its slow paths, made from the model alone."""

import numpy as np

from lufe_edge.arrays import Floats
from lufe_edge.codegen.cost import Shape
from lufe_edge.model import Conversion, Model

_FEWEST_ROWS = 8  # of each pattern


def probing_rows(model: Model) -> Floats:
    """Values of `model.inputs`. The same model always gets the same rows."""
    conversion = model.input_conversion
    front = Shape.of(model).front
    length = max(_FEWEST_ROWS, front.rows_in_answer + front.rows_per_answer)  # holds a whole window
    low, high = np.array([conversion.range(index) for index in range(len(conversion))]).T
    stretches = every_magnitude(conversion), *_patterns(low, high, length)
    lead_in = model.front.lead_in(low, high)
    return np.vstack([rows for stretch in stretches for rows in (lead_in, stretch)])


def every_magnitude(conversion: Conversion) -> Floats:
    """Converting a float branches on its sign and exponent. In each row, all inputs go one way."""
    sizes = np.append(1.5 * 2.0 ** np.arange(-2, 33), [0, np.inf, np.nan])
    return np.outer(np.append(sizes, -sizes), 2.0 ** -conversion.exponent.astype(np.float64))


def _patterns(low: Floats, high: Floats, length: int) -> list[Floats]:
    """Stretches that vary much, little or not at all: sums, roots and distances branch on size."""
    noise = np.random.default_rng(0).uniform(-1, 1, (length, len(low)))
    alternating = np.resize([-1.0, 1.0], length)[:, None]
    shares = [
        *(size * noise for size in (0.001, 0.05, 0.3, 1)),
        1.5 * np.sign(noise),
        1.5 * alternating,
        np.full_like(noise, -1.5),
    ]
    return [(low + high) / 2 + share * (high - low) / 2 for share in shares]
