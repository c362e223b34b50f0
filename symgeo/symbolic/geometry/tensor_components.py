"""The tensors of one geometry, from those of an unspecified potential."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import sympy as sp

from symgeo.symbolic.algebra.vectors import Vector
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import components
from symgeo.symbolic.geometry.potential_jets import ImplicitDualJets
from symgeo.symbolic.geometry.tensor_kinds import DUAL_CHRISTOFFEL, TensorKind
from symgeo.symbolic.geometry.tensors import INDICES, Index, Tensor, on_unit_vectors


def tensor_of(manifold: Manifold, kind: TensorKind) -> Tensor:
    """One tensor, whose components are derived on first use."""
    size = manifold.length if manifold.source.space.any_length else manifold.dimension
    return Tensor(kind, size, _Components(manifold, kind))


class _Components:
    """Derives a component by putting unit vectors in the lower places of a multilinear form."""

    def __init__(self, manifold: Manifold, kind: TensorKind) -> None:
        self._manifold, self._kind = manifold, kind
        self._values_on_axes: dict[Index, Any] = {}

    def __call__(self, index: Index) -> sp.Expr:
        if self._manifold.source.space.any_length:
            letters = (INDICES[letter] for letter in self._kind.letters)
            value = self._generic.xreplace(dict(zip(letters, map(sp.S, index))))
            return self._shown(self._with_named_entries(value))
        value = self._on_axes(index[1:])[index[0]] if self._kind.upper else self._on_axes(index)
        return self._shown(self._manifold.chart.potential.domain.simplify(value))

    def _form(self, directions: Sequence[Vector]) -> Any:
        """The tensor on some directions: a vector if it has an upper index, or else a scalar."""
        chart = self._manifold.chart
        if self._kind == DUAL_CHRISTOFFEL:  # It needs g⁻¹, so it is no polynomial in jets.
            return chart.dual_connection(*directions)
        in_jets = chart.jets.form(self._kind)
        if isinstance(in_jets, Mapping):
            return chart.vector(in_jets, directions)
        return chart.scalar(self._manifold.in_dimension(in_jets), directions)

    def _on_axes(self, axes: Index) -> Any:
        if axes not in self._values_on_axes:
            count = len(self._manifold.source.coords)
            units = [tuple(sp.Integer(i == axis) for i in range(count)) for axis in axes]
            self._values_on_axes[axes] = self._form(units)
        return self._values_on_axes[axes]

    @cached_property
    def _generic(self) -> sp.Expr:
        """For vectors of any length, the one component whose indices are symbols."""
        chart, upper, lower = self._manifold.chart, self._kind.upper, self._kind.lower
        vectors = [chart.space.vector(f"<{letter}>") for letter in lower]
        value = self._form(vectors)
        slots = [(vector, INDICES[letter]) for (vector,), letter in zip(vectors, lower)]
        return on_unit_vectors(
            value[0] if upper else value, slots, INDICES[upper or "k"], chart.potential.domain
        )

    def _with_named_entries(self, expr: sp.Expr) -> sp.Expr:
        """With explicit coordinates, theta[0] is the symbol theta_1."""
        if (length := self._manifold.length) is None:
            return expr
        domain = self._manifold.chart.potential.domain
        known = dict(domain.constants)
        vectors = {s.name: s for s in (*domain.symbols, *known)}
        entries = {}
        for entry in expr.atoms(sp.Indexed):
            vector, (place,) = vectors[entry.base.name], entry.indices
            entries[entry] = (known.get(vector) or components(vector, length))[place]
        return expr.xreplace(entries)

    def _shown(self, expr: sp.Expr) -> sp.Expr:
        """An implicit chart writes in the coordinates of the source, which depend on ours."""
        manifold = self._manifold
        if not isinstance(manifold.chart, ImplicitDualJets):
            return manifold.show(expr)
        ours, theirs = (manifold.show_all(m.space.coords) for m in (manifold, manifold.dual))
        functions = {x: sp.Function(x.name, real=True)(*ours) for x in theirs}
        return manifold.show(expr).xreplace(functions)
