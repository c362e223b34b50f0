"""Positivity on a bounded domain, by covering it with boxes."""

from __future__ import annotations

import sympy as sp
from flint import arb

from symgeo.proofs.inequalities.enclosures import enclose
from symgeo.proofs.inequalities.intervals import interval_around
from symgeo.symbolic.domains.domain import Domain

# The number of boxes grows exponentially with the variables.
_MOST_VARIABLES, _MOST_BOXES = 3, 2000
# A box this deep in each variable is 1e-9 of the whole: the formula probably touches zero in it.
_MOST_BISECTIONS = 30

Box = dict[sp.Expr, arb]


def boxes_to_cover(gap: sp.Expr, domain: Domain) -> int | None:
    """The number of boxes that cover the domain, with the gap positive on each. None if none do.

    Side conditions: each variable lies between two numbers, and each enclosure is of a whole box.
    """
    known = {s: enclose(v, {}) for s, v in domain.constants if isinstance(v, sp.Expr)}
    variables = [s for s in domain.symbols if gap.has(s)]
    if not 0 < len(variables) <= _MOST_VARIABLES:
        return None
    real, whole = {}, {}
    for symbol in variables:
        interval = interval_around(domain, symbol)
        lower, upper = (enclose(end.value, known) for end in (interval.lower, interval.upper))
        if not (lower.is_finite() and upper.is_finite()):
            return None
        real[symbol], whole[interval.x] = interval.x, lower.union(upper)
    # A box holds real points. For an integer n, sympy would drop sin(πn) from a derivative.
    gap, variables = gap.xreplace(real), list(whole)
    margins = [m.xreplace(real) for m in (*domain.conditions, *domain.nonnegative)]
    slopes = {symbol: gap.diff(symbol) for symbol in variables}
    pending, covered = [(known | whole, 0)], 0
    while pending:
        box, depth = pending.pop()
        if _is_positive(gap, slopes, box) or any(enclose(m, box) < 0 for m in margins):
            covered += 1
        elif covered > _MOST_BOXES or depth > _MOST_BISECTIONS * len(variables):
            return None
        else:
            symbol = variables[depth % len(variables)]
            ball = box[symbol]
            halves = (ball.mid().union(end) for end in (ball.lower(), ball.upper()))
            pending += [(box | {symbol: half}, depth + 1) for half in halves]
    return covered


def _is_positive(gap: sp.Expr, slopes: dict[sp.Symbol, sp.Expr], box: Box) -> bool:
    """By the plain enclosure, or by the mean value form, whose excess is of second order.

    Side condition for the latter: the gap is differentiable on the whole box.
    """
    if enclose(gap, box) > 0:
        return True
    if not enclose(gap, box, smooth=True).is_finite():
        return False
    centre = box | {symbol: box[symbol].mid() for symbol in slopes}
    changes = (enclose(d, box, smooth=True) * (box[s] - centre[s]) for s, d in slopes.items())
    return bool(sum(changes, enclose(gap, centre)) > 0)
