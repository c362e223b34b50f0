"""The shape of a domain, which decides the chart that the scores of a fit are given in."""

from __future__ import annotations

from typing import Literal

import sympy as sp

from symgeo.symbolic.algebra.vectors import total
from symgeo.symbolic.geometry.potential import Potential

Shape = Literal["space", "orthant", "simplex", "other"]


def shape_of(potential: Potential | None) -> Shape:
    """All of space, an orthant with any corner, the standard simplex, or none of these."""
    if potential is None:
        return "other"
    space, corner = potential.space, corner_of(potential)
    conditions = [c for c in potential.domain.conditions if space.involves(c)]
    if not conditions:
        return "space"
    if corner is None:
        return "other"
    walls = {x - end for x, end in zip(space.coords, corner)}
    others = [c for c in conditions if not _is_one_of(c, walls, potential)]
    if not others:
        return "orthant"
    whole = total(space.coords[0]) if space.any_length else sp.Add(*space.coords)
    return "simplex" if others == [1 - whole] and not any(corner) else "other"


def corner_of(potential: Potential) -> tuple[sp.Expr, ...] | None:
    """For each coordinate its lower bound, or else its upper one, if these are single constants."""
    ends = []
    for x in potential.space.coords:
        lower, upper = potential.domain.bounds[x]
        found = {end for end in lower or upper if not potential.space.involves(end)}
        if len(found) != 1:
            return None
        ends.append(found.pop())
    return tuple(ends)


def _is_one_of(condition: sp.Expr, walls: set[sp.Expr], potential: Potential) -> bool:
    """Whether a condition is a constant multiple of one of these."""
    if condition in walls:
        return True
    near = (wall for wall in walls if wall.free_symbols <= condition.free_symbols)
    return any(not potential.space.involves(sp.cancel(condition / wall)) for wall in near)
