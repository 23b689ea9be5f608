"""One file's bytes, parsed for its format. The content decides, not the name."""

import io
import json
import logging
import re
import warnings
from dataclasses import replace

import numpy as np

from lufe_edge.data.options import ReadOptions
from lufe_edge.data.read.arrays import (
    is_matlab,
    is_npy,
    is_parquet,
    read_matlab,
    read_npy,
    read_npz,
    read_parquet,
)
from lufe_edge.data.read.cells import Column
from lufe_edge.data.read.content import Member, Text, is_zip, members_of_zip, open_zip
from lufe_edge.data.read.corpora import (
    is_arff,
    is_svmlight,
    is_ts,
    read_arff,
    read_svmlight,
    read_ts,
)
from lufe_edge.data.read.delimited import is_paste, read_delimited, read_paste
from lufe_edge.data.read.limits import SAVE_AS, NoReadings, parsing, refuse_known_others
from lufe_edge.data.read.sheet import Sheet, matrix_sheet
from lufe_edge.data.read.workbook import is_workbook, read_workbook
from lufe_edge.data.table import Table
from lufe_edge.errors import LufeError

log = logging.getLogger(__name__)


_FULL_SCALE = 2.0**15


def is_wav(data: bytes) -> bool:
    return data[:4] in (b"RIFF", b"RIFX", b"RF64") and data[8:12] == b"WAVE"


def wav_samples(data: bytes, source: str) -> tuple[int, Column]:
    """The rate, and the samples as they are stored, with a column for each of several channels."""
    from scipy.io import wavfile

    with parsing(source, "WAV"), warnings.catch_warnings(record=True, action="always") as heard:
        rate, samples = wavfile.read(io.BytesIO(data))
    if any("EOF" in str(warning.message) for warning in heard):
        log.warning(f"{source} ends sooner than its header says")
    return rate, samples


def read_wav(data: bytes, source: str, as_stored: bool) -> Sheet:
    """On the scale of 16-bit samples whatever the encoding, unless a model needs them unscaled."""
    rate, samples = wav_samples(data, source)
    samples = _as_stored(samples, data) if as_stored else as_16_bits(samples)
    sheet = matrix_sheet(source, None, samples[:, None] if samples.ndim == 1 else samples)
    return replace(sheet.at_rate(rate), wav_bits=None if as_stored else 16)


def as_16_bits(samples: Column) -> Column:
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


# Edge Impulse's exports: a JSON file for each recording.


def is_edge_impulse(text: Text) -> bool:
    content = text.content
    return content.lstrip().startswith("{") and '"payload"' in content and '"sensors"' in content


def read_edge_impulse(text: Text) -> Sheet:
    with parsing(text.source, "Edge Impulse's JSON"):
        payload = json.loads(text.content)["payload"]
        names = [str(sensor["name"]) for sensor in payload["sensors"]]
        values = np.array(payload["values"], np.float64)
        sheet = matrix_sheet(text.source, names, values.reshape(len(values), len(names)))
        interval = payload.get("interval_ms")
        return sheet.at_rate(1000 / interval) if interval else sheet


_MARKUP = re.compile(r'\s*(\{\s*"|\[\s*[\[{]|<[?!a-zA-Z][^,;\t]*>\s*<)')


def read_file(data: bytes, source: str, options: ReadOptions) -> Sheet | Table | list[Member]:
    """A sheet; a finished table for svmlight, whose columns have no names; or a zip's files."""
    refuse_known_others(data, source)
    if is_zip(data):
        archive = open_zip(data, source)
        if is_workbook(archive):
            return read_workbook(data, source, options)
        if source.lower().endswith(".npz"):  # by its content alone, it is a zip of .npy files
            return read_npz(archive, source)
        return members_of_zip(archive, source)
    if is_parquet(data):
        return read_parquet(data, source, options.expected)
    if is_wav(data):
        sheet = read_wav(data, source, as_stored=options.wav_bits is None)
        gain = 2.0 ** ((options.wav_bits or 16) - 16)
        return sheet if gain == 1 else replace(sheet, columns=[c * gain for c in sheet.columns])
    for matches, read in (is_npy, read_npy), (is_matlab, read_matlab):
        if matches(data):
            return read(data, source)
    text = Text.decode(data, source)
    del data
    return _read_text(text, options)


def _read_text(text: Text, options: ReadOptions) -> Sheet | Table:
    start = text.content[:4096]
    if 20 * start.count("\0") > len(start):
        raise LufeError(f"{text.source} is not text, or is UTF-16 with no byte-order mark", SAVE_AS)
    if is_edge_impulse(text):
        return read_edge_impulse(text)
    if _MARKUP.match(start) and not is_paste(text):
        raise NoReadings(f"{text.source} holds JSON, XML or HTML, not a table", SAVE_AS)
    if is_arff(text):
        return read_arff(text)
    if is_ts(text):
        return read_ts(text)
    if is_svmlight(text):
        return read_svmlight(text)
    return read_paste(text, options) if is_paste(text) else read_delimited(text, options)
