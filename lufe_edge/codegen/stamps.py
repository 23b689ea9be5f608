"""A line in each exported file, by which a later export can tell that nobody has edited it."""

import re
import zlib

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
