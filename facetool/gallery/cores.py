"""Threads that stay ready between scans, since starting them would take a share of one."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

CORES = os.cpu_count() or 1


def spare_cores() -> ThreadPoolExecutor:
    """Return this process's pool of one thread for each core."""
    return _pool_of(os.getpid())  # A forked process has its parent's pool, but not its threads.


@functools.cache
def _pool_of(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES)
