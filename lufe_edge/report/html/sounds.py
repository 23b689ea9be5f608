"""What each kind of sound looks like to a model."""

import math

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from lufe_edge.model import Sound
from lufe_edge.model.fronts.sound import DEPTH, PARTS
from lufe_edge.report.html.signals import Picture
from lufe_edge.report.tables import printable
from lufe_edge.training.result import TrainingResult
from lufe_edge.training.sources.specimens import Spectrograms

_ACROSS, _MOST_KINDS = 5, 40


def sound_pictures(result: TrainingResult) -> list[Picture]:
    """None for a model of anything else."""
    front, shown = result.model.front, result.specimens
    if not isinstance(shown, Spectrograms) or not isinstance(front, Sound):
        return []
    caption = (
        f"The mean of each kind as the model sees it: without the room's noise, and in {PARTS} "
        "parts from its start to its end. Kinds that look alike will be confused."
    )
    if len(shown.kinds) > _MOST_KINDS:
        caption += f" These are the first {_MOST_KINDS} of {len(shown.kinds)}."
    with rc_context({"text.parse_math": False, "font.size": 9}):  # a $ in a name stays a $
        return [Picture("Mean spectrograms", caption, _spectrograms(shown, front))]


def _spectrograms(shown: Spectrograms, front: Sound) -> Figure:
    kinds, centres = shown.kinds[:_MOST_KINDS].tolist(), front.bands.edges[1:-1]
    across, down = min(_ACROSS, len(kinds)), math.ceil(len(kinds) / _ACROSS)
    figure = Figure(figsize=(1.7 * across + 1.6, 1.9 * down + 0.2), layout="constrained")
    panels = figure.subplots(down, across, squeeze=False, sharey=True).ravel()
    ticks = np.arange(0, len(centres), 5)
    for panel, kind, cells in zip(panels, kinds, shown.means, strict=False):
        decibels = (cells.T / 2 - DEPTH) / 2
        image = panel.imshow(decibels, origin="lower", aspect="auto", vmin=-DEPTH / 2, vmax=0)
        panel.set(title=printable(kind)[:24], xticks=[])
        panel.set_yticks(ticks, [f"{hertz:,.0f} Hz" for hertz in centres[ticks].round(-1)])
    for panel in panels[len(kinds) :]:
        panel.set_axis_off()
    figure.colorbar(image, ax=panels.tolist(), label="dB below the loudest")
    return figure
