"""The dual foliation, bisectors and centroids."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _checked, _flat, _points, _rows, _shaped
from .centre import _centre
from .flats import dual_projection, primal_projection
from .formulas import _ALPHA_SIGN
from .maps import divergence, to_dual
from .numpy_backend import _on_host, _quietly, xp
from .results import Array, DomainError, Flat
from .sides import _Side
from .survey import _as_rows, _survey_rows


class MixedCoordinates(NamedTuple):
    """The foot of a point on a flat, shape (..., k), and its place in the leaf, (..., d − k)."""

    foot: Array
    leaf: Array


class Split(NamedTuple):
    """A divergence as the part along a flat plus the part across it, and θ of the foot."""

    along: Array
    across: Array
    foot: Array


def _null_space(rows: Array) -> Array:
    """Orthonormal rows that are perpendicular to the given ones."""
    return xp.linalg.qr(rows.T, mode="complete")[0].T[len(rows) :]


def _on_side(side: _Side, name: str, theta: ArrayLike) -> Array:
    """One point, given by θ, in the coordinates of a side."""
    point, primal = _points(name, theta), side.other if side.name == "dual" else side
    if point.shape != (side.size,):
        raise DomainError(f"{name} must be one point, of shape ({side.size},), not {point.shape}")
    rows = _checked(primal, name, point[None], ())
    return (primal.apply("map", rows)[0] if side.name == "dual" else rows)[0]


def _complement(theta: ArrayLike, basis: ArrayLike, dual: bool, parameters: dict[str, Any]) -> Flat:
    with _quietly():
        side = _bind(_points("theta", theta).shape[-1], parameters, dual)
        point, vectors = _flat(_on_side(side, "theta", theta), basis, side.size)
        slope = vectors @ side.local(point[:, None]).gradient
        return Flat(
            _on_side(side.other, "theta", theta), _null_space(vectors - side.alpha * slope * point)
        )


def dual_complement(theta: ArrayLike, basis: ArrayLike, **parameters: Any) -> Flat:
    """The η-flat of the points whose dual projection is θ, on the θ-flat through it with this
    basis.
    """
    return _complement(theta, basis, False, parameters)


def primal_complement(theta: ArrayLike, basis: ArrayLike, **parameters: Any) -> Flat:
    """The θ-flat of the points whose primal projection is θ, on the η-flat through it with this
    basis.
    """
    return _complement(theta, basis, True, parameters)


def to_mixed(
    theta: ArrayLike, origin: ArrayLike, basis: ArrayLike, dual: bool = False, **parameters: Any
) -> MixedCoordinates:
    """Coordinates adapted to the foliation around a θ-flat, or with `dual` around an η-flat.

    `foot` is the projection's u. `leaf` is zero on the flat: it is η/Π(θ*, η) − Dφ(θ*), with θ* the
    foot, in a fixed orthonormal basis of the vectors perpendicular to `basis`.
    """
    shape, rows = _rows(theta=theta)
    targets = rows if dual else to_dual(rows, **parameters)
    found = (primal_projection if dual else dual_projection)(targets, origin, basis, **parameters)
    with _quietly():
        side, feet = _bind(rows.shape[1], parameters, dual), found.eta if dual else found.theta
        pairing = 1.0 + side.alpha * (feet * targets).sum(axis=1, keepdims=True)
        residual = targets / pairing - side.local(feet.T).gradient.T
    leaf = residual @ _null_space(_points("basis", basis)).T
    return MixedCoordinates(_shaped(found.coordinates, shape), _shaped(leaf, shape))


def from_mixed(
    foot: ArrayLike,
    leaf: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    dual: bool = False,
    **parameters: Any,
) -> Array:
    """The θ with these mixed coordinates: the inverse of `to_mixed`."""
    size = _points("origin", origin).shape[-1]
    point, vectors = _flat(origin, basis, size)
    u, place = xp.asarray(foot, dtype=float), xp.asarray(leaf, dtype=float)
    if (u.shape[-1:], place.shape[-1:]) != ((len(vectors),), (size - len(vectors),)):
        raise DomainError(
            f"foot and leaf must have {len(vectors)} and {size - len(vectors)} columns"
        )
    shape, feet, residual = _rows(foot=point + u @ vectors, leaf=place @ _null_space(vectors))
    with _quietly():
        side = _bind(size, parameters, dual)
        slope = side.local(_checked(side, "foot", feet, shape).T).gradient.T + residual
        scale = 1.0 - side.alpha * (feet * slope).sum(axis=1, keepdims=True)
        targets = _checked(
            side.other, "the point", xp.where(scale > 0, slope / scale, xp.nan), shape
        )
        return _shaped(targets if dual else side.other.apply("map", targets)[0], shape)


def pythagorean_split(
    theta_q: ArrayLike,
    theta_p: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    dual: bool = False,
    **parameters: Any,
) -> Split:
    """For Q on a θ-flat, D[Q : P] = D[Q : P*] + D[P* : P], with P* the dual projection of P.

    With `dual`, Q is on an η-flat, and D[P : Q] = D[P* : Q] + D[P : P*].
    """
    shape, q, p = _rows(theta_q=theta_q, theta_p=theta_p)
    point, vectors = _flat(origin, basis, q.shape[1])
    straight = to_dual(q, **parameters) if dual else q
    normals = _null_space(vectors).T
    if xp.any(
        xp.abs((straight - point) @ normals)
        > 1e-6 * (xp.abs(straight) + xp.abs(point)) @ xp.abs(normals) + 1e-14
    ):
        raise DomainError("theta_q must lie on the flat")
    if dual:
        found = primal_projection(p, point, vectors, **parameters)
    else:
        found = dual_projection(to_dual(p, **parameters), point, vectors, **parameters)
    along = divergence(*((found.theta, q) if dual else (q, found.theta)), **parameters)
    return Split(*(_shaped(rows, shape) for rows in (along, found.divergence, found.theta)))


def bisector(theta_p: ArrayLike, theta_q: ArrayLike, dual: bool = False, **parameters: Any) -> Flat:
    """The θ-flat where D[X : P] = D[X : Q], or with `dual` the η-flat where D[P : X] = D[Q : X]."""
    with _quietly():
        side = _bind(_points("theta_p", theta_p).shape[-1], parameters, dual)
        named = ("theta_p", theta_p), ("theta_q", theta_q)
        p, q = (_on_side(side, *point) for point in named)
        gap = side.apply("close_divergence", xp.stack([p, q]), xp.stack([q, p]))[0]
        if not gap.min() > 0:
            raise DomainError("theta_p and theta_q are the same point, so they have no bisector")
        # exp(α D[X : P]) is an affine function of X, up to a factor that P does not affect.
        values, slopes = (
            side.apply("value", xp.stack([p, q]))[0],
            side.local(xp.stack([p, q], axis=1)).gradient,
        )
        ratio = xp.exp(side.alpha * (values[0] - values[1]))
        normal = ratio * slopes[:, 0] - slopes[:, 1]
        offset = (
            xp.expm1(side.alpha * (values[0] - values[1])) / side.alpha
            if _ALPHA_SIGN
            else values[0] - values[1]
        ) + slopes[:, 1] @ (q - p)
        return Flat(p - offset / (normal @ (q - p)) * (q - p), _null_space(normal[None]))


def centroid(
    theta: ArrayLike, weights: ArrayLike | None = None, dual: bool = False, **parameters: Any
) -> Array:
    """θ of the C that minimises Σ w D[C : P] over rows P of θ, or with `dual`, Σ w D[P : C]."""
    with _on_host():
        rows = _as_rows(np.asarray(to_dual(theta, **parameters)), weights)
        side = _bind(rows.shape[1], parameters, dual)
        weight, conjugates, total, _ = _survey_rows(side, rows)
        centre = _centre(side, rows, weight, conjugates, total / weight)
        return np.asarray(side.apply("map", centre[None])[0][0] if dual else centre)
