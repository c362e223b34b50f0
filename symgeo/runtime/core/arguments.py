"""From arguments to rows of floats, and back."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import DomainError
from symgeo.runtime.core.arrays import Array, Shape
from symgeo.runtime.core.backend import Backend
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import Flat


def real_array(backend: Backend, name: str, value: Any) -> Array:
    try:
        if hasattr(type(value), "filled") and np.ma.is_masked(value):
            raise ValueError("it has masked cells, whose hidden values are not data")
        is_native = isinstance(value, backend.xp.ndarray) or backend.is_tracing(value)
        array = (backend.xp if is_native else np).asarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        return backend.xp.asarray(array.astype(backend.dtype, copy=False))
    except (TypeError, ValueError) as error:
        raise DomainError(f"{name} must be a rectangular array of real numbers: {error}") from None


def as_points(formulas: Formulas, name: str, value: ArrayLike, size: int | None = None) -> Array:
    array, size = real_array(formulas.backend, name, value), size or formulas.dimension
    if not array.ndim or not array.shape[-1] or size not in (None, array.shape[-1]):
        raise DomainError(f"{name} must have shape (..., {size or 'd'}), not {array.shape}")
    return array


def as_rows(formulas: Formulas, **named: ArrayLike) -> tuple[Shape, list[Array]]:
    """Broadcast arrays of points. Return their leading shape, and each as rows."""
    arrays: list[Array] = []
    for name, value in named.items():
        arrays.append(as_points(formulas, name, value, arrays[0].shape[-1] if arrays else None))
    try:
        arrays = formulas.backend.xp.broadcast_arrays(*arrays)
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in zip(named, arrays))
        raise DomainError(f"these shapes do not broadcast: {shapes}") from None
    return arrays[0].shape[:-1], [array.reshape(-1, array.shape[-1]) for array in arrays]


def shaped(rows: Array, shape: Shape) -> Array:
    return rows.reshape((*shape, *rows.shape[1:]))[()]


def as_flat(formulas: Formulas, origin: ArrayLike, basis: ArrayLike, size: int) -> Flat:
    """A flat whose basis is known to be independent, unless it is being traced."""
    point = as_points(formulas, "origin", origin, size)
    vectors = as_points(formulas, "basis", basis, size)
    if point.ndim != 1 or vectors.ndim != 2:
        raise DomainError(
            f"origin and basis must have shapes ({size},) and (k, {size}), "
            f"not {point.shape} and {vectors.shape}"
        )
    if not formulas.backend.is_tracing(point, vectors):
        if not (np.isfinite(point).all() and np.isfinite(vectors).all()):
            raise DomainError("origin and basis must be finite")
        _require_independent(np.asarray(vectors))
    return Flat(point, vectors)


def _require_independent(basis: Array) -> None:
    """Rows and columns are scaled first, so that their units have no say in the rank."""
    for axis in (1, 0):
        basis = basis / np.abs(basis).max(axis, keepdims=True, initial=np.finfo(basis.dtype).tiny)
    if len(basis) and (rank := np.linalg.matrix_rank(basis)) < len(basis):
        raise DomainError(
            f"the {len(basis)} rows of basis are linearly dependent: they span {rank} "
            "dimensions. Drop the rows that repeat a direction"
        )
