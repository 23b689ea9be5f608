"""Readings from the bytes of a port, which may be opened in the middle of a line."""

from collections.abc import Iterator

from lufe_edge.data.read.printed import Reading, ReadingFinder

_LONGEST_LINE = 2**16
_SILENT_READS = 3  # the first line is trusted only after a silence


class Listener:
    def __init__(self, finder: ReadingFinder) -> None:
        self._finder = finder
        self._unfinished = b""
        self._silences_wanted = _SILENT_READS

    def readings_in(self, data: bytes) -> Iterator[Reading | None]:
        """Takes what one read gave, even if that is nothing. None marks a gap in the signal."""
        if not data and not self._unfinished:
            self._silences_wanted -= 1
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for line in lines:
            is_whole = self._silences_wanted <= 0 and len(line) < _LONGEST_LINE
            self._silences_wanted = 0
            yield from self._finder.feed(line.decode(errors="replace"), is_whole=is_whole)
