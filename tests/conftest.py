import gc
import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests import forked

# Tests run side by side, so a pool of threads or processes in each would fight for the cores.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(variable, "1")

# glibc would hand memory back after each large array, and fault it in again for the next.
os.environ.setdefault("MALLOC_TOP_PAD_", str(2**26))

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """One more than the cores for the slow tests, which often wait for a simulated board."""
    return (os.cpu_count() or 1) + (config.option.markexpr != "not slow")


def pytest_configure(config):
    """Before xdist starts its workers, so that they inherit the server."""
    server = ExitStack()
    server.enter_context(forked.serving())
    config.add_cleanup(server.close)


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker is left with one when the others are done."""
    items.sort(key=lambda item: item.path.name not in ("test_installed.py", "test_workers.py"))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected lives to the end, so looking for garbage in it is waste."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)  # as the command does
        gc.enable()
