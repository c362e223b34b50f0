"""Checking arguments. Errors name the cause and the row."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .formulas import _CEILING, _CONDITIONS, _DIMENSION, _PARAMETERS, _REQUIREMENTS, _settings
from .numpy_backend import _concrete, _float, xp
from .results import (
    _INVALID_INPUT,
    _REMEDIES,
    Array,
    ConvergenceError,
    DomainError,
    HypothesisError,
)
from .sides import _Side, _side


def _real(name: str, value: Any) -> Array:
    if _has_masked_cells(value):
        raise DomainError(f"{name} has masked cells, whose hidden values are not data")
    try:
        array = value if hasattr(value, "aval") else np.asarray(value)
    except (TypeError, ValueError) as error:
        if not isinstance(error, TypeError) or xp is np:
            raise DomainError(f"{name} must be a rectangular array of numbers: {error}") from None
        array = xp.asarray(value)
    try:
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        return xp.asarray(array.astype(_float().dtype, copy=False))
    except (TypeError, ValueError) as error:
        raise DomainError(f"{name} must hold real numbers: {error}") from None


def _has_masked_cells(value: Any) -> bool:
    # Looking at the type first spares other callers the import of numpy.ma.
    return hasattr(type(value), "filled") and np.ma.is_masked(value)


def _bind(size: int, given: dict[str, Any], dual: bool = False) -> _Side:
    """Check the parameters, and return one side of the geometry with them."""
    if unknown := sorted(set(given) - set(_PARAMETERS)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    if _CEILING is not None and size >= _CEILING[0]:
        raise HypothesisError(
            f"{_CEILING[1]} is refuted at d = {_CEILING[0]}, so this module takes only shorter "
            f"points, not those of d = {size}"
        )
    values = []
    for name, (is_vector, default) in _PARAMETERS.items():
        if given.get(name, default) is None:
            raise DomainError(f"the parameter {name} needs a value: pass {name}=...")
        value = _real(name, given.get(name, default))
        if value.shape not in ((), (size,) if is_vector else ()):
            wanted = f"a number or {size} numbers" if is_vector else "a number"
            raise DomainError(f"the parameter {name} must be {wanted}, not of shape {value.shape}")
        values.append(xp.broadcast_to(value, (size,))[:, None] if is_vector else value)
    alpha, admissible = _settings(xp.ones((size, 1)), tuple(values))
    if (known := _concrete(admissible)) is not None and not known.all():
        raise DomainError(
            f"the parameters must be finite and satisfy {_REQUIREMENTS}; here d = {size}"
            if _PARAMETERS
            else f"this geometry needs {_REQUIREMENTS}, but the points have d = {size}"
        )
    return _side("dual" if dual else "primal", size, tuple(values), alpha[0])


def _points(name: str, value: ArrayLike, size: int | None = None) -> Array:
    array, size = _real(name, value), size or _DIMENSION
    if not array.ndim or not array.shape[-1] or size not in (None, array.shape[-1]):
        raise DomainError(f"{name} must have shape (..., {size or 'd'}), not {array.shape}")
    return array


def _rows(**named: ArrayLike) -> tuple[Any, ...]:
    """Broadcast arrays of points. Return their leading shape, then each as rows."""
    arrays: list[Array] = []
    for name, value in named.items():
        arrays.append(_points(name, value, arrays[0].shape[-1] if arrays else None))
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in zip(named, arrays))
        raise DomainError(f"these shapes do not broadcast: {shapes}") from None
    whole = (a if a.shape == shape else xp.broadcast_to(a, shape) for a in arrays)
    return shape[:-1], *(array.reshape(-1, shape[-1]) for array in whole)


def _shaped(rows: Array, shape: tuple[int, ...]) -> Array:
    return rows.reshape((*shape, *rows.shape[1:]))[()]


def _flat(origin: ArrayLike, basis: ArrayLike, size: int) -> tuple[Array, Array]:
    point, vectors = _points("origin", origin, size), _points("basis", basis, size)
    if point.ndim != 1 or vectors.ndim != 2:
        raise DomainError(
            f"origin and basis must have shapes ({size},) and (k, {size}), "
            f"not {point.shape} and {vectors.shape}"
        )
    if (known := _concrete(xp.vstack([point, vectors]))) is not None:
        if not np.isfinite(known).all():
            raise DomainError("origin and basis must be finite")
        scaled = known[1:]
        for axis in (1, 0):
            scaled = scaled / np.abs(scaled).max(axis, keepdims=True, initial=1e-300)
        if len(scaled) and (rank := np.linalg.matrix_rank(scaled)) < len(scaled):
            raise DomainError(
                f"the {len(scaled)} rows of basis are linearly dependent: they span {rank} "
                "dimensions. Drop the rows that repeat a direction"
            )
    return point, vectors


def _listing(failed: Array, shape: tuple[int, ...]) -> str:
    places = [tuple(map(int, np.unravel_index(i, shape))) for i in failed[:5]]
    listed = ", ".join(str(place[0] if len(place) == 1 else place or 0) for place in places)
    more = f" and {len(failed) - 5} more" if len(failed) > 5 else ""
    return f"row{'s' * (len(failed) > 1)} {listed}{more}"


def _require(inside: Array, side: _Side, name: str, rows: Array, shape: tuple[int, ...]) -> None:
    """Raise unless every row is inside the side's domain."""
    known = _concrete(inside)
    if known is not None and not known.all():
        failed = np.flatnonzero(~known)
        values = _concrete(rows[failed[0]])
        shown = "" if values is None else f" It is {np.array2string(values, threshold=8)}."
        raise DomainError(
            f"{name} is outside the {'dual ' * (side.name == 'dual')}domain at "
            f"{_listing(failed, shape)}.{shown} The domain is: {_CONDITIONS[side.name]}."
        )


def _checked(side: _Side, name: str, rows: Array, shape: tuple[int, ...]) -> Array:
    """The rows, once known to be inside. While tracing, those outside become NaN."""
    (inside,) = side.apply("inside", rows)
    _require(inside, side, name, rows, shape)
    return _masked(inside, rows)


def _masked(inside: Array, rows: Array) -> Array:
    if _concrete(inside) is not None:
        return rows
    return xp.where(inside.reshape(-1, *[1] * (rows.ndim - 1)), rows, xp.nan)


def _report(
    status: Array, on_failure: str, side: _Side, name: str, rows: Array, shape: tuple[int, ...]
) -> None:
    """Raise for rows of `side` that are not valid, and unless told not to, for failed searches."""
    if on_failure not in ("raise", "return"):
        raise DomainError(f'on_failure must be "raise" or "return", not {on_failure!r}')
    known = _concrete(status)
    if known is None or not known.any():
        return
    _require(known != _INVALID_INPUT, side, name, rows, shape)
    if on_failure == "raise":
        reasons = (
            f"At {_listing(np.flatnonzero(known == code), shape)}, {remedy}."
            for code, remedy in _REMEDIES.items()
            if code in known
        )
        raise ConvergenceError(
            " ".join([*reasons, 'Pass on_failure="return" to get the statuses.'])
        )


def _require_finite(finite: Array, what: str, shape: tuple[int, ...]) -> None:
    known = _concrete(finite)
    if known is not None and not known.all():
        place = _listing(np.flatnonzero(~known), shape)
        raise DomainError(
            f"{what} is beyond the range or the precision of floating point at {place}"
        )


def _require_not_negative(divergence: Array, shape: tuple[int, ...], first: int = 0) -> Array:
    """Rounding was allowed for, so a negative value refutes a hypothesis. Traced, it is NaN."""
    known = _concrete(divergence)
    if known is None:
        return xp.where(divergence < 0.0, xp.nan, divergence)
    if len(failed := np.flatnonzero(known < 0.0)):
        raise HypothesisError(
            f"the divergence is {known.flat[failed[0]]:.6g} at {_listing(first + failed, shape)}. "
            "That refutes a hypothesis: concavity fails between the two points, or convex_domain "
            "does"
        )
    return divergence
