"""Sums of inverse trigonometric functions, as arguments of complex numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.identities.trade import Trade
from symgeo.proofs.verdicts import computed
from symgeo.symbolic.domains.domain import Domain

Complex = tuple[sp.Expr, sp.Expr]

_INVERSES = (sp.asin, sp.acos, sp.atan)
# The product has a factor for each angle, counted as often as it is added.
_MOST_ANGLES = 24
# The sine and cosine of a multiple of π/12 are short sums of square roots.
_PARTS_OF_PI = 12


class _AngleBound(NamedTuple):
    """A bound on an angle, in units of π."""

    value: sp.Rational
    is_strict: bool


def by_adding_angles(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """A sum of angles is an argument of the product of their complex numbers, none of which is 0.

    So if that product is real, the sum is a multiple of π. Side condition: it lies strictly between
    −π and π; or else strictly between −2π and 2π, and the product is nowhere negative.
    """
    weights = dict(difference.as_coefficients_dict())
    turn = weights.pop(sp.pi, sp.S.Zero)
    if not all(isinstance(a, _INVERSES) and w.is_Rational for a, w in weights.items()):
        return
    scale = sp.Rational(
        math.lcm(*(w.q for w in weights.values())), math.gcd(*(w.p for w in weights.values()))
    )
    counts, turn = {angle: int(w * scale) for angle, w in weights.items()}, turn * scale
    if sum(map(abs, counts.values())) > _MOST_ANGLES or not (turn * _PARTS_OF_PI).is_Integer:
        return
    real, imaginary = sp.cos(turn * sp.pi), sp.sin(turn * sp.pi)
    for angle, count in counts.items():
        x, y = map(domain.algebra.factor, _direction(angle))
        y = y if count > 0 else -y
        for _ in range(abs(count)):
            turned = real * x - imaginary * y, real * y + imaginary * x
            real, imaginary = map(domain.algebra.factor, turned)

    def is_within(half_turns: int) -> bool:
        return all(_is_below(counts, turn, side, half_turns, domain) for side in (-1, 1))

    if is_within(1):
        words = "{} lies strictly between −π and π, so it is 0 if its sine is."
    elif is_within(2) and domain.is_nonnegative(real):
        words = (
            "{} lies strictly between −2π and 2π, and its cosine is not negative, so it is 0 if "
            "its sine is."
        )
    else:
        return
    yield Trade(computed(words, difference * scale), (imaginary,), domain)


def _direction(angle: sp.Expr) -> Complex:
    """A positive multiple of the cosine and the sine."""
    (u,) = angle.args
    if isinstance(angle, sp.atan):
        return sp.S.One, u
    other = sp.sqrt(1 - u**2)
    return (other, u) if isinstance(angle, sp.asin) else (u, other)


def _is_below(
    counts: dict[sp.Expr, int], turn: sp.Rational, side: int, half_turns: int, domain: Domain
) -> bool:
    """Whether the sum, times `side`, is less than so many times π."""
    whole = side * (turn * sp.pi + sp.Add(*(n * angle for angle, n in counts.items())))
    if whole.is_number:
        return domain.is_positive(half_turns * sp.pi - whole)
    bounds = [(abs(n), _upper_bound(angle, side * n > 0, domain)) for angle, n in counts.items()]
    most = side * turn + sum(n * bound.value for n, bound in bounds)
    return bool(most < half_turns or (most == half_turns and any(b.is_strict for _, b in bounds)))


def _upper_bound(angle: sp.Expr, is_added: bool, domain: Domain) -> _AngleBound:
    """A bound on an angle, or on its negative if it is subtracted."""
    side = 1 if is_added else -1
    offset, u = sp.S.Zero, side * angle.args[0]
    if isinstance(angle, sp.acos):  # It is π/2 − asin.
        offset, u = side * sp.S.Half, -u
    if domain.is_nonnegative(-u):
        return _AngleBound(offset, domain.is_positive(-u))
    if not isinstance(angle, sp.atan):
        return _AngleBound(offset + sp.S.Half, domain.is_positive(1 - u))
    if domain.is_nonnegative(1 - u):
        return _AngleBound(offset + sp.Rational(1, 4), domain.is_positive(1 - u))
    return _AngleBound(offset + sp.S.Half, True)
