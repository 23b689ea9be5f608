"""Voice commands: accuracy beside MFCCs, streams, other words, a new speaker, and the chips.

Each part prints its rows of docs/results.md. Models are kept in WORK, so a part that is run again
trains nothing: empty that folder after a change to training.
"""

import argparse
import io
import logging
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from scipy.fft import dct
from scipy.io import wavfile
from scipy.signal import resample_poly, stft
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import lufe_edge
from lufe_edge.arrays import Floats
from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.examples import SKETCH_FOLDER
from lufe_edge.codegen.packages import export
from lufe_edge.data import read_inputs
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.parity import verify_target
from lufe_edge.device.run.sketches import SensorFeed, build_users_sketch
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.model import load
from lufe_edge.model.fronts.bands import Bands
from tests.sound.test_front import exact_levels
from tests.targets.test_example import printed

RATE, SEEDS = 8000, range(3)
GAP = RATE // 2  # between the clips of a stream


class Clip(NamedTuple):
    path: str  # within its half
    samples: Floats

    @property
    def label(self) -> str:
        folder, name = self.path.split("/")
        return name.split("_")[0] if "_" in name else folder


@cache
def clips_in(archive: Path, half: str) -> list[Clip]:
    with zipfile.ZipFile(archive) as files:
        names = sorted(n for n in files.namelist() if n.startswith(half) and n.endswith(".wav"))
        return [
            Clip(name.split("/", 1)[1], wavfile.read(io.BytesIO(files.read(name)))[1] * 1.0)
            for name in names
        ]


def write(path: Path, samples: Floats, rate: int = RATE) -> Path:
    """Turned down if it would clip."""
    path.parent.mkdir(parents=True, exist_ok=True)
    gain = min(1, 32767 / np.abs(samples).max())
    wavfile.write(path, rate, np.rint(gain * samples).astype(np.int16))
    return path


def folder_of(folder: Path, clips: Iterable[Clip]) -> Path:
    for clip in clips:
        write(folder / clip.path, clip.samples)
    return folder


def word_in(samples: Floats) -> slice:
    """From the first to the last 10 ms that are within 25 dB of the loudest."""
    powers = samples[: len(samples) // 80 * 80].reshape(-1, 80).var(axis=1)
    loud = np.flatnonzero(powers > powers.max() / 10**2.5)
    return slice(80 * loud[0], 80 * loud[-1] + 80)


def spread(shares: Iterable[float]) -> str:
    values = 100 * np.array([*shares])
    return f"{values.mean():.1f} ({values.min():.1f} to {values.max():.1f})"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def mfccs(samples: Floats) -> Floats:
    """13 for every 10 ms of the word, less their loudness, and stretched to 12 frames."""
    word = np.pad(samples[word_in(samples)], 160)
    hertz, _, spectra = stft(word[1:] - 0.97 * word[:-1], RATE, nperseg=200, noverlap=120, nfft=256)
    edges = 700 * np.expm1(np.linspace(0, np.log1p(4000 / 700), 28))
    filters = np.array([np.interp(hertz, edges[b : b + 3], [0, 1, 0]) for b in range(26)])
    energies = filters @ np.abs(spectra) ** 2
    terms = dct(np.log(energies / energies.max() + 1e-5), axis=0, norm="ortho")[:13]
    places = np.linspace(0, terms.shape[1] - 1, 12)
    return np.ravel([np.interp(places, np.arange(len(each)), each) for each in terms])


@dataclass(frozen=True)
class Benchmark:
    data: Path
    work: Path

    def clips(self, name: str = "commands", half: str = "testing") -> list[Clip]:
        return clips_in(self.data / f"{name}.zip", half)

    def noise(self, name: str = "washing-machine") -> Floats:
        return np.asarray(wavfile.read(self.data / f"{name}.wav")[1], np.float64)

    def trained(self, name: str, seed: int, board: str = "uno", **flags: Any) -> Path:
        """On the ESP32 it is adaptable, which changes no answer until it learns."""
        path, flags["adaptable"] = self.work / f"{name}-{board}-{seed}.json", board == "esp32"
        if not path.exists():
            source = self.work / name if name == "others" else self.data / f"{name}.zip"
            lufe_edge.train(source, sound=True, board=board, seed=seed, jobs=1, **flags).save(path)
        return path

    def in_noise(self, seed: int, *, by_word: bool) -> list[Clip]:
        """The noise has a tenth of the power of the whole clip, or of its word alone."""
        rng, noise, mixed = np.random.default_rng(seed), self.noise(), []
        for path, samples in self.clips():
            part = noise[rng.integers(len(noise) - len(samples)) :][: len(samples)]
            size = (samples[word_in(samples)] if by_word else samples).std()
            mixed.append(Clip(path, samples + part * size / part.std() / 10**0.5))
        return mixed

    def accuracy(self) -> None:
        row("Test clips", "`--board uno`", "`--board esp32`", "MFCCs and an SVC")
        for title, name, by_word in (
            ("`commands`", "commands", None),
            ("With the washing machine, 10 dB below the clip", "commands", False),
            ("The same, 10 dB below the word", "commands", True),
            ("`digits`", "digits", None),
        ):
            known, scores = self.clips(name, "training"), []
            peer = make_pipeline(StandardScaler(), SVC(C=10))
            peer.fit([mfccs(clip.samples) for clip in known], [clip.label for clip in known])
            boards = ("uno", "esp32") if name == "commands" else ("uno",)
            for seed in SEEDS:
                clips = (
                    self.clips(name) if by_word is None else self.in_noise(seed, by_word=by_word)
                )
                folder = folder_of(self.work / f"test-{name}", clips)
                models = (lufe_edge.load(self.trained(name, seed, board)) for board in boards)
                theirs = peer.score([mfccs(c.samples) for c in clips], [c.label for c in clips])
                scores.append([*(model.score(folder) for model in models), theirs])
            *ours, peers = map(spread, np.transpose(scores))
            row(title, *[*ours, ""][:2], peers)

    def stream(self, clips: list[Clip], noise: Floats | None) -> Floats:
        """The clips half a second apart, from 2 s. In noise, each is made 10 dB louder than it."""
        gains = [1 if noise is None else 10**0.5 * noise.std() / c.samples.std() for c in clips]
        parts = [np.pad(g * c.samples, (0, GAP)) for g, c in zip(gains, clips, strict=True)]
        words = np.concatenate([np.zeros(2 * RATE), *parts])
        hiss = np.random.default_rng(0).normal(0, 10, len(words))
        return np.asarray(words + (hiss if noise is None else np.resize(noise, len(words))))

    def streams(self) -> None:
        clips = [self.clips()[n] for n in np.random.default_rng(0).permutation(len(self.clips()))]
        models = [lufe_edge.load(self.trained("commands", seed)) for seed in SEEDS]
        ranges = (f"{2 + 1.5 * n}\t{3 + 1.5 * n}\t{c.label}\n" for n, c in enumerate(clips))
        (self.work / "stream.txt").write_text("".join(ranges))
        row("Stream", "Words with one answer, %", "Obeyed rightly, %", "False starts")
        for title, noise in ("Over quiet", None), ("Over the washing machine", self.noise()):
            path = write(self.work / "stream.wav", self.stream(clips, noise))
            found = [model.evaluate(path) for model in models]
            once = (
                np.bincount(((m.answers(path)["seconds"] - 1.75) // 1.5).clip(0).astype(int))
                for m in models
            )
            right = spread(each["commands"]["found"] / len(clips) for each in found)
            starts = max(each["false_starts"] for each in found)
            row(title, spread(np.sum(each == 1) / len(clips) for each in once), right, starts)
        for name in "boiler", "washing-machine":
            times = (model.answers(self.data / f"{name}.wav")["seconds"] for model in models)
            row(f"`{name}.wav` alone, after 2 s", "", "", max(sum(each > 2) for each in times))

    def others(self) -> None:
        for half in "training", "testing":
            clips = self.clips(half=half) + self.clips("other-words", half)
            folder_of(self.work / "others" / half, clips)
        model = lufe_edge.load(self.trained("others", 0, false_accepts=5))
        facts = model.evaluate(self.work / "others")
        row("`--unsure-below`", "Commands kept", "Other words let in")
        for each in facts["by_confidence"]:
            row(each["unsure_below"], f"{each['kept']:.1%}", f"{each['let_in']:.1%}")
        counts = facts["commands"]
        row(
            f"{model.inspect()['unsure_below']}, by `--false-accepts 5`",
            f"{counts['found'] / counts['given']:.1%}",
            f"{counts['invented'] / len(self.clips('other-words')):.1%}",
        )

    def adapting(self) -> None:
        """Each test speaker's first two takes of each word adapt, and the other six test."""
        scores = []
        for seed in SEEDS:
            model = lufe_edge.load(self.trained("commands", seed, "esp32"))
            each = []
            for speaker in sorted({clip.path.split("/")[0] for clip in self.clips()}):
                own = [clip for clip in self.clips() if clip.path.startswith(f"{speaker}/")]
                shown = folder_of(self.work / speaker / "shown", own[0::8] + own[1::8])
                rest = folder_of(
                    self.work / speaker / "rest", (c for n, c in enumerate(own) if n % 8 > 1)
                )
                each.append((model.score(rest), model.adapt(shown).score(rest)))
            scores.append((*np.mean(each, axis=0), np.min(each, axis=0)[1]))
        row("Before", "After", "The worst speaker, after")
        row(*map(spread, np.transpose(scores)))

    def uno(self) -> None:
        """The exported example, with lines added that tell the time and find the deepest stack."""
        model, board = load(self.trained("commands", 0)), find_board("uno")
        clips, folder = self.clips()[::17], Path(tempfile.mkdtemp(dir=self.work))
        export(model, folder / "model", format="arduino")
        sketch = folder / "model" / SKETCH_FOLDER / "ReadSensors.ino"
        text = sketch.read_text().replace("void onSound() {", _PROBES + "void onSound() {")
        text = text.replace("  Serial.begin(115200);", "  Serial.begin(115200);\n  paint();", 1)
        sketch.write_text(text.replace("&state)) onSound();", "&state)) onSound(), tell();", 1))
        samples = self.stream(clips, None)
        feed = SensorFeed.of_microphone(samples, RATE)
        lines = printed(build_users_sketch(sketch, None, board, folder), feed, 2 * len(clips))
        times, free, lost = np.array([line.split() for line in lines[1::2]], int).T
        ends = [2 + 1.5 * n + word_in(clip.samples).stop / RATE for n, clip in enumerate(clips)]
        waits = times / 1000 - ends
        labels = [line.split()[0] for line in lines[::2]]
        right = sum(label == clip.label for label, clip in zip(labels, clips, strict=True))
        row(
            "Words",
            "Right",
            "Samples lost",
            "Median wait, s",
            "Longest, s",
            "Within 0.4 s",
            "Free RAM, B",
        )
        row(
            len(clips),
            right,
            lost.max(),
            f"{np.median(waits):.2f}",
            f"{waits.max():.2f}",
            np.sum(waits <= 0.4),
            free.min(),
        )

    def transform(self) -> None:
        sources = c_sources(load(self.trained("commands", 0)))
        sources["model.c"] += _TRANSFORMS
        frame = np.rint(self.clips()[0].samples[None, 3000:3128] / 4).astype(np.int16)

        def cost(target: str, call: str, *flags: str) -> str:
            with bench(target, sources, flags) as compiled:
                counts = compiled.measure(
                    Job(f"{call}(row)", f"int {call}(int16_t *);"), frame
                ).counts
            return "" if counts is None else f"{counts[0]:,}"

        row("Target", "Textbook FFT", "Plain C", "Tuned", "A whole frame, tuned")
        for target in "uno", "cortex-m0", "cortex-m4":
            plain = cost(target, "textbook"), cost(target, "energies", "-DLUFE_PORTABLE")
            row(
                f"`{target}`, {TARGETS[target].unit}",
                *plain,
                cost(target, "energies"),
                cost(target, "levels"),
            )

    def parity(self) -> None:
        model, bands = load(self.trained("commands", 0)), Bands(8000)
        few = folder_of(
            self.work / "few", self.in_noise(0, by_word=True)[::97] + self.clips()[5::97]
        )
        for target in TARGETS:
            source = self.data / "commands.zip" if target == "native" else few
            table = read_inputs(source, model, for_device=True)
            verdict = verify_target(target, model, table.dense(), table.starts())
            row(target, f"{len(verdict.device)} sounds", f"{len(verdict.mismatches)} mismatches")
        errors = []
        for clip in self.clips():
            exact, whole = exact_levels(clip.samples, bands)
            errors.append(
                np.abs(bands.levels(clip.samples) - exact)[exact > whole.clip(min=90) - 80]
            )
        decibels = np.concatenate(errors) / 2
        row(
            "Levels beside scipy's",
            f"mean {decibels.mean():.2f} dB",
            f"most {decibels.max():.2f} dB",
        )

    def training(self) -> None:
        self._timed("`commands.zip`", self.data / "commands.zip")

    def hours(self) -> None:
        """The training clips over and over, each time at another speed and in other noise."""
        rng, clips, noise = (
            np.random.default_rng(0),
            self.clips(half="training"),
            self.noise("boiler"),
        )
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            for n in range(7200):
                path, samples = clips[n % len(clips)]
                sound = np.resize(resample_poly(samples, 2 * rng.integers(18, 23), 20), 16000)
                sound += noise[rng.integers(len(noise) - 16000) :][:16000] / 4
                write(Path(folder, path.replace("_", f"_{n}0")), sound, 16000)
            self._timed("Two hours at 16 kHz", Path(folder))

    def _timed(self, title: str, source: Path) -> None:
        """With the default workers, whose time and memory are added up."""
        flags = "--sound", "--board", "uno", "--force", "-o", self.work / "timed.json"
        began, most = time.monotonic(), 0
        seconds: dict[int, float] = {}
        command = [sys.executable, "-m", "lufe_edge", "train", source, *flags]
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            while child.poll() is None:
                try:
                    family = [child, *child.children(recursive=True)]
                    most = max(most, sum(each.memory_info().rss for each in family))
                    seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
                except psutil.Error:
                    pass
                time.sleep(0.2)
        assert child.returncode == 0
        wall = time.monotonic() - began
        row(title, f"{sum(seconds.values()):.0f} CPU s", f"{wall:.0f} s", f"{most / 1e6:,.0f} MB")


_PROBES = """
extern uint8_t __heap_start;
void paint() {
  for (volatile uint8_t *byte = &__heap_start; byte < (uint8_t *)SP - 32; byte++) *byte = 0xa5;
}
extern model_queue_t queue;
__attribute__((noinline)) void tell() {
  const unsigned long now = millis();
  const uint8_t *byte = &__heap_start;
  while (*byte == 0xa5) byte++;
  Serial.print(now), Serial.print(' '), Serial.print(byte - &__heap_start), Serial.print(' ');
  Serial.println(model_queue_lost(&queue));
}
"""

# Each gives the power of 64 bins. The textbook's is a complex transform in Q15, of radix 2.
_TRANSFORMS = """
uint32_t powers[64];
uint8_t column[LUFE_N_BANDS];
int energies(int16_t *x) { lufe_transform(x); lufe_add_energies(x, powers); return 0; }
int levels(int16_t *x) { lufe_frame_levels(x, column, true); return 0; }
int textbook(int16_t *x)
{
    static int16_t re[128], im[128];
    for (uint8_t i = 0; i < 128; i++) {
        const uint8_t j = (uint8_t)(2 * lufe_flash_u8(&lufe_reversed[i & 63]) + (i >> 6));
        re[j] = x[i], im[j] = 0;
    }
    for (uint8_t half = 1, step = 64; step != 0; half *= 2, step /= 2) {
        for (uint8_t k = 0; k < half; k++) {
            const int16_t c = (int16_t)lufe_flash_u16(&lufe_turns[k * step][0]);
            const int16_t s = (int16_t)lufe_flash_u16(&lufe_turns[k * step][1]);
            for (uint8_t a = k; a < 128; a += 2 * half) {
                const uint8_t b = a + half;
                const int16_t r = (int16_t)(((int32_t)re[b] * c - (int32_t)im[b] * s) >> 16);
                const int16_t i = (int16_t)(((int32_t)re[b] * s + (int32_t)im[b] * c) >> 16);
                re[b] = (re[a] >> 1) - r, im[b] = (im[a] >> 1) - i;
                re[a] = (re[a] >> 1) + r, im[a] = (im[a] >> 1) + i;
            }
        }
    }
    for (uint8_t i = 0; i < 64; i++) powers[i] = (int32_t)re[i] * re[i] + (int32_t)im[i] * im[i];
    return 0;
}
"""

PARTS: dict[str, Callable[[Benchmark], None]] = {
    part.__name__: part
    for part in (
        *(Benchmark.accuracy, Benchmark.streams, Benchmark.others, Benchmark.adapting),
        *(Benchmark.uno, Benchmark.transform, Benchmark.parity),
        *(Benchmark.training, Benchmark.hours),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sound/")
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts:
        PARTS[name](Benchmark(arguments.data / "sound", arguments.work))
        print()
