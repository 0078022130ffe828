"""Running a function over many files, in order: on threads, in processes, or on a cluster.

The process pool is joblib's, but `run_in_order` feeds it. `joblib.Parallel` would read ahead of a
slow consumer without limit, draw the requests on another thread, and wait with no way to cancel.
"""

import itertools
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from typing import Any, Protocol

from facetool.errors import FacetoolError
from facetool.extraction.request import Request
from facetool.gallery.cores import CORES
from facetool.imaging.blas import one_blas_thread
from facetool.job import SECONDS_BETWEEN_CHECKS, Job, Result

Batch = list[Request]

# Threads start at once, but take turns at a third of the work, so that more would add nothing.
_THREADS_FROM_BATCHES, _MOST_THREADS = 4, 3
# With this much to read, processes make up for the time that they take to start.
_PARALLEL_FROM_FILES, _PARALLEL_FROM_BYTES = 500, 20_000_000
_BATCH_FILES, _BATCH_BYTES = 8, 1_000_000
_BATCHES_AHEAD_A_WORKER, _BYTES_AHEAD = 8, 500_000_000


class Workers(Protocol):
    """Threads or processes that run one function on batches of requests, here or on a cluster."""

    def submit(self, batch: Batch) -> Future:
        """Start on a batch. The future holds the list of its results."""

    def count(self) -> int:
        """Return how many are working now. Raise if the work can no longer finish."""

    def close(self) -> None:
        """Abandon whatever is unfinished, and let the workers go."""


def run_in_order(
    work: Callable[[Batch], list[Result]],
    requests: Iterable[Request],
    job: Job,
    cluster: Callable[[], Workers] | None = None,
) -> Iterator[Result]:
    """Yield `work`'s result for each request, in order. Closing the iterator stops the work.

    Only a few requests are drawn ahead of the results. A small job stays in this process, unless
    `cluster` is given to connect to one.
    """
    requests = iter(requests)
    first, is_large = _first_few(requests)
    if first and (cluster or is_large):
        batches = _batches(itertools.chain(first, requests))
        yield from _run_on(cluster() if cluster else _Processes(work), batches, job)
    elif few := list(_batches(first)):
        with one_blas_thread():
            if len(few) >= _THREADS_FROM_BATCHES:
                yield from _run_on(_Threads(work), iter(few), job)
            else:
                yield from itertools.chain.from_iterable(map(work, few))


def _run_on(workers: Workers, batches: Iterator[Batch], job: Job) -> Iterator[Any]:
    pending: deque[tuple[Future, int]] = deque()
    with closing(workers):
        try:
            while True:
                count = max(workers.count(), 1)
                while _has_room(pending, count) and (batch := next(batches, [])):
                    pending.append((workers.submit(batch), sum(it.size for it in batch)))
                if not pending:
                    return
                if wait([pending[0][0]], SECONDS_BETWEEN_CHECKS).done:
                    yield from pending.popleft()[0].result()
                else:
                    job.check()
        except BrokenExecutor:
            raise FacetoolError(
                "A worker process died, perhaps for want of memory. Run this again to finish."
            ) from None


def _first_few(requests: Iterator[Request]) -> tuple[Batch, bool]:
    """Draw requests until they are worth starting processes for, and return whether they are."""
    first, size = [], 0
    for request in requests:
        first.append(request)
        size += request.size
        if len(first) >= _PARALLEL_FROM_FILES or (len(first) > 1 and size >= _PARALLEL_FROM_BYTES):
            return first, True
    return first, False


def _has_room(pending: deque[tuple[Future, int]], workers: int) -> bool:
    return len(pending) <= workers or (
        len(pending) < workers * _BATCHES_AHEAD_A_WORKER
        and sum(size for _, size in pending) < _BYTES_AHEAD
    )


def _batches(requests: Iterable[Request]) -> Iterator[Batch]:
    """Group small files, and leave large ones alone so that every worker gets some."""
    batch, size = [], 0
    for request in requests:
        batch.append(request)
        size += request.size
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Threads:
    """A few threads of this process. Decoding, filtering and the networks free the GIL."""

    def __init__(self, work: Callable[[Batch], list]) -> None:
        self._work, self._executor = work, ThreadPoolExecutor(self.count())

    def submit(self, batch: Batch) -> Future:
        return self._executor.submit(self._work, batch)

    def count(self) -> int:
        return min(CORES, _MOST_THREADS)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class _Processes:
    """A worker process on each core of this machine."""

    def __init__(self, work: Callable[[Batch], list]) -> None:
        from joblib.externals import loky  # A search never needs it.

        self._work, self._count = work, loky.cpu_count()
        # joblib's own way of starting a process spares scripts a `__main__` guard, but it needs a
        # Python to run, which a desktop build does not have.
        is_frozen = getattr(sys, "frozen", False)
        self._executor = loky.ProcessPoolExecutor(
            self._count,
            context=multiprocessing.get_context("spawn") if is_frozen else None,
            initializer=_start_process,
            initargs=(os.getpid(),),
        )

    def submit(self, batch: Batch) -> Future:
        return self._executor.submit(self._work, batch)

    def count(self) -> int:
        return self._count

    def close(self) -> None:
        # joblib 1.6's pool prints a traceback for batches that are still queued after the kill.
        with suppress(queue.Empty):
            while True:
                self._executor._work_ids.get_nowait()
        self._executor.shutdown(kill_workers=True)


def _start_process(parent: int) -> None:
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.
    use_one_thread()

    def end_with_parent() -> None:
        while psutil.pid_exists(parent):
            time.sleep(1)
        os._exit(1)

    # A parent that is killed cannot stop its workers.
    threading.Thread(target=end_with_parent, daemon=True).start()


def use_one_thread() -> None:
    """Limit this process's OpenCV and BLAS to one thread, since every core has a worker."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
