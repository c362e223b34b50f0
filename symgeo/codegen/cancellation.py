"""Whether the remainders of `increments` can cancel without bound, so that decimals are needed."""

from __future__ import annotations

from functools import cache

import sympy as sp

from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE, ZERO
from symgeo.symbolic.algebra.vectors import Total
from symgeo.symbolic.geometry.potential import Potential

_AFFINE, _CONVEX, _CONCAVE = 0, 1, -1
# The remainder of x^p cancels to the share |p − 1| of its terms.
_LEAST_BEND = sp.Rational(1, 1000)


def may_cancel(potential: Potential) -> bool:
    """False if all the terms of the divergence have one sign, or cancel by a fixed ratio at most.

    At α <= 0 the first holds when φ is concave by the rules of composition. At α > 0 the term
    log(1 + αt)/α − t has the other sign. Against a sum of logarithms with weights w, it cancels
    the share αΣw, wherever the points are.
    """
    curvature = _Curvature(potential)
    if potential.domain.sign(potential.alpha) in (NEGATIVE, ZERO):
        return curvature.of(potential.phi) is None
    return not curvature.is_sum_of(sp.log, potential.phi)


class _Curvature:
    def __init__(self, potential: Potential) -> None:
        self._space, self._domain = potential.space, potential.domain
        self.of = cache(self._of)

    def is_sum_of(self, function: type[sp.Function], expr: sp.Expr) -> bool:
        """Whether it adds up exp, or log, of affine functions, with positive weights."""
        if not self._space.involves(expr):
            # Any constant is a logarithm, but only a positive one is an exponential.
            return function is sp.log or self._domain.is_positive(expr)
        weight, rest = self._space.split_off_constant(expr)
        if not self._domain.is_positive(weight):
            return False
        if rest.is_Add or isinstance(rest, Total):
            return all(self.is_sum_of(function, part) for part in rest.args)
        return isinstance(rest, function) and self.of(rest.args[0]) == _AFFINE

    def _of(self, expr: sp.Expr) -> int | None:
        """The sign of the remainder, if each of its terms has it."""
        if expr.is_Symbol or not self._space.involves(expr):
            return _AFFINE
        if expr.is_Add or isinstance(expr, Total):
            signs = set(map(self.of, expr.args)) - {_AFFINE}
            return None if len(signs) > 1 else next(iter(signs), _AFFINE)
        weight, rest = self._space.split_off_constant(expr)
        if weight != 1:
            inner, sign = self.of(rest), {POSITIVE: 1, NEGATIVE: -1}.get(self._domain.sign(weight))
            return inner and sign and inner * sign
        if isinstance(expr, sp.log) and self.is_sum_of(sp.exp, expr.args[0]):
            return _CONVEX  # A log-sum-exp has a rule of its own for the remainder.
        if isinstance(expr, sp.log):
            return _CONCAVE if self.of(expr.args[0]) in (_AFFINE, _CONCAVE) else None
        if isinstance(expr, sp.exp):
            return _CONVEX if self.of(expr.args[0]) in (_AFFINE, _CONVEX) else None
        if expr.is_Pow and expr.exp.is_Rational and self.of(expr.base) == _AFFINE:
            if expr.exp == 2:
                return _CONVEX
            if self._domain.is_positive(expr.base) and abs(expr.exp - 1) >= _LEAST_BEND:
                return _CONCAVE if 0 < expr.exp < 1 else _CONVEX
        return None
