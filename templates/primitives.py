"""Elementary operations. In kernels the coordinates lie along the first axis."""

from collections.abc import Sequence

from .numpy_backend import xp
from .results import Array


def _exp(x: Array) -> Array:
    return xp.exp(x)


def _expm1(x: Array) -> Array:
    return xp.expm1(x)


def _log(x: Array) -> Array:
    return xp.log(x)


def _log1p(x: Array) -> Array:
    return xp.log1p(x)


def _sqrt(x: Array) -> Array:
    return xp.sqrt(x)


def _absolute(x: Array) -> Array:
    return xp.abs(x)


def _sin(x: Array) -> Array:
    return xp.sin(x)


def _cos(x: Array) -> Array:
    return xp.cos(x)


def _tan(x: Array) -> Array:
    return xp.tan(x)


def _asin(x: Array) -> Array:
    return xp.arcsin(x)


def _acos(x: Array) -> Array:
    return xp.arccos(x)


def _atan(x: Array) -> Array:
    return xp.arctan(x)


def _reciprocal(x: Array) -> Array:
    return xp.divide(1.0, x)


def _square(x: Array) -> Array:
    return x * x


def _power(base: Array, exponent: Array) -> Array:
    return xp.power(base, exponent)


def _maximum(a: Array, b: Array) -> Array:
    return xp.maximum(a, b)


def _minimum(a: Array, b: Array) -> Array:
    return xp.minimum(a, b)


def _where(test: Array, a: Array, b: Array) -> Array:
    return xp.where(test, a, b)


def _total(entries: Array) -> Array:
    return entries.sum(axis=0)


def _peak(entries: Array) -> Array:
    return entries.max(axis=0)


def _like(value: Array, model: Array) -> Array:
    """Give a value that does not depend on the point a copy for each row."""
    return value if xp.shape(value) == model.shape else xp.broadcast_to(value, model.shape)


def _stack(values: Sequence[Array], model: Array) -> Array:
    return xp.stack([_like(value, model) for value in values])
