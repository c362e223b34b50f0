"""A fork waits until no thread loads a module or compiles one.

A child inherits the locks and the half-imported libraries of other threads, but not the threads, so
it would wait for them for ever.
"""

# Hooks run in reverse order of registration. Logging's must come after ours: it takes a lock that
# the thread for which we wait needs, to import Numba or JAX.
import logging  # noqa: F401
import os
import sys
import threading
from contextlib import ExitStack

LOADING = threading.RLock()
_held_for_fork = ExitStack()


def _pause() -> None:
    """Take both locks, but never wait with one in hand: other hooks take them in another order."""
    while True:
        LOADING.acquire()
        # A Numba module has a hook of its own, but one that was just loaded is too late for this
        # fork. Numba's wrapper cannot be tried without waiting, so this takes the lock inside it.
        wrapper = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
        compiling = getattr(wrapper, "_lock", None) or threading.RLock()
        if compiling.acquire(blocking=False):
            _held_for_fork.callback(compiling.release)
            return
        LOADING.release()
        with compiling:
            pass


def _resume() -> None:
    _held_for_fork.close()
    LOADING.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)
