"""The tensors of an unspecified potential."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from symgeo.symbolic.algebra.vectors import LENGTH
from symgeo.symbolic.geometry.jets import Jet, jets_for
from symgeo.symbolic.geometry.tensor_kinds import TensorKind
from symgeo.symbolic.geometry.tensors import Index, Tensor


def general_tensor(kind: TensorKind, phi: sp.Expr, dimension: int | None) -> Tensor:
    """A tensor in the derivatives of `phi`, an undefined function of the coordinates.

    In any dimension, `phi[i, j]` stands for a derivative.
    """
    form = jets_for(flat=False).form(kind)

    def with_indices(in_jets: sp.Expr, index: Sequence[Any]) -> sp.Expr:
        def derivative(symbol: Jet) -> sp.Expr:
            places = [index[a] for a in symbol.directions]
            if dimension is None:
                return sp.IndexedBase("phi")[tuple(sorted(places, key=str))]
            return phi.diff(*(phi.args[place] for place in places))

        factored = sp.factor(in_jets.xreplace({LENGTH: dimension or LENGTH}))
        return factored.xreplace({symbol: derivative(symbol) for symbol in in_jets.atoms(Jet)})

    def component(index: Index) -> sp.Expr:
        if not isinstance(form, Mapping):
            return with_indices(form, index)
        upper, *lower = index
        return sp.Add(
            *(with_indices(c, lower) * sp.KroneckerDelta(upper, lower[a]) for a, c in form.items())
        )

    return Tensor(kind, dimension, component)
