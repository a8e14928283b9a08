"""Work that holds the interpreter's lock, run side by side in processes."""

import atexit
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from multiprocessing import current_process, resource_tracker
from typing import Any, TypeVar

from foldsift import progress
from foldsift.threads import awaited, each, limited_to, thread_count

T = TypeVar("T")
R = TypeVar("R")


def each_in_processes(
    function: Callable[[T], R], items: Sequence[T], activity: str, prepare: Callable[[], None] | None = None
) -> list[R]:
    """Like `each`. This process works too, and alone until the others have run `prepare`."""
    if min(thread_count(), len(items)) <= 1 or current_process().daemon:
        return each(function, items, activity)
    others, here = _pool(thread_count() - 1, os.getpid()), threading.Lock()

    def wherever_free(item: T) -> R:
        while not here.acquire(timeout=0 if ready.done() else 0.02):
            if ready.done():
                future = others.submit(_on_one_core, function, item)
                return awaited(future, lambda: progress.report(activity, 0, 0))  # Raises once abandoned.
        try:
            return function(item)
        finally:
            here.release()

    try:
        with _interrupts_held():
            ready = others.submit(prepare or int)
        return each(wherever_free, items, activity)
    except BaseException:
        _pool.cache_clear()
        others.shutdown(kill_workers=True)
        raise


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes that start here never hear Ctrl-C, so they print no traceback. Their parent ends them."""
    with ExitStack() as after:
        if os.name == "posix":
            resource_tracker.ensure_running()  # Its start would lift the mask.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            after.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _on_one_core(function: Callable[[T], R], item: T) -> R:
    with limited_to(1):
        return each(function, [item])[0]


@lru_cache(1)
def _pool(count: int, parent: int) -> Any:
    """Unlike those of `multiprocessing`, loky's processes need no `__main__` guard in the user's script."""
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, timeout=30)
    atexit.register(pool.shutdown)  # Left to the interpreter's teardown, it can print a traceback.
    return pool
