"""Integrals of weight(x)·base(x)^exponent over an interval, with the conditions that they need."""

from __future__ import annotations

import sympy as sp

from symgeo.errors import InputError
from symgeo.symbolic.limits import current_limit, within_limit

Integral = tuple[sp.Expr, list[sp.Expr]]
"""A value, and the expressions that must be positive for it to hold."""


def integrate_power(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr]
) -> Integral:
    """Integrate by substitution if the base is affine, and otherwise by sympy's general methods."""
    if base.has(x) and not base.diff(x).has(x) and weight.is_polynomial(x):
        return _by_substitution(weight, base, exponent, x, ends)
    integrand = weight * base**exponent
    value = within_limit(lambda: sp.simplify(sp.integrate(integrand, (x, *ends))))
    if value is None:
        raise InputError(
            f"integrating {integrand} took more than {current_limit():g} s; allow more with "
            "symgeo.time_limit, or give alpha a value"
        )
    if value.has(sp.Integral, sp.Piecewise, sp.oo, sp.zoo, sp.nan, sp.hyper, sp.meijerg, sp.I):
        raise InputError(
            f"sympy finds no finite closed form for the integral of {integrand}; "
            "it may help to state the signs of the coordinates in the domain"
        )
    return value.replace(sp.gamma, lambda z: sp.exp(sp.loggamma(z))), []


def _by_substitution(
    weight: sp.Expr, base: sp.Expr, exponent: sp.Expr, x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr]
) -> Integral:
    u, slope = sp.Dummy(positive=True), base.diff(x)
    polynomial = sp.Poly(weight.xreplace({x: (u - base.xreplace({x: 0})) / slope}), u)
    value, conditions = sp.S.Zero, []
    for (degree,), coefficient in polynomial.terms():
        power = exponent + degree + 1
        for end, sign in zip(ends, (-1, 1)):
            if end.is_infinite:
                conditions += [sign * slope, -power]
            else:
                there = base.xreplace({x: end})
                conditions.append(there)
                value += (
                    sign
                    * coefficient
                    / slope
                    * (sp.log(there) if power == 0 else there**power / power)
                )
    return value, conditions
