"""One file's bytes, parsed by the library for its format. The content decides, not the name."""

import re

from lufe_edge.data.read.archive import Member, is_zip, members_of_zip, open_zip
from lufe_edge.data.read.formats.arff import is_arff, read_arff
from lufe_edge.data.read.formats.arrays import is_npy, read_npy, read_npz
from lufe_edge.data.read.formats.delimited import read_delimited
from lufe_edge.data.read.formats.edge_impulse import is_edge_impulse, read_edge_impulse
from lufe_edge.data.read.formats.matlab import is_matlab, read_matlab
from lufe_edge.data.read.formats.parquet import is_parquet, read_parquet
from lufe_edge.data.read.formats.paste import is_paste, read_paste
from lufe_edge.data.read.formats.refusals import SAVE_AS, refuse_known_others
from lufe_edge.data.read.formats.svmlight import is_svmlight, read_svmlight
from lufe_edge.data.read.formats.uea import is_ts, read_ts
from lufe_edge.data.read.formats.wav import is_wav, read_wav
from lufe_edge.data.read.formats.workbook import is_workbook, read_workbook
from lufe_edge.data.read.options import ReadOptions
from lufe_edge.data.read.sheet import NoReadings, Sheet
from lufe_edge.data.read.text import Text
from lufe_edge.data.table import Table
from lufe_edge.errors import LufeError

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
        return read_wav(data, source, options.wav_as_stored)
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
