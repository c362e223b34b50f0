"""A normal form for trigonometric functions and their inverses."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cache

import sympy as sp

from symgeo.symbolic.algebra.rewriting import is_whole, rebuild, size
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.domains.domain import Domain

TRIGONOMETRIC = (sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan)

# sin(nx) has about n/2 terms in sin x and cos x.
_MOST_MULTIPLES = 16
# In half turns from the principal one: enough for any angle between −2π and 2π.
_BRANCHES = (0, 1, -1, 2, -2)


def in_sines_and_cosines(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """An equal formula in the sines and cosines of a few angles, with no sine squared."""
    expr = _without_inverses(expr, domain)
    steps = _common_steps(expr)

    @cache
    def rewrite(node: sp.Expr) -> sp.Expr:
        if not contains(node, sp.sin, sp.cos, sp.tan):
            return node
        if isinstance(node, sp.sin | sp.cos | sp.tan):
            sine, cosine = sp.S.Zero, sp.S.One
            for multiple, unit in _terms(node.args[0]):
                step = steps[unit] if abs(multiple / steps[unit]) <= _MOST_MULTIPLES else multiple
                angle = sp.sign(multiple) * abs(step) * reduced(unit)
                s, c = sp.sin(angle), sp.cos(angle)
                for _ in range(abs(multiple / step)):
                    sine, cosine = (
                        sp.expand_mul(sine * c + cosine * s),
                        sp.expand_mul(cosine * c - sine * s),
                    )
            return {sp.sin: sine, sp.cos: cosine, sp.tan: sine / cosine}[node.func]
        is_arithmetic = node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)
        return rebuild(node, rewrite if is_arithmetic else reduced)

    def reduced(node: sp.Expr) -> sp.Expr:
        return _on_the_circle(rewrite(node), domain) if contains(node, *TRIGONOMETRIC) else node

    return reduced(expr)


def _terms(angle: sp.Expr) -> list[tuple[sp.Rational, sp.Expr]]:
    return [term.as_coeff_Mul() for term in sp.Add.make_args(sp.expand_mul(angle))]


def _common_steps(expr: sp.Expr) -> dict[sp.Expr, sp.Rational]:
    """For each term in an angle, the largest part of it of which all its multiples are made."""
    multiples = defaultdict(list)
    for function in expr.atoms(sp.sin, sp.cos, sp.tan):
        for multiple, unit in _terms(function.args[0]):
            multiples[unit].append(multiple)
    return {
        unit: sp.Rational(math.gcd(*(m.p for m in found)), math.lcm(*(m.q for m in found)))
        for unit, found in multiples.items()
    }


def _on_the_circle(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """Use sin² = 1 − cos² in the numerator and in the denominator."""

    def reduced(polynomial: sp.Expr) -> sp.Expr:
        return sp.expand(polynomial, deep=False, log=False, power_base=False).replace(
            lambda e: e.is_Pow and isinstance(e.base, sp.sin) and is_whole(e.exp),
            lambda e: (1 - sp.cos(*e.base.args) ** 2) ** (e.exp // 2) * e.base ** (e.exp % 2),
        )

    coefficient, powers = domain.algebra.factors(expr)
    sums = {base: power for base, power in powers.items() if power.is_Integer}
    top = sp.Mul(*(base**power for base, power in sums.items() if power > 0))
    bottom = sp.Mul(*(base**-power for base, power in sums.items() if power < 0))
    others = sp.Mul(*(base**power for base, power in powers.items() if base not in sums))
    return coefficient * others * sp.expand_mul(reduced(top)) / sp.expand_mul(reduced(bottom))


def _without_inverses(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """Undo a function by its inverse. Side condition: the angle stays on one branch."""
    if not contains(expr, sp.asin, sp.acos, sp.atan):
        return expr
    expr = rebuild(expr, lambda argument: _without_inverses(argument, domain))
    if not isinstance(expr, sp.asin | sp.acos | sp.atan):
        return expr
    (value,) = expr.args

    if isinstance(expr, sp.acos):
        return sp.pi / 2 - _without_inverses(sp.asin(value), domain)
    if isinstance(value, sp.sin | sp.cos if isinstance(expr, sp.asin) else sp.tan):
        angle = sp.pi / 2 - value.args[0] if isinstance(value, sp.cos) else value.args[0]
        for half_turns in _BRANCHES:
            moved = angle - half_turns * sp.pi
            if all(domain.is_nonnegative(sp.pi / 2 + side * moved) for side in (-1, 1)):
                # Half a turn keeps the tangent, and changes the sign of the sine.
                return -moved if isinstance(expr, sp.asin) and half_turns % 2 else moved
    if isinstance(expr, sp.atan) and domain.keeps_its_sign(value):
        # atan u + atan(1/u) is π/2 with the sign of u. The shorter of the two stays.
        forms = [domain.algebra.factor(form) for form in (value, 1 / value)]
        if min(forms, key=lambda form: (size(form), sp.default_sort_key(form))) != forms[0]:
            return (1 if domain.is_positive(value) else -1) * sp.pi / 2 - sp.atan(forms[1])
    return expr
