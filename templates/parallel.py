"""Threads. Compiled code releases the interpreter's lock, so plain threads run side by side."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

_BLOCK_ENTRIES = 1 << 17

# Kernels allocate nothing, so they need no reference counts, which threads would contend for.
# A wrapper for C callers would double the code that LLVM compiles.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_portable = register_jitable(forceinline=True, **_OPTIONS)
_worker = threading.local()


def _threads() -> int:
    """NUMBA_NUM_THREADS, which joblib and Dask lower in their workers."""
    return 1 if getattr(_worker, "busy", False) else numba.config.NUMBA_NUM_THREADS


def _each(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map in order. The threads last one call, so forks and other threads cannot disturb them."""
    results = list(items)
    if (threads := min(_threads(), len(results))) <= 1:
        return list(map(function, results))
    waiting: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
    errors: dict[int, BaseException] = {}
    for task in enumerate(results):
        waiting.put(task)

    def work() -> None:
        _worker.busy, index = True, -1
        try:
            with np.errstate(all="ignore"), contextlib.suppress(queue.Empty):
                while not errors:
                    index, item = waiting.get_nowait()
                    results[index] = function(item)
        except BaseException as error:
            errors[index] = error
        _worker.busy = False

    helpers = [threading.Thread(target=work) for _ in range(threads - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]
    return results
