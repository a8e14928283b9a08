"""Compilation of numba kernels, once for each installation."""

import hashlib
import logging
import os
import re
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

FAST = {"contract", "reassoc", "arcp", "nsz", "afn"}
"""For `fastmath=`: lets sums vectorise, and still honours NaN and infinity."""

_NOTICE = "Compiling kernels that this installation has not used before. They are kept for later runs."

_decorating = threading.Lock()


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` for a serial kernel that releases the GIL and is cached on disk."""
    if function is None:
        return partial(kernel, **options)
    folder = _cache_folder(function.__module__)
    with _decorating:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder  # type: ignore[attr-defined]
        try:
            return numba.njit(nogil=True, cache=bool(folder), error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = theirs  # type: ignore[attr-defined]


@cache
def _cache_folder(module: str) -> str:
    """A folder named after the module's source and all that it imports from foldsift, or "" if read-only.

    numba alone would keep a stale kernel when a callee or a constant in another file changes.
    """
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources and name in sys.modules:
            sources[name] = Path(sys.modules[name].__file__ or "").read_text(encoding="utf-8")
            pending += re.findall(r"^from (foldsift\.[\w.]+) import", sources[name], re.MULTILINE)
    digest = hashlib.sha256("".join(sources.values()).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("FOLDSIFT_CACHE") or platformdirs.user_cache_dir("foldsift"), digest)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("foldsift."):
            self.said = True
            logging.getLogger(__name__).info(_NOTICE)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
