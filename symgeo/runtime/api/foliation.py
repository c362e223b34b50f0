"""The dual foliation: complements, mixed coordinates and the Pythagorean split."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from symgeo.errors import DomainError
from symgeo.runtime.api.flats import dual_projection, primal_projection
from symgeo.runtime.api.maps import divergence, to_dual
from symgeo.runtime.core.arguments import as_flat, as_points, as_rows, shaped
from symgeo.runtime.core.arrays import Array, namespace
from symgeo.runtime.core.checks import checked
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import Flat
from symgeo.runtime.core.side import Side, bind_side


class MixedCoordinates(NamedTuple):
    """The foot of a point on a flat, shape (..., k), and its place in the leaf, (..., d − k)."""

    foot: Array
    leaf: Array


class Split(NamedTuple):
    """A divergence as the part along a flat plus the part across it, and θ of the foot."""

    along: Array
    across: Array
    foot: Array


def null_space(rows: Array) -> Array:
    """Orthonormal rows that are perpendicular to the given ones."""
    xp = namespace(rows)
    return xp.linalg.qr(rows.T, mode="complete")[0].T[len(rows) :]


def on_side(side: Side, name: str, theta: ArrayLike) -> Array:
    """One point, given by θ, in the coordinates of a side."""
    point, primal = as_points(side.formulas, name, theta), side.other if side.is_dual else side
    if point.shape != (side.size,):
        raise DomainError(f"{name} must be one point, of shape ({side.size},), not {point.shape}")
    rows = checked(primal, name, point[None], ())
    return (primal.image(rows) if side.is_dual else rows)[0]


def _complement(
    formulas: Formulas, theta: ArrayLike, basis: ArrayLike, dual: bool, parameters: dict[str, Any]
) -> Flat:
    with formulas.backend.quietly():
        side = bind_side(formulas, as_points(formulas, "theta", theta).shape[-1], parameters, dual)
        point, vectors = as_flat(formulas, on_side(side, "theta", theta), basis, side.size)
        slope = vectors @ side.local(point[:, None]).gradient
        return Flat(
            on_side(side.other, "theta", theta), null_space(vectors - side.alpha * slope * point)
        )


def dual_complement(
    formulas: Formulas, theta: ArrayLike, basis: ArrayLike, **parameters: Any
) -> Flat:
    """The η-flat of the points whose dual projection is θ, on the θ-flat through it with this
    basis.
    """
    return _complement(formulas, theta, basis, False, parameters)


def primal_complement(
    formulas: Formulas, theta: ArrayLike, basis: ArrayLike, **parameters: Any
) -> Flat:
    """The θ-flat of the points whose primal projection is θ, on the η-flat through it with this
    basis.
    """
    return _complement(formulas, theta, basis, True, parameters)


def to_mixed(
    formulas: Formulas,
    theta: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    dual: bool = False,
    **parameters: Any,
) -> MixedCoordinates:
    """Coordinates adapted to the foliation around a θ-flat, or with `dual` around an η-flat.

    `foot` is the projection's u. `leaf` is zero on the flat: it is η/Π(θ*, η) − Dφ(θ*), with θ* the
    foot, in a fixed orthonormal basis of the vectors perpendicular to `basis`.
    """
    shape, (rows,) = as_rows(formulas, theta=theta)
    targets = rows if dual else to_dual(formulas, rows, **parameters)
    found = (primal_projection if dual else dual_projection)(
        formulas, targets, origin, basis, **parameters
    )
    with formulas.backend.quietly():
        side, feet = (
            bind_side(formulas, rows.shape[1], parameters, dual),
            found.eta if dual else found.theta,
        )
        pairing = 1.0 + side.alpha * (feet * targets).sum(axis=1, keepdims=True)
        residual = targets / pairing - side.local(feet.T).gradient.T
        leaf = residual @ null_space(as_points(formulas, "basis", basis)).T
    return MixedCoordinates(shaped(found.coordinates, shape), shaped(leaf, shape))


def from_mixed(
    formulas: Formulas,
    foot: ArrayLike,
    leaf: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    dual: bool = False,
    **parameters: Any,
) -> Array:
    """The θ with these mixed coordinates: the inverse of `to_mixed`."""
    xp = formulas.backend.xp
    size = as_points(formulas, "origin", origin).shape[-1]
    point, vectors = as_flat(formulas, origin, basis, size)
    u, place = xp.asarray(foot, dtype=float), xp.asarray(leaf, dtype=float)
    if (u.shape[-1:], place.shape[-1:]) != ((len(vectors),), (size - len(vectors),)):
        raise DomainError(
            f"foot and leaf must have {len(vectors)} and {size - len(vectors)} columns"
        )
    with formulas.backend.quietly():
        shape, (feet, residual) = as_rows(
            formulas, foot=point + u @ vectors, leaf=place @ null_space(vectors)
        )
        side = bind_side(formulas, size, parameters, dual)
        slope = side.local(checked(side, "foot", feet, shape).T).gradient.T + residual
        scale = 1.0 - side.alpha * (feet * slope).sum(axis=1, keepdims=True)
        targets = checked(
            side.other, "the point", xp.where(scale > 0, slope / scale, xp.nan), shape
        )
        return shaped(targets if dual else side.other.image(targets), shape)


def pythagorean_split(
    formulas: Formulas,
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
    xp = formulas.backend.xp
    shape, (q, p) = as_rows(formulas, theta_q=theta_q, theta_p=theta_p)
    point, vectors = as_flat(formulas, origin, basis, q.shape[1])
    straight = to_dual(formulas, q, **parameters) if dual else q
    normals = null_space(vectors).T
    with formulas.backend.quietly():
        if xp.any(
            abs((straight - point) @ normals)
            > 1e-6 * (abs(straight) + abs(point)) @ abs(normals) + 1e-14
        ):
            raise DomainError("theta_q must lie on the flat")
    if dual:
        found = primal_projection(formulas, p, point, vectors, **parameters)
    else:
        found = dual_projection(
            formulas, to_dual(formulas, p, **parameters), point, vectors, **parameters
        )
    along = divergence(formulas, *((found.theta, q) if dual else (q, found.theta)), **parameters)
    return Split(*(shaped(rows, shape) for rows in (along, found.divergence, found.theta)))
