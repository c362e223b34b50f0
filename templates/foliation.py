"""The dual foliation: complements, mixed coordinates and the Pythagorean split."""

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from .arguments import _bind, _checked, _flat, _points, _rows, _shaped
from .flats import dual_projection, primal_projection
from .maps import divergence, to_dual
from .numpy_backend import _quietly, xp
from .results import Array, DomainError, Flat
from .sides import _Side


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
    with _quietly():
        shape, feet, residual = _rows(foot=point + u @ vectors, leaf=place @ _null_space(vectors))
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
    with _quietly():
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
