"""Interior-point searches, for when the edge of the domain is in the way."""

from collections.abc import Callable
from functools import partial

from .exact_sums import _sum_of_products
from .formulas import _ALPHA_SIGN
from .local import _Local
from .newton import _Found, _Limits, _limits, _minimise, _solve_positive, _Trial
from .numpy_backend import _concrete, _iterate, _where_needed, xp
from .results import _BOUNDARY, _CONVERGED, _IMPRECISE, _MISSES_DOMAIN, _RUNNING, Array
from .sides import _Side

# An origin this far from the anchor, in the metric there, would cost the search digits or steps.
_REMOTE = 100.0


def _rough_limits() -> _Limits:
    return _limits(60)._replace(decrement=1e-3, stride=1e30)


def _along_walls(
    side: _Side,
    step: Callable[..., _Trial],
    place: Callable[[Array], Array],
    start: Array,
    targets: Array,
    found: _Found,
    limits: _Limits,
) -> _Found:
    """Search again for the rows that ran into a wall, or had no finite value at the start.

    A wall at which the potential is not steep can stop Newton's method short of a minimum that
    lies inside. A barrier whose weight falls to zero leads past it.
    """

    def with_barrier(u: Array, target: Array, weight: Array) -> _Trial:
        def local(points: Array) -> _Local:
            return side.local(points).plus(weight, side.local(points, "barrier"))

        trial = step(local, u, target)
        return trial._replace(
            value=trial.value / weight,
            magnitude=trial.magnitude / weight,
            decrement=trial.decrement / weight,
        )

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        _, rounds, u, target, weight = state
        u = _minimise(with_barrier, u, 0.0 * u, (target, weight), _rough_limits())[0]
        return xp.where(rounds < 8, _RUNNING, _CONVERGED), rounds + 1, u, target, weight / 20.0

    def retry(rows: Array, status: Array, decrement: Array, magnitude: Array) -> _Found:
        target, zero = rows.T, xp.zeros(len(rows))
        scale = xp.where(status == _BOUNDARY, 0.1 * xp.minimum(decrement, magnitude), 1e-3)
        u = start[:, None] + zero
        if _ALPHA_SIGN < 0:
            u = _paired_start(side, place, u, target)
        u = _iterate(advance, (zero + _RUNNING, zero, u, target, scale))[2]
        u, search = _minimise(partial(step, side.local), u, 0.0 * u, (target,), limits)
        unchecked = (search.status == _CONVERGED) & (limits.checked > 0.0)
        status = xp.where(unchecked, _IMPRECISE, search.status)
        return _Found(u.T, place(u).T, status, search.value, search.magnitude, search.decrement)

    if (known := _concrete(found.status)) is not None and not known.any():
        return found
    pressed = (found.status == _BOUNDARY) & (
        found.decrement > limits.small * (1.0 + found.magnitude)
    )
    needed = pressed | ((found.status == _MISSES_DOMAIN) & (_ALPHA_SIGN < 0))
    given = targets, found.status, found.decrement, found.magnitude
    return _Found(*_where_needed(needed, retry, given, found))


def _paired_start(side: _Side, place: Callable[[Array], Array], u: Array, target: Array) -> Array:
    """For α < 0, move to where Π = 1 + α x·target is positive, and the divergence finite."""
    origin = place(xp.zeros((len(u), 1)))
    basis = (place(xp.eye(len(u))) - origin).T
    offset = 1.0 + side.alpha * (origin * target).sum(axis=0)
    return _cross(side, origin[:, 0], basis, u, -offset, -side.alpha * basis @ target)


def _cross(side: _Side, origin: Array, basis: Array, u: Array, offset: Array, cost: Array) -> Array:
    """From u, inside the domain, seek offset + cost·u < 0 without leaving it."""
    first = origin[:, None] + basis.T @ u
    spread = xp.abs(first) + xp.abs(origin[:, None]) + side.local(first).diagonal ** -0.5

    def evaluate(u: Array, push: Array, first: Array, stiffness: Array) -> _Trial:
        # The quadratic term keeps the minimum finite in a domain that is not bounded.
        points = origin[:, None] + basis.T @ u
        near, gap = side.local(points, "barrier"), points - first
        slope, form = near._replace(diagonal=near.diagonal + stiffness).restrict(basis)
        descent = slope - push - basis @ (stiffness * gap)
        form = form + 1e-8 * xp.eye(len(basis))[:, :, None] * form
        step, linear = _solve_positive(form, descent), (push * u).sum(axis=0)
        value = linear + 0.5 * (stiffness * gap * gap).sum(axis=0) - near.value
        decrement = (descent * step).sum(axis=0)
        return _Trial(
            value,
            xp.abs(linear) + near.magnitude,
            decrement,
            xp.abs(step).max(axis=0),
            step,
            0.0 * value,
        )

    def status(u: Array, offset: Array, cost: Array, weight: Array) -> Array:
        crossed = offset + (cost * u).sum(axis=0) < 0.0
        return xp.where(crossed, _CONVERGED, xp.where(weight < 1e24, _RUNNING, _MISSES_DOMAIN))

    def advance(state: tuple[Array, ...]) -> tuple[Array, ...]:
        previous, weight, u, offset, cost, *rest = state
        push = weight * cost / (1.0 + xp.abs(offset))
        moved = _minimise(evaluate, u, 0.0 * u, (push, *rest), _rough_limits())[0]
        u = xp.where(previous == _RUNNING, moved, u)
        return status(u, offset, cost, weight), 8.0 * weight, u, offset, cost, *rest

    weight = xp.ones(u.shape[1])
    state = status(u, offset, cost, weight), weight, u, offset, cost, first, spread**-2.0
    return _iterate(advance, state)[2]


def _feasible_start(side: _Side, origin: Array, basis: Array) -> tuple[Array, Array]:
    """The coordinates of a point of a flat that is inside the domain, if any is, and the point.

    It is the origin, unless that is outside or remote. Then it lies toward the side's anchor.
    """
    anchor = side.anchor
    weights = side.local(anchor[:, None]).diagonal[:, 0]

    def is_usable(point: Array) -> Array:
        near = side.local(point.T)
        return xp.isfinite(near.value + near.diagonal.sum(axis=0)) & near.diagonal.all(axis=0)

    def moved(u: Array, base: Array, step: Array) -> tuple[Array, Array]:
        return u + step, _sum_of_products(step.T, basis, base[0])[None]

    def toward_anchor(u: Array, base: Array) -> tuple[Array, Array]:
        scaled = basis * weights
        step = _solve_positive((scaled @ basis.T)[..., None], scaled @ (anchor - base).T).T
        nearest = moved(u, base, step)
        choice = is_usable(nearest[1]) | ~is_usable(base)
        best = tuple(xp.where(choice, new, old) for new, old in zip(nearest, (u, base)))
        return _where_needed(~is_inside(best[1]), from_anchor, best, best)

    def is_inside(point: Array) -> Array:
        return xp.isfinite(side.local(point.T).value)

    def from_anchor(u: Array, base: Array) -> tuple[Array, Array]:
        """Let the flat pass through the anchor at τ = 1, and slide it back to τ = 0."""
        widened, last = xp.vstack([basis, anchor - base]), xp.eye(len(basis) + 1)[:, -1:]
        crossed = _cross(side, base[0], widened, last, xp.zeros(1), last)
        return moved(u, base, (crossed[:-1] / (1.0 - xp.minimum(crossed[-1], 0.0))).T)

    given = xp.zeros((1, len(basis))), origin[None]
    is_remote = (weights * (origin - anchor) ** 2).max() > _REMOTE**2
    u, point = _where_needed(is_remote | ~is_usable(origin[None]), toward_anchor, given, given)
    return u[0], point[0]
