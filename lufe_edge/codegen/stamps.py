"""What an exported file says of itself: whether it was edited, and what its model takes."""

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

_WORDS = "Once edited, this file is safe from exports."
_STAMP = re.compile(rf"\n[^\n]*{_WORDS} ([0-9a-f]{{8}})[^\n]*\n")
_COMMENTS = {"txt": "# {}", "properties": "# {}", "md": "<!-- {} -->", "json": '  "comment": "{}",'}


def stamped(text: str, path: str) -> str:
    ending = path.rpartition(".")[2]
    line = _COMMENTS.get(ending, "// {}").format(f"{_WORDS} {zlib.crc32(text.encode()):08x}")
    place = 1 if ending == "json" else len(text)  # JSON has no comments, so it is the first key
    return f"{text[:place]}\n{line}\n{text[place:]}"


def without_stamp(text: str) -> str:
    return _STAMP.sub("", text, 1)


def has_stamp(text: str) -> bool:
    return _STAMP.search(text) is not None


def is_as_stamped(text: str) -> bool:
    stamp = _STAMP.search(text)
    return stamp is not None and int(stamp[1], 16) == zlib.crc32(without_stamp(text).encode())


# What a program assumes of the model that it was written for, as an exported header states it.


SAME_RATE = 0.02  # two logs of one sensor differ by as much
_MOST_NAMED = 8


@dataclass(frozen=True)
class Interface:
    task: str
    inputs: tuple[str, ...]
    classes: tuple[str, ...]
    rate: float | None  # 0 if the model has none, and None if the export does not say

    @classmethod
    def read(cls, name: str, header: str, examples: str = "") -> Self | None:
        """None if it is not that model's header."""
        found = re.findall(rf"(?m)^#define {name.upper()}_(\w+) ((?:.*\\\n)*.*)", header)
        macros: dict[str, str] = dict(found)
        if "VALUE_NAMES" not in macros:
            return None
        # A header from before 0.2.0 has no rate, but the examples beside it do.
        stated = re.match(r"\d+(\.\d+)?(e[-+]\d+)?", macros.get("SAMPLE_RATE", "")) or re.search(
            r"(?<=trained on )\d+(\.\d+)?(e[-+]\d+)?(?= samples a second)", examples
        )
        has_none = "WINDOW" not in macros or "The training data had no clock" in examples
        return cls(
            macros.get("TASK", "").removeprefix("LUFE_TASK_").lower(),
            strings_in(macros["VALUE_NAMES"]),
            strings_in(macros.get("LABELS", "")),
            float(stated[0]) if stated else 0 if has_none else None,
        )

    def differences(self, old: Self) -> Iterator[str]:
        """A clause for each change that a program written for `old` would not follow."""
        yield from _changes("inputs", old.inputs, self.inputs)
        if self.task != old.task:
            yield f"its task is {self.task}, and was {old.task}"
        else:
            yield from _changes("classes", old.classes, self.classes)
        if self.rate is None or old.rate is None:
            return
        if not math.isclose(self.rate, old.rate, rel_tol=SAME_RATE):
            now, before = (f"{rate:g} Hz" if rate else "not set" for rate in (self.rate, old.rate))
            yield f"its sample rate is {now}, and was {before}"


def strings_in(initialiser: str) -> tuple[str, ...]:
    """Undoes `c_string`, whose only escapes are octal."""
    literals = re.findall(rb'"([^"]*)"', initialiser.encode())
    spelt = (re.sub(rb"\\([0-3][0-7]{2})", lambda m: bytes([int(m[1], 8)]), s) for s in literals)
    return tuple(each.decode(errors="replace") for each in spelt)


def _changes(noun: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    added = [name for name in new if name not in old]
    dropped = [name for name in old if name not in new]
    if added:
        yield f"its {noun} gain {listed(added)}"
    if dropped:
        yield f"its {noun} lose {listed(dropped)}"
    moved = [(was, now) for was, now in zip(old, new, strict=False) if was != now]
    if moved and not added and not dropped:
        before, after = map(listed, zip(*moved, strict=True))
        yield f"its {noun} are in another order, with {after} in place of {before}"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(map(repr, names[:_MOST_NAMED])) + f" and {more} more" * (more > 0)
