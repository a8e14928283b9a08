"""Serial kernels, run side by side on threads.

Work is cut by its size and never by the number of threads, so results do not depend on the machine.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from foldsift import progress
from foldsift.errors import Cancelled, InputError

T = TypeVar("T")
R = TypeVar("R")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The innermost `limited_to`, else `FOLDSIFT_THREADS`, else the cores that this process may use."""
    setting = os.environ.get("FOLDSIFT_THREADS") or "0"
    if not setting.isdecimal():
        raise InputError(f"FOLDSIFT_THREADS is {setting!r}, not a number of threads.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _limit.get() or int(setting) or cores or 1


@contextmanager
def limited_to(count: int | None) -> Iterator[None]:
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS threads would fight with ours, and their number changes its rounding."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


def each(function: Callable[[T], R], items: Sequence[T], activity: str | None = None) -> list[R]:
    """`function` of every item, in order. With an `activity`, progress is reported along the way."""
    results: list[R] = []

    def report() -> None:
        if activity:
            progress.report(activity, len(results), len(items))

    with serial_blas(), _mapping(min(thread_count(), len(items)), report) as mapped:
        for result in mapped(function, items):
            results.append(result)
            report()
    return results


def awaited(future: Future[R], pulse: Callable[[], None]) -> R:
    """Its result. `pulse` is called meanwhile, and may raise to give up."""
    while not wait([future], 0.2).done:
        pulse()
    return future.result()


@contextmanager
def _mapping(threads: int, pulse: Callable[[], None]) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` on so many threads. If it is abandoned, they stop at their next report of progress."""
    if threads <= 1:
        yield map
        return
    abandoned = False

    def check(activity: str, done: float, total: float) -> None:
        if abandoned:
            raise Cancelled

    def alone(function: Callable[[T], R], item: T) -> R:
        with limited_to(1), progress.watched_by(check):
            return function(item)

    def mapped(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        for future in [pool.submit(alone, function, item) for item in items]:
            yield awaited(future, pulse)

    pool = ThreadPoolExecutor(threads)
    try:
        yield mapped
    finally:
        abandoned = True
        pool.shutdown(cancel_futures=True)


def spans(total: int, size: int) -> list[slice]:
    """`range(total)` in consecutive slices of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


@cache
def _libraries() -> ThreadpoolController:
    import numpy  # noqa: F401  (the controller sees only libraries that are already loaded)

    return ThreadpoolController()
