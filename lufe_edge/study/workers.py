"""Where work runs: in this machine's processes, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from joblib import Parallel, delayed

from lufe_edge.errors import LufeError

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


def as_finished(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, scheduler: str | None
) -> Iterator[Result]:
    if scheduler is not None:
        yield from _on_cluster(work, tasks, scheduler)
    elif jobs == 0:
        raise LufeError("--jobs is 0", "Give a count of processes, or -1 for one on each core")
    else:
        run = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        yield from run(delayed(work)(task) for task in tasks)


def _on_cluster(
    work: Callable[[Task], Result], tasks: Sequence[Task], scheduler: str
) -> Iterator[Result]:
    """joblib's Dask backend would keep the work here whenever the cluster has one thread."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise LufeError("--scheduler needs Dask", "Run: pip install 'lufe-edge[dask]'") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise LufeError(
            f"No Dask scheduler answers at {scheduler}",
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786",
        ) from error
    with client:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of large tasks
            futures = [client.submit(partial(work, task), pure=False) for task in tasks]
        for future in as_completed(futures):
            yield future.result()
