"""What steers the search. Nothing here is trusted: a bad choice can only lose a proof."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symgeo.proofs.inequalities.continuity import value_at
from symgeo.proofs.inequalities.intervals import Interval
from symgeo.symbolic.algebra.approximation import UNDEFINED, Evaluator, entries
from symgeo.symbolic.domains import sampling
from symgeo.symbolic.domains.domain import Domain

_PROBES = 16  # enough to show most changes of sign, at less than the cost of one sign search
_NOT_ROUNDING = 1e-60  # at 200 digits
_ROUND_POINTS = (sp.S.Zero, sp.S.One, sp.S.NegativeOne, sp.S.Half)
# Beyond this, the leading term of an ordinary formula decides its sign.
_FAR = sp.Integer(4)


def seems_negative(gap: sp.Expr, domain: Domain) -> bool:
    """Whether a formula is seen to be negative somewhere, so that no proof need be sought."""
    for point in sampling.drawn_points(domain, _PROBES):
        with suppress(*UNDEFINED):
            if any(value < -_NOT_ROUNDING for value in entries(Evaluator(point)(gap))):
                return True
    return False


def cuts(gap: sp.Expr, interval: Interval) -> Iterator[sp.Expr]:
    """Points at which to divide an interval: stationary ones, then one that cuts off a tail."""
    x, others = interval.x, interval.others
    slope = gap.diff(x)
    guesses = [*_ROUND_POINTS, *(s for s in others.symbols if gap.has(s))]
    factors = sp.Mul.make_args(interval.interior().algebra.factor(slope))
    roots = (root_of(factor, x) for factor in (slope, *factors))
    for point in dict.fromkeys([*guesses, *(root for root in roots if root is not None)]):
        if interval.surrounds(point):
            value = value_at(slope, x, point, others)
            if value is None or others.algebra.is_zero(value):
                yield point
    if gap.free_symbols == {x}:
        tails = ((interval.upper, _FAR), (interval.lower, -_FAR))
        yield from (far for end, far in tails if end.value.is_infinite and interval.surrounds(far))


def root_of(expr: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """A zero of a formula in which x stands once, by undoing each operation in turn."""
    target = sp.S.Zero
    while expr != x:
        if expr.is_Add or expr.is_Mul:
            constant, rest = expr.as_independent(x, as_Add=expr.is_Add)
            if rest == expr or not rest.has(x):
                return None
            expr, target = rest, target - constant if expr.is_Add else target / constant
        elif isinstance(expr, sp.exp | sp.log):
            expr, target = expr.args[0], (sp.exp if isinstance(expr, sp.log) else sp.log)(target)
        elif expr.is_Pow and not expr.exp.has(x):
            expr, target = expr.base, target ** (1 / expr.exp)
        else:
            return None
    return target
