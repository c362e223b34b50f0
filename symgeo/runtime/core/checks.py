"""Errors that name the cause and the row. A traced computation cannot raise, and gives NaN."""

import numpy as np

from symgeo.errors import ConvergenceError, DomainError, HypothesisError
from symgeo.runtime.core.arrays import NAN, Array, Shape, where
from symgeo.runtime.core.results import INVALID_INPUT, REMEDIES
from symgeo.runtime.core.side import Side


def listing(failed: Array, shape: Shape) -> str:
    """Name the first five of some rows."""
    places = [tuple(map(int, np.unravel_index(i, shape))) for i in failed[:5]]
    listed = ", ".join(str(place[0] if len(place) == 1 else place or 0) for place in places)
    more = f" and {len(failed) - 5} more" if len(failed) > 5 else ""
    return f"row{'s' * (len(failed) > 1)} {listed}{more}"


def require_inside(side: Side, inside: Array, name: str, rows: Array, shape: Shape) -> None:
    if not side.backend.is_tracing(inside, rows) and not inside.all():
        failed = np.flatnonzero(~np.asarray(inside))
        raise DomainError(
            f"{name} is outside the {'dual ' * side.is_dual}domain at {listing(failed, shape)}. "
            f"It is {np.array2string(np.asarray(rows[failed[0]]), threshold=8)}. "
            f"The domain is: {side.kernels.domain}."
        )


def masked(side: Side, inside: Array, rows: Array) -> Array:
    return where(inside, rows.T, NAN).T if side.backend.is_tracing(inside, rows) else rows


def checked(side: Side, name: str, rows: Array, shape: Shape) -> Array:
    """The rows, once they are known to be inside the domain."""
    inside = side.inside(rows)
    require_inside(side, inside, name, rows, shape)
    return masked(side, inside, rows)


def require_number(side: Side, is_nan: Array, what: str, shape: Shape) -> None:
    if not side.backend.is_tracing(is_nan) and is_nan.any():
        rows = listing(np.flatnonzero(is_nan), shape)
        raise DomainError(f"{what} is beyond the range or precision of floating point at {rows}")


def not_negative(side: Side, values: Array, shape: Shape, first_row: int = 0) -> Array:
    """Rounding was allowed for, so a negative divergence refutes a hypothesis."""
    if not side.backend.is_tracing(values) and len(failed := np.flatnonzero(values < 0.0)):
        raise HypothesisError(
            f"the divergence is {values.ravel()[failed[0]]:.6g} at "
            f"{listing(first_row + failed, shape)}. That refutes a hypothesis: concavity fails "
            "between the two points, or convex_domain does"
        )
    return masked(side, values >= 0.0, values)


def report_failures(
    side: Side, status: Array, on_failure: str, name: str, rows: Array, shape: Shape
) -> None:
    """Raise for rows outside the side's domain, and unless told not to, for failed searches."""
    if on_failure not in ("raise", "return"):
        raise DomainError(f'on_failure must be "raise" or "return", not {on_failure!r}')
    if side.backend.is_tracing(status) or not (known := np.asarray(status)).any():
        return
    require_inside(side, known != INVALID_INPUT, name, rows, shape)
    if on_failure == "raise":
        reasons = (
            f"At {listing(np.flatnonzero(known == code), shape)}, {remedy}."
            for code, remedy in REMEDIES.items()
            if code in known
        )
        raise ConvergenceError(
            " ".join([*reasons, 'Pass on_failure="return" to get the statuses.'])
        )
