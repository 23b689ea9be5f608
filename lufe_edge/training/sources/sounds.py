"""Short sounds as a source: each one that the device would hear is a row of cosine terms."""

import logging
import warnings
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from lufe_edge.arrays import Floats, Ints
from lufe_edge.boards import find_board
from lufe_edge.data import Table
from lufe_edge.data.labelling import Labelling
from lufe_edge.data.sounds import LEAD, LONGEST_CLIP, TAIL, Clips
from lufe_edge.data.words import counted, listed, quoted
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.answered import rows_of_sounds, sound_starts
from lufe_edge.evaluation.splits import Splitter
from lufe_edge.model import Front, Model, Sound
from lufe_edge.model.fronts.bands import COLUMN_SECONDS, DOUBLING, Bands
from lufe_edge.model.fronts.listener import Heard, listen
from lufe_edge.model.fronts.sound import Picture, feature_names
from lufe_edge.training.centres import CentreSettings
from lufe_edge.training.examples import Examples
from lufe_edge.training.options import EventOptions, Options, SoundOptions, spelt
from lufe_edge.training.recipe import EFFORTS, Effort, Recipe
from lufe_edge.training.sources.base import Featured, FeatureSource, Needs
from lufe_edge.training.sources.specimens import Spectrograms

log = logging.getLogger(__name__)

_NOT_FOR_SOUND = (
    *("window", "hop", "channels", "label", "group", "recording"),
    *("ignore", "keep", "privileged", "missing"),
    *("max_channels", "max_sensors", "any_orientation"),
)
_WORTH_TWICE_THE_RATE = 0.01  # of accuracy
_OTHER_NAMES = ("other", "unknown", "noise", "background")

# A word in a noisy room rises by more than the usual, and a machine's clatter by less. It is
# lowered only for sounds that are slighter than words, such as taps.
_USUAL_RISE, _LOWEST_RISE = 300, 100

_COPIES, _ROWS_WITH_COPIES = 4, 15_000
_SPEED = 0.12  # the most by which a copy is faster or slower, and so higher or lower
_LOUDER_THAN_NOISE = 16, 80  # steps of level, at the copy's loudest column
_COLOUR, _NOISE_SLOPE, _NOISE_COLOUR = 6, 20, 10  # standard deviations, in steps
_AROUND = 4  # columns on either side of a sound that its copies keep

# Chosen by cross-validation on the training halves of two sets of words, clean and in noise.
_USUAL = Recipe("forward", 48, 32, CentreSettings(gamma=3, C=30), "", C=30)
_QUICK = replace(
    EFFORTS["quick"], feature_counts=(4, 8, 16, 24, 32, 48), centre_counts=(32,), knee_rows=150
)
_EFFORTS = {
    "quick": _QUICK,
    "normal": replace(_QUICK, centre_counts=(32, 64), folds=4, search_rows=2000, final_rows=20_000),
    "thorough": replace(
        _QUICK,
        centre_counts=(32, 64, 128),
        steps=200,
        folds=5,
        search_rows=5000,
        final_rows=100_000,
    ),
}


class _Found(NamedTuple):
    row: int  # of the readings, whose label it has
    heard: Heard
    levels: Floats  # its columns, with a few on either side


@dataclass(frozen=True, kw_only=True)
class Sounds(FeatureSource):
    bank: Sound
    copies: Floats  # sounds x copies x features, with NaN where the noise drowned one
    spectrograms: Spectrograms
    noise: Floats | None  # columns of the user's own

    is_made: ClassVar[bool] = True

    @classmethod
    def of(cls, levels: Table, options: Options, needs: Needs) -> Featured:
        assert levels.as_read.sound_rate is not None
        bands = Bands(levels.as_read.sound_rate)
        names = feature_names(bands)
        other = _other_class(levels, options)
        bank = Sound(hertz=bands.rate, features=names, least_rise=_LOWEST_RISE, other=other)
        found = _found(levels, bank)
        wanted = [f for f in found if levels.labels is None or levels.labels[f.row] != other]
        slightest = np.quantile([each.heard.rise for each in wanted or found], 0.1) / 2
        bank = bank.replace(least_rise=int(np.clip(slightest, _LOWEST_RISE, _USUAL_RISE)))
        found = _found(levels, bank)
        _warn_of_silence(levels, found, other)

        table, own_noise = _table(levels, found, names), _own_noise(options, bands)
        takes_copies = needs.copies and not options.no_copies
        count = takes_copies * int(np.clip(_ROWS_WITH_COPIES // len(found) - 1, 1, _COPIES))
        copies = np.full((len(found), count, len(names)), np.nan)
        changer = _Changer(bands, own_noise, np.random.default_rng(options.seed))
        for sound, copy in np.ndindex(len(found), count):
            if heard := [*listen(changer.copy_of(found[sound]), bank.least_rise)]:
                copies[sound, copy] = Picture.of(max(heard, key=lambda h: h.rise)).features()
        source = cls(
            names=names,
            privileged=frozenset(),
            bank=bank,
            columns=levels.columns,
            usual=replace(_USUAL, bits=16 if _has_room(options) else 8),
            copies=copies,
            spectrograms=Spectrograms.of(table, [Picture.of(f.heard).cells for f in found]),
            noise=own_noise,
            seed=options.seed,
        )
        return Featured(source, table, levels)

    def including(self, readings: Table) -> Featured:
        return Featured(self, _table(readings, _found(readings, self.bank), self.names), readings)

    def effort(self, name: str) -> Effort:
        return _EFFORTS[name]

    def fitted_to(self, rows: Examples) -> tuple[Self, Examples]:
        copies = self.copies[np.asarray(rows.table.ends)]
        values = np.concatenate([rows.table.values[:, None], copies], axis=1)
        were_heard = ~np.isnan(values[:, :, 0])
        enlarged = rows.take(np.nonzero(were_heard)[0])
        return self, replace(enlarged, table=replace(enlarged.table, values=values[were_heard]))

    def front(self, columns: Ints) -> Sound:
        return self.bank.replace(features=[self.names[column] for column in columns])

    def level_of(self, name: str) -> None:
        return None

    def for_guard(self, readings: Table, front: Front) -> Table:
        """Each sound as it was, and in noise, so that a noisy room does not make it unknown."""
        changer = _Changer(self.bank.bands, self.noise, np.random.default_rng(self.seed))
        found = _found(readings, self.bank)
        takes = [take for each in found for take in (_in_its_room(each), changer.copy_of(each))]
        numbers = np.repeat(np.arange(len(takes)), [len(take) for take in takes])
        rows = np.array([each.row for each in found])[numbers // 2]
        values = np.concatenate(takes).astype(np.float64)
        return replace(readings.take(rows), values=values, stretches=numbers)

    def specimens(self, model: Model, table: Table) -> Spectrograms:
        return self.spectrograms


def check_sound_flags(options: Options) -> None:
    if not options.sound:
        for name in options.given(SoundOptions):
            raise LufeError(f"{spelt(name)} applies to short sounds", "Add --sound, or drop it")
        return
    for name in options.given():
        if name in _NOT_FOR_SOUND or name in options.given(EventOptions):
            remedy = "Name the speakers with --path, as in --path '{group}/{label}_*'"
            raise LufeError(
                f"{spelt(name)} does not apply to --sound, which finds each sound in WAV files",
                remedy if name == "group" else "Leave it out",
            )
    if options.rate not in (None, 8000, 16000):
        raise LufeError(
            f"A sound model cannot work at --rate {options.rate:g}",
            "Give 8000 or 16000, or leave it out. Files at any other rate are resampled",
        )
    if options.false_accepts is not None and not 0 < options.false_accepts < 100:
        raise LufeError(
            f"--false-accepts cannot be {options.false_accepts}", "Give a percentage, such as 5"
        )
    if options.false_accepts is not None and options.unsure_below:
        raise LufeError("--false-accepts chooses --unsure-below", "Give only one of the two")


def read_sounds(clips: Clips, options: Options, labelling: Labelling) -> Table:
    """At 8,000 Hz, unless 16,000 is asked for, or the board has room and a quick learner gains."""
    usual = clips.to_learn_from(16000 if options.rate == 16000 else 8000, labelling)
    is_open = not options.rate and _has_room(options) and options.task == "classify"
    if not is_open or clips.first_rate < 16000:
        return usual
    wide = clips.to_learn_from(16000, labelling)
    return wide if _quick_score(wide) > _quick_score(usual) + _WORTH_TWICE_THE_RATE else usual


def _has_room(options: Options) -> bool:
    return options.board is not None and find_board(options.board).cpu != "avr"


def _quick_score(levels: Table) -> float:
    assert levels.as_read.sound_rate is not None
    names = feature_names(Bands(levels.as_read.sound_rate))
    front = Sound(hertz=levels.as_read.sound_rate, features=names, least_rise=_LOWEST_RISE)
    table = _table(levels, _found(levels, front), names)
    X, y = table.dense(), np.unique(np.asarray(table.labels), return_inverse=True)[1]
    learner, right = LinearDiscriminantAnalysis("lsqr", shrinkage="auto"), [np.zeros(1, bool)]
    with warnings.catch_warnings(action="ignore"):  # of classes with a single row
        for train, test in Splitter.of(table, y).folds(5, seed=0):
            right.append(learner.fit(X[train], y[train]).predict(X[test]) == y[test])
    return float(np.concatenate(right).mean())


def _other_class(levels: Table, options: Options) -> str | None:
    classes = [] if levels.labels is None else np.unique(levels.labels).tolist()
    if options.other is not None and options.other not in classes:
        raise LufeError(
            f"--other names {quoted(options.other)}, which no recording has as its label",
            f"Choose among {listed(filter(None, classes))}",
        )
    if options.other is not None or options.task != "classify":
        return options.other
    by_name = {name.lower().strip("_"): name for name in classes}
    return next((by_name[name] for name in _OTHER_NAMES if name in by_name), None)


def _found(levels: Table, front: Sound) -> list[_Found]:
    """Every labelled sound of a stream, and of each clip or labelled range the strongest."""
    values, starts = levels.dense(), sound_starts(levels)
    sounds = [*front.sounds(values, starts)]
    spans = np.array([rows[:2] for _, rows in sounds], np.int64).reshape(-1, 2)
    stretches = np.cumsum(levels.starts())
    is_short = np.bincount(stretches) <= LONGEST_CLIP / COLUMN_SECONDS + LEAD + TAIL + 1
    best: dict[tuple[int, int], _Found] = {}
    for (heard, (first, last, _)), row in zip(sounds, rows_of_sounds(levels, spans), strict=True):
        if levels.labels is not None and levels.labels[row] == "":
            continue
        key = stretches[row], 0 if is_short[stretches[row]] else row
        if key not in best or heard.rise > best[key].heard.rise:
            columns = values[first - min(_AROUND, heard.first) : last + 1 + _AROUND]
            # The silence after a clip is no part of its room.
            best[key] = _Found(int(row), heard, np.where(columns > 0, columns, heard.floor))
    if not best:
        raise LufeError(
            f"{levels.source} has no {front.needed_for_an_answer}",
            "Record sounds of up to two seconds, nearer the microphone. For a sound that goes on, "
            "such as a motor's, give --window in place of --sound",
        )
    return list(best.values())


def _table(levels: Table, found: list[_Found], names: tuple[str, ...]) -> Table:
    """`ends` numbers the sounds."""
    return replace(
        levels.take(np.array([each.row for each in found])),
        names=names,
        values=np.array([Picture.of(each.heard).features() for each in found], np.float64),
        ends=np.arange(len(found)),
        times=None,
        clock=None,
        roles=replace(levels.roles, full_width=()),
    )


def _warn_of_silence(levels: Table, found: list[_Found], other: str | None) -> None:
    firsts, rows = np.flatnonzero(levels.starts()), [each.row for each in found]
    silent = levels.take(np.delete(firsts, np.searchsorted(firsts, rows, "right") - 1))
    lost: list[str] = []
    if levels.labels is not None and silent.labels is not None:
        silent = silent.take(~np.isin(silent.labels, ["", other or ""]))
        lost = np.setdiff1d(np.asarray(silent.labels), levels.labels[rows]).tolist()
    if len(silent):
        never = f" So there is no class {listed(lost)}." if lost else ""
        log.warning(
            f"No sound of up to two seconds stands out in {counted(len(silent), 'recording')}: "
            f"{listed(np.asarray(silent.files), 3)}.{never} An accuracy counts them as wrong. "
            "Record them again; or if they hold only background, give them to --noise"
        )


def _own_noise(options: Options, bands: Bands) -> Floats | None:
    if not options.noise:
        return None
    noise = Clips.unlabelled(options.noise).read(bands.rate)
    columns = noise.dense()[(np.asarray(noise.times) >= 0) & noise.dense().any(axis=1)]
    if not len(columns):
        raise LufeError(f"{noise.source} is silent", "Give --noise a recording of the room")
    return np.asarray(columns)


def _in_its_room(found: _Found) -> Floats:
    floor = found.heard.floor
    return np.vstack([np.tile(floor, (LEAD, 1)), found.levels, np.tile(floor, (TAIL + 1, 1))])


@dataclass(frozen=True)
class _Changer:
    """Makes copies from levels, since energies add. That is far quicker than from samples."""

    bands: Bands
    own_noise: Floats | None
    rng: np.random.Generator

    def copy_of(self, found: _Found) -> NDArray[np.uint8]:
        """At another speed, through another microphone, and in noise."""
        speed = np.exp(self.rng.uniform(-_SPEED, _SPEED))
        levels = self._pitched(_in_its_room(found), speed) + self._colour(4, _COLOUR)
        energies = 2 ** (levels / DOUBLING)
        columns, shares = np.divmod(np.arange(self.rng.uniform(), len(levels) - 1, speed), 1)
        before, after = energies[columns.astype(int)], energies[columns.astype(int) + 1]
        energies = before + shares[:, None] * (after - before)

        noise = 2 ** (self._noise(len(energies)) / DOUBLING)
        below = 2 ** (self.rng.uniform(*_LOUDER_THAN_NOISE) / DOUBLING)
        noise *= energies.sum(axis=1).max() / noise.sum(axis=1).mean() / below
        return np.asarray(np.rint(DOUBLING * np.log2(energies + noise)).clip(0, 252), np.uint8)

    def _pitched(self, levels: Floats, factor: float) -> Floats:
        """By its cosine terms, since straight lines between the bands would blur it."""
        centres, places = self.bands.edges[1:-1], np.arange(len(self.bands))
        plain, moved = (
            np.cos(np.pi * places[:, None] * (each + 0.5) / len(places))
            for each in (places, np.interp(centres / factor, centres, places))
        )
        return np.asarray(levels @ np.linalg.solve(plain, moved))

    def _noise(self, length: int) -> Floats:
        """Half the time the user's own, if there is any; otherwise hiss of some colour."""
        if self.own_noise is not None and self.rng.integers(2):
            columns, colour = self.own_noise, self._colour(4, _COLOUR)
        else:
            slope = self.rng.normal(0, _NOISE_SLOPE) * np.linspace(-1, 1, len(self.bands))
            columns, colour = _hiss(self.bands), slope + self._colour(8, _NOISE_COLOUR)
        places = self.rng.integers(len(columns)) + np.arange(length)
        return np.asarray(columns[places % len(columns)] + colour)

    def _colour(self, n_knots: int, size: float) -> Floats:
        places = np.linspace(0, n_knots - 1, len(self.bands))
        return np.interp(places, np.arange(n_knots), self.rng.normal(0, size, n_knots))


@cache
def _hiss(bands: Bands) -> Floats:
    """How each band's level wavers in steady noise."""
    levels = bands.levels(np.random.default_rng(0).normal(0, 1000, 1024 * bands.column))
    return np.asarray(levels - levels.mean(axis=0))
