"""WAV files for a sound model: each becomes columns of band levels as it is read.

A column stands for 32 ms, so hours of sound fit in memory. Only a device needs the samples.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Strings
from lufe_edge.data.folder.assembly import (
    FileList,
    Known,
    LabelledFile,
    list_files,
    lone_file,
    skipping_damage,
)
from lufe_edge.data.folder.listed import Meaning, labels_in_ranges
from lufe_edge.data.folder.listings import SAMPLES, Entry
from lufe_edge.data.labelling import Labelling
from lufe_edge.data.labels import renamed
from lufe_edge.data.options import PLAIN, ReadOptions
from lufe_edge.data.read.cells import TEXT, numbered
from lufe_edge.data.read.content import (
    Member,
    content_at,
    is_zip,
    members_beside,
    members_of_folder,
    members_of_zip,
    open_zip,
)
from lufe_edge.data.read.file import as_16_bits, is_wav, wav_samples
from lufe_edge.data.read.limits import Damaged, Limit
from lufe_edge.data.read.sheet import Naming, matrix_sheet
from lufe_edge.data.table import AsRead, Clock, Roles, Table
from lufe_edge.data.words import listed
from lufe_edge.errors import LufeError
from lufe_edge.model.fronts.bands import COLUMN_SECONDS, Bands, Rate
from lufe_edge.model.fronts.listener import FADING
from lufe_edge.model.fronts.sound import INPUT, as_samples

log = logging.getLogger(__name__)

MINUTES = Limit(300, "minutes of sound", "Use a sample of the recordings")
DEVICE_SAMPLES = Limit(20_000_000, "samples for a device", "Use fewer or shorter recordings")

HOW_TO_LABEL = "Give a folder with a subfolder of WAV files for each class, or add --labels"

LONGEST_CLIP = 4  # seconds; a longer recording is a stream, which may hold many sounds
LEAD, TAIL = 12, FADING + 2  # columns before a clip, and after any recording

_RATES = range(2_000, 800_000)
_SAMPLES_AT_ONCE = 2**20
_GOLDEN = 0.618034  # whose multiples spread evenly
_TICKS = 8  # in a column, at which labelled ranges are looked up

# How a clip's background is known: by several columns that are about as quiet as its quietest.
_FEWEST_QUIET, _MOST_QUIET, _AS_QUIET, _FAR_QUIETER = 4, 8, 12, 30
_UNTRIMMED = 24  # columns; a shorter clip may well be all sound

_Samples = NDArray[np.int16]


class _Recording(NamedTuple):
    file: LabelledFile
    rows: NDArray[Any]  # of samples, or of levels
    lead: int  # samples that come before the file's own
    labels: Strings  # one for all the rows, or one for each


@dataclass(frozen=True)
class Clips:
    """WAV files with their labels and speakers, not yet read."""

    source: str
    listing: FileList
    options: ReadOptions

    @classmethod
    def at(cls, source: Any, options: ReadOptions, known: Known) -> "Clips | None":
        """None unless it is a WAV file, or a folder or zip of some. `known` is None in training."""
        if not (members := _members(source)):
            return None
        path = Path(source)
        if members[0].source == str(path):
            listing = lone_file(members[0], members_beside(path), options)
        else:
            zipped = path.is_file()
            listing = list_files(members, str(path), options, known, zipped=zipped, ending=".wav")
        return cls(str(path), listing, options) if listing.files else None

    @classmethod
    def required(cls, source: Any, options: ReadOptions, known: Known) -> "Clips":
        if (clips := cls.at(source, options, known)) is None:
            raise _no_sound(source)
        return clips

    @classmethod
    def unlabelled(cls, sources: Sequence[Any]) -> "Clips":
        """Every WAV file in these, whatever its path says."""
        files = []
        for source in sources:
            members = _members(source)
            wavs = [m for m in members if ".wav" in m.source.lower() or m.source == str(source)]
            if not wavs:
                raise _no_sound(source)
            files += [LabelledFile(member, Meaning(""), None) for member in wavs]
        return cls(", ".join(map(str, sources)), FileList(files, Naming(), False), PLAIN)

    @property
    def first_rate(self) -> int:
        return next((rate for _, rate, _ in self._decoded()), 0)

    def to_learn_from(self, rate: Rate, labelling: Labelling) -> Table:
        """Without the recordings that have no label, if the task needs one."""
        table = self.read(rate, staggered=True)
        if labelling.names_sets and _are_only_names(table):
            table = replace(table, labels=None)
        options, labels = self.options, table.labels
        if labels is None and not labelling.is_optional:
            raise LufeError(f"Nothing says what the sounds in {self.source} are", HOW_TO_LABEL)
        if labels is not None:
            labels = renamed(labels, options.renames, required=[old for old, _ in options.rename])
            # What lies between a stream's labelled ranges must stay, for the noise to be followed.
            in_use = np.isin(
                np.asarray(table.recordings), np.asarray(table.recordings)[labels != ""]
            )
            rows = np.flatnonzero((labels != "") | ~in_use)
            usable = labelling.usable(labels[rows], self.source, table.take(rows).where)
            kept = np.ones(len(table), bool)
            kept[rows] = True if usable is None else usable
            table = labelling.attach(replace(table, labels=None).take(kept), labels[kept])
        as_read = replace(
            table.as_read, path_pattern=options.pattern, renames=tuple(options.renames.items())
        )
        return replace(_with_people_settled(table), as_read=as_read)

    def read(self, rate: Rate, *, for_device: bool = False, staggered: bool = False) -> Table:
        """A row for each column of levels, or for each sample. Its labels are as written.

        If `staggered`, clips that were all cut alike still begin anywhere within a column.
        """
        bands, count = Bands(rate), 0
        recordings: list[_Recording] = []
        dull: list[str] = []
        step = 1 if for_device else bands.column
        for file, own_rate, samples in self._decoded():
            if own_rate < rate:
                dull.append(file.member.source)
            delay = int(staggered * len(recordings) * _GOLDEN % 1 * bands.column)
            padded, lead = _as_heard(_at_rate(samples, own_rate, rate), bands, delay)
            rows = padded[:, None] if for_device else bands.levels(padded)
            labels = np.array([file.meaning.label])
            if file.meaning.ranges and not for_device:
                labels = _in_ranges(file, len(samples), own_rate)
                labels = np.pad(labels, (lead // step, len(rows)), constant_values="")[: len(rows)]
            recordings.append(_Recording(file, rows, lead, labels))
            DEVICE_SAMPLES.check(count := count + len(rows), self.source)
        if not recordings:
            raise LufeError(f"{self.source} has no WAV file that can be read", "Record them again")
        if dull:
            log.warning(
                f"The rate of {listed(dull, 3)} is below {rate:,} Hz, so high notes are lost"
            )
        return self._table(recordings, bands, step)

    def _decoded(self) -> Iterator[tuple[LabelledFile, int, NDArray[Any]]]:
        """Refuses too much sound as soon as the files' sizes show it."""
        files, seconds, n_bytes = self.listing.files, 0.0, 0
        all_bytes = sum(file.member.size for file in files)
        for file in files:
            found = None
            with skipping_damage(file.member, self.options):
                found = _samples_of(file.member)
            if found is not None:
                seconds, n_bytes = seconds + len(found[1]) / found[0], n_bytes + file.member.size
                MINUTES.check(int(seconds * all_bytes / max(1, n_bytes) / 60), self.source)
                yield file, *found

    def _table(self, recordings: list[_Recording], bands: Bands, step: int) -> Table:
        files, lengths = [each.file for each in recordings], [len(each.rows) for each in recordings]
        numbers = np.repeat(np.arange(len(files)), lengths)
        origins = step * (np.cumsum(lengths) - lengths) + [each.lead for each in recordings]
        places = step * np.arange(len(numbers)) - origins[numbers]
        labels = np.concatenate(
            [np.broadcast_to(each.labels, len(each.rows)) for each in recordings]
        )
        sources = np.array([file.member.source for file in files], object)
        people = numbered(np.array([file.group or "" for file in files], TEXT))
        has_people = any(file.group for file in files)
        return Table(
            self.source,
            (INPUT,) if step == 1 else tuple(f"band{n + 1}" for n in range(len(bands))),
            np.concatenate([each.rows for each in recordings]).astype(np.float64),
            labels=labels if (labels != "").any() else None,
            groups=people.numbers[numbers] if has_people else None,
            group_names=people.names if has_people else (),
            recordings=numbers,
            recording_names=tuple(
                name.removeprefix(self.source).lstrip("/\\") or name for name in sources
            ),
            times=None if step == 1 else places / bands.rate,
            clock=None if step == 1 else Clock(),
            row_numbers=places + step,
            files=sources[numbers],
            roles=Roles(
                group_guessed=not self.listing.naming.groups_are_asked, full_width=(INPUT,)
            ),
            as_read=AsRead(
                wav_bits=16,
                has_test_half=self.listing.has_test_half,
                sound_rate=None if step == 1 else bands.rate,
            ),
        )


def _members(source: Any) -> list[Member]:
    """Those of a folder or a zip, or one WAV file. None of anything else, such as a pipe."""
    if not isinstance(source, str | os.PathLike):
        return []
    path = Path(source)
    try:
        if path.is_dir():
            return members_of_folder(path)
        if not path.is_file():
            return []
        with path.open("rb") as file:
            start = file.read(12)
        if is_zip(start):
            return members_of_zip(open_zip(content_at(path), str(path)), str(path))
        size, content = path.stat().st_size, partial(content_at, path)
    except OSError as error:
        raise _unreadable(path, error) from error
    return [Member(PurePosixPath(path.name), str(path), size, content)] if is_wav(start) else []


def _samples_of(member: Member) -> tuple[int, NDArray[Any]]:
    try:
        rate, samples = wav_samples(member.content(), member.source)
    except OSError as error:
        raise _unreadable(member.source, error) from error
    if rate not in _RATES or not samples.size:
        fault = f"a rate of {rate:,} Hz" if samples.size else "no samples"
        raise Damaged(f"{member.source} has {fault}", "Record it again, or remove it")
    return rate, samples


def _unreadable(path: object, error: OSError) -> LufeError:
    return LufeError(f"Cannot read {path}: {error.strerror}", "Check the path")


def _no_sound(source: Any) -> LufeError:
    name = str(source) if isinstance(source, str | os.PathLike) else "The data"
    if name != "The data" and not Path(name).exists():
        return LufeError(f"Cannot read {name}: there is no such file or folder", "Check the path")
    return LufeError(
        f"{name} is not a WAV file, or a folder or zip of some",
        "Save each sound as WAV. For other readings, give --events or --window in place of --sound",
    )


def _are_only_names(table: Table) -> bool:
    """Whether each clip has a label of its own, as in a folder of 1.wav, 2.wav and so on."""
    n_labels = 0 if table.labels is None else len(np.unique(table.labels))
    are_clips = np.asarray(table.times).max() <= LONGEST_CLIP + TAIL * COLUMN_SECONDS
    return bool(are_clips and n_labels == len(table.recording_names) > 1)


def _with_people_settled(table: Table) -> Table:
    """People who were only recognised are no groups if holding one out would take a class away."""
    if table.groups is None or table.labels is None or not table.roles.group_guessed:
        return table
    pairs = set(zip(table.labels.tolist(), table.groups.tolist(), strict=True))
    if len(pairs) > len({label for label, _ in pairs}):
        return table
    return replace(table, groups=None, group_names=())


def _at_rate(samples: NDArray[Any], rate: int, wanted: int) -> _Samples:
    """The mean of its channels, as 16-bit samples. A part at a time, to save memory."""
    from scipy.signal import resample_poly

    up, down = Fraction(wanted, rate).limit_denominator(1000).as_integer_ratio()
    length, margin = _SAMPLES_AT_ONCE // down * down, 32 * down
    parts = []
    for start in range(0, len(samples), length):
        before = min(start, margin)
        part = as_16_bits(samples[start - before : start + length + margin])
        part = np.nan_to_num(part.reshape(len(part), -1).mean(axis=1)).clip(-(2**16), 2**16)
        if up != down:
            part = resample_poly(part, up, down, padtype="edge")
        parts.append(as_samples(part[before * up // down :][: length * up // down]))
    return np.concatenate(parts)


def _as_heard(samples: _Samples, bands: Bands, delay: int) -> tuple[_Samples, int]:
    """As a device would meet it, with the number of samples that were put before it.

    A device has been listening to the room, so a clip follows some of its own background. Silence
    comes after, in which the last sound can end.
    """
    padded = samples
    if len(samples) <= LONGEST_CLIP * bands.rate:
        room = _background(samples, bands)
        padded = np.pad(samples, (delay, 0), "reflect" if len(room) > 1 else "edge")
        padded = np.append(np.resize(room, LEAD * bands.column), padded)
    tail = TAIL * bands.column + -len(padded) % bands.column
    return np.pad(padded, (0, tail), "edge"), len(padded) - len(samples)


def _background(clip: _Samples, bands: Bands) -> _Samples:
    """Its quietest columns, or silence if it was trimmed to its sound."""
    loudness = bands.levels(clip).mean(axis=1)
    quietest = np.argsort(loudness, kind="stable")[:_MOST_QUIET]
    if len(quietest) >= _FEWEST_QUIET:
        level = loudness[quietest[1]]
        quiet = np.sort(quietest[loudness[quietest] <= level + _AS_QUIET])
        may_be_room = len(loudness) >= _UNTRIMMED or level + _FAR_QUIETER < loudness.max()
        if len(quiet) >= _FEWEST_QUIET and may_be_room:
            columns = clip[: len(loudness) * bands.column].reshape(-1, bands.column)
            return np.asarray(columns[quiet].ravel())
    return clip[:1]


def _in_ranges(file: LabelledFile, n_samples: int, rate: int) -> Strings:
    """For each column, the label of any range that reaches into it."""
    n_ticks = int(n_samples / rate / COLUMN_SECONDS * _TICKS) + 1
    ticks = matrix_sheet(file.member.source, None, np.zeros((n_ticks, 1), np.int8))
    entries = _in_seconds(file.meaning.ranges, rate)
    labels = labels_in_ranges(ticks.at_rate(_TICKS / COLUMN_SECONDS), entries)
    labels = np.pad(labels, (0, -n_ticks % _TICKS), constant_values="").reshape(-1, _TICKS)
    return np.asarray(labels[np.arange(len(labels)), (labels != "").argmax(axis=1)])


def _in_seconds(entries: Sequence[Entry], rate: int) -> list[Entry]:
    return [
        replace(entry, range=entry.range._replace(unit=str(1 / rate)))
        if entry.range and entry.range.unit == SAMPLES
        else entry
        for entry in entries
    ]
