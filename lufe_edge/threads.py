"""Numerical libraries held to one thread, since more would change the order of their sums."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """Within it, results do not depend on the machine's cores."""
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> Any:
    """Finding them takes as long as a small fit, and only an import brings a new one."""
    return ThreadpoolController()
