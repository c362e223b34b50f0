"""The divergence of close points, with nothing left to cancel.

Each node f of the potential gets f(p) − f(q) split into its linear part and a remainder, by rules
that never subtract nearly equal numbers. Where the points are far apart the plain difference is
the better formula, so each rule takes whichever of the two has the smaller terms.
"""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symgeo.codegen.naming import Meaning
from symgeo.codegen.nodes import Less, call, group, if_paired, operation_of
from symgeo.codegen.stability import Stabiliser, Term
from symgeo.symbolic.algebra.simplifier import HYPERBOLIC
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.algebra.vectors import Total, Vector, total
from symgeo.symbolic.geometry.potential import Potential

# Gauss-Legendre on [0, 1], for the functions that have no rule of their own.
_GAUSS = (
    (0.06943184420297371, 0.17392742256872693),
    (0.33000947820757187, 0.32607257743127307),
    (0.66999052179242813, 0.32607257743127307),
    (0.93056815579702629, 0.17392742256872693),
)
_NODE_NAMES = {sp.Add: "terms", Total: "sum", sp.Mul: "product", sp.Pow: "power"}


class Increment(NamedTuple):
    """f(p) − f(q) = change = linear + remainder. `size` is that of the remainder's terms."""

    change: sp.Expr
    linear: sp.Expr
    remainder: sp.Expr
    size: sp.Expr

    def times(self, factor: sp.Expr) -> Increment:
        """The increment of a constant multiple."""
        change, linear, remainder, size = self
        return Increment(factor * change, factor * linear, factor * remainder, _size(factor) * size)


class _Sized(NamedTuple):
    """A value, and the size of its terms."""

    value: sp.Expr
    size: sp.Expr

    @classmethod
    def exact(cls, value: sp.Expr) -> _Sized:
        """A value in which nothing has cancelled."""
        return cls(value, _size(value))


def close_divergence(
    potential: Potential, stable: Stabiliser, p: Vector, q: Vector
) -> tuple[sp.Expr, sp.Expr, dict[sp.Expr, Meaning]]:
    """L_φ[p : q], the size of its terms, and what its parts mean."""
    increments = _Increments(potential, stable, p, q)
    rise, alpha = increments.of(potential.phi), potential.alpha
    meanings = increments.meanings | {
        rise.change: Meaning("change", "φ(p) − φ(q)"),
        rise.linear: Meaning("tangent", "Dφ(q)·(p − q)"),
        rise.remainder: Meaning("remainder", "φ(p) − φ(q) − Dφ(q)·(p − q)"),
    }
    if alpha == 0:
        return _not_negative(-rise.remainder), rise.size, meanings
    tangent = group(alpha * rise.linear)
    logarithm = call("log1p", tangent)
    curved = call("log_remainder", tangent, logarithm)
    meanings[curved] = Meaning("curved", "log(1 + α·tangent) − α·tangent")
    value = call("steadier", curved / alpha, -rise.remainder, logarithm / alpha, -rise.change)
    meanings[value] = Meaning("estimate")
    size = _least_size(_size(curved / alpha) + rise.size, logarithm / alpha, rise.change)
    meanings[_not_negative(value)] = Meaning("not_negative")
    return if_paired(tangent, _not_negative(value)), size, meanings


def _not_negative(value: sp.Expr) -> sp.Expr:
    """This formula serves only where the definition is within rounding of zero.

    Unlike a maximum, a choice keeps the whole derivative at zero.
    """
    return call("where", Less(value, 0), 0, value)


def _steadier(first: tuple[sp.Expr, sp.Expr], second: tuple[sp.Expr, sp.Expr]) -> sp.Expr:
    return group(first[0] + first[1]) if 0 in first else call("steadier", *first, *second)


def _size(expr: sp.Expr) -> sp.Expr:
    return abs(expr) if expr.is_Rational else call("absolute", expr)


def _least_size(by_rule: sp.Expr, *direct: sp.Expr) -> sp.Expr:
    """The size of the terms that `steadier` takes. Those of a rule that overflowed do not count."""
    plain = sp.Add(*map(_size, direct))
    return call("where", Less(group(by_rule), group(plain)), group(by_rule), group(plain))


def _with_remainder(change: sp.Expr, linear: sp.Expr, inherited: _Sized, own: _Sized) -> Increment:
    """The remainder is what the inner nodes pass on, plus the node's own."""
    if inherited.value == 0:
        return Increment(change, linear, *own)
    steady = _steadier((inherited.value, own.value), (change, -linear))
    return Increment(change, linear, steady, _least_size(inherited.size + own.size, change, linear))


class _Increments:
    def __init__(self, potential: Potential, stable: Stabiliser, p: Vector, q: Vector) -> None:
        self._potential, self._stable = potential, stable
        self._at_p, self._at_q = potential.space.moved_to(p), potential.space.moved_to(q)
        self._space = potential.space
        self._known = {
            x: Increment(group(a - b), group(a - b), sp.S.Zero, sp.S.Zero)
            for x, a, b in zip(potential.coords, p, q)
        }
        self.meanings = {increment.change: Meaning("gap") for increment in self._known.values()}

    def of(self, expr: sp.Expr) -> Increment:
        if expr not in self._known:
            self._known[expr] = Increment(*map(group, self._derive(expr)))
            node = _NODE_NAMES.get(type(expr), operation_of(expr))
            for part, value in self._known[expr]._asdict().items():
                self.meanings.setdefault(value, Meaning(f"{node}_{part}"))
        return self._known[expr]

    def _ends(self, expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The values at q and at p."""
        return self._both(group(self._stable(expr)))

    def _both(self, stable: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        return self._at_q(stable), self._at_p(stable)

    def _derive(self, expr: sp.Expr) -> Increment:
        if not self._space.involves(expr):
            return Increment(*[sp.S.Zero] * len(Increment._fields))
        if isinstance(expr, HYPERBOLIC) or (
            isinstance(expr, sp.log) and contains(expr, *HYPERBOLIC)
        ):
            return self.of(self._potential.domain.algebra.normal(expr))
        if expr.is_Add:
            return Increment(*(sp.Add(*parts) for parts in zip(*map(self.of, expr.args))))
        if isinstance(expr, Total):
            return Increment(*map(total, self.of(expr.args[0])))
        if expr.is_Mul:
            constant, rest = self._space.split_off_constant(expr)
            if constant != 1:
                return self.of(rest).times(group(self._stable(constant)))
            left, right = expr.as_two_terms()
            return self._product(left, right, expr)
        if expr.is_Pow and expr.exp.is_Integer and expr.exp != -1:
            half = expr.exp // 2
            return self._product(expr.base**half, expr.base ** (expr.exp - half), expr)
        if isinstance(expr, sp.log) and self._is_log_sum_exp(expr.args[0]):
            return self._log_sum_exp(expr.args[0])
        return self._function(expr)

    def _product(self, left: sp.Expr, right: sp.Expr, whole: sp.Expr) -> Increment:
        u, v = self.of(left), self.of(right)
        (u_q, _), (v_q, v_p), (start, end) = map(self._ends, (left, right, whole))
        change = _steadier((u.change * v_p, u_q * v.change), (end, -start))
        linear = group(u.linear * v_q + u_q * v.linear)
        inherited = u.remainder * v_q + u_q * v.remainder
        size = u.size * (_size(v_q) + _size(v.change)) + (_size(u_q) + _size(u.change)) * v.size
        return _with_remainder(
            change, linear, _Sized(inherited, size), _Sized.exact(u.change * v.change)
        )

    def _function(self, expr: sp.Expr) -> Increment:
        """The chain rule, given the remainder of the outer function alone."""
        start, end = self._ends(expr)
        if isinstance(expr, sp.exp) or (expr.is_Pow and expr.exp != -1):
            power = expr.exp * sp.log(expr.base, evaluate=False) if expr.is_Pow else expr.args[0]
            inner, slope = self.of(power), start
            own = _Sized.exact(call("exp_remainder", inner.change, start, end))
        else:
            inner, (a, b) = self.of(expr.args[0]), self._ends(expr.args[0])
            ratio = group(inner.change / a)
            self.meanings.setdefault(ratio, Meaning("relative_change"))
            if expr.is_Pow:
                slope, own = -start * start, _Sized.exact(ratio * ratio / b)
            elif isinstance(expr, sp.log):
                slope, own = 1 / a, _Sized.exact(call("log_remainder", ratio, end - start))
            else:
                slope, own = self._by_quadrature(expr.func, a, inner.change, start, end)
        change = _steadier((slope * inner.change, own.value), (end, -start))
        linear = group(slope * inner.linear)
        inherited = _Sized(slope * inner.remainder, _size(slope) * inner.size)
        return _with_remainder(change, linear, inherited, own)

    @staticmethod
    def _by_quadrature(
        function: type[sp.Function], a: sp.Expr, step: sp.Expr, start: sp.Expr, end: sp.Expr
    ) -> tuple[sp.Expr, _Sized]:
        x = sp.Symbol("<x>", real=True)
        first, second = function(x).diff(x), function(x).diff(x, 2)
        slope = group(first.xreplace({x: a}))
        integral = sum(
            sp.Rational(weight * (1 - node))
            * second.xreplace({x: group(a + sp.Rational(node) * step)})
            for node, weight in _GAUSS
        )
        quadrature = group(step * step * group(integral))
        one_node = step * step / 2 * second.xreplace({x: group(a + step / 3)})
        return slope, _Sized(
            call("either_remainder", quadrature, end, start, slope * step),
            call("remainder_size", quadrature, one_node, end, start),
        )

    def _is_log_sum_exp(self, argument: sp.Expr) -> bool:
        domain, terms = self._potential.domain, self._stable.terms(argument) or []
        weights = [term.weight * (1 if term.scale is None else term.scale) for term in terms]
        return bool(terms) and all(
            not self._space.involves(weight) and domain.is_positive(weight) for weight in weights
        )

    def _log_sum_exp(self, argument: sp.Expr) -> Increment:
        """With shares w at q and mean change m: the remainder is log Σ w·exp(change − m)."""
        shifted, terms = self._stable.shift(argument), self._stable.terms(argument) or []
        start, end = self._ends(sp.log(argument, evaluate=False))

        def share(term: Term) -> sp.Expr:
            return self._both(group(shifted.exponentials[term.exponent] / shifted.rest))[0]

        mean, linear, inherited, size = (
            group(
                sp.Add(*(term.added(share(term) * self.of(term.exponent)[part]) for term in terms))
            )
            for part in range(len(Increment._fields))
        )
        spread = []
        for term in terms:
            centred = group(self.of(term.exponent).change - mean)
            moved = call("exp", self._ends(term.exponent)[1] - start - mean)
            spread.append(term.added(call("exp_remainder", centred, share(term), moved)))
        own = call("log1p", sp.Add(*spread))
        change = _steadier((mean, own), (end, -start))
        return _with_remainder(change, linear, _Sized(inherited, size), _Sized.exact(own))
