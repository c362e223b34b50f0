"""Theorems about duality and projection, as identities between sums over any number of coordinates.

The potential enters only through its value, its gradient at each point and its Hessian along one
direction. These are free symbols, so each identity holds for every φ, and for every d.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from symgeo.proofs.reasoning import Identity, ProofLine
from symgeo.proofs.verdicts import Prose, argued
from symgeo.symbolic.algebra.vectors import Entry, Space, total
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import natural_conditions
from symgeo.symbolic.geometry.potential import log_pairing

_X, _V, _Y, _CURVE = (Entry(name, real=True) for name in ("X", "V", "y", "D2phi_V"))
_POSITIVE = argued("g is positive definite on a convex domain, so D[P : Q] > 0 unless P = Q.")


@dataclass(frozen=True)
class FreePoint:
    """A point, with the value and the gradient of φ there as free symbols."""

    name: str
    alpha: sp.Expr

    @cached_property
    def theta(self) -> sp.Expr:
        """θ."""
        return Entry(f"theta_{self.name}", real=True)

    @cached_property
    def slope(self) -> sp.Expr:
        """Dφ."""
        return Entry(f"Dphi_{self.name}", real=True)

    @cached_property
    def phi(self) -> sp.Expr:
        """φ."""
        return sp.Symbol(f"phi_{self.name}", real=True)

    @cached_property
    def regularity(self) -> sp.Expr:
        """1 − α Dφ·θ."""
        return 1 - self.alpha * total(self.slope * self.theta)

    @cached_property
    def eta(self) -> sp.Expr:
        """T(θ), by its definition."""
        return self.slope / self.regularity

    @cached_property
    def psi(self) -> sp.Expr:
        """ψ(η), by its definition."""
        return self.cost(self.eta) - self.phi

    def pairing(self, eta: sp.Expr) -> sp.Expr:
        """Π(θ, eta)."""
        return 1 + self.alpha * total(self.theta * eta)

    def cost(self, eta: sp.Expr) -> sp.Expr:
        """c(θ, eta)."""
        return log_pairing(self.alpha, total(self.theta * eta))

    def divergence(self, base: FreePoint) -> sp.Expr:
        """D[self : base], by its definition."""
        tangent = total(base.slope * (self.theta - base.theta))
        return log_pairing(self.alpha, tangent) - self.phi + base.phi

    def moved(self, expr: sp.Expr) -> sp.Expr:
        """The derivative along V, which changes Dφ by D²φ·V."""
        by_theta = Space((self.theta,)).derivative(expr, (_V,))
        by_slope = Space((self.slope,)).derivative(expr, (_CURVE,))
        return by_theta + by_slope + expr.diff(self.phi) * total(self.slope * _V)

    def lowered(self) -> sp.Expr:
        """g·V."""
        return -_CURVE - self.alpha * self.slope * total(self.slope * _V)

    def inner(self, primal: sp.Expr, dual: sp.Expr) -> sp.Expr:
        """The metric between a vector in θ components and one in η components, by the lemma."""
        pairing = self.pairing(self.eta)
        cross = self.alpha * total(self.eta * primal) * total(self.theta * dual)
        return -total(primal * dual) / pairing + cross / pairing**2


Triangle = tuple[FreePoint, FreePoint, FreePoint]


def _identity(words: str, points: Triangle, *differences: sp.Expr) -> Identity:
    """An identity wherever the points are regular and the divergences between them finite."""
    conditions = [point.regularity for point in points]
    conditions += [
        c for a in points for b in points if a != b for c in natural_conditions(a.divergence(b))
    ]
    symbols = sp.Tuple(*differences).free_symbols
    relevant = tuple(c for c in conditions if not c.is_number and c.free_symbols <= symbols)
    return Identity(
        Prose(words), list(differences), Domain(tuple(sorted(symbols, key=str)), relevant)
    )


def conjugate(points: Triangle) -> Iterator[ProofLine]:
    """ψ is the α-conjugate of φ, its map is T⁻¹, and its own conjugate is φ."""
    p, q, _ = points
    yield _identity(
        "with ψ(η′) = c(θ′, η′) − φ(θ′) at η′ = T(θ′), c(θ, η′) − φ(θ) − ψ(η′) = L_φ[θ : θ′].",
        points,
        p.cost(q.eta) - p.phi - q.psi - p.divergence(q),
    )
    yield _POSITIVE
    yield argued(
        "so ψ(η) is the infimum of c − φ over θ, attained only at T⁻¹(η), and likewise φ(θ) is the "
        "infimum of c − ψ over η."
    )
    slope = q.theta / q.pairing(q.eta)
    yield _identity(
        "along any V, dψ = θ·dη/Π. So Dψ = θ/Π, and Dψ/(1 − α Dψ·η) = θ.",
        points,
        q.moved(q.psi) - total(slope * q.moved(q.eta)),
        slope / (1 - q.alpha * total(slope * q.eta)) - q.theta,
    )


def self_duality(points: Triangle) -> Iterator[ProofLine]:
    """L_φ[θ_P : θ_Q] = c(θ_P, η_Q) − φ(θ_P) − ψ(η_Q) = L_ψ[η_Q : η_P]."""
    p, q, _ = points
    yield from (line for line in conjugate(points) if isinstance(line, Identity))
    tangent = total(p.theta / p.pairing(p.eta) * (q.eta - p.eta))
    yield _identity(
        "with that gradient, L_ψ[η_Q : η_P] = L_φ[θ_P : θ_Q].",
        points,
        log_pairing(p.alpha, tangent) - q.psi + p.psi - p.divergence(q),
    )


def mixed_frames(points: Triangle) -> Iterator[ProofLine]:
    """⟨∂/∂θ_i, ∂/∂η_j⟩ = −δ_ij/Π + α η_i θ_j/Π²."""
    q = points[1]
    step, lowered = q.moved(q.eta), q.lowered()
    yield _identity(
        "along any V, dη = −Π (I + α η θᵀ) g V.",
        points,
        step + q.pairing(q.eta) * (lowered + q.alpha * q.eta * total(q.theta * lowered)),
    )
    yield _identity(
        "for any X, g(X, V) = −X·dη/Π + α (η·X)(θ·dη)/Π².",
        points,
        total(_X * lowered) - q.inner(_X, step),
    )
    yield argued(
        "the Jacobian is invertible, so dη can be any vector; take X and dη to be unit vectors."
    )


def pythagoras(points: Triangle) -> Iterator[ProofLine]:
    """D[Q:P] + D[R:Q] = D[R:P] just when the dual geodesic from Q to P is orthogonal to the primal
    geodesic from Q to R.
    """
    p, q, r = points
    yield from (line for line in mixed_frames(points) if isinstance(line, Identity))
    excess = q.divergence(p) + r.divergence(q) - r.divergence(p)
    angle = q.inner(r.theta - q.theta, p.eta - q.eta)
    scale = q.pairing(q.eta) / r.pairing(p.eta)
    yield _identity(
        "with A = ⟨θ_R − θ_Q, η_P − η_Q⟩ at Q, D[Q:P] + D[R:Q] − D[R:P] is "
        + ("A." if q.alpha == 0 else "log(1 + α A Π_QQ/Π_RP)/α."),
        points,
        excess - log_pairing(q.alpha, angle * scale),
    )
    yield argued(
        "this vanishes just when A does. The two geodesics are straight in θ and in η, so A is "
        "the product of their directions."
    )


def projection(points: Triangle) -> Iterator[ProofLine]:
    """Q is the dual projection of P on a θ-flat just when the dual geodesic from Q to P is
    orthogonal to the flat. The projection is unique, and the primal case is the mirror image.
    """
    p, q, _ = points
    yield from pythagoras(points)
    scale = q.pairing(q.eta) / q.pairing(p.eta)
    yield _identity(
        "the derivative of D[Q:P] along V is −(Π_QQ/Π_QP) ⟨V, η_P − η_Q⟩.",
        points,
        q.moved(q.divergence(p)) + scale * q.inner(_V, p.eta - q.eta),
    )
    yield _POSITIVE
    yield argued(
        "so a minimum is orthogonal, on any submanifold. On a flat, orthogonality gives "
        "D[R:P] = D[R:Q] + D[Q:P] > D[Q:P] for every other R."
    )


def complement(points: Triangle) -> Iterator[ProofLine]:
    """The points whose dual projection on a θ-flat with basis B is Q form the η-flat Bη = (1 + α
    θ_Q·η) B Dφ(θ_Q). It has dimension d − k, and meets the θ-flat at Q orthogonally.
    """
    q = points[1]
    yield from projection(points)
    equation = total(_X * _Y) - q.pairing(_Y) * total(_X * q.slope)
    normal = _X - q.alpha * total(_X * q.slope) * q.theta
    yield _identity(
        "for a row X of B, X·y − Π(θ_Q, y) X·Dφ = −Π_QQ ⟨X, y − η_Q⟩. It is affine in y, with "
        "normal "
        "N = X − α (X·Dφ) θ_Q.",
        points,
        equation + q.pairing(q.eta) * q.inner(_X, _Y - q.eta),
        equation - total(normal * (_Y - q.eta)),
    )
    yield _identity(
        "X = N + α (N·η_Q) θ_Q, so independent rows have independent normals.",
        points,
        normal + q.alpha * total(normal * q.eta) * q.theta - _X,
    )


def foliation(points: Triangle) -> Iterator[ProofLine]:
    """The dual complements of the points of a θ-flat are disjoint, and cover every point whose
    projection exists.
    """
    yield from complement(points)
    yield argued(
        "if P were in the complements of both Q and R, Pythagoras at each would give "
        "D[R:Q] + D[Q:R] = 0, so Q = R. A point whose projection is Q lies in the complement of Q."
    )
