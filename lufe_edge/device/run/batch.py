"""Running any C call over rows on a target, with its time, flash and RAM."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lufe_edge.arrays import Bools, Ints
from lufe_edge.device.build import fit
from lufe_edge.device.build.fit import Footprint, footprint
from lufe_edge.device.build.toolchains import ToolFailed, run_tool
from lufe_edge.device.run.targets import RUNNER, Target, find_target
from lufe_edge.files import write_atomically

_CPP_FLAGS = ("-std=gnu++11", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
_END, _ROW = 0, 1  # runner.c's marks; a restart adds one
_SECONDS, _SECONDS_PER_ROW = 600, 1  # reached only by C that never returns
_MOST_SECONDS = 86_400  # a second for each sample of a sound is more than a system can wait

EXTRA_MARK = 1 - 2**31  # which no call takes as many ticks as, and no job with marks returns

_EMPTY_PROGRAMS: dict[tuple[str, ...], tuple[Footprint, int]] = {}  # by the compiler's command


@dataclass(frozen=True)
class Job:
    """What to do with each row. The C sees it as `row`: floats, or the rows' own integer type."""

    call: str  # an expression of the type `result`
    prelude: str = '#include "model.h"'
    restart: str = ""  # a statement, run untimed before each row that begins a recording
    extra_words: int = 0  # of four bytes, that `call` itself passes to port_write
    result: str = "int"  # which has only 16 bits on AVR
    marks_extra: bool = False  # only some rows have extra words, and EXTRA_MARK comes before them


@dataclass(frozen=True)
class JobResult:
    """What a program gains by making the call. A figure is None where the target has none."""

    values: Ints  # of the call, for each row
    extra: Ints  # the rows that have any x Job.extra_words
    counts: Ints | None  # for each row, in the target's unit; with the call and the return
    flash_bytes: int | None
    ram_bytes: int | None  # static data and the deepest stack
    stack_bytes: int | None


@dataclass(frozen=True)
class _Output:
    values: Ints
    extra: Ints
    counts: Ints
    stack: int


class Bench:
    """C sources compiled for one target, ready for any number of jobs. Get one from `bench`."""

    def __init__(
        self, target: Target, sources: Mapping[str, str], flags: Sequence[str], folder: Path
    ) -> None:
        self.target = target
        self._folder = folder
        self._linked: tuple[str, ...] = ()  # what the program was last linked from
        self._compiler = [*target.compile_command(), *flags, "-Isources", f"-I{RUNNER}"]
        for name, text in sources.items():
            write_atomically(folder / "sources" / name, text)
        self._objects = [self._compile(name) for name in sources if name.endswith((".c", ".cpp"))]

    def measure(self, job: Job, rows: np.ndarray, starts: Bools | None = None) -> JobResult:
        rows = _as_c_rows(rows)
        program = self._link(job, rows, self._objects)
        if self.target.compiler is None:
            output = self._run(program, job, rows, starts)
            return JobResult(output.values, output.extra, None, None, None, None)

        size = footprint(program)
        fit.check_avr_reach(size.avr_tables_end)
        output = self._run(program, job, rows, starts)
        empty, overhead = self._empty_program()
        static_ram = size.static_ram - empty.static_ram - _padded_size(rows)
        return JobResult(
            output.values,
            output.extra,
            output.counts - overhead if self.target.unit else None,
            size.flash - empty.flash,
            max(0, static_ram) + output.stack,
            output.stack,
        )

    def _empty_program(self) -> tuple[Footprint, int]:
        """The runner's own size, less its row, and its own time."""
        command = tuple(self._compiler)
        if command not in _EMPTY_PROGRAMS:
            job, row = Job("0", prelude=""), np.zeros((1, 1), np.float32)
            program = self._link(job, row, [])
            size = footprint(program)
            _EMPTY_PROGRAMS[command] = (
                Footprint(size.flash, size.static_ram - _padded_size(row), 0),
                int(self._run(program, job, row, None).counts[0]),
            )
        return _EMPTY_PROGRAMS[command]

    def _compile(self, name: str) -> str:
        language = _CPP_FLAGS if name.endswith(".cpp") else ()
        output = f"sources/{name}.o"
        run_tool(
            [*self._compiler, *language, "-c", f"sources/{name}", "-o", output], cwd=self._folder
        )
        return output

    def _link(self, job: Job, rows: np.ndarray, objects: Sequence[str]) -> Path:
        definitions = {
            "TYPE": "float" if rows.dtype.kind == "f" else f"{rows.dtype.name}_t",
            "LENGTH": _padded_size(rows) // rows.itemsize,
            "BYTES": rows.shape[1] * rows.itemsize,
            "RESTART": job.restart,
            "RESULT": job.result,
            "CALL": f"({job.call})",
        }
        lines = [job.prelude, *(f"#define JOB_{name} {text}" for name, text in definitions.items())]
        program = self._folder / "program.exe"  # Windows runs nothing else, and others do not mind
        if self._linked != (wanted := (*lines, *objects)):
            self._linked = ()
            write_atomically(self._folder / "job.h", "\n".join(lines) + "\n")
            inputs = [str(RUNNER / "runner.c"), *objects]
            self.target.link_program([*self._compiler, "-I."], inputs, program)
            self._linked = wanted
        return program

    def _run(self, program: Path, job: Job, rows: np.ndarray, starts: Bools | None) -> _Output:
        marks = np.full((len(rows), 1), _ROW, np.uint8)
        if starts is not None:
            marks[:, 0] += starts
        records = np.hstack([marks, rows.view(np.uint8)])
        (self._folder / "rows").write_bytes(records.tobytes() + bytes([_END]))
        (self._folder / "replies").write_bytes(b"")

        command = self.target.run_command(program)
        seconds = min(_SECONDS + _SECONDS_PER_ROW * len(rows), _MOST_SECONDS)
        run_tool(command, cwd=self._folder, timeout=seconds)
        words = np.fromfile(self._folder / "replies", "<i4").astype(np.int64)
        width, marked = job.extra_words + 2, None
        if job.marks_extra:
            width, (words, marked) = 2, _without_marked(words, job.extra_words)
        if len(words) != (expected := len(rows) * width + 1):
            raise ToolFailed(command, f"it wrote {len(words)} numbers, not {expected}", "")
        table = words[:-1].reshape(len(rows), width)
        counts = np.rint(table[:, -1] % 2**32 / self.target.ticks_per_unit).astype(np.int64)
        extra = table[:, :-2] if marked is None else marked
        return _Output(table[:, -2], extra, counts, int(words[-1]))


def _without_marked(words: Ints, length: int) -> tuple[Ints, Ints]:
    """The other words, and the `length` after each mark. A mark among those is only a number."""
    marks: list[int] = []
    for place in np.flatnonzero(words[: max(0, len(words) - length)] == EXTRA_MARK).tolist():
        if not marks or place > marks[-1] + length:
            marks.append(place)
    places = np.array(marks, np.int64)[:, None] + np.arange(length + 1)
    return np.delete(words, places.ravel()), words[places[:, 1:]]


@contextmanager
def bench(target: str, sources: Mapping[str, str], flags: Sequence[str] = ()) -> Iterator[Bench]:
    """Compile `sources`, a dictionary from file name to text. `flags` follow the target's own."""
    with tempfile.TemporaryDirectory(prefix="lufe-edge-") as folder:
        yield Bench(find_target(target), sources, flags, Path(folder))


def _as_c_rows(rows: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ascontiguousarray(rows, np.float32 if rows.dtype.kind == "f" else rows.dtype)


def _padded_size(rows: np.ndarray) -> int:
    """A row's buffer is a whole number of words, so that it moves nothing else in memory."""
    return int(-(-rows.shape[1] * rows.itemsize // 4) * 4)
