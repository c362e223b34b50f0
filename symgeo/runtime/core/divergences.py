"""Divergences of rows, each by the fastest formula that keeps its digits."""

from symgeo.runtime.core.arrays import NAN, Array, Arrays, epsilon, maximum, where
from symgeo.runtime.core.side import Side
from symgeo.runtime.core.special import resolution


def divergence_of_rows(side: Side, p: Array, q: Array) -> Array:
    """NaN outside the domain, and where not even two digits are left."""
    if side.kernels.in_decimals and (result := side.kernels.in_decimals(side, p, q)) is not None:
        return result
    return side.backend.staged(divergence_in_floats)(side, p, q, 100.0 * epsilon(p))


def divergence_in_floats(side: Side, p: Array, q: Array, least_share: float) -> Array:
    """The definition, or remainders where it cancels. NaN below a share of their terms."""

    def close(p: Array, q: Array) -> Arrays:
        result, magnitude = side.close_divergence(p, q)
        return (where(result < least_share * magnitude, NAN, result),)

    result = side.divergence(p, q)
    return side.backend.where_needed(result != result, close, (p, q), (result,))[0]


def divergence_from_data(
    side: Side, points: Array, targets: Array, objective: Array, magnitude: Array
) -> tuple[Array, Array]:
    """The divergence of targets y from points x, given c(x, y) − φ(x); and the targets' places."""

    def by_remainders(points: Array, rows: Array) -> Arrays:
        return side.close_divergence(points, side.other.image(rows))[:1]

    def accurately(points: Array, rows: Array, direct: Array, noise: Array, place: Array) -> Arrays:
        """A row on the boundary has no image, and keeps the direct value, or 0 within its noise."""
        rounded = where(direct < -noise, direct, maximum(direct, 0.0))
        is_close = (place > 0.0) & (direct >= -noise)
        return side.backend.where_needed(is_close, by_remainders, (points, rows), (rounded,))

    conjugate = side.other.extended(targets)
    direct = objective - conjugate.value
    # The objective and ψ may come from searches, which are less exact than a formula.
    noise = resolution(direct) * (magnitude + conjugate.magnitude)
    given = points, targets, direct, noise, conjugate.place
    (result,) = side.backend.where_needed(direct < noise, accurately, given, (direct,))
    return result, conjugate.place
