"""A fork waits for Numba's compiler. A child would inherit its lock, but not the thread in it."""

import importlib
import os

import numba
from numba.core.compiler_lock import global_compiler_lock


def _release_compiler() -> None:
    # If this module was imported while the fork was under way, the lock was never taken.
    if global_compiler_lock.is_locked():
        global_compiler_lock.release()


# Numba would import this on the first call, outside its lock, where a fork could cut it short.
importlib.import_module("numpy.ma")

# Making the first compiled function takes the lock, which a fork that waits for us would hold.
numba.njit(_release_compiler)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=_release_compiler,
        after_in_child=_release_compiler,
    )
