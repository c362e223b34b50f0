"""Theorems about the connections, as polynomial identities in the jets of any potential."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symgeo.proofs.reasoning import Identity, ProofLine
from symgeo.proofs.verdicts import Prose, argued, computed
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.jets import LETTERS, Jets, VectorField, along, combine, jet

_SLICE = argued(
    "the directions i, j, k, l span a slice, on which the divergence is that of the restricted "
    "potential. So an identity in the derivatives of φ along them holds in every dimension."
)
_ONE = sp.S.One


def _identity(words: Prose, *differences: sp.Expr) -> Identity:
    symbols = sorted(sp.Tuple(*differences).free_symbols, key=str)
    return Identity(words, list(differences), Domain(tuple(symbols)))


def _written(field: VectorField) -> sp.Expr:
    return sp.Add(*(value * sp.Symbol(f"e_{LETTERS[a]}") for a, value in field.items()))


def _derived(jets: Jets) -> Iterator[ProofLine]:
    yield _SLICE
    yield computed("Eguchi's relation gives g_ij = {}.", jets.metric(0, 1))
    yield computed("the connection takes e_j along e_i to {}.", _written(jets.connection(0, 1)))


def dual_connections(jets: Jets) -> Iterator[ProofLine]:
    """∇ and ∇* are torsion-free and dual with respect to g."""
    yield from _derived(jets)
    yield computed("Eguchi's relation gives Γ*_ij,k = {}.", jets.dual_lowered(0, 1, 2))
    twist = combine((1, jets.connection(0, 1)), (-1, jets.connection(1, 0)))
    yield _identity(
        Prose("both are symmetric in i and j."),
        *twist.values(),
        jets.dual_lowered(0, 1, 2) - jets.dual_lowered(1, 0, 2),
    )
    parts = jets.inner(jets.connection(2, 0), 1) + jets.dual_lowered(2, 1, 0)
    yield _identity(Prose("∂_k g_ij = Γ_ki,j + Γ*_kj,i."), along(jets.metric(0, 1), 2) - parts)


def projective_flatness(jets: Jets) -> Iterator[ProofLine]:
    """∇ is projectively flat in θ, and ∇* in η."""
    yield from _derived(jets)
    form = {a: -jets.alpha * jet(a) for a in (0, 1)}
    difference = combine((1, jets.connection(0, 1)), (-form[0], {1: _ONE}), (-form[1], {0: _ONE}))
    yield _identity(
        Prose("this is ρ_i e_j + ρ_j e_i, where ρ = −α dφ is a closed form."),
        *difference.values(),
        along(form[0], 1) - along(form[1], 0),
    )
    yield argued("by self-duality, ∇* is the primal connection of ψ in η, where the same holds.")


def curvature(jets: Jets) -> Iterator[ProofLine]:
    """∇ has constant sectional curvature −α: R(X, Y)Z = −α (g(Y, Z) X − g(X, Z) Y)."""
    yield from _derived(jets)
    riemann = jets.riemann(0, 1, 2)
    yield computed("from the connection alone, R(e_i, e_j)e_k = {}.", _written(riemann))
    model = {0: -jets.alpha * jets.metric(1, 2), 1: jets.alpha * jets.metric(0, 2)}
    difference = combine((1, riemann), (-1, model))
    yield _identity(Prose("this equals −α (g_jk e_i − g_ik e_j)."), *difference.values())


def dual_curvature(jets: Jets) -> Iterator[ProofLine]:
    """∇* has constant sectional curvature −α."""
    yield from dual_connections(jets)
    yield argued("by duality, g(∇*_i ∇*_j e_k, e_l) = ∂_i Γ*_jk,l − g(∇*_j e_k, ∇_i e_l).")

    def twice(i: int, j: int) -> sp.Expr:
        inner = sum(c * jets.dual_lowered(j, 2, a) for a, c in jets.connection(i, 3).items())
        return along(jets.dual_lowered(j, 2, 3), i) - inner

    g = jets.metric
    yield _identity(
        Prose("so g(R*(e_i, e_j)e_k, e_l) equals −α (g_jk g_il − g_ik g_jl)."),
        twice(0, 1) - twice(1, 0) + jets.alpha * (g(1, 2) * g(0, 3) - g(0, 2) * g(1, 3)),
    )


def geodesics(jets: Jets) -> Iterator[ProofLine]:
    """Primal geodesics are lines in θ with speed proportional to exp(2αφ); dual ones, the same in η
    and ψ.
    """
    yield from _derived(jets)
    speed = sp.exp(2 * jets.alpha * jet())
    equation = combine((speed * along(speed, 0), {0: _ONE}), (speed**2, jets.connection(0, 0)))
    yield _identity(
        Prose("θ + s(t) e_i with s′ = exp(2αφ) satisfies s′′ e_i + s′² Γ(e_i, e_i) = 0."),
        *equation.values(),
    )
    yield argued(
        "geodesics are unique given a point and a velocity. Self-duality gives the dual case."
    )
