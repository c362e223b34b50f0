"""Control flow on JAX. The precision is the one that the caller has set."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import jax
import jax.numpy as xp
import numpy as np

from .results import _RUNNING, Array

_State = tuple[Array, ...]
_staged = jax.jit
_eagerly = jax.disable_jit
_without_derivative = jax.lax.stop_gradient
_remembered = property  # A value that is kept could outlive its trace.


def _quietly() -> Any:
    """Surrounds all arithmetic. JAX has no warnings to silence, but its products need care.

    By default, GPUs and TPUs round the factors of a float32 product to 11 bits or fewer, which
    no tolerance here allows for. The setting holds for this thread, and until the block ends.
    """
    return jax.default_matmul_precision("highest")


@contextlib.contextmanager
def _on_host() -> Any:
    """Fitting runs in float64, whatever the setting outside."""
    with jax.enable_x64(True), _quietly(), np.errstate(all="ignore"):
        yield


def _concrete(array: Array) -> Array | None:
    """The values of an array, or None while it is being traced."""
    try:
        return np.asarray(array)
    except jax.errors.TracerArrayConversionError:
        return None


def _is_tracing(*values: Any) -> bool:
    """Whether results made from these would be traced. Under `jit`, those of constants are too."""
    return any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves((values, xp.zeros(()) + 0)))


def _float() -> Any:
    return np.finfo(xp.result_type(float))


def _iterate(advance: Callable[[_State], _State], state: _State) -> _State:
    """Advance until no row is running. Rows lie along the last axis, and statuses come first."""

    def typed(arrays: _State) -> _State:
        return tuple(xp.asarray(array, dtype=_float().dtype) for array in arrays)

    return jax.lax.while_loop(
        lambda arrays: xp.any(arrays[0] == _RUNNING),
        lambda arrays: typed(advance(arrays)),
        typed(state),
    )


def _where_needed(
    needed: Array, compute: Callable[..., Iterable[Array]], rows: _State, current: _State
) -> _State:
    """Compute again, from `rows`, the rows of `current` that need it."""

    def choose(new: Array, old: Array) -> Array:
        return xp.where(needed.reshape(-1, *[1] * (old.ndim - 1)), new, old).astype(old.dtype)

    def recompute() -> _State:
        # An overflow in a row that is not needed must not reach that row's gradient.
        shielded = (choose(array, jax.lax.stop_gradient(array)) for array in rows)
        return tuple(map(choose, compute(*shielded), current))

    return jax.lax.cond(xp.any(needed), recompute, lambda: tuple(current))


def _in_blocks(compute: Callable[..., Iterable[Array]], *rows: Array, weight: int = 1) -> _State:
    return tuple(compute(*rows))


def _columns(rows: Array) -> Array:
    return rows.T


def _every(test: Array) -> Array:
    return test.all(axis=0)


def _erf(x: Array) -> Array:
    return jax.lax.erf(x)


def _erfc(x: Array) -> Array:
    return jax.lax.erfc(x)
