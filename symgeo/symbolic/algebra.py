"""A simplifier that always ends, and that uses only signs known on the domain."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

import sympy as sp

from symgeo.symbolic.positivity import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Sign
from symgeo.symbolic.rational import Powers, TooLargeError, factorize, product
from symgeo.symbolic.vectors import LENGTH, Entry, Total, varies

_MAX_SUMMANDS = 200
HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh)
_THROUGH_LOG = (sp.asinh, sp.atanh)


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
    return sp.Mul(*numbers, *(base ** _tidy_exponent(power) for base, power in powers.items()))


class Algebra:
    """Brings expressions to a normal form.

    `sign` gives the sign of a polynomial in normal atoms.
    """

    def __init__(self, sign: Callable[[sp.Expr], Sign]) -> None:
        self._sign = sign
        self._normal: dict[sp.Expr, sp.Expr] = {}
        self._factored: dict[sp.Expr, tuple[sp.Rational, Powers]] = {}
        self._spellings: dict[sp.Expr, tuple[sp.Rational, Powers]] = {}
        self._shifts: list[sp.Expr] = []

    def learn(self, examples: Iterable[sp.Expr]) -> None:
        """Keep sums as the examples write them: as the user thinks, and as they round best."""
        for example in examples:
            self._learn(example)
        self._normal.clear()
        self._factored.clear()

    def simplify(self, expr: sp.Expr) -> sp.Expr:
        """The shortest of a few equal forms. What vanishes identically comes back as 0."""
        normal = self.normal(expr)
        forms = [self._factor(normal), normal]
        forms.append(_multiplied_in(forms[0]))
        if forms[0].has(sp.log):
            with contextlib.suppress(TooLargeError):
                forms.append(self._collect_logarithms(normal))
        # sinh/cosh is short, but overflows where its form in exp need not.
        return min(forms if expr.has(*HYPERBOLIC) else [*forms, expr], key=size)

    def factor(self, expr: sp.Expr) -> sp.Expr:
        """Write as a product, with all that cancels cancelled."""
        return self._factor(self.normal(expr))

    def is_zero(self, expr: sp.Expr) -> bool:
        """True only if the expression vanishes identically on the domain."""
        return self.factor(expr) == 0

    def normal(self, expr: sp.Expr) -> sp.Expr:
        """Rewrite every logarithm, power and total in terms of irreducible ones."""
        if expr not in self._normal:
            self._normal[expr] = self._normalise(expr)
        return self._normal[expr]

    def factors(self, normal: sp.Expr) -> tuple[sp.Rational, Powers]:
        """Factor a normal expression, turning each factor positive where its sign is known."""
        if normal not in self._factored:
            try:
                coefficient, raw = factorize(normal)
            except (TooLargeError, ZeroDivisionError):
                coefficient, raw = sp.S.One, defaultdict(lambda: sp.S.Zero)
                for factor in sp.Mul.make_args(normal):
                    base, exponent = factor.as_base_exp()
                    raw[base] += exponent
            powers: Powers = defaultdict(lambda: sp.S.Zero)
            for base, exponent in raw.items():
                spelled = base.is_Add and exponent.is_Integer
                scale, parts = self._spell(base) if spelled else (sp.S.One, {base: sp.S.One})
                coefficient *= scale**exponent
                for part, power in parts.items():
                    powers[part] += power * exponent
            tidy = {base: _tidy_exponent(power) for base, power in powers.items()}
            self._factored[normal] = coefficient, {b: e for b, e in tidy.items() if e != 0}
        return self._factored[normal]

    def _factor(self, normal: sp.Expr) -> sp.Expr:
        coefficient, powers = self.factors(normal)
        return coefficient * product(powers)

    def _learn(self, expr: sp.Expr) -> None:
        for argument in expr.args:
            self._learn(argument)
        if not (expr.is_Pow or isinstance(expr, sp.log)) or not expr.args[0].is_Add:
            return
        written = self.normal(expr.args[0])
        if expr.is_Pow and _is_whole(expr.exp) and written.is_Add:
            self._shifts.append(written)
        with contextlib.suppress(TooLargeError, ZeroDivisionError):
            coefficient, powers = factorize(written)
            sums = [base for base in powers if base.is_Add and powers[base] == 1]
            if written.is_Add and len(sums) == 1 and sum(b.is_Add for b in powers) == 1:
                parts = {b: -e for b, e in powers.items() if b != sums[0]} | {written: sp.S.One}
                self._spellings.setdefault(sums[0], (1 / coefficient, parts))
                self._spellings.setdefault(-sums[0], (-1 / coefficient, parts))

    def _spell(self, polynomial: sp.Expr) -> tuple[sp.Rational, Powers]:
        """Choose the one way in which an irreducible polynomial is written."""
        coefficient, powers = self._spellings.get(polynomial) or _in_radicands(polynomial)
        constant = polynomial.as_coeff_Add()[0]
        if polynomial not in self._spellings and polynomial in powers and abs(constant) > 100:
            # 1 - x/10**12 rounds well under a logarithm; 10**12 - x does not.
            coefficient, powers = constant, {polynomial / constant: sp.S.One}
        oriented: Powers = {}
        for base, exponent in powers.items():
            if base.is_Add and exponent.is_Integer:
                sign = self._sign(base)
                if sign <= NONPOSITIVE or (not sign <= NONNEGATIVE and _looks_negative(base)):
                    base, coefficient = -base, coefficient * (-1) ** exponent
            oriented[base] = exponent
        return coefficient, oriented

    def _normalise(self, expr: sp.Expr) -> sp.Expr:
        if isinstance(expr, HYPERBOLIC + _THROUGH_LOG):
            target = sp.exp if isinstance(expr, HYPERBOLIC) else sp.log
            argument = sp.Dummy(real=True)
            return self.normal(expr.func(argument).rewrite(target).subs(argument, expr.args[0]))
        if isinstance(expr, Total):
            return self._total(self.normal(expr.args[0]))
        if isinstance(expr, sp.log):
            return sp.Add(*(e * _log(b) for b, e in self._positive_parts(expr.args[0]).items()))
        if isinstance(expr, sp.exp):
            return self._exponential(self.normal(expr.args[0]))
        if isinstance(expr, sp.Abs):
            return self._power(expr.args[0] ** 2, sp.S.Half)
        if expr.is_Pow and not expr.exp.is_Integer:
            return self._power(expr.base, self.factor(expr.exp))
        if isinstance(expr, sp.erfc):
            return 1 - self.normal(sp.erf(expr.args[0]))
        if isinstance(expr, sp.Derivative | sp.Subs | sp.Sum | sp.Integral | sp.Piecewise):
            return expr
        return rebuild(expr, self.factor if expr.is_Function else self.normal)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        parts = self._positive_parts(base)
        return product({part: _tidy_exponent(power * exponent) for part, power in parts.items()})

    def _positive_parts(self, positive: sp.Expr) -> Powers:
        """Split a positive quantity into factors that are each positive."""
        coefficient, powers = self.factors(self.normal(positive))
        parts: Powers = {abs(coefficient): sp.S.One}
        undecided = sp.sign(coefficient)
        for base, exponent in powers.items():
            sign = self._sign(base) if exponent.is_Integer else POSITIVE
            if sign == POSITIVE:
                parts[base] = parts.get(base, 0) + exponent
            elif sign == NEGATIVE:
                parts[-base] = exponent
                undecided *= (-1) ** exponent
            else:
                undecided *= base**exponent
        if undecided.is_Pow and undecided.exp.is_odd:
            return {**parts, undecided.base: undecided.exp}
        return {**parts, undecided: sp.S.One}

    def _exponential(self, exponent: sp.Expr) -> sp.Expr:
        if not exponent.has(sp.log, sp.LambertW):
            return sp.exp(exponent)
        factors = []
        with contextlib.suppress(TooLargeError):
            exponent = self._collect_logarithms(exponent)
        for term in sp.Add.make_args(exponent):
            logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
            count, last = term.as_coeff_Mul()
            if isinstance(last, sp.LambertW) and count.is_Integer:
                factors.append((last.args[0] / last) ** count)
            elif len(logs) == 1:
                factors.append(logs[0].args[0] ** (term / logs[0]))
            else:
                factors.append(sp.exp(term))
        return sp.Mul(*factors)

    def _collect_logarithms(self, normal: sp.Expr) -> sp.Expr:
        groups = distribute(normal, lambda expr: expr.has(sp.log))
        return sp.Add(*(self._factor(weight) * part for part, weight in groups.items()))

    def _total(self, summand: sp.Expr) -> sp.Expr:
        """Expand a sum into totals of single products."""
        try:
            groups = self._in_powers_of_a_shift(self._factor(summand))
        except TooLargeError:
            return Total(summand)
        return sp.Add(
            *(
                weight * inner * (Total(entry) if varies(entry) else LENGTH * entry)
                for part, weight in groups
                for entry, inner in (distribute(part, varies) if part.is_Add else {part: 1}).items()
            )
        )

    def _in_powers_of_a_shift(self, summand: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        """Beside a power or logarithm of 1 + θ, write θ as (1 + θ) − 1, so that powers merge."""
        shifted = Entry("<shifted>", real=True)
        inner = [atom.args[0] for atom in _kernels(summand) if atom.args[0].is_Add]
        for base in filter(varies, [*inner, *self._shifts]):
            named = _substitute(summand, base, shifted)
            if _in_terms_of(named, base, shifted) is None:
                continue
            groups = []
            for part, weight in distribute(named, varies).items():
                kernels = sp.Tuple(*_kernels(part))
                rebased = kernels.has(shifted) or (not kernels and base in self._shifts)
                part = _in_terms_of(part, base, shifted) if rebased else part.subs(shifted, base)
                groups += [
                    (piece.xreplace({shifted: base}), weight * share)
                    for piece, share in distribute(part, varies).items()
                ]
            return groups
        return list(distribute(summand, varies).items())


def product_of(expr: sp.Expr) -> sp.Expr:
    """Cancel and factor, with no use of signs."""
    try:
        coefficient, powers = factorize(expr)
    except (TooLargeError, ZeroDivisionError):
        return expr
    return coefficient * product(powers)


def _multiplied_in(factored: sp.Expr) -> sp.Expr:
    """Multiply the roots of a product into its one sum, where they may cancel."""
    factors = sp.Mul.make_args(factored)
    sums = [factor for factor in factors if factor.is_Add]
    if len(sums) != 1 or not any(f.is_Pow and not f.exp.is_Integer for f in factors):
        return factored
    inside = {base for term in sums[0].args for base in term.as_powers_dict()}
    moved = sp.Mul(*(f for f in factors if not f.is_Number and f.as_base_exp()[0] in inside))
    rest = sp.Mul(*(f for f in factors if f != sums[0])) / moved
    return rest * sp.Add(*(merge_powers(term * moved) for term in sums[0].args))


def _kernels(expr: sp.Expr) -> list[sp.Expr]:
    """The varying functions, roots and denominators in which an expression is a polynomial."""
    if not varies(expr) or expr.is_Atom:
        return []
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and _is_whole(expr.exp)):
        return [kernel for argument in expr.args for kernel in _kernels(argument)]
    return [expr]


def _substitute(expr: sp.Expr, base: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return expr.xreplace({**{node: node for node in expr.atoms(Total)}, base: symbol})


def _log(positive: sp.Expr) -> sp.Expr:
    if positive.is_Rational and positive > 0:
        return sp.Add(*(n * sp.log(p) for p, n in sp.factorrat(positive, limit=1000).items()))
    return sp.log(positive)


def _looks_negative(polynomial: sp.Expr) -> bool:
    constant = polynomial.as_coeff_Add()[0]
    return bool(constant < 0 if constant else polynomial.could_extract_minus_sign())


def _is_whole(exponent: sp.Expr) -> bool:
    return bool(exponent.is_Integer and exponent > 0)


@lru_cache(maxsize=4096)
def _tidy_exponent(exponent: sp.Expr) -> sp.Expr:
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
    elif expr.is_Pow and expr.base.is_Add and _is_whole(expr.exp) and expr.exp <= 8:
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


def _in_terms_of(expr: sp.Expr, base: sp.Expr, symbol: sp.Symbol) -> sp.Expr | None:
    """Put a symbol for `base`, and remove an atom in which `base` is linear."""
    named = _substitute(expr, base, symbol)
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
        return not _is_whole(expr.exp)
    return not isinstance(expr, Total) and any(_divides_by(arg, atom) for arg in expr.args)


def _in_radicands(polynomial: sp.Expr) -> tuple[sp.Rational, Powers]:
    """Factor further by using the sums under roots: 1 - x + √(1 - x) is a product."""
    forms: list[tuple[sp.Rational, Powers]] = [(sp.S.One, {polynomial: sp.S.One})]
    radicands = [a.base for a in _polynomial_atoms(polynomial) if a.is_Pow and a.base.is_Add]
    for base in dict.fromkeys(radicands):
        symbol = sp.Dummy(positive=True)
        if (rewritten := _in_terms_of(polynomial, base, symbol)) is not None:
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
