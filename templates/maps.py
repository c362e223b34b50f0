"""Pointwise maps. Points lie along the last axis, and leading axes broadcast."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import (
    _bind,
    _checked,
    _masked,
    _require,
    _require_finite,
    _require_not_negative,
    _rows,
    _shaped,
)
from .formulas import _IN_DECIMALS
from .many_digits import _in_many_digits
from .numpy_backend import _concrete, _is_tracing, _quietly, _staged, _where_needed, xp
from .results import Array
from .sides import _Side
from .special import _epsilon, _pairing, _resolution

# A result below this many roundings of its terms has no digit left to trust.
_LEAST_ROUNDINGS = 100.0


def _evaluate(kernel: str, name: str, value: ArrayLike, parameters: dict[str, Any]) -> Array:
    shape, rows = _rows(**{name: value})
    with _quietly():
        side = _bind(rows.shape[1], parameters, dual=name == "eta")
        *results, inside = side.apply(kernel, rows)
    if not results:
        return _shaped(inside, shape)
    _require(inside, side, name, rows, shape)
    return _shaped(_masked(inside, results[0]), shape)


def potential(theta: ArrayLike, **parameters: Any) -> Array:
    """φ(θ), shape (...)."""
    return _evaluate("value", "theta", theta, parameters)


def conjugate(eta: ArrayLike, **parameters: Any) -> Array:
    """The α-conjugate ψ(η), shape (...)."""
    return _evaluate("value", "eta", eta, parameters)


def to_dual(theta: ArrayLike, **parameters: Any) -> Array:
    """η = T(θ), shape (..., d)."""
    return _evaluate("map", "theta", theta, parameters)


def to_primal(eta: ArrayLike, **parameters: Any) -> Array:
    """θ = T⁻¹(η), shape (..., d)."""
    return _evaluate("map", "eta", eta, parameters)


def in_domain(theta: ArrayLike, **parameters: Any) -> Array:
    """Whether each θ is in the domain, shape (...)."""
    return _evaluate("inside", "theta", theta, parameters)


def in_dual_domain(eta: ArrayLike, **parameters: Any) -> Array:
    """Whether each η is T of a point in the domain, shape (...)."""
    return _evaluate("inside", "eta", eta, parameters)


def _divergence(side: _Side, p: Array, q: Array) -> Array:
    """The divergence. Pairs for which floats lose half of its digits get decimals, if they can."""
    potential = _IN_DECIMALS.get(side.name)
    if potential is None or _is_tracing(side, p, q):
        return _in_floats(side, p, q, _LEAST_ROUNDINGS * _epsilon())
    value = _in_floats(side, p, q, _epsilon() ** 0.5)
    if not np.isnan((known := np.asarray(value)).min(initial=0.0)):
        return value
    known, lost = known.copy(), np.flatnonzero(np.isnan(known))
    inside = side.apply("inside", p[lost])[0] & side.apply("inside", q[lost])[0]
    for row in lost[np.asarray(inside)]:
        known[row] = _in_many_digits(potential, float(side.alpha), side.parameters, p[row], q[row])
    return xp.asarray(known)


@_staged
def _in_floats(side: _Side, p: Array, q: Array, least_share: float) -> Array:
    """The defining formula, and exact remainders where it cancels.

    It is NaN outside the domain, and where the result is below this share of its terms.
    """

    def close(p: Array, q: Array) -> tuple[Array, ...]:
        value, magnitude = side.apply("close_divergence", p, q)
        return (xp.where(value < least_share * magnitude, xp.nan, value),)

    (value,) = side.apply("divergence", p, q)
    return _where_needed(xp.isnan(value), close, (p, q), (value,))[0]


def divergence(theta_p: ArrayLike, theta_q: ArrayLike, **parameters: Any) -> Array:
    """D[P : Q] = L_φ[θ_P : θ_Q], shape (...). For α < 0 it may be infinite."""
    shape, p, q = _rows(theta_p=theta_p, theta_q=theta_q)
    with _quietly():
        side = _bind(p.shape[1], parameters)
        value = _divergence(side, p, q)
        known = _concrete(value)
        if known is not None and not known.min(initial=0.0) >= 0.0:
            _checked(side, "theta_p", p, shape)
            _checked(side, "theta_q", q, shape)
            _require_finite(~np.isnan(known), "the divergence", shape)
        elif known is not None:
            return _shaped(value, shape)
        value = _require_not_negative(value, shape)
    return _shaped(value, shape)


def _from_data(
    side: _Side, points: Array, targets: Array, value: Array, magnitude: Array
) -> tuple[Array, Array]:
    """The divergence of targets from points, given c − φ there; and where the targets lie."""
    conjugate, size, place = side.other.apply("extended", targets)

    def accurately(points: Array, rows: Array) -> tuple[Array, ...]:
        return side.apply("close_divergence", points, side.other.apply("map", rows)[0])[:1]

    direct = value - conjugate
    # `value` and ψ may come from searches, which are less exact than a formula.
    noise = _resolution() * (magnitude + size)
    cancels = (xp.abs(direct) < noise) & (place > 0.0)
    (result,) = _where_needed(cancels, accurately, (points, targets), (direct,))
    return xp.where((result < 0.0) & (result >= -noise), 0.0, result), place


def mixed_divergence(theta_p: ArrayLike, eta_q: ArrayLike, **parameters: Any) -> Array:
    """D[P : Q] with Q given by η, which may lie on the boundary if ψ is finite there."""
    shape, p, q = _rows(theta_p=theta_p, eta_q=eta_q)
    with _quietly():
        side = _bind(p.shape[1], parameters)
        value, magnitude, _ = side.apply("extended", _checked(side, "theta_p", p, shape))
        cost = _pairing(side.alpha, (p * q).sum(axis=1))
        result, place = _from_data(side, p, q, cost - value, xp.abs(cost) + magnitude)
    _require(place >= 0.0, side.other, "eta_q", q, shape)
    return _shaped(_require_not_negative(_masked(place >= 0.0, result), shape), shape)
