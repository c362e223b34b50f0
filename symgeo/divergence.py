"""`Divergence`: the geometry of any smooth divergence."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from symgeo.audit.eguchi import WrittenDivergence
from symgeo.errors import FormulaError
from symgeo.proofs import any_divergence
from symgeo.proofs.verdicts import Report
from symgeo.symbolic.geometry.contrast import Contrast
from symgeo.symbolic.reading.declarations import (
    Conditions,
    Expression,
    Names,
    Parameters,
    Scope,
    names_in,
)
from symgeo.symbolic.reading.definition import settle
from symgeo.symbolic.time_limits import or_refuse
from symgeo.syntax.tree import Name


class Divergence(Contrast):
    """The metric, connections and curvatures that a divergence D[coords : primed] induces.

    `primal`, `dual` and `levi_civita` are the three connections. Each has `christoffel`,
    `riemann`, `ricci`, `scalar_curvature` and `sectional_curvature`; on the divergence itself
    these names give those of the primal one.

    Args:
        formula: D, as text or a sympy expression.
        coords: The coordinates of its first point, as in "x y".
        primed: Those of its second point, as in "xp yp".
        domain: Inequalities in `coords`. They are taken to hold for both points.
        parameters: Other symbols, as for `Geometry`.
    """

    def __init__(
        self,
        formula: Expression,
        coords: Names,
        primed: Names,
        domain: Conditions = None,
        parameters: Parameters = None,
    ) -> None:
        first, second = names_in(coords), names_in(primed)
        count = len(first)
        if not count or count != len(second):
            raise FormulaError(f"coords has {count} names, but primed has {len(second)}")
        scope = Scope([*first, *second], parameters)
        reading, stated = scope.read(formula, "the divergence"), scope.conditions(domain)
        mirror = dict(zip(scope.coords, [*scope.coords[count:], *scope.coords[:count]]))
        stated += [condition.renamed(mirror) for condition in stated]
        (value,), pairs, names = or_refuse(
            lambda: settle(scope, [reading], stated), "reading the divergence"
        )
        super().__init__(value, pairs.symbols[-2 * count : -count], pairs.symbols[-count:], pairs)
        here, there = (tuple(x.name for x in point) for point in (self.coords, self.primed_coords))
        diagonal = replace(
            names,
            variables=names.variables[:-count],
            definitions={**names.definitions, **dict(zip(there, map(Name, here)))},
            starts=self.region.starts,
        )
        self.written = WrittenDivergence(reading.tree, here, there, diagonal, names)

    def verify(self, *names: str) -> Report:
        """Decide "divergence", "dual_connections", "curvature" and "dual_curvature", or those
        named.

        "levi_civita_curvature" is decided only when it is named.
        """
        return any_divergence.verify(self, self.written, names)

    def __getstate__(self) -> dict[str, Any]:
        # The connections hold functions, so they are built again from the definition.
        definition = self._formula, self.coords, self.primed_coords, self._pairs
        return {"definition": definition, "written": self.written}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__(*state["definition"])
        self.written = state["written"]
