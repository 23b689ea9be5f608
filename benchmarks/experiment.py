"""What the scripts that repeat the papers' experiments share."""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lufe_edge.arrays import Floats
from lufe_edge.cli.console import progress_bar
from lufe_edge.study.comparison import Comparison, Gain
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.harness import compare
from lufe_edge.study.settings import MethodGrid, Procedure


@dataclass(frozen=True)
class Bench:
    data: Path
    journal: Path | None
    jobs: int

    def compare(
        self, datasets: Sequence[Dataset], grid: MethodGrid, procedure: Procedure
    ) -> Comparison:
        with progress_bar() as progress:
            return compare(
                datasets, grid, procedure, journal=self.journal, jobs=self.jobs, progress=progress
            )


def main(description: str | None, tables: Mapping[str, Callable[[Bench], None]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("table", choices=tables)
    parser.add_argument("--journal", type=Path, help="keep results here, to resume or share them")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    tables[arguments.table](Bench(arguments.data, arguments.journal, arguments.jobs))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def with_range(shares: Floats) -> str:
    """The mean over seeds in percent, with the lowest and the highest."""
    low, high = percent(shares.min()), percent(shares.max())
    return percent(shares.mean()) + f" ({low} to {high})" * (low != high)


def points(gain: Gain) -> str:
    return f"{100 * gain.mean:+.1f}{star(gain)}"


def star(gain: Gain) -> str:
    return r"\*" if gain.significant else ""
