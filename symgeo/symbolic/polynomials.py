"""Multiplying out and factoring polynomials, with the work bounded by counting terms."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from sympy.polys.rings import PolyElement, PolyRing

_MAX_PRODUCT_TERMS = 20_000
MAX_DEGREE = 60


class TooLargeError(Exception):
    """An expansion would have more terms than is allowed."""


class Factored(NamedTuple):
    """A rational number times powers of primitive polynomials."""

    coefficient: Any
    factors: dict[PolyElement, int]


def expand(start: PolyElement, powers: dict[PolyElement, int]) -> PolyElement:
    """Multiply polynomials out, within the limit on terms."""
    for polynomial, power in powers.items():
        if len(polynomial) == 1:
            start *= polynomial**power
            continue
        if power > MAX_DEGREE:
            raise TooLargeError
        for _ in range(power):
            if len(start) * len(polynomial) > _MAX_PRODUCT_TERMS:
                raise TooLargeError
            start *= polynomial
    return start


def split(polynomial: PolyElement, divisors: Iterable[PolyElement] = ()) -> Factored:
    """Factor a polynomial: always by monomials and the divisors given, and fully if it is small."""
    if not polynomial:
        return Factored(sp.QQ.zero, {})
    ring = polynomial.ring
    lowest = tuple(map(min, zip(*polynomial)))
    factors = defaultdict(int, {g: degree for g, degree in zip(ring.gens, lowest) if degree})
    rest = polynomial.quo_term((lowest, sp.QQ.one))
    for divisor in divisors:
        while len(rest) > 1 and (quotient := _exact_quotient(rest, divisor)) is not None:
            rest = quotient
            factors[divisor] += 1
    for factor, multiplicity in _irreducibles(rest):
        primitive = factor.clear_denoms()[1].primitive()[1]
        factors[primitive if primitive.LC > 0 else -primitive] += multiplicity
    return Factored(polynomial.LC / math.prod(f.LC**m for f, m in factors.items()), dict(factors))


def _exact_quotient(dividend: PolyElement, divisor: PolyElement) -> PolyElement | None:
    quotient = dividend.ring.zero
    for _ in range(_MAX_PRODUCT_TERMS // len(dividend) + len(dividend)):
        degrees = dividend.ring.monomial_div(dividend.LM, divisor.LM)
        if degrees is None:
            return None
        term = (degrees, dividend.LC / divisor.LC)
        quotient += dividend.ring({degrees: term[1]})
        if not (dividend := dividend - divisor.mul_term(term)):
            return quotient
    return None


def _irreducibles(polynomial: PolyElement) -> list[tuple[PolyElement, int]]:
    if polynomial.is_ground:
        return []
    columns = {i: column for i, column in enumerate(zip(*polynomial)) if any(column)}
    # With no monomial factor left, a variable that stands in one term, linearly, rules out factors.
    plainly_irreducible = any(sum(column) == 1 for column in columns.values())
    degree = max(map(sum, polynomial))
    if plainly_irreducible or len(polynomial) > 60 or len(columns) > 8 or degree > 16:
        return [(polynomial, 1)]
    narrow = ring_of(len(columns))(dict(zip(zip(*columns.values()), polynomial.values())))

    def widen(degrees: tuple[int, ...]) -> tuple[int, ...]:
        found = dict(zip(columns, degrees))
        return tuple(found.get(i, 0) for i in range(polynomial.ring.ngens))

    return [
        (polynomial.ring({widen(degrees): c for degrees, c in factor.items()}), multiplicity)
        for factor, multiplicity in _factor_list(narrow)
    ]


@lru_cache(maxsize=4096)
def _factor_list(polynomial: PolyElement) -> list[tuple[PolyElement, int]]:
    """Factoring in many variables is slow, and needless if the image on a line is irreducible."""
    if polynomial.ring.ngens > 1 and len(polynomial) > 8:
        (t,) = ring_of(1).gens
        line = [(i * i + 2) * t + 3 * i * i * i + 7 - 10 * i for i in range(polynomial.ring.ngens)]
        image: Any = sum(
            c * math.prod(x**k for x, k in zip(line, ks)) for ks, c in polynomial.items()
        )
        if [(f.degree(), m) for f, m in image.factor_list()[1]] == [(max(map(sum, polynomial)), 1)]:
            return [(polynomial, 1)]
    return polynomial.factor_list()[1]


@lru_cache(maxsize=256)
def ring_of(size: int) -> PolyRing:
    """The polynomials over the rationals in this many generators."""
    return PolyRing([sp.Symbol(f"g{i}") for i in range(max(size, 1))], sp.QQ)
