"""The columns that a pattern after --ignore, --keep or --privileged names."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from lufe_edge.data.words import LABEL_NAMES, argument, fold, listed, nearest_first, quoted
from lufe_edge.errors import LufeError

Globs = str | Iterable[str]

_MOST_OFFERED = 3


def columns_matching(globs: Globs, names: Sequence[str], source: str, flag: str) -> frozenset[str]:
    matched: set[str] = set()
    for glob in [globs] if isinstance(globs, str) else map(str, globs):
        if not (found := _matches(glob, names)):
            raise LufeError(
                f"{flag} {quoted(glob)} matches no column of {source}",
                f"Choose among {listed(nearest_first(glob, names))}",
            )
        matched.update(found)
    return frozenset(matched)


def how_to_keep(names: Sequence[str]) -> str:
    """The end of a notice that these columns are no features."""
    flags = " ".join(f"--keep {argument(name)}" for name in names[:_MOST_OFFERED])
    more = " and so on" * (len(names) > _MOST_OFFERED)
    return f"To read {'them' if len(names) > 1 else 'it'}, give {flags}{more}"


def _matches(glob: str, names: Sequence[str]) -> list[str]:
    """The most literal reading wins: `* [mg]` means a unit, and `lab*` spares the label."""
    if glob in names:
        return [glob]
    pattern, folded = fold(glob), {name: fold(name) for name in names}
    others = [name for name in names if folded[name] not in LABEL_NAMES]
    return (
        [name for name in names if folded[name] == pattern]
        or [name for name in others if fnmatchcase(folded[name], pattern.replace("[", "[[]"))]
        or [name for name in others if fnmatchcase(folded[name], pattern)]
    )
