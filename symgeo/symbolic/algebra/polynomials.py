"""Multiplying out and factoring polynomials, with the work bounded by counting terms."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy.polys.rings import PolyElement, PolyRing

from symgeo.errors import TooLongError

_MAX_PRODUCT_TERMS = 20_000
MAX_DEGREE = 60
# Within these, flint factors a polynomial in milliseconds.
_FACTORED_TERMS, _FACTORED_VARIABLES, _FACTORED_DEGREE = 600, 16, 30


class TooLargeError(TooLongError):
    """An expansion would have more terms than is allowed."""

    def __init__(self, message: str = "a formula has too many terms to multiply out") -> None:
        super().__init__(message)


class Factored(NamedTuple):
    """A rational number times powers of primitive polynomials."""

    coefficient: Any
    factors: dict[PolyElement, int]


def expand(start: PolyElement, powers: dict[PolyElement, int]) -> PolyElement:
    """Multiply polynomials out, within the limit on terms."""
    for polynomial, power in powers.items():
        if not power:
            continue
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
    columns = [column for column in zip(*polynomial) if any(column)]
    # With no monomial factor left, a variable that stands in one term, linearly, rules out factors.
    plainly_irreducible = any(sum(column) == 1 for column in columns)
    if (
        plainly_irreducible
        or len(polynomial) > _FACTORED_TERMS
        or len(columns) > _FACTORED_VARIABLES
        or max(map(sum, polynomial)) > _FACTORED_DEGREE
    ):
        return [(polynomial, 1)]
    ring = polynomial.ring
    return [
        (
            ring({tuple(map(int, k)): sp.QQ(int(c.p), int(c.q)) for k, c in factor.terms()}),
            int(power),
        )
        for factor, power in in_flint(polynomial).factor()[1]
    ]


def in_flint(polynomial: PolyElement) -> fmpq_mpoly:
    """The same polynomial in flint's type."""
    context = fmpq_mpoly_ctx.get(("g", polynomial.ring.ngens))
    return context.from_dict(
        {k: fmpq(int(c.numerator), int(c.denominator)) for k, c in polynomial.items()}
    )


@lru_cache(maxsize=256)
def ring_of(size: int) -> PolyRing:
    """The polynomials over the rationals in at least this many generators."""
    # sympy writes and compiles code for each ring, so sizes are rounded up, and rings shared.
    rounded = size if size <= 16 else 1 << (size - 1).bit_length()
    return PolyRing([sp.Symbol(f"g{i}") for i in range(max(rounded, 1))], sp.QQ)
