"""The flags of `train`. A field here is a flag of the command and an argument in Python.

Whatever is left as None is chosen by validation. The command's help reads this file, so it
imports no library.
"""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

if TYPE_CHECKING:
    from lufe_edge.model import Model

AUTO = "auto"  # in place of a window's length

Texts = tuple[str, ...]  # of a flag that may be repeated
Pairs = Texts | Mapping[Any, Any]  # each NAME=VALUE; from Python, a dictionary too


@dataclass(frozen=True)
class Option:
    """What is known of a flag, beside its type and its default."""

    metavar: str
    help: str
    common: bool = False  # among the few that the help leads with
    # With --like, the model has "decided" it; or it is "kept" from the model, unless given again.
    like: Literal["decided", "kept"] | None = None
    recorded: bool = False  # in the model file, to repeat the search's folds; as all "kept" are
    task: str | None = None  # the only one that it applies to


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    panel: ClassVar[str] = "Data"

    label: Annotated[str | None, Option("COL", "The column of labels.", common=True)] = None
    group: Annotated[
        str | None,
        Option("COL", "Keep each person or batch on one side of every split.", common=True),
    ] = None
    recording: Annotated[
        str | None, Option("COL", "Names each row's recording; no window crosses one.")
    ] = None
    ignore: Annotated[Texts, Option("GLOB", "Columns to leave out.", common=True)] = ()
    keep: Annotated[Texts, Option("GLOB", "Columns that are features, whatever is guessed.")] = ()
    privileged: Annotated[Texts, Option("GLOB", "Columns that exist only at training time.")] = ()
    missing: Annotated[Texts, Option("TEXT", "A cell that marks a gap, such as -200.")] = ()
    skip_bad_rows: Annotated[bool, Option("", "Skip and count lines that are no readings.")] = False
    channels: Annotated[int | None, Option("N", "Each line is a window of N channels.")] = None
    keep_numbers: Annotated[bool, Option("", "Files jog_1 and jog_2 are two classes.")] = False
    path: Annotated[
        str | None,
        Option("PATTERN", "What the paths in a folder mean, such as '{group}/{label}_*'."),
    ] = None
    labels: Annotated[str | None, Option("FILE", "The labels of files, or of ranges of time.")] = (
        None
    )
    rename: Annotated[Pairs, Option("OLD=NEW", "Rename a class, or merge it with another.")] = ()
    shuffled: Annotated[
        bool, Option("", "Split at random, even if rows are alike.", recorded=True)
    ] = False


@dataclass(frozen=True, kw_only=True)
class SignalOptions:
    panel: ClassVar[str] = "Raw signals (one sample a row)"

    window: Annotated[
        int | str | None,
        Option(
            "N|auto",
            "The rows are samples, and each answer rests on N.",
            common=True,
            like="decided",
        ),
    ] = None
    hop: Annotated[
        int | None,
        Option("N", "Samples between answers; by default half a window.", like="decided"),
    ] = None
    rate: Annotated[
        float | None,
        Option("HZ", "Samples a second; by default the clock's. Others are resampled."),
    ] = None
    max_channels: Annotated[
        int | None,
        Option(
            "N",
            "Keep this many channels; the rest become privileged.",
            like="decided",
            recorded=True,
        ),
    ] = None
    any_orientation: Annotated[
        bool,
        Option("", "The device may be worn any way round.", like="kept"),
    ] = False
    no_copies: Annotated[
        bool,
        Option("", "Do not train on copies with changed gain, offset and timing.", like="kept"),
    ] = False


@dataclass(frozen=True, kw_only=True)
class EventOptions:
    panel: ClassVar[str] = "Gestures, taps and knocks (learned, where left out)"

    events: Annotated[
        bool,
        Option("", "Each recording is one event: wait for movement, and answer once.", common=True),
    ] = False
    trigger: Annotated[
        Pairs,
        Option("SIZE", "The movement that starts an event, such as 0.3 or ax=0.3.", like="decided"),
    ] = ()
    before: Annotated[
        int | None, Option("N", "Samples of the window that precede the trigger.", like="decided")
    ] = None
    rest: Annotated[
        int | None, Option("N", "Quiet samples that must precede an event.", like="decided")
    ] = None


@dataclass(frozen=True, kw_only=True)
class SoundOptions:
    panel: ClassVar[str] = "Words, claps and other short sounds"

    sound: Annotated[
        bool, Option("", "Each WAV file is a short sound: listen, and answer once.", common=True)
    ] = False
    noise: Annotated[Texts, Option("WAV", "Noise of the device's room, to mix into copies.")] = ()
    other: Annotated[
        str | None,
        Option("NAME", "The class that gets no answer; by default 'other'.", like="kept"),
    ] = None
    false_accepts: Annotated[
        float | None,
        Option(
            "PERCENT",
            "How often another sound may pass for a command; sets --unsure-below.",
            like="kept",
            task="classify",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    panel: ClassVar[str] = "Model (searched for, where left out)"

    like: Annotated[
        "Model | None", Option("MODEL", "Train this model's recipe and inputs, with no search.")
    ] = None
    k: Annotated[
        int | None,
        Option("N", "How many features to read.", common=True, like="decided", recorded=True),
    ] = None
    selector: Annotated[
        str | None,
        Option(
            "NAME", "discriminant, sparse, trees or forward; the manual lists more.", like="decided"
        ),
    ] = None
    learner: Annotated[
        str | None,
        Option("NAME", "softmax, svm, svm+ or taught; the manual lists more.", like="decided"),
    ] = None
    kernel: Annotated[str | None, Option("linear|rbf", "The kernel.", like="decided")] = None
    centres: Annotated[int | None, Option("M", "The RBF model's centres.", like="decided")] = None
    bits: Annotated[int | None, Option("8|16", "The size of the integers.", like="decided")] = None


@dataclass(frozen=True, kw_only=True)
class BudgetOptions:
    panel: ClassVar[str] = "Budget"

    board: Annotated[
        str | None,
        Option("ID", "Fit this board, with room for your sketch.", common=True, recorded=True),
    ] = None
    max_sensors: Annotated[
        int | None,
        Option(
            "N",
            "Keep N sensors; the rest become privileged.",
            like="decided",
            recorded=True,
        ),
    ] = None
    max_flash: Annotated[int | None, Option("BYTES", "For the model alone.", recorded=True)] = None
    max_ram: Annotated[int | None, Option("BYTES", "For the model alone.", recorded=True)] = None
    max_latency: Annotated[
        float | None, Option("MS", "From raw values to the answer.", recorded=True)
    ] = None


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    panel: ClassVar[str] = "Search"

    effort: Annotated[
        str, Option("NAME", "quick, normal (the default) or thorough.", like="kept")
    ] = "normal"
    metric: Annotated[
        str | None,
        Option("NAME", "accuracy, or balanced (the default if imbalanced).", like="kept"),
    ] = None
    no_privileged: Annotated[bool, Option("", "Leave out SVM+ and the teacher.", recorded=True)] = (
        False
    )
    seed: Annotated[
        int, Option("N", "The same data and seed give the same model.", recorded=True)
    ] = 0
    jobs: Annotated[
        int | None, Option("N", "Processes; by default one for each core, if the search is long.")
    ] = None
    scheduler: Annotated[str | None, Option("ADDRESS", "Run the search on this Dask cluster.")] = (
        None
    )
    verbose: Annotated[
        bool, Option("", "Say all that was read, tried and measured.", common=True)
    ] = False


@dataclass(frozen=True, kw_only=True)
class AnswerOptions:
    panel: ClassVar[str] = "Answers"

    task: Annotated[
        str,
        Option(
            "NAME",
            "classify (the default); regress: predict a number; or anomaly: learn what is normal.",
            common=True,
            recorded=True,
        ),
    ] = "classify"
    unsure_below: Annotated[
        int,
        Option(
            "PERCENT", "Flag answers with less confidence as unsure.", like="kept", task="classify"
        ),
    ] = 0
    no_unknown: Annotated[
        bool,
        Option("", "Leave out the guard, which flags inputs unlike any in training.", like="kept"),
    ] = False
    adaptable: Annotated[
        bool,
        Option(
            "", "Add an adapter, which learns a new wearer or machine on the chip.", like="kept"
        ),
    ] = False
    false_alarms: Annotated[
        float | None,
        Option(
            "PERCENT",
            "How often normal data may raise an alarm; 1 by default.",
            like="kept",
            task="anomaly",
        ),
    ] = None
    normal: Annotated[
        Texts,
        Option(
            "NAME",
            "For a detector, a label that is normal, or all; the others are faults.",
            like="kept",
            task="anomaly",
        ),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class Options(
    SearchOptions,
    AnswerOptions,
    BudgetOptions,
    ModelOptions,
    SoundOptions,
    EventOptions,
    SignalOptions,
    DataOptions,
):
    @classmethod
    def of(cls, **flags: Any) -> Self:
        """From the command line's values, or Python's. One that is None keeps its default."""
        given = {name: _plain(name, value) for name, value in flags.items() if value is not None}
        if "like" in given:
            given.setdefault("task", given["like"].head.task)
        return cls(**given)

    @property
    def window_length(self) -> int | None:
        """None if it is left to the data."""
        return None if isinstance(self.window, str) else self.window

    def given(self, group: type | None = None) -> list[str]:
        """The flags, of all or of one group, that differ from their defaults."""
        return [
            each.name for each in fields(group or self) if getattr(self, each.name) != each.default
        ]


TYPES: dict[str, Any] = {each.name: get_args(each.type)[0] for each in fields(Options)}
OPTIONS: dict[str, Option] = {each.name: get_args(each.type)[1] for each in fields(Options)}


def spelt(name: str) -> str:
    """As it is typed on the command line."""
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _plain(name: str, value: Any) -> Any:
    """One value or several as texts; and a whole number of numpy's, or such as 2.0, as an int."""
    if TYPES.get(name) in (Texts, Pairs) and not isinstance(value, Mapping):
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(str, value if is_several else [value]))
    if name == "window" and isinstance(value, str) and value.isdecimal():
        return int(value)
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return int(value) if is_number and float(value).is_integer() else value
