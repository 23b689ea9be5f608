"""WAV: sound, or vibration saved as sound."""

import io
import logging
import warnings

from lufe_edge.data.read.formats.refusals import parsing
from lufe_edge.data.read.sheet import Sheet, matrix_sheet

log = logging.getLogger(__name__)


def is_wav(data: bytes) -> bool:
    return data[:4] in (b"RIFF", b"RIFX", b"RF64") and data[8:12] == b"WAVE"


def read_wav(data: bytes, source: str) -> Sheet:
    """The numbers as they are stored, which is how the device's converter would give them."""
    from scipy.io import wavfile

    with parsing(source, "WAV"), warnings.catch_warnings(record=True, action="always") as heard:
        rate, samples = wavfile.read(io.BytesIO(data))
    if any("EOF" in str(warning.message) for warning in heard):
        log.warning(f"{source} ends sooner than its header says")
    bits = data.find(b"fmt ") + 22
    if samples.dtype.kind == "i" and 24 in data[bits : bits + 2]:
        samples = samples >> 8  # scipy puts 24 bits at the top of 32
    columns = samples[:, None] if samples.ndim == 1 else samples
    return matrix_sheet(source, None, columns).at_rate(rate)
