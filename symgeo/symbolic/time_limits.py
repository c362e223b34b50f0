"""Time limits, in any thread and on any platform."""

import ctypes
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import lru_cache, wraps
from time import monotonic
from typing import Any, TypeVar

from symgeo.errors import InputError, TooLongError

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

_SECONDS: ContextVar[float] = ContextVar("seconds", default=5.0)
_DEADLINE: ContextVar[float] = ContextVar("deadline", default=float("inf"))
_SHARED_UNTIL: ContextVar[float] = ContextVar("shared_until", default=float("inf"))

# Our own steps are bounded by counts, and the clock is only their last resort. A limit that was
# lowered to hurry sympy's searches should not stop them on an ordinary formula.
_LEAST_FOR_OWN_STEPS = 2.0
# How many limits a step may take when there is no result to fall back on.
_WHOLE_JOB = 4
_COORDINATES_FOR_A_LIMIT = 125  # Many named coordinates get more, in proportion.
_ATTEMPTS_TO_STOP, _SECONDS_TO_STOP = 3, 0.3
# What a search still gets of its limit when others have used up the time that they share.
_LEAST_SHARE = 0.2


class _Expired(BaseException):
    """Not an `Exception`, which sympy's own handlers would swallow."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow each search (for a proof, a conjugate or an integral) this long. The default is 5.

    A search that runs out leaves a verdict undecided, or a conjugate implicit. Defining a
    potential, or generating its module, may take four times as long before it is refused.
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


def own_limit() -> float:
    """The limit for a search by our own rules."""
    return max(current_limit(), _LEAST_FOR_OWN_STEPS)


@contextmanager
def sharing(limits: float) -> Iterator[None]:
    """Let the remembered searches within take this many limits between them."""
    token = _SHARED_UNTIL.set(min(_SHARED_UNTIL.get(), monotonic() + limits * own_limit()))
    try:
        yield
    finally:
        _SHARED_UNTIL.reset(token)


def within_limit(step: Callable[[], T], seconds: float | None = None) -> T | None:
    """Run a step, and return None if it takes too long or its formulas grow too large."""
    try:
        return _run(step, current_limit() if seconds is None else seconds)
    except (TimeoutError, TooLongError, RecursionError):
        return None


def or_refuse(step: Callable[[], T], job: str, coordinates: int = 1) -> T:
    """Run a step that must give a result, or else raise an error that names the job."""
    seconds = (_WHOLE_JOB + coordinates // _COORDINATES_FOR_A_LIMIT) * own_limit()
    try:
        return _run(step, seconds)
    except TimeoutError:
        raise TooLongError(
            f"{job} took more than {seconds:g} s; allow more with symgeo.time_limit, or write the "
            "formula more simply"
        ) from None
    except RecursionError:
        raise TooLongError(f"{job} failed, because the formula is nested too deeply") from None


@dataclass
class _Attempt:
    result: Any = None
    settled: bool = False
    seconds: float = 0.0


def remembered_search(
    limit: Callable[[], float],
) -> Callable[[Callable[[Key], T | None]], Callable[[Key], T | None]]:
    """Keep a search within a limit, and its result in a cache. None means that nothing was found.

    A search that ran out of time is repeated only once the limit has been raised.
    """

    def decorate(search: Callable[[Key], T | None]) -> Callable[[Key], T | None]:
        attempt_for = lru_cache(maxsize=256)(lambda key: _Attempt())

        @wraps(search)
        def limited(key: Key) -> T | None:
            attempt = attempt_for(key)
            if not attempt.settled and attempt.seconds < limit():
                left = max(_SHARED_UNTIL.get() - monotonic(), _LEAST_SHARE * limit())
                had = min(limit(), _DEADLINE.get() - monotonic())
                try:
                    attempt.result = _run(lambda: search(key), min(limit(), left))
                    attempt.settled = True
                except TimeoutError:
                    attempt.seconds = had
                except (TooLongError, RecursionError):
                    attempt.settled = True
            return attempt.result

        return limited

    return decorate


def _run(step: Callable[[], T], seconds: float) -> T:
    """Run a step in a thread of its own. A step within another ends when that one must."""
    deadline = min(monotonic() + seconds, _DEADLINE.get())
    results: list[T] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            try:
                _DEADLINE.set(deadline)
                results.append(step())
            except Exception as error:
                errors.append(error)
        except _Expired:
            pass

    worker = threading.Thread(target=copy_context().run, args=(work,), daemon=True)
    worker.start()
    try:
        worker.join(min(deadline - monotonic(), threading.TIMEOUT_MAX))
    finally:
        # Signals reach only the main thread and do not exist on Windows; this call has no such gap.
        # Python drops an exception that lands in a finaliser, so it may have to be sent again.
        for _ in range(_ATTEMPTS_TO_STOP):
            if worker.is_alive():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_Expired)
                )
                worker.join(_SECONDS_TO_STOP)
        del worker  # A traceback would keep it until a collection, which a signal could land in.
    if errors:
        raise errors.pop()
    if not results:
        raise TimeoutError
    return results[0]
