"""Threads. Compiled code releases the interpreter's lock, so plain threads run side by side."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np

THREAD_ENTRIES = 1 << 17  # Less work than this does not pay for handing it to a thread.
_this_thread = threading.local()


def thread_count() -> int:
    """NUMBA_NUM_THREADS, which joblib and Dask lower in their workers; 1 within one of ours."""
    return 1 if getattr(_this_thread, "is_worker", False) else numba.config.NUMBA_NUM_THREADS


def on_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map in order. The threads last one call, so forks and other threads cannot disturb them."""
    items = list(items)
    if (count := min(thread_count(), len(items))) <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(count, initializer=_become_worker) as pool:
        return list(pool.map(function, items))


def _become_worker() -> None:
    _this_thread.is_worker = True
    np.seterr(all="ignore")  # The setting is this thread's own.
