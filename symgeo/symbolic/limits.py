"""A time limit for sympy's open-ended searches, in any thread and on any platform."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from symgeo.errors import InputError

T = TypeVar("T")

_SECONDS: ContextVar[float] = ContextVar("seconds", default=5.0)


class _Expired(BaseException):
    """Not an `Exception`, which sympy's own handlers would swallow."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow each open-ended step (solving, simplifying, integrating) this long. The default is 5.

    A step that runs out leaves a verdict undecided, or a conjugate implicit.
    """
    if not seconds > 0:
        raise InputError(f"a time limit is a positive number of seconds, not {seconds}")
    token = _SECONDS.set(seconds)
    try:
        yield
    finally:
        _SECONDS.reset(token)


def current_limit() -> float:
    """The limit now in force, in seconds."""
    return _SECONDS.get()


def within_limit(step: Callable[[], T]) -> T | None:
    """Run a step in a thread of its own, and return None if it takes too long."""
    results: list[T] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            try:
                results.append(step())
            except Exception as error:
                errors.append(error)
        except _Expired:
            pass

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        worker.join(min(current_limit(), threading.TIMEOUT_MAX))
    finally:
        # Signals reach only the main thread and do not exist on Windows; this call has no such gap.
        if worker.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_Expired)
            )
    if errors:
        raise errors[0]
    return results[0] if results else None
