"""Work on all cores. Threads suffice: numba, torch, libsndfile and the FFT all release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from phonetrack.progress import tracked

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()


def cores() -> int:
    """How many cores this thread may use: the process's, or a worker's share of them."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return getattr(_worker, "cores", allowed or 1)


def stop_if_cancelled() -> None:
    """Long jobs call this now and then, so that Ctrl-C or another job's failure ends them promptly."""
    if any(event.is_set() for event in getattr(_worker, "cancelled", ())):
        raise CancelledError


def in_parallel(function: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """Yield `function(job)` for each job in order, never more than a few results ahead of the reader."""
    count = min(cores(), len(jobs))
    if count <= 1:
        yield from map(function, jobs)
        return
    cancelled = threading.Event()
    inherited = {"cores": cores() // count, "cancelled": (*getattr(_worker, "cancelled", ()), cancelled)}
    pool = ThreadPoolExecutor(count, initializer=lambda: vars(_worker).update(inherited))
    running: deque[Future[R]] = deque()
    with threadpool_limits(1, "blas"):
        try:
            for job in jobs:
                running.append(pool.submit(function, job))
                if len(running) > 2 * count:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def in_batches(
    function: Callable[[Sequence[T]], Iterable[R]], items: Sequence[T], description: str, size: int = 32
) -> Iterator[R]:
    """Yield one result an item, in order, from a function that takes `size` items at a time."""
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    results = in_parallel(lambda batch: list(function(batch)), batches)
    return tracked((result for batch in results for result in batch), description, len(items))
