"""A stream's latest answer, as a terminal shows it while the stream runs."""

import time
from collections import Counter, deque

from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from lufe_edge.device.link.client import Answer, Device
from lufe_edge.model import flag_names
from lufe_edge.model.heads import Cell

_RATE_SECONDS = 2.0
_LABELS_SHOWN = 4


class Rate:
    """Events a second, over the last few seconds. One thread may count while another looks."""

    def __init__(self) -> None:
        self._history: deque[tuple[float, int]] = deque([(time.monotonic(), 0)], maxlen=64)
        self.total = 0

    def per_second(self) -> float:
        now = time.monotonic()
        self._history.append((now, self.total))
        while len(self._history) > 2 and self._history[1][0] < now - _RATE_SECONDS:
            self._history.popleft()
        then, total_then = self._history[0]
        return (self.total - total_then) / (now - then) if now > then else 0.0


class StreamView:
    """Rich draws this afresh at each refresh, so that an answer costs next to nothing."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._head = device.model.head
        self._latest: Answer | None = None
        self._counts = Counter(dict.fromkeys(self._head.label_names, 0))
        self._rate = Rate()
        self._began = time.monotonic()
        self._device_seconds = 0.0

    def add(self, answer: Answer) -> None:
        self._latest = answer
        self._counts.update(map(str, self._head.cells(answer.fields).get("label", ())))
        self._device_seconds += answer.seconds
        self._rate.total += 1

    def summary(self) -> str:
        total, seconds = self._rate.total, time.monotonic() - self._began
        each = f", {1000 * self._device_seconds / total:.3f} ms each on the device" if total else ""
        return f"{total:,} answers in {seconds:.1f} s{each}; {self._health()}."

    def __rich__(self) -> Table | Text:
        if (answer := self._latest) is None:
            return Text("Connected. Waiting for the first answer.", "dim")
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim")
        flags = " ".join(flag_names(int(answer.fields["flags"][0])))
        (heading, [first]), *others = self._head.cells(answer.fields).items()
        grid.add_row(heading, Text.assemble((_shown(first), "bold"), "  ", (flags, "yellow")))
        for heading, [cell] in others:
            if cell is not None:
                grid.add_row(
                    heading, _meter(int(cell)) if heading == "confidence" else _shown(cell)
                )
        grid.add_row("rate", f"{self._rate.per_second():.1f} answers a second")
        grid.add_row("latency", f"{1000 * answer.seconds:.3f} ms on the device")
        commonest = self._counts.most_common(_LABELS_SHOWN)
        tally = ", ".join(f"{_shown(label)} {count:,}" for label, count in commonest if count)
        grid.add_row("so far", Text(f"{self._rate.total:,}: {tally}".removesuffix(": ")))
        grid.add_row("link", self._health())
        return grid

    def _health(self) -> str:
        return f"retries {self._device.repairs:,}, resets {self._device.resets:,}"


def _shown(cell: Cell) -> str:
    text = str(cell)
    return text if text.isprintable() else repr(text)


def _meter(percent: int) -> Table:
    meter = Table.grid(padding=(0, 1))
    meter.add_row(f"{percent:3}%", ProgressBar(100, percent, width=30))
    return meter
