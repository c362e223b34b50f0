"""BLAS's idle threads would spin on the cores that the compiled passes of a fit need."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_LOCK = threading.Lock()
_HOLDERS: set[object] = set()
_LIMIT = contextlib.ExitStack()


@contextlib.contextmanager
def one_blas_thread(wanted: bool) -> Iterator[None]:
    """The limit holds for the whole process, so of fits that overlap, the last to end lifts it."""
    if not wanted:
        yield
        return
    holder = object()
    with _LOCK:
        if not _HOLDERS:
            _LIMIT.enter_context(_blas().limit(limits=1))
        _HOLDERS.add(holder)
    try:
        yield
    finally:
        with _LOCK:
            _HOLDERS.remove(holder)
            if not _HOLDERS:
                _LIMIT.close()


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
