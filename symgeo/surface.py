"""`Surface`: a curve or a surface in θ, given by formulas."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symgeo.codegen import cache
from symgeo.codegen.driver import surface_source
from symgeo.errors import FormulaError
from symgeo.symbolic.domains import sampling
from symgeo.symbolic.printing.notation import Typeset, latex, text
from symgeo.symbolic.reading.declarations import Conditions, Expression, Names, Scope
from symgeo.symbolic.reading.definition import settle

_SEEDS = 96


class Surface(Typeset):
    """The points θ(u), for a module's `dual_projection_on_surface` and
    `primal_projection_on_surface`.

    Args:
        formulas: One for each coordinate of θ, as text or sympy expressions.
        coords: The names of u, as in "s t".
        domain: Inequalities in u. Searches start from points spread over it.
    """

    def __init__(
        self, formulas: Sequence[Expression], coords: Names, domain: Conditions = None
    ) -> None:
        scope = Scope(coords, None)
        if isinstance(formulas, str) or not 0 < len(scope.coords) <= len(formulas):
            raise FormulaError(
                "give a list with one formula for each coordinate of θ, and at most as many names"
            )
        read = [scope.read(formula, "the surface") for formula in formulas]
        self.formulas, self._domain, _ = settle(scope, read, scope.conditions(domain))
        self.coords, self.size = self._domain.symbols, len(read)

    @cached_property
    def seeds(self) -> Any:
        """Values of u from which to start, shape (k, m)."""
        points = itertools.islice(
            sampling.points(self._domain, spread=1.2), _SEEDS * len(self.coords)
        )
        return np.array([[float(point[u]) for u in self.coords] for point in points]).T

    def jet(self, u: Any) -> tuple[Any, Any, Any]:
        """θ and its first and second derivatives at u, of shape (k, n).

        θ is NaN outside the domain.
        """
        k, columns = len(self.coords), np.asarray(u, dtype=float)
        with np.errstate(all="ignore"):
            theta, first, second, inside = self._module.jet(columns, ())
        return (
            np.where(inside, theta, np.nan),
            first.reshape(k, self.size, -1),
            second.reshape(k, k, self.size, -1),
        )

    @property
    def _module(self) -> Any:
        return cache.load(self._request, lambda: surface_source(self.formulas, self._domain))

    @cached_property
    def _request(self) -> str:
        return sp.srepr(
            sp.Tuple(self.formulas, self.coords, self._domain.conditions, self._domain.constants)
        )

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        return [
            (
                r"\theta" if typeset else "theta",
                (latex if typeset else text)(sp.Matrix(self.formulas)),
            )
        ]
