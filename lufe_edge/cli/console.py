"""Results go to standard output; progress, notices and errors go to standard error."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress

from lufe_edge.progress import Progress
from lufe_edge.terminal import PlainConsole

_MOST_ALIKE = 12

out = PlainConsole(soft_wrap=True)
err = PlainConsole(soft_wrap=True, stderr=True)


class Notices(logging.Handler):
    """Prints what the library logs."""

    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[tuple[str, int]] = Counter()  # by the line of code that logs

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            err.print(f"warning: {record.getMessage()}", style="yellow")
            return
        # A folder of a thousand files would give the same notice for each.
        kind = record.pathname, record.lineno
        self._counts[kind] += 1
        if self._counts[kind] < _MOST_ALIKE:
            err.print(record.getMessage(), style="dim")
        elif self._counts[kind] == _MOST_ALIKE:
            err.print(f"{record.getMessage()} (any more like this are not shown)", style="dim")


@contextmanager
def progress_bar(*, in_logs: bool = True) -> Iterator[Progress]:
    """A bar on a terminal; in a log, one line for each stage if `in_logs`."""
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=None)

    def show(stage: str, done: int, total: int) -> None:
        if in_logs and not err.is_terminal and stage != bar.tasks[0].description:
            err.print(f"{stage} ...")
        bar.update(task, description=stage, completed=done, total=total)

    if err.is_terminal:
        with bar:
            yield show
    else:
        yield show
