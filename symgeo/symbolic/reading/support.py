"""The conditions on θ under which 1 + α θ·h(x) is positive on a whole interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symgeo.errors import InputError
from symgeo.symbolic.algebra.integration import Ends
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.reading.reader import Reading
from symgeo.symbolic.time_limits import within_limit


def over_interval(domain: Domain, x: sp.Symbol, ends: Ends) -> Domain:
    """A domain with x as one more symbol, between the ends."""
    margins = (sign * (end - x) for sign, end in zip((-1, 1), ends) if end.is_finite)
    return replace(domain, symbols=(*domain.symbols, x), examples=()).restricted(margins)


def require_continuous(statistic: Reading, interval: Domain) -> None:
    """Refuse a statistic that is not shown to be real and finite inside the interval."""
    is_real = all(
        (interval.is_nonnegative if need.allows_zero else interval.is_positive)(need.margin)
        for need in statistic.needs
    )
    if not (is_real and all(map(interval.keeps_its_sign, statistic.denominators))):
        raise InputError(f"h = {statistic.value} must be real and finite on the whole interval")


def positive_base(
    slopes: Sequence[sp.Expr], statistics: Sequence[sp.Expr], x: sp.Symbol, ends: Ends
) -> tuple[list[sp.Expr], bool]:
    """Conditions that 1 + slopes·h > 0 needs, and whether they are known to be enough.

    With one statistic they are: 1 + slope·h is least where h is least or greatest, and that is at
    an end or where h′ = 0. With several, only the ends are looked at.
    """

    def extremes() -> tuple[list[list[sp.Expr]], bool]:
        places = [[sp.limit(h, x, end, side) for h in statistics] for end, side in zip(ends, "+-")]
        if len(statistics) > 1:
            return places, False
        (h,) = statistics
        corners = [corner.args[0] for corner in h.atoms(sp.Abs)]
        zeros = [sp.solveset(f, x, sp.Interval.open(*ends)) for f in (h.diff(x), *corners)]
        if h.has(sp.Min, sp.Max) or not all(z.is_FiniteSet or z.is_empty for z in zeros):
            return places, False
        return [*places, *([h.xreplace({x: zero})] for found in zeros for zero in found)], True

    try:
        places, is_complete = within_limit(extremes) or ([], False)
    except Exception:  # sympy has no error of its own for "I cannot".
        places, is_complete = [], False
    conditions = []
    for values in places:
        if all(value.is_number and value.is_real for value in values):
            conditions.append(1 + sp.Add(*(slope * value for slope, value in zip(slopes, values))))
        elif values in ([sp.oo], [-sp.oo]):
            conditions.append(sp.sign(values[0]) * slopes[0])
        else:
            is_complete = False
    return conditions, is_complete
