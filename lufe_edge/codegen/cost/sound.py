"""The tables, constants and cost of a sound model's front."""

from dataclasses import dataclass
from typing import ClassVar, Self

from numpy.typing import ArrayLike

from lufe_edge.arrays import Ints
from lufe_edge.codegen.cost.bound import Bound, ByCpu, Feeding, Tables
from lufe_edge.codegen.tables import Element, Table, scalar, signed, unsigned
from lufe_edge.model import Sound
from lufe_edge.model.fronts import bands, listener, sound

_OF_LISTENER = (
    *("SETTLING", "BEFORE", "PAUSE", "LONGEST", "SLOTS", "MARGIN", "TO_BEGIN", "TO_GO_ON"),
    *("FAINTEST", "DROP", "JUMP", "BODY", "FADING", "CLEAR", "FIRST_SPREAD"),
)

_CODE = ByCpu(avr=4450, plain=3250)
_STACK = ByCpu(avr=90, plain=170)  # during a transform, beside the bands' energies
_SCALARS = 24  # bytes of the state, with its padding
# The example has 190 bytes of the core's and 50 of stack, in place of the serial loop's 450.
_SPARED = ByCpu(avr=210, plain=0)

# The times of the slowest paths.
_SAMPLE = ByCpu(avr=230, plain=75)  # from a float, of which the smallest need the most shifting
_QUEUED, _INTERRUPT = ByCpu(avr=90, plain=40), ByCpu(avr=60, plain=40)
_CONVERTING = ByCpu(avr=19_231 * 110, plain=0)  # each second, in the example's other interrupts
_BUTTERFLY = ByCpu(avr=192, plain=52, dsp=17)
_PER_BIN = ByCpu(avr=405, plain=115, dsp=72)  # two samples are tapered, and one power is shared
_LEVEL = ByCpu(avr=250, plain=100)  # for each band of a frame
_LISTENING = ByCpu(avr=400, plain=170)  # for each band of a column, when the slots are halved
_DRAWING = ByCpu(avr=110, plain=54)  # for each cell of the slots
_OVER_TIME, _OVER_BANDS = ByCpu(avr=28, plain=11), ByCpu(avr=35, plain=10)  # for each product
_FINDING = ByCpu(avr=260, plain=100)  # for each feature: its code is read once for each term


@dataclass(frozen=True)
class SoundShape:
    keeps_samples: ClassVar[bool] = True
    runs_apart: ClassVar[bool] = True
    n_values: ClassVar[int] = 1

    front: Sound

    @classmethod
    def of(cls, front: Sound, n_features: int) -> Self:
        return cls(front)

    @property
    def rows_per_answer(self) -> int:
        return (listener.PAUSE + 2) * self.front.bands.column

    @property
    def rows_in_answer(self) -> int:
        return (listener.LONGEST + listener.BEFORE + 1) * self.front.bands.column

    @property
    def constants(self) -> dict[str, int]:
        """The macros that the C needs, less their prefix."""
        return {
            "FRAME": self.front.bands.frame,
            "N_BANDS": len(self.front.bands),
            "LEVEL_OFFSET": bands.OFFSET,
            **{name: getattr(listener, name) for name in _OF_LISTENER},
            **{n: getattr(sound, n) for n in ("PARTS", "TIME_TERMS", "DEPTH", "NOISE_MARGIN")},
        }

    @property
    def tables(self) -> Tables:
        own, (over_time, over_bands) = self.front.bands, self.front.terms.T
        return [
            _fixed("taper", signed(16), own.taper),
            _fixed("turns", signed(16), own.turns),
            _fixed("reversed", unsigned(8), own.reversed),
            _fixed("places", unsigned(16), own.places),
            _fixed("fractions", unsigned(8), bands.FRACTIONS),
            _fixed("sums", unsigned(8), bands.SUMS),
            _fixed("losses", unsigned(8), sound.LOSSES),
            _fixed("time_cosines", signed(8), sound.time_cosines()),
            _fixed("band_cosines", signed(8), sound.band_cosines(len(own))),
            _fixed("features", unsigned(8), 16 * over_time + over_bands),
            scalar("LUFE_LEAST_RISE", unsigned(16), "front.least_rise", (1, sound.MAX_RISE)),
        ]

    def bound(self, cpu: str) -> Bound:
        """A sample that gets an answer has no frame to transform, so only the larger counts."""
        n, frame = len(self.front.bands), self.front.bands.frame
        state = _SCALARS + 2 * frame + (4 + listener.SLOTS) * n
        time = _SAMPLE[cpu] + max(self._column_end(cpu), self._features(cpu))
        return Bound(_CODE[cpu], state, 4 * n + _STACK[cpu], time)

    def mean_time(self, cpu: str) -> float:
        at_rest = (self._frame(cpu) + self._column_end(cpu)) / self.front.bands.column
        return _SAMPLE[cpu] + max(at_rest, sum(self._times(cpu, 0)) / self.rows_per_answer)

    def feeding(self, cpu: str) -> Feeding:
        interrupt = _INTERRUPT[cpu] + _CONVERTING[cpu] / self.front.hertz
        return Feeding(interrupt, 2, self._times(cpu, _QUEUED[cpu]), _SPARED[cpu])

    def _times(self, cpu: str, sample: float) -> list[float]:
        """Of each sample, were the shortest sounds to follow one another."""
        plain = [sample] * (self.front.bands.frame - 1)
        column = [*plain, sample + self._frame(cpu), *plain, sample + self._column_end(cpu)]
        return [
            *column * (listener.PAUSE + 1),
            *plain,
            sample,
            *plain,
            sample + self._features(cpu),
        ]

    def _column_end(self, cpu: str) -> float:
        return self._frame(cpu) + len(self.front.bands) * _LISTENING[cpu]

    def _frame(self, cpu: str) -> float:
        bins = self.front.bands.frame // 2
        butterflies = bins // 2 * bins.bit_length()
        levels = len(self.front.bands) * _LEVEL[cpu]
        return butterflies * _BUTTERFLY[cpu] + bins * _PER_BIN[cpu] + levels

    def _features(self, cpu: str) -> float:
        n, over_time = len(self.front.bands), self.front.terms[:, 0].tolist()
        drawing = n * listener.SLOTS * _DRAWING[cpu]
        sums = len(set(over_time)) * sound.PARTS * n * _OVER_TIME[cpu]
        return drawing + sums + len(over_time) * (n * _OVER_BANDS[cpu] + _FINDING[cpu])


def _fixed(name: str, element: Element, values: Ints) -> Table:
    def source(_: object) -> ArrayLike:
        return values

    noun = name.replace("_", " ")
    return Table(f"lufe_{name}", noun, element, values.shape, source, trained=False)
