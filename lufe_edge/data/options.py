"""What a reader is told besides the bytes."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

from lufe_edge.data.table import Table
from lufe_edge.data.words import fold, quoted, tidy
from lufe_edge.errors import LufeError
from lufe_edge.model import Model

Markers = str | float | Iterable[str | float] | None
"""What stands for a gap: one text or number, or several."""
Renames = str | Iterable[str] | Mapping[Any, Any] | None
"""OLD=NEW, several of those, or a dictionary from old names to new."""
LabelsFile = str | os.PathLike[str] | None


class ReadFlags(TypedDict, total=False):
    """The flags for reading a trained model's data, as keyword arguments."""

    missing: Markers
    skip_bad_rows: bool
    channels: int | None
    path: str | None
    labels: LabelsFile
    rename: Renames


@dataclass(frozen=True)
class ReadOptions:
    """The user's flags, and the names that the caller will look for."""

    missing: tuple[str, ...] = ()  # cells that stand for a gap
    skip_bad_rows: bool = False
    channels: int | None = None  # each line is a window, with this many values for each sample
    keep_numbers: bool = False  # jog_1 and jog_2 are two classes, not two takes of one
    path: str | None = None  # what a file's path in a folder means, as in {group}/{label}_*
    labels: str | None = None  # a file that gives the labels of files, or of ranges of time
    rename: tuple[tuple[str, str], ...] = ()  # classes' old names, each with its new one
    keep: tuple[str, ...] = ()  # globs of columns that are features, whatever is guessed of them
    trained_path: str | None = None  # these three say how training's data was read
    trained_rename: tuple[tuple[str, str], ...] = ()
    trained_on: frozenset[str] = frozenset()  # its files, where `labels` was given for those
    label_column: str | None = None  # as a flag or training named it; a file of labels may have it
    group_column: str | None = None  # the same
    wav_bits: int | None = 16  # the scale for WAV samples; None takes them as stored
    expected: frozenset[str] = frozenset()  # folded names of columns, which help to find the header

    @classmethod
    def of(
        cls,
        missing: Markers = None,
        skip_bad_rows: bool | None = False,
        channels: int | None = None,
        keep_numbers: bool = False,
        *,
        path: str | None = None,
        labels: LabelsFile = None,
        rename: Renames = None,
        keep: str | Iterable[str] | None = None,
    ) -> Self:
        """From a command's flags, or from Python's arguments."""
        several = isinstance(missing, Iterable) and not isinstance(missing, str)
        markers: Any = missing if several else () if missing is None else [missing]
        return cls(
            tuple(map(str, markers)),
            bool(skip_bad_rows),
            channels,
            keep_numbers,
            path=path,
            labels=None if labels is None else os.fspath(labels),
            rename=_pairs(rename),
            keep=(keep,) if isinstance(keep, str) else tuple(keep or ()),
        )

    def as_for(self, trained: Model | Table | None) -> Self:
        """With all that training's data was read with, and that later data needs too."""
        if trained is None:
            return self
        path, keep, files = self.path, self.keep, frozenset[str]()
        if isinstance(trained, Table):  # the same flags were meant for training's data first
            label, group = trained.roles.label, trained.roles.group
            path = None if path == trained.as_read.path_pattern else path
            if self.labels is not None:
                files = frozenset([trained.source] if trained.files is None else trained.files)
        else:
            label, group = trained.label_column, trained.group_column
            if isinstance(kept := trained.training.get("kept"), list):
                keep = (*keep, *map(str, kept))
        was = trained.as_read if isinstance(trained, Table) else trained
        return replace(
            self,
            missing=tuple(dict.fromkeys((*was.gap_markers, *self.missing))),
            channels=self.channels or was.line_channels,
            path=path,
            keep=keep,
            trained_path=was.path_pattern,
            trained_rename=was.renames,
            trained_on=files,
            label_column=label,
            group_column=group,
        )

    @property
    def pattern(self) -> str | None:
        return self.trained_path if self.path is None else self.path

    @property
    def kept_apart(self) -> list[str]:
        """Labels renamed to themselves, which says that no lookalike is the same class."""
        return [old for old, new in self.renames.items() if old == new]

    @property
    def renames(self) -> dict[str, str]:
        """Training's, then the user's, who may give a class by the name that it had before."""
        before = dict(self.trained_rename)
        more = {old: new for old, new in self.rename if before.get(old) != new}
        more = {o: n if n in before.values() else before.get(n, n) for o, n in more.items()}
        return {old: more.get(new, new) for old, new in before.items()} | more

    def expecting(self, names: Iterable[str | None]) -> Self:
        return replace(self, expected=frozenset(fold(name) for name in names if name))


def _pairs(rename: Renames) -> tuple[tuple[str, str], ...]:
    if isinstance(rename, Mapping):
        given = [(str(old), str(new)) for old, new in rename.items()]
    else:
        texts = [rename] if isinstance(rename, str) else rename or ()
        given = [text.rpartition("=")[::2] if "=" in text else (text, "") for text in texts]
    pairs: dict[str, str] = {}
    for old, new in ((tidy(old), tidy(new)) for old, new in given):
        if not old or not new:
            raise LufeError(
                f"--rename has only one name, {quoted(old or new)}",
                "Give a class's old name and its new one, as in --rename jog=run",
            )
        if pairs.setdefault(old, new) != new:
            raise LufeError(f"--rename gives {quoted(old)} two new names", "Give it one")
    return tuple(pairs.items())


PLAIN = ReadOptions()
