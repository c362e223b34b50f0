"""Rewrites of expressions that need no knowledge of signs."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from symgeo.symbolic.polynomials import TooLargeError
from symgeo.symbolic.rational import Powers, factorize, product
from symgeo.symbolic.vectors import Total, varies

_MAX_SUMMANDS = 200


@lru_cache(maxsize=1 << 16)
def size(expr: sp.Basic) -> int:
    """The number of nodes in an expression: the measure of what is simpler."""
    return 1 + sum(map(size, expr.args))


def rebuild(expr: sp.Expr, transform: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Apply a function to the arguments of an expression."""
    if expr.is_Atom or isinstance(expr, sp.Indexed):
        return expr
    arguments = tuple(map(transform, expr.args))
    return expr if arguments == expr.args else expr.func(*arguments)


def merge_powers(expr: sp.Expr) -> sp.Expr:
    """Write x**a * x**b as one power."""
    if not expr.is_Mul:
        return expr
    powers: Powers = defaultdict(lambda: sp.S.Zero)
    numbers = [factor for factor in expr.args if factor.is_Rational]
    for factor in expr.args[len(numbers) :]:
        base, exponent = factor.as_base_exp()
        powers[base] += exponent
    return sp.Mul(*numbers, *(base ** tidy_exponent(power) for base, power in powers.items()))


def product_of(expr: sp.Expr) -> sp.Expr:
    """Cancel and factor, with no use of signs."""
    try:
        coefficient, powers = factorize(expr)
    except (TooLargeError, ZeroDivisionError):
        return expr
    return coefficient * product(powers)


def multiplied_in(factored: sp.Expr) -> sp.Expr:
    """Multiply the roots of a product into its one sum, where they may cancel."""
    factors = sp.Mul.make_args(factored)
    sums = [factor for factor in factors if factor.is_Add]
    if len(sums) != 1 or not any(f.is_Pow and not f.exp.is_Integer for f in factors):
        return factored
    inside = {base for term in sums[0].args for base in term.as_powers_dict()}
    moved = sp.Mul(*(f for f in factors if not f.is_Number and f.as_base_exp()[0] in inside))
    rest = sp.Mul(*(f for f in factors if f != sums[0])) / moved
    return rest * sp.Add(*(merge_powers(term * moved) for term in sums[0].args))


def kernels_of(expr: sp.Expr) -> list[sp.Expr]:
    """The varying functions, roots and denominators in which an expression is a polynomial."""
    if not varies(expr) or expr.is_Atom:
        return []
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and is_whole(expr.exp)):
        return [kernel for argument in expr.args for kernel in kernels_of(argument)]
    return [expr]


def substitute(expr: sp.Expr, base: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """Put a symbol for a subexpression, outside the totals only."""
    return expr.xreplace({**{node: node for node in expr.atoms(Total)}, base: symbol})


def log_of(positive: sp.Expr) -> sp.Expr:
    """The logarithm, split over primes if it is that of a number."""
    if positive.is_Rational and positive > 0:
        return sp.Add(*(n * sp.log(p) for p, n in sp.factorrat(positive, limit=1000).items()))
    return sp.log(positive)


def looks_negative(polynomial: sp.Expr) -> bool:
    """Of p and −p, this is true for exactly one."""
    constant = polynomial.as_coeff_Add()[0]
    return bool(constant < 0 if constant else polynomial.could_extract_minus_sign())


def is_whole(exponent: sp.Expr) -> bool:
    """Whether an exponent is a positive integer."""
    return bool(exponent.is_Integer and exponent > 0)


@lru_cache(maxsize=4096)
def tidy_exponent(exponent: sp.Expr) -> sp.Expr:
    """The shorter of an exponent and its factored form."""
    if exponent.is_Atom:
        return exponent
    return min(product_of(exponent), exponent, key=size)


def distribute(expr: sp.Expr, matters: Callable[[sp.Expr], bool]) -> dict[sp.Expr, sp.Expr]:
    """Expand into products of the factors that matter, each with the weight of the others."""
    if not matters(expr):
        return {sp.S.One: expr}
    groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    if expr.is_Add:
        for term in expr.args:
            for part, weight in distribute(term, matters).items():
                groups[part] += weight
        return groups
    if expr.is_Mul:
        left, right = expr.as_two_terms()
    elif expr.is_Pow and expr.base.is_Add and is_whole(expr.exp) and expr.exp <= 8:
        left, right = expr.base, expr.base ** (expr.exp - 1)
    else:
        return {expr: sp.S.One}
    firsts, seconds = distribute(left, matters), distribute(right, matters)
    if len(firsts) * len(seconds) > _MAX_SUMMANDS:
        raise TooLargeError
    for first, a in firsts.items():
        for second, b in seconds.items():
            groups[merge_powers(first * second)] += a * b
    return groups


def _polynomial_atoms(expr: sp.Expr) -> dict[sp.Expr, None]:
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return {atom: None for argument in expr.args for atom in _polynomial_atoms(argument)}
    return {} if expr.is_Rational else {expr: None}


def _linear_atom(base: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """Find an atom with base = slope*atom + offset; return the three."""
    atoms = [a for a in _polynomial_atoms(base) if varies(a) == varies(base)]
    for atom in sorted(atoms, key=lambda a: (not isinstance(a, Total), sp.default_sort_key(a))):
        if atom.is_Symbol or isinstance(atom, Total):
            offset, term = base.as_independent(atom, as_Add=True)
            slope = term / atom
            if not (slope.has(atom) or slope.is_Add or varies(slope)):
                return atom, slope, offset
    return None


def in_terms_of(expr: sp.Expr, base: sp.Expr, symbol: sp.Symbol) -> sp.Expr | None:
    """Put a symbol for `base`, and remove an atom in which `base` is linear."""
    named = substitute(expr, base, symbol)
    found = _linear_atom(base)
    if found is None:
        return None
    atom, slope, offset = found
    kept = {other: other for other in _polynomial_atoms(named)}
    solved = (symbol - offset) / slope
    rewritten = named.xreplace({**kept, atom: solved})
    return None if _divides_by(named, atom) else rewritten


def _divides_by(expr: sp.Expr, atom: sp.Expr) -> bool:
    if expr.is_Pow and expr.base == atom:
        return not is_whole(expr.exp)
    return not isinstance(expr, Total) and any(_divides_by(arg, atom) for arg in expr.args)


def in_radicands(polynomial: sp.Expr) -> tuple[sp.Rational, Powers]:
    """Factor further by using the sums under roots: 1 - x + √(1 - x) is a product."""
    forms: list[tuple[sp.Rational, Powers]] = [(sp.S.One, {polynomial: sp.S.One})]
    radicands = [a.base for a in _polynomial_atoms(polynomial) if a.is_Pow and a.base.is_Add]
    for base in dict.fromkeys(radicands):
        symbol = sp.Dummy(positive=True)
        if (rewritten := in_terms_of(polynomial, base, symbol)) is not None:
            with contextlib.suppress(TooLargeError):
                coefficient, powers = _factorize_around(rewritten, symbol)
                parts = {b.xreplace({symbol: base}): e for b, e in powers.items()}
                if len(parts) == len(powers):
                    forms.append((coefficient, parts))
    coefficient, powers = min(
        forms, key=lambda form: sum(size(b) for b in form[1] if b.is_Add and b not in radicands)
    )
    shortest: Powers = defaultdict(lambda: sp.S.Zero)
    for base, exponent in powers.items():
        for part, power in _without_common_root(base).items():
            shortest[part] += power * exponent
    return coefficient, shortest


def _factorize_around(expr: sp.Expr, symbol: sp.Symbol) -> tuple[sp.Rational, Powers]:
    """Factor, also by the lowest power of a symbol when its exponents share no generator."""
    groups = distribute(expr, lambda part: part.has(symbol))
    exponents = [part.as_coeff_exponent(symbol)[1] for part, w in groups.items() if w != 0]
    lowest = min(exponents) if all(exponent.is_Rational for exponent in exponents) else sp.S.Zero
    coefficient, powers = factorize(
        sp.Add(*(w * part / symbol**lowest for part, w in groups.items()))
    )
    return coefficient, {**powers, symbol: powers.get(symbol, 0) + lowest}


def _without_common_root(polynomial: sp.Expr) -> Powers:
    """Undo the clearing of fractional powers: x^r y^r + x^r + y^r is x^r y^r (1 + x^-r + y^-r)."""
    if not (polynomial.is_Add and any(atom.is_Pow for atom in _polynomial_atoms(polynomial))):
        return {polynomial: sp.S.One}
    longest = max(polynomial.args, key=size).as_coeff_Mul()[1]
    powers = dict(factor.as_base_exp() for factor in sp.Mul.make_args(longest))
    divided = sp.Add(*(merge_powers(term / longest) for term in polynomial.args))
    if any(exponent.is_Integer for exponent in powers.values()) or size(divided) >= size(
        polynomial
    ):
        return {polynomial: sp.S.One}
    return {**powers, divided: sp.S.One}
