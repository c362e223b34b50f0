"""Threads. Compiled code releases the interpreter's lock, so plain threads run side by side."""

import pickle
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

_BLOCK_ENTRIES = 1 << 17

# Kernels allocate nothing, so they need no reference counts, which threads would contend for.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_portable = register_jitable(forceinline=True, **_OPTIONS)
_worker = threading.local()


def _entry(function: Callable[..., Any]) -> Any:
    """Compile on first call. The machine code is kept on disk if there is a folder to write in."""
    try:
        compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(nogil=True, **_OPTIONS)(function)

    def run(*arguments: Any) -> None:
        try:
            compiled(*arguments)
        except (EOFError, pickle.UnpicklingError):
            compiled.recompile()  # Forgets the damaged file.
            compiled(*arguments)

    return run


def _threads() -> int:
    """NUMBA_NUM_THREADS, which joblib and Dask lower in their workers."""
    return 1 if getattr(_worker, "busy", False) else numba.config.NUMBA_NUM_THREADS


def _each(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map in order. The pool lasts one call, so forks and other threads cannot disturb it."""
    listed = list(items)
    if (threads := min(_threads(), len(listed))) <= 1:
        return list(map(function, listed))

    def work(item: Any) -> Any:
        _worker.busy = True
        with np.errstate(all="ignore"):
            return function(item)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, listed))
