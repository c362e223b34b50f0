"""Integrals of weight(x)·base(x)^exponent over an interval, with the conditions that they need."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symgeo.errors import InputError
from symgeo.symbolic.time_limits import current_limit, within_limit

Ends = tuple[sp.Expr, sp.Expr]

_HIGHEST_DEGREE = 20
_UNFINISHED = (sp.Integral, sp.Piecewise, sp.hyper, sp.meijerg, sp.I, sp.exp_polar, sp.polar_lift)


class Integral(NamedTuple):
    """A value, and the expressions that must be positive for the integral to converge to it."""

    value: sp.Expr
    conditions: list[sp.Expr]


def integrate_power(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: Ends
) -> Integral:
    """Integrate by one of three classical formulas, and otherwise by sympy's general methods."""
    integral = None
    for rule in _of_an_affine_base, _of_a_quadratic_base, _of_a_binomial, _by_sympy:
        integral = integral or rule(weight, base, exponent, x, ends)
    assert integral is not None
    if any(c.is_nonpositive for c in integral.conditions) or integral.value.has(sp.oo, -sp.oo):
        raise InputError(f"the integral of {weight * base**exponent} diverges")
    return integral


def _degree(expr: sp.Expr, x: sp.Symbol) -> int | None:
    powers = (power.exp for power in expr.atoms(sp.Pow) if power.has(x))
    is_short = all(n.is_Integer and n <= _HIGHEST_DEGREE for n in powers) and expr.is_polynomial(x)
    return sp.degree(expr, x) if is_short else None


def _of_an_affine_base(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: Ends
) -> Integral | None:
    """Take the base as the variable."""
    if _degree(base, x) != 1 or _degree(weight, x) is None:
        return None
    u, slope = sp.Dummy(positive=True), base.diff(x)
    polynomial = sp.Poly(weight.xreplace({x: (u - base.xreplace({x: 0})) / slope}), u)
    value, conditions = sp.S.Zero, []
    for (degree,), coefficient in polynomial.terms():
        power = exponent + degree + 1
        for end, sign in zip(ends, (-1, 1)):
            if end.is_infinite:
                conditions += [sign * slope, -power]
            else:
                conditions.append(there := base.xreplace({x: end}))
                antiderivative = sp.log(there) if power == 0 else there**power / power
                value += sign * coefficient / slope * antiderivative
    return Integral(value, conditions)


def _of_a_quadratic_base(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: Ends
) -> Integral | None:
    """On the whole line, complete the square: the base is k + a y², with y = x − m."""
    if _degree(base, x) != 2 or _degree(weight, x) is None or ends != (-sp.oo, sp.oo):
        return None
    a, b, c = sp.Poly(base, x).all_coeffs()
    y, discriminant = sp.Dummy(real=True), sp.expand(4 * a * c - b**2)
    value, conditions = sp.S.Zero, [a, discriminant]
    for (degree,), coefficient in sp.Poly(weight.xreplace({x: y - b / (2 * a)}), y).terms():
        half = _beta_integral(degree, discriminant / (4 * a), a, 2, exponent)
        value += 0 if degree % 2 else 2 * coefficient * half.value
        conditions += half.conditions
    return Integral(value, conditions)


def _of_a_binomial(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: Ends
) -> Integral | None:
    """x^q (k + a x^p)^e from 0 to ∞, or over the whole line if p and q are even."""
    k, term = sp.expand_mul(base).as_independent(x, as_Add=True)
    (a, p), (coefficient, q) = term.as_coeff_exponent(x), weight.as_coeff_exponent(x)
    is_even = ends == (-sp.oo, sp.oo) and p.is_even and q.is_even
    if a.has(x) or coefficient.has(x) or not (p.is_positive and (is_even or ends == (0, sp.oo))):
        return None
    half = _beta_integral(q, k, a, p, exponent)
    return Integral((2 if is_even else 1) * coefficient * half.value, [a, k, *half.conditions])


def _beta_integral(q: sp.Expr, k: sp.Expr, a: sp.Expr, p: sp.Expr, e: sp.Expr) -> Integral:
    """∫ y^q (k + a y^p)^e dy over y > 0 is k^e (k/a)^s B(s, −e − s)/p, with s = (q + 1)/p."""
    s = (q + 1) / sp.S(p)
    rest = sp.expand(-e - s)
    if s.is_nonpositive or rest.is_nonpositive:
        return Integral(sp.oo, [s, rest])
    beta = sp.exp(sp.loggamma(s) + sp.loggamma(rest) - sp.loggamma(sp.expand(-e)))
    return Integral(k**e * (k / a) ** s * beta / p, [s, rest])


def _by_sympy(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: Ends
) -> Integral:
    integrand = weight * base**exponent

    def integrate() -> sp.Expr:
        try:
            return sp.simplify(sp.integrate(integrand, (x, *ends)))
        except Exception:  # sympy has no error of its own for "I cannot".
            return sp.nan

    value = within_limit(integrate)
    if value is None:
        raise InputError(
            f"the integral of {integrand} was not finished in {current_limit():g} s; allow more "
            "with symgeo.time_limit, or give alpha a value"
        )
    # A positive integrand has a positive integral, so a zero is a failure of sympy's.
    if (value == 0 and weight == 1) or value.has(sp.zoo, sp.nan, sp.AccumBounds, *_UNFINISHED):
        raise InputError(
            f"sympy finds no finite closed form for the integral of {integrand}: it diverges, or "
            "was left unfinished. It may help to state the signs of the coordinates in the domain"
        )
    return Integral(value.replace(sp.gamma, lambda z: sp.exp(sp.loggamma(z))), [])
