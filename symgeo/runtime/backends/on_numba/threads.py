"""Threads. Compiled code releases the interpreter's lock, so plain threads run side by side."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np

THREAD_ENTRIES = 1 << 17  # Less work than this does not pay for handing it to a thread.
_this_thread = threading.local()


def thread_count() -> int:
    """NUMBA_NUM_THREADS, which joblib and Dask lower in their workers; 1 within one of ours."""
    return 1 if getattr(_this_thread, "is_worker", False) else numba.config.NUMBA_NUM_THREADS


def on_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map in order. The threads last one call, so forks and other threads cannot disturb them.

    The caller is one of them. With an executor it would wait, which costs a short call a quarter.
    """
    results = list(items)
    if (count := min(thread_count(), len(results))) <= 1:
        return list(map(function, results))
    waiting: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
    errors: dict[int, BaseException] = {}
    for task in enumerate(results):
        waiting.put(task)

    def work() -> None:
        _this_thread.is_worker, index = True, -1
        try:
            with np.errstate(all="ignore"), contextlib.suppress(queue.Empty):
                while not errors:
                    index, item = waiting.get_nowait()
                    results[index] = function(item)
        except BaseException as error:
            errors[index] = error
        _this_thread.is_worker = False

    helpers = [threading.Thread(target=work) for _ in range(count - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]  # The first item's, whichever thread met it.
    return results
