"""Elementary operations on the arrays of any back end. The Numba one defines them for lanes too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = tuple[Array, ...]
Shape = tuple[int, ...]
INF, NAN = float("inf"), float("nan")
HOST_EPSILON = 2.0**-52  # A fit is in float64 on every back end.


def namespace(*values: Any) -> Any:
    """NumPy, or the library of a value that is not NumPy's."""
    foreign = [x for x in values if not isinstance(x, (np.ndarray, float, int, np.generic))]
    return foreign[0].__array_namespace__() if foreign else np


def epsilon(model: Array) -> float:
    return float(np.finfo(model.dtype).eps)


def tiny(model: Array) -> float:
    """The least positive normal number of an array's type."""
    return float(np.finfo(model.dtype).tiny)


def where(test: Array, a: Array | float, b: Array | float) -> Array:
    return (np if type(test) is np.ndarray else namespace(test, a, b)).where(test, a, b)


def maximum(a: Array, b: Array | float) -> Array:
    return namespace(a, b).maximum(a, b)


def minimum(a: Array, b: Array | float) -> Array:
    return namespace(a, b).minimum(a, b)


def log(x: Array) -> Array:
    return namespace(x).log(x)


def log1p(x: Array) -> Array:
    return namespace(x).log1p(x)


def power(base: Array, exponent: float) -> Array:
    return namespace(base).power(base, exponent)


def like(value: Array | float, model: Array) -> Array:
    """Give a value that does not depend on the point a copy for each row."""
    return namespace(value, model).broadcast_to(value, model.shape)


def stack(values: list[Any], model: Array) -> Array:
    xp = namespace(model, *values)
    return xp.array([x if np.shape(x) == model.shape else xp.full(model.shape, x) for x in values])
