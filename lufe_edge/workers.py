"""Where work runs: in this machine's processes, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from multiprocessing import active_children, resource_tracker
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend import resource_tracker as loky_tracker

from lufe_edge.errors import LufeError
from lufe_edge.threads import one_thread

Item = TypeVar("Item")
Kept = TypeVar("Kept", covariant=True)
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.25
_kept: dict[int, Any] = {}  # in a worker process, the items that it was given


def as_finished(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, scheduler: str | None
) -> Iterator[Result]:
    """The result of `work` on each item, in any order."""
    if scheduler is not None:
        with _client(scheduler) as client:
            from distributed import as_completed

            for future in as_completed(_submit(client, [partial(work, item) for item in items])):
                yield future.result()
    elif jobs == 0:
        raise LufeError("--jobs is 0", "Give a count of processes, or -1 for one on each core")
    else:
        run = Parallel(jobs, return_as="generator_unordered", batch_size=1, **_tied_to_us())
        with ExitStack() as stack:
            with _starting_processes() if effective_n_jobs(jobs) > 1 else nullcontext():
                results = run(delayed(work)(item) for item in items)
                # joblib ends its workers only if the interruption passes through it.
                stack.push(lambda _, error, __: results.throw(error) if error else None)
            yield from results


class Workers(Protocol[Kept]):
    def __call__(self, work: Callable[[Kept], Result]) -> Iterator[Result]:
        """The result of `work` on each item that the workers keep, in the items' order."""


@contextmanager
def keeping(items: Sequence[Item], jobs: int, scheduler: str | None) -> Iterator[Workers[Item]]:
    """Workers that keep the items, so that each is sent once and what it caches is used again.

    Each has one thread, since threads would change the order of sums, and so the results.
    """
    with ExitStack() as stack:
        if scheduler is not None:
            yield _on_cluster(items, stack.enter_context(_client(scheduler)))
        elif (count := min(effective_n_jobs(jobs), len(items))) > 1:
            # A pool would give an item to whichever process is free, so each has its own.
            with _starting_processes():
                others = active_children()
                processes = [ProcessPoolExecutor(1, **_tied_to_us()) for _ in range(count)]
                for process in processes:
                    stack.callback(process.shutdown)
                    process.submit(int)  # which starts it
                # loky's own kill_workers prints a traceback if any work is still waiting.
                for child in set(active_children()).difference(others):
                    stack.callback(child.terminate)
            yield _in_processes(items, processes)
        else:
            stack.enter_context(one_thread())
            yield lambda work: map(work, items)


@contextmanager
def _starting_processes() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM, since a process that is left half started prints a traceback.

    The new processes never hear Ctrl-C, even while they import. This one ends them.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            heard: list[int] = []
            stack.callback(lambda: signal.raise_signal(heard[0]) if heard else None)
            for number in signal.SIGINT, signal.SIGTERM:
                earlier = signal.signal(number, lambda number, _: heard.append(number))
                stack.callback(signal.signal, number, earlier)
        if sys.platform != "win32":
            # A child inherits the mask, which each of these clears when it first starts.
            resource_tracker.ensure_running()
            loky_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _tied_to_us() -> dict[str, Any]:
    """Arguments for a pool whose processes end when this one does, even if it is killed."""
    return {"initializer": _end_with, "initargs": (os.getpid(),)}


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no mask to inherit
    if os.name == "posix":  # on Windows, a process keeps its dead parent's number
        threading.Thread(target=watch, daemon=True).start()


def _in_processes(items: Sequence[Item], processes: list[Any]) -> Workers[Item]:
    homes = {place: processes[place % len(processes)] for place in range(len(items))}
    for sent in [home.submit(_keep, place, items[place]) for place, home in homes.items()]:
        sent.result()

    def run(work: Callable[[Item], Result]) -> Iterator[Result]:
        futures = [home.submit(_work_on_kept, work, place) for place, home in homes.items()]
        return (future.result() for future in futures)

    return run


def _keep(place: int, item: object) -> None:
    _kept[place] = item


def _work_on_kept(work: Callable[[Any], Result], place: int) -> Result:
    return _in_one_thread(work, _kept[place])


def _in_one_thread(work: Callable[[Item], Result], item: Item) -> Result:
    with one_thread():
        return work(item)


def _on_cluster(items: Sequence[Item], client: Any) -> Workers[Item]:
    # Unlike scattered data, a task's result is made again if its worker is lost.
    kept = _submit(client, [partial(_same, item) for item in items])

    def run(work: Callable[[Item], Result]) -> Iterator[Result]:
        futures = [client.submit(_in_one_thread, work, item, pure=False) for item in kept]
        return (future.result() for future in futures)

    return run


def _same(item: Item) -> Item:
    return item


def _submit(client: Any, calls: list[Any]) -> list[Any]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of large tasks
        return [client.submit(call, pure=False) for call in calls]


def _client(scheduler: str) -> Any:
    """joblib's Dask backend would keep the work here whenever the cluster has one thread."""
    try:
        from distributed import Client
    except ImportError as error:
        raise LufeError("--scheduler needs Dask", "Run: pip install 'lufe-edge[dask]'") from error
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise LufeError(
            f"No Dask scheduler answers at {scheduler}",
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786",
        ) from error
