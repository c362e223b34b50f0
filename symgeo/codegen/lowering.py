"""From a kernel's formulas to the few operations that a back end has, sharing what repeats."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import sympy as sp

from symgeo.codegen.nodes import Call, Group, Test, call, group
from symgeo.errors import InputError
from symgeo.symbolic.algebra.approximation import evaluate
from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.simplifier import HYPERBOLIC, THROUGH_LOG
from symgeo.symbolic.algebra.vectors import Reduction, varies
from symgeo.symbolic.printing.notation import text

_FUNCTIONS = {"exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "erf", "erfc", "loggamma"}


class Lowering:
    """Rewrites the expressions of one kernel.

    Powers of one base share one root and one reciprocal, factors that do not vary are multiplied
    before those that do, and whatever is known when the code is generated becomes one number.
    """

    def __init__(self, exprs: Iterable[sp.Expr], constants: Mapping[sp.Symbol, sp.Expr]) -> None:
        self._constants = constants
        self._done: dict[sp.Expr, sp.Expr] = {}
        self._exponents: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)
        self._symbols: dict[sp.Expr, bool] = {}
        for expr in exprs:
            self._survey(expr)

    def __call__(self, expr: sp.Expr) -> sp.Expr:
        if expr not in self._done:
            self._done[expr] = self._lower(expr)
        return self._done[expr]

    def _survey(self, expr: sp.Expr) -> bool:
        """Note the exponents of each base, and whether anything is unknown before run time."""
        if expr not in self._symbols:
            inner = [self._survey(argument) for argument in expr.args]
            opaque = isinstance(expr, Call | Test | Reduction | Group)
            self._symbols[expr] = (
                any(inner) or opaque or (expr.is_Symbol and expr not in self._constants)
            )
            if expr.is_Pow:
                self._exponents[expr.base].append(expr.exp)
        return self._symbols[expr]

    def _lower(self, expr: sp.Expr) -> sp.Expr:
        if not self._survey(expr):
            return self._number(expr)
        if isinstance(expr, Group):
            inner = expr.args[0]
            return group(self(inner)) if self._survey(inner) else self._number(inner)
        if expr.is_Add and (collected := self._collected(expr)) is not None:
            return self(collected)
        if expr.is_Add or expr.is_Mul:
            known = expr.func(*(arg for arg in expr.args if not self._survey(arg)))
            unknown = [self(arg) for arg in expr.args if self._survey(arg)]
            scalars = [self._number(known), *(arg for arg in unknown if not varies(arg))]
            vectors = list(filter(varies, unknown))
            if vectors and len(scalars) > 1:
                sign = -1 if expr.is_Mul and scalars[0] == -1 and len(scalars) == 2 else 1
                scalars = (
                    [sign, group(expr.func(*scalars) * sign)]
                    if sign < 0
                    else [group(expr.func(*scalars))]
                )
            return expr.func(*scalars, *vectors)
        if expr.is_Pow:
            return self._power(expr.base, expr.exp)
        if isinstance(expr, HYPERBOLIC):
            return self(expr.rewrite(sp.exp))
        if isinstance(expr, THROUGH_LOG):
            return self(expr.rewrite(sp.log))
        if isinstance(expr, sp.polygamma):
            return call("polygamma", expr.args[0], self(expr.args[1]))
        if isinstance(expr, sp.exp) and (root := sp.exp(expr.args[0] / 2)) in self._symbols:
            return call("square", self(root))
        if type(expr).__name__ in _FUNCTIONS:
            return call(type(expr).__name__, self(expr.args[0]))
        if expr.is_Function and not isinstance(expr, Call | Test | Reduction):
            raise InputError(f"no code can be generated for {text(expr)}")
        return rebuild(expr, self)

    def _collected(self, expr: sp.Add) -> sp.Expr | None:
        """The sum with a factor taken out of its terms, if at least three have one in common."""
        factors = Counter(f for t in expr.args for f in sp.Mul.make_args(t) if self._survey(f))
        for common, count in factors.most_common(1):
            if count >= 3:
                sharing = [sp.Mul.make_args(t) for t in expr.args if common in sp.Mul.make_args(t)]
                others = (t for t in expr.args if common not in sp.Mul.make_args(t))
                inner = sp.Add(*(sp.Mul(*(f for f in term if f != common)) for term in sharing))
                return sp.Add(*others, common * Group(inner))
        return None

    def _number(self, expr: sp.Expr) -> sp.Expr:
        if expr.is_Rational:
            return expr
        value = float(evaluate(expr, self._constants))
        if abs(value) == float("inf"):
            raise InputError(f"the constant {text(expr)} is too large for floating point")
        return sp.Rational(value)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        lowered = group(self(base))
        if exponent.is_Integer:
            return _whole_power(lowered, int(exponent))
        gaps = [other - exponent for other in self._exponents[base]]
        highest = exponent + max(gap for gap in gaps if gap.is_Integer and gap < 8)
        if highest.is_Rational and highest.q == 2:
            root = group(call("sqrt", lowered) * _whole_power(lowered, int(highest - sp.S.Half)))
        elif (
            base.is_Add
            and sp.S.One in base.args
            and not (highest.is_Rational and abs(highest) < 50)
        ):
            # Forming 1 + x would round x away, and the exponent would magnify the loss.
            root = call("exp", self(highest) * call("log1p", self(base - 1)))
        else:
            root = call("power", lowered, self(highest))
        for _ in range(highest - exponent):
            root = group(root * _whole_power(lowered, -1))
        return root


def _whole_power(base: sp.Expr, power: int) -> sp.Expr:
    if power < 0:
        return _whole_power(call("reciprocal", base), -power)
    if power <= 1:
        return base**power
    half = _whole_power(base, power // 2)
    return call("square", half) if power % 2 == 0 else Group(call("square", half) * base)
