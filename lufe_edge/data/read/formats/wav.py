"""WAV: sound, or vibration saved as sound."""

import io
import logging
import warnings
from dataclasses import replace

import numpy as np

from lufe_edge.data.read.cells import Column
from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet, matrix_sheet

log = logging.getLogger(__name__)

_FULL_SCALE = 2.0**15


def is_wav(data: bytes) -> bool:
    return data[:4] in (b"RIFF", b"RIFX", b"RF64") and data[8:12] == b"WAVE"


def read_wav(data: bytes, source: str, as_stored: bool) -> Sheet:
    """On the scale of 16-bit samples whatever the encoding, unless a model needs them unscaled."""
    from scipy.io import wavfile

    with parsing(source, "WAV"), warnings.catch_warnings(record=True, action="always") as heard:
        rate, samples = wavfile.read(io.BytesIO(data))
    if any("EOF" in str(warning.message) for warning in heard):
        log.warning(f"{source} ends sooner than its header says")
    samples = _as_stored(samples, data) if as_stored else _as_16_bits(samples)
    sheet = matrix_sheet(source, None, samples[:, None] if samples.ndim == 1 else samples)
    return replace(sheet.at_rate(rate), wav_bits=None if as_stored else 16)


def _as_16_bits(samples: Column) -> Column:
    """Further bits become a fraction, so a faint signal loses nothing."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float64) * _FULL_SCALE
    if samples.dtype.kind == "u":  # 8 bits, with silence at 128
        return (samples.astype(np.int16) - 128) * 256
    # scipy puts a sample's bits at the top of the integer that holds them.
    return samples if samples.itemsize == 2 else samples / 256.0 ** (samples.itemsize - 2)


def _as_stored(samples: Column, data: bytes) -> Column:
    bits = data.find(b"fmt ") + 22
    return samples >> 8 if samples.dtype.kind == "i" and 24 in data[bits : bits + 2] else samples
