"""The flags of `compare`, beside train's for data. A field is a flag, and an argument in Python.

The command's help reads this file, so it imports no library.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from lufe_edge.training.options import Option

if TYPE_CHECKING:
    from lufe_edge.data import Source
    from lufe_edge.model import Model

Names = tuple[str, ...]
Numbers = tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Listed(Option):
    """A flag that takes one value or many, which the command has commas between."""

    parse: Callable[[str], object]


def _listed(text: str, parse: Callable[[str], object] = float) -> Listed:
    return Listed("LIST", text, parse=parse)


def _per_cent(text: str) -> float:
    return float(text.removesuffix("%"))


def _size(text: str) -> float:
    if text.endswith("%") and _per_cent(text) > 100:
        raise ValueError(text)
    return _per_cent(text) / 100 if text.endswith("%") else float(text)


@dataclass(frozen=True, kw_only=True)
class Rows:
    panel: ClassVar[str] = "Data"

    window: Annotated[int | None, Option("N", "The rows are samples: use windows of N.")] = None
    hop: Annotated[int | None, Option("N", "Samples between windows; by default half.")] = None
    sound: Annotated[bool, Option("", "Each WAV file is a short sound, as for train.")] = False
    test: Annotated["Source | None", Option("FILE", "Score on this, not on folds.")] = None
    validation: Annotated["Source | None", Option("FILE", "Tune on this, not on folds.")] = None


@dataclass(frozen=True, kw_only=True)
class Methods:
    panel: ClassVar[str] = "Methods (a LIST has commas between its values)"

    like: Annotated["Model | None", Option("MODEL", "Add its recipe, on train's folds.")] = None
    k: Annotated[tuple[int, ...], _listed("How many features to select.", int)] = ()
    selector: Annotated[Names, _listed("Any of train's: anova (default), forward ...", str)] = ()
    learner: Annotated[Names, _listed("Any of train's, or mtl; by default svm+ or svr+.", str)] = ()
    control: Annotated[
        Names, _listed("shuffled (default), random, separable, noise, unselected or none.", str)
    ] = ("shuffled",)
    best: Annotated[Numbers, _listed("Use only the best % of the unselected.", _per_cent)] = ()
    worst: Annotated[Numbers, _listed("Use only the worst % of the unselected.", _per_cent)] = ()
    train_size: Annotated[Numbers, _listed("Shares or counts of the rows.", _size)] = (1,)
    repeats: Annotated[int, Option("N", "Repeat with new folds or draws.")] = 1


@dataclass(frozen=True, kw_only=True)
class Scoring:
    panel: ClassVar[str] = "Training and scoring"

    task: Annotated[str, Option("NAME", "classify (default) or regress.")] = "classify"
    protocol: Annotated[str, Option("NAME", "nested (default) or thesis.")] = "nested"
    folds: Annotated[int, Option("N", "Outer folds.")] = 5
    scaling: Annotated[str, Option("NAME", "standard (default), unit or none.")] = "standard"
    kernel: Annotated[str, Option("NAME", "linear (default) or rbf.")] = "linear"
    privileged_kernel: Annotated[str, Option("NAME", "linear (default) or rbf.")] = "linear"
    privileged_rank: Annotated[int | None, Option("N", "Cap that kernel's rank.")] = None
    balanced: Annotated[bool, Option("", "Weigh classes equally.")] = False
    step: Annotated[float, Option("X", "Share or count that rfe and bahsic drop.")] = 0.1
    noise_copies: Annotated[int, Option("N", "Of each row, for the control noise.")] = 5
    seed: Annotated[int, Option("N", "Decides folds, draws and controls.")] = 0


@dataclass(frozen=True, kw_only=True)
class Tuning:
    panel: ClassVar[str] = "Tuning"

    inner_folds: Annotated[int, Option("N", "Folds to tune on.")] = 3
    C: Annotated[Numbers, _listed("Values of C.")] = (0.01, 0.1, 1.0, 10.0, 100.0)
    privileged_reg: Annotated[Numbers, _listed("Values of privileged_reg.")] = (1.0, 100.0)
    delta: Annotated[Numbers, _listed("Values of delta; inf is the textbook's.")] = (1.0,)
    gamma_scale: Annotated[Numbers, _listed("Multiples of the median heuristic.")] = (1.0,)
    privileged_gamma_scale: Annotated[Numbers, _listed("The same, privileged.")] = (1.0,)
    refine: Annotated[int, Option("N", "Rounds of finer search around the best.")] = 0


@dataclass(frozen=True, kw_only=True)
class Running:
    panel: ClassVar[str] = "Running and output"

    diagnostics: Annotated[bool, Option("", "Show HSIC measures.")] = False
    csv: Annotated[Path | None, Option("FILE", "Write every fold's result.")] = None
    plots: Annotated[Path | None, Option("DIR", "Write plots as PNG.")] = None
    report: Annotated[Path | None, Option("FILE.html", "Write a page to read in a browser.")] = None
    journal: Annotated[Path | None, Option("FILE", "Keep results here, and reuse them.")] = None
    jobs: Annotated[int, Option("N", "Processes: 1 by default, and -1 for each core.")] = 1
    scheduler: Annotated[str | None, Option("ADDRESS", "Run on a Dask cluster.")] = None
    force: Annotated[bool, Option("", "Replace files that lufe-edge would otherwise keep.")] = False
