"""Pointwise maps. Points lie along the last axis, and leading axes broadcast."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from symgeo.runtime.core.arguments import as_rows, shaped
from symgeo.runtime.core.arrays import Array, Arrays, Shape
from symgeo.runtime.core.checks import checked, masked, not_negative, require_inside, require_number
from symgeo.runtime.core.divergences import divergence_from_data, divergence_of_rows
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.side import Side, bind


def potential(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """φ(θ), shape (...)."""
    shape, (rows,) = as_rows(formulas, theta=theta)
    with formulas.backend.quietly():
        side = bind(formulas, rows.shape[1], parameters)
        return _if_all_inside(side, side.value(rows), "theta", rows, shape)


def conjugate(formulas: Formulas, eta: ArrayLike, **parameters: Any) -> Array:
    """The α-conjugate ψ(η), shape (...)."""
    shape, (rows,) = as_rows(formulas, eta=eta)
    with formulas.backend.quietly():
        side = bind(formulas, rows.shape[1], parameters).other
        return _if_all_inside(side, side.value(rows), "eta", rows, shape)


def gradient(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """Dφ(θ), shape (..., d)."""
    shape, (rows,) = as_rows(formulas, theta=theta)
    with formulas.backend.quietly():
        side = bind(formulas, rows.shape[1], parameters)
        inner = checked(side, "theta", rows, shape)
        (result,) = side.backend.in_blocks(lambda block: (side.local(block.T).gradient.T,), inner)
    return shaped(result, shape)


def to_dual(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """η = T(θ), shape (..., d)."""
    shape, (rows,) = as_rows(formulas, theta=theta)
    with formulas.backend.quietly():
        side = bind(formulas, rows.shape[1], parameters)
        return _if_all_inside(side, side.map(rows), "theta", rows, shape)


def to_primal(formulas: Formulas, eta: ArrayLike, **parameters: Any) -> Array:
    """θ = T⁻¹(η), shape (..., d)."""
    shape, (rows,) = as_rows(formulas, eta=eta)
    with formulas.backend.quietly():
        side = bind(formulas, rows.shape[1], parameters).other
        return _if_all_inside(side, side.map(rows), "eta", rows, shape)


def in_domain(formulas: Formulas, theta: ArrayLike, **parameters: Any) -> Array:
    """Whether each θ is in the domain, shape (...)."""
    shape, (rows,) = as_rows(formulas, theta=theta)
    with formulas.backend.quietly():
        return shaped(bind(formulas, rows.shape[1], parameters).inside(rows), shape)


def in_dual_domain(formulas: Formulas, eta: ArrayLike, **parameters: Any) -> Array:
    """Whether each η is T of a point in the domain, shape (...)."""
    shape, (rows,) = as_rows(formulas, eta=eta)
    with formulas.backend.quietly():
        return shaped(bind(formulas, rows.shape[1], parameters).other.inside(rows), shape)


def divergence(
    formulas: Formulas, theta_p: ArrayLike, theta_q: ArrayLike, **parameters: Any
) -> Array:
    """D[P : Q] = L_φ[θ_P : θ_Q], shape (...). For α < 0 it may be infinite."""
    shape, (p, q) = as_rows(formulas, theta_p=theta_p, theta_q=theta_q)
    with formulas.backend.quietly():
        side = bind(formulas, p.shape[1], parameters)
        result = divergence_of_rows(side, p, q)
        if side.backend.is_tracing(result) or not result.min(initial=0.0) >= 0.0:
            _if_all_inside(side, side.map(p), "theta_p", p, shape)
            _if_all_inside(side, side.map(q), "theta_q", q, shape)
            require_number(side, result != result, "the divergence", shape)
            result = not_negative(side, result, shape)
    return shaped(result, shape)


def mixed_divergence(
    formulas: Formulas, theta_p: ArrayLike, eta_q: ArrayLike, **parameters: Any
) -> Array:
    """D[P : Q] with Q given by η, which may lie on the boundary if ψ is finite there."""
    shape, (p, q) = as_rows(formulas, theta_p=theta_p, eta_q=eta_q)
    with formulas.backend.quietly():
        side = bind(formulas, p.shape[1], parameters)
        at_p, cost = (
            side.extended(checked(side, "theta_p", p, shape)),
            side.pairing((p * q).sum(axis=1)),
        )
        result, place = divergence_from_data(
            side, p, q, cost - at_p.value, abs(cost) + at_p.magnitude
        )
    require_inside(side.other, place >= 0.0, "eta_q", q, shape)
    return shaped(not_negative(side, masked(side, place >= 0.0, result), shape), shape)


def _if_all_inside(side: Side, results: Arrays, name: str, rows: Array, shape: Shape) -> Array:
    result, inside = results
    require_inside(side, inside, name, rows, shape)
    return shaped(masked(side, inside, result), shape)
