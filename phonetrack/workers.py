"""Where work runs: in threads, or on a cluster. Threads suffice, since numba, torch and libsndfile release the GIL.

A job computes on one core, and what the jobs are never depends on how many cores there are. So neither do results.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from itertools import batched
from typing import Any, Literal, NamedTuple

from threadpoolctl import threadpool_limits

from phonetrack.progress import tracked

Device = Literal["auto", "cpu", "cuda"]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


class Means(NamedTuple):
    """What the code in this thread may use."""

    jobs: int = 0  # 0 for all of the process's cores
    device: Device = "cpu"  # for the recogniser's networks
    cluster: Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]] | None = None
    cancelled: tuple[threading.Event, ...] = ()


_means = ContextVar("means", default=Means())  # noqa: B039


def means() -> Means:
    return _means.get()


@contextmanager
def using(**changes: Any) -> Iterator[None]:
    """Change the `Means` inside this block, as in `using(jobs=4, device="cuda")`."""
    token = _means.set(means()._replace(**changes))
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        _means.reset(token)


def cores() -> int:
    """How many jobs this thread may run at once."""
    return means().jobs or os.process_cpu_count() or 1


def stop_if_cancelled() -> None:
    """Long jobs call this now and then, so that Ctrl-C or another job's failure ends them promptly."""
    if any(event.is_set() for event in means().cancelled):
        raise CancelledError


def in_order[T, R](submit: Callable[[T], Future[R]], jobs: Sequence[T], ahead: int) -> Iterator[R]:
    """Yield the result of each job, with no more than `ahead` of them submitted before they are read."""
    running: deque[Future[R]] = deque()

    def first() -> R:
        while not running[0].done():
            stop_if_cancelled()
            with suppress(TimeoutError):
                running[0].exception(0.2)
        return running.popleft().result()

    for job in jobs:
        running.append(submit(job))
        if len(running) >= ahead:
            yield first()
    while running:
        yield first()


def in_parallel[T, R](function: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """Yield `function(job)` for each job in order, from this machine."""
    count, outer = min(cores(), len(jobs)), means()
    with nullcontext() if outer.jobs else threadpool_limits(1, "blas"):
        if count <= 1:
            for job in jobs:
                stop_if_cancelled()
                yield function(job)
            return
        inner = outer._replace(jobs=cores() // count, cancelled=(*outer.cancelled, threading.Event()))
        pool = ThreadPoolExecutor(count, initializer=_means.set, initargs=(inner,))
        try:
            yield from in_order(lambda job: pool.submit(function, job), jobs, 4 * count)
        finally:
            inner.cancelled[-1].set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def thread_pool() -> Iterator[Mapper]:
    """Yield a `map` that returns a list, for many rounds of short jobs. `in_parallel` would start threads for each."""
    if cores() == 1:
        yield lambda function, jobs: list(map(function, jobs))
        return
    with ThreadPoolExecutor(cores(), initializer=_means.set, initargs=(means()._replace(jobs=1),)) as pool:
        yield lambda function, jobs: list(pool.map(function, jobs))


def anywhere[T, R](function: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """`in_parallel`, but on the cluster if there is one. All that `function` refers to is then sent along."""
    return (means().cluster or in_parallel)(function, jobs)


def in_batches[T, R](
    function: Callable[[Sequence[T]], Iterable[R]], items: Sequence[T], description: str, size: int = 32
) -> Iterator[R]:
    """Yield one result an item, in order, from a function that takes `size` items at a time."""
    results = in_parallel(lambda batch: list(function(batch)), list(batched(items, size)))
    return tracked((result for batch in results for result in batch), description, len(items))
