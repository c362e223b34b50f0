"""An origin and a basis of a flat in which its projections are well conditioned."""

from typing import NamedTuple

from symgeo.runtime.core.arrays import INF, Array, Arrays
from symgeo.runtime.core.exact_sums import sum_of_products
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.results import Flat
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.barrier import cross_hyperplane

# An origin this far from the anchor, in the metric there, would cost the search digits or steps.
_REMOTE_ORIGIN = 100.0


class WorkingFrame(NamedTuple):
    start: Array  # The coordinates of the new origin in the given flat.
    origin: Array
    mixing: Array  # The new basis is mixing @ basis.


def working_frame(side: Side, flat: Flat) -> WorkingFrame:
    """The basis is orthonormal in the diagonal part of the metric at the new origin."""
    xp, (start, origin) = side.xp, _feasible_start(side, flat)
    scale = xp.sqrt(side.local(origin[:, None]).diagonal[:, 0])
    scale = xp.where(xp.all((scale > 0.0) & (scale < INF)), scale, 1.0)
    return WorkingFrame(
        start, origin, xp.linalg.inv(xp.linalg.qr((flat.basis * scale).T, mode="r")).T
    )


def _feasible_start(side: Side, flat: Flat) -> tuple[Array, Array]:
    """The coordinates of a point of a flat that is inside the domain, if any is, and the point.

    It is the origin, unless that is outside or remote. Then it lies toward the side's anchor.
    """
    xp, basis, anchor = side.xp, flat.basis, side.anchor
    weights = side.local(anchor[:, None]).diagonal[:, 0]

    def is_usable(point: Array) -> Array:
        near = side.local(point.T)
        return xp.isfinite(near.value + near.diagonal.sum(axis=0)) & near.diagonal.all(axis=0)

    def moved(u: Array, point: Array, step: Array) -> Arrays:
        return u + step, sum_of_products(step.T, basis, point[0])[None]

    def toward_anchor(u: Array, point: Array) -> Arrays:
        scaled = basis * weights
        step = solve_positive((scaled @ basis.T)[..., None], scaled @ (anchor - point).T).T
        nearest_u, nearest = moved(u, point, step)
        is_better = is_usable(nearest) | ~is_usable(point)
        u, point = xp.where(is_better, nearest_u, u), xp.where(is_better, nearest, point)
        is_outside = ~xp.isfinite(side.local(point.T).value)
        return side.backend.where_needed(is_outside, from_anchor, (u, point), (u, point))

    def from_anchor(u: Array, point: Array) -> Arrays:
        """Let the flat pass through the anchor at τ = 1, and slide it back to τ = 0."""
        widened, tau = (
            Flat(point[0], xp.vstack([basis, anchor - point])),
            xp.eye(len(basis) + 1)[:, -1:],
        )
        crossed = cross_hyperplane(side, widened, tau, xp.zeros(1), tau)
        return moved(u, point, (crossed[:-1] / (1.0 - xp.minimum(crossed[-1], 0.0))).T)

    given = xp.zeros((1, len(basis))), flat.origin[None]
    is_remote = (weights * (flat.origin - anchor) ** 2).max() > _REMOTE_ORIGIN**2
    needed = is_remote | ~is_usable(flat.origin[None])
    u, point = side.backend.where_needed(needed, toward_anchor, given, given)
    return u[0], point[0]
