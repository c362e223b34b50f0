"""Writing a polynomial in terms of a sum that stands under one of its roots or logarithms."""

from __future__ import annotations

import contextlib
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from symgeo.symbolic.algebra.polynomials import TooLargeError
from symgeo.symbolic.algebra.rational import Powers, factorize, merged
from symgeo.symbolic.algebra.rewriting import distribute, is_whole, merge_powers, size, substitute
from symgeo.symbolic.algebra.sign_sets import POSITIVE, SignOf
from symgeo.symbolic.algebra.vectors import Total, varies

# A form with more terms would not be the shorter one.
_MOST_TERMS = 60


class _Linear(NamedTuple):
    """A sum, as slope·atom + offset."""

    atom: sp.Expr
    slope: sp.Expr
    offset: sp.Expr


def in_terms_of(expr: sp.Expr, base: sp.Expr, symbol: sp.Symbol, sign: SignOf) -> sp.Expr | None:
    """Put a symbol for `base`, and remove an atom in which `base` is linear."""
    named, line = substitute(expr, base, symbol), _as_linear(base, sign)
    if line is None or _divides_by(named, line.atom):
        return None
    kept = {other: other for other in _polynomial_atoms(named)}
    return named.xreplace({**kept, line.atom: (symbol - line.offset) / line.slope})


def in_radicands(polynomial: sp.Expr, sign: SignOf) -> tuple[sp.Rational, Powers]:
    """Factor further by using the sums under roots: 1 - x + √(1 - x) is a product."""
    forms: list[tuple[sp.Rational, Powers]] = [(sp.S.One, {polynomial: sp.S.One})]
    sums = [a.base for a in _polynomial_atoms(polynomial) if a.is_Pow and a.base.is_Add]
    # Side condition: the sum is positive, as the symbol that takes its place is.
    radicands = [base for base in dict.fromkeys(sums) if sign(base) == POSITIVE]
    for base in radicands:
        symbol = sp.Dummy(positive=True)
        if (rewritten := in_terms_of(polynomial, base, symbol, sign)) is not None:
            with contextlib.suppress(TooLargeError):
                coefficient, powers = _factorize_around(rewritten, symbol)
                parts = merged((b.xreplace({symbol: base}), e) for b, e in powers.items())
                if len(parts) == len(powers):
                    forms.append((coefficient, parts))
    coefficient, powers = min(
        forms, key=lambda form: sum(size(b) for b in form[1] if b.is_Add and b not in radicands)
    )
    return coefficient, merged(
        (part, power * exponent)
        for base, exponent in powers.items()
        for part, power in _without_common_root(base, sign).items()
    )


@lru_cache(maxsize=1 << 14)
def _polynomial_atoms(expr: sp.Expr) -> dict[sp.Expr, None]:
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return {atom: None for argument in expr.args for atom in _polynomial_atoms(argument)}
    return {} if expr.is_Rational else {expr: None}


def _as_linear(base: sp.Expr, sign: SignOf) -> _Linear | None:
    """Side condition: the slope is nowhere zero, because we will divide by it."""
    atoms = [a for a in _polynomial_atoms(base) if varies(a) == varies(base)]
    for atom in sorted(atoms, key=lambda a: (not isinstance(a, Total), sp.default_sort_key(a))):
        if atom.is_Symbol or isinstance(atom, Total):
            offset, term = base.as_independent(atom, as_Add=True)
            slope = term / atom
            if not (slope.has(atom) or slope.is_Add or varies(slope) or 0 in sign(slope)):
                return _Linear(atom, slope, offset)
    return None


def _divides_by(expr: sp.Expr, atom: sp.Expr) -> bool:
    if expr.is_Pow and expr.base == atom:
        return not is_whole(expr.exp)
    return not isinstance(expr, Total) and any(_divides_by(arg, atom) for arg in expr.args)


def _factorize_around(expr: sp.Expr, symbol: sp.Symbol) -> tuple[sp.Rational, Powers]:
    """Factor, also by the lowest power of a symbol when its exponents share no generator."""
    groups = distribute(expr, lambda part: part.has(symbol))
    exponents = [part.as_coeff_exponent(symbol)[1] for part, w in groups.items() if w != 0]
    is_ordered = exponents and all(exponent.is_Rational for exponent in exponents)
    lowest = min(exponents) if is_ordered else sp.S.Zero
    coefficient, powers = factorize(
        sp.Add(*(w * part / symbol**lowest for part, w in groups.items())), _MOST_TERMS
    )
    return coefficient, merged(powers.items(), [(symbol, lowest)])


def _without_common_root(polynomial: sp.Expr, sign: SignOf) -> Powers:
    """Undo the clearing of fractional powers: x^r y^r + x^r + y^r is x^r y^r (1 + x^-r + y^-r).

    Side condition: the bases of the common factor are positive, because we divide by it.
    """
    unchanged = {polynomial: sp.S.One}
    if not (polynomial.is_Add and any(atom.is_Pow for atom in _polynomial_atoms(polynomial))):
        return unchanged
    longest = max(polynomial.args, key=size).as_coeff_Mul()[1]
    powers = merged(factor.as_base_exp() for factor in sp.Mul.make_args(longest))
    if any(power.is_Integer or sign(base) != POSITIVE for base, power in powers.items()):
        return unchanged
    divided = sp.Add(*(merge_powers(term / longest) for term in polynomial.args))
    if size(divided) >= size(polynomial):
        return unchanged
    return merged(powers.items(), [(divided, sp.S.One)])
