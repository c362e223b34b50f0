"""A simplifier that always ends, and that uses only signs known on the domain.

It takes for granted that what it is given is real and finite on the domain. Each rule keeps the
value at every such point, and brings in no pole.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

import sympy as sp

from symgeo.symbolic.algebra.polynomials import TooLargeError
from symgeo.symbolic.algebra.rational import Powers, factorize, merged, product
from symgeo.symbolic.algebra.rebasing import in_radicands, in_terms_of
from symgeo.symbolic.algebra.rewriting import (
    distribute,
    is_whole,
    kernels_of,
    log_of,
    looks_negative,
    may_be_whole,
    multiplied_in,
    rebuild,
    size,
    substitute,
    tidy_exponent,
)
from symgeo.symbolic.algebra.sign_sets import NONNEGATIVE, NONPOSITIVE, POSITIVE, SignOf
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.algebra.vectors import Entry, Total, total, varies

HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh)
THROUGH_LOG = (sp.asinh, sp.atanh)

_LONGEST_SHIFT = 8
# A longer polynomial will not be the shortest form of anything, so it is left as it comes.
_MOST_TERMS_SPELLED = 40


class Algebra:
    """Brings expressions to a normal form.

    Args:
        sign: Gives the sign of a polynomial in normal atoms.
        smooth: Whether the argument of every root is positive. Otherwise results may have corners.
    """

    def __init__(self, sign: SignOf, smooth: bool = True) -> None:
        self._sign, self._smooth = sign, smooth
        self._normal: dict[sp.Expr, sp.Expr] = {}
        self._factored: dict[sp.Expr, tuple[sp.Rational, Powers]] = {}
        self._spellings: dict[sp.Expr, tuple[sp.Rational, Powers]] = {}
        self._shifts: list[sp.Expr] = []
        self._learnt: set[sp.Expr] = set()

    def learn(self, examples: Iterable[sp.Expr]) -> None:
        """Keep sums as the examples write them: as the user thinks, and as they round best."""
        for example in examples:
            self._learn(example)
        self._shifts = list(dict.fromkeys(self._shifts))
        self._normal.clear()
        self._factored.clear()

    def simplify(self, expr: sp.Expr) -> sp.Expr:
        """The shortest of a few equal forms. What vanishes identically comes back as 0."""
        normal = self.normal(expr)
        forms = [self._factor(normal), normal]
        forms.append(multiplied_in(forms[0]))
        if contains(forms[0], sp.log):
            with contextlib.suppress(TooLargeError):
                forms.append(self._collect_logarithms(normal))
        # sinh/cosh is short, but overflows where its form in exp need not.
        return min(forms if contains(expr, *HYPERBOLIC) else [*forms, expr], key=size)

    def factor(self, expr: sp.Expr) -> sp.Expr:
        """Write as a product, with all that cancels cancelled."""
        return self._factor(self.normal(expr))

    def is_zero(self, expr: sp.Expr) -> bool:
        """True only if the expression vanishes identically on the domain."""
        return self.factor(expr) == 0

    def normal(self, expr: sp.Expr) -> sp.Expr:
        """Rewrite every logarithm, power and total in terms of irreducible ones."""
        if expr not in self._normal:
            try:
                self._normal[expr] = self._normalise(expr)
            except TooLargeError:
                self._normal[expr] = expr
        return self._normal[expr]

    def factors(self, normal: sp.Expr) -> tuple[sp.Rational, Powers]:
        """Factor a normal expression, turning each factor positive where its sign is known."""
        if normal not in self._factored:
            try:
                coefficient, raw = factorize(normal)
            except (TooLargeError, ZeroDivisionError):
                coefficient, rest = normal.as_coeff_Mul()
                raw = merged(factor.as_base_exp() for factor in sp.Mul.make_args(rest))
            powers: Powers = {}
            for base, exponent in raw.items():
                spelled = base.is_Add and exponent.is_Integer
                scale, parts = self._spell(base) if spelled else (sp.S.One, {base: sp.S.One})
                coefficient *= scale**exponent
                powers = merged(powers.items(), ((b, e * exponent) for b, e in parts.items()))
            tidy = {base: tidy_exponent(power) for base, power in powers.items()}
            self._factored[normal] = coefficient, {b: e for b, e in tidy.items() if e != 0}
        return self._factored[normal]

    def _factor(self, normal: sp.Expr) -> sp.Expr:
        coefficient, powers = self.factors(normal)
        try:
            return coefficient * product(powers)
        except TooLargeError:
            return normal

    def _learn(self, expr: sp.Expr) -> None:
        if expr in self._learnt:
            return
        self._learnt.add(expr)
        for argument in expr.args:
            self._learn(argument)
        if not (expr.is_Pow or isinstance(expr, sp.log)) or not expr.args[0].is_Add:
            return
        written = self.normal(expr.args[0])
        if expr.is_Pow and is_whole(expr.exp) and written.is_Add:
            self._shifts.append(written)
        with contextlib.suppress(TooLargeError, ZeroDivisionError):
            coefficient, powers = factorize(written)
            sums = [base for base in powers if base.is_Add and powers[base] == 1]
            if not (written.is_Add and len(sums) == 1 and sum(b.is_Add for b in powers) == 1):
                return
            others = {base: power for base, power in powers.items() if base != sums[0]}
            # Side condition: the sum is `written` over the others, so they are nowhere zero.
            if all(e.is_negative or 0 not in self._sign(b**e) for b, e in others.items()):
                parts = merged(((b, -e) for b, e in others.items()), [(written, sp.S.One)])
                self._spellings.setdefault(sums[0], (1 / coefficient, parts))
                self._spellings.setdefault(-sums[0], (-1 / coefficient, parts))

    def _spell(self, polynomial: sp.Expr) -> tuple[sp.Rational, Powers]:
        """Choose the one way in which an irreducible polynomial is written."""
        if len(polynomial.args) > _MOST_TERMS_SPELLED and polynomial not in self._spellings:
            return sp.S.One, {polynomial: sp.S.One}
        coefficient, powers = self._spellings.get(polynomial) or in_radicands(
            polynomial, self._sign
        )
        constant = polynomial.as_coeff_Add()[0]
        if polynomial not in self._spellings and polynomial in powers and abs(constant) > 100:
            # 1 - x/10**12 rounds well under a logarithm; 10**12 - x does not.
            coefficient, powers = constant, {polynomial / constant: sp.S.One}
        oriented = []
        for base, exponent in powers.items():
            if base.is_Add and exponent.is_Integer:
                sign = self._sign(base)
                if sign <= NONPOSITIVE or (not sign <= NONNEGATIVE and looks_negative(base)):
                    base, coefficient = -base, coefficient * (-1) ** exponent
            oriented.append((base, exponent))
        return coefficient, merged(oriented)

    def _normalise(self, expr: sp.Expr) -> sp.Expr:
        if isinstance(expr, HYPERBOLIC + THROUGH_LOG):
            target = sp.exp if isinstance(expr, HYPERBOLIC) else sp.log
            argument = sp.Dummy(real=True)
            return self.normal(expr.func(argument).rewrite(target).subs(argument, expr.args[0]))
        if isinstance(expr, Total):
            return self._total(self.normal(expr.args[0]))
        if isinstance(expr, sp.log):
            return sp.Add(*(e * log_of(b) for b, e in self._positive_parts(expr.args[0]).items()))
        if isinstance(expr, sp.exp):
            return self._exponential(self.normal(expr.args[0]))
        if isinstance(expr, sp.Abs):
            return product(self._absolute_parts(expr.args[0]))
        if isinstance(expr, sp.Min | sp.Max):
            return self._extreme(expr)
        if expr.is_Pow and not expr.exp.is_Integer:
            return self._power(expr.base, self.factor(expr.exp))
        if isinstance(expr, sp.loggamma):
            return self._log_gamma(sp.expand_mul(self.normal(expr.args[0])))
        if isinstance(expr, sp.erfc):
            return 1 - self.normal(sp.erf(expr.args[0]))
        if isinstance(expr, sp.Derivative | sp.Subs | sp.Sum | sp.Integral | sp.Piecewise):
            return expr
        return rebuild(expr, self.factor if expr.is_Function else self.normal)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        """(ab)^r = a^r b^r. Side condition: r is whole, or neither a nor b is negative."""
        if exponent.is_integer and self._sign(self.normal(base)) != POSITIVE:
            return self._factor(self.normal(base)) ** exponent
        parts = self._positive_parts(base)
        return product({part: tidy_exponent(power * exponent) for part, power in parts.items()})

    def _positive_parts(self, quantity: sp.Expr) -> Powers:
        """Split the argument of a root or a logarithm into factors, none of them negative.

        Such an argument equals its absolute value. In a smooth formula it is even positive, so
        the factors of unknown sign are positive together, and need no corner.
        """
        if not self._smooth:
            return self._absolute_parts(quantity)
        coefficient, powers = self.factors(self.normal(quantity))
        parts, undecided = [(abs(coefficient), sp.S.One)], sp.sign(coefficient)
        for base, exponent in powers.items():
            sign = self._sign(base) if may_be_whole(exponent) else POSITIVE
            if sign <= NONNEGATIVE:
                parts.append((base, exponent))
            elif sign <= NONPOSITIVE and exponent.is_Integer:
                parts.append((-base, exponent))
                undecided *= (-1) ** exponent
            else:
                undecided *= base**exponent
        # An odd power is positive only if its base is.
        is_odd_power = undecided.is_Pow and undecided.exp.is_odd
        return merged(parts, [undecided.args if is_odd_power else (undecided, sp.S.One)])

    def _absolute_parts(self, quantity: sp.Expr) -> Powers:
        """|ab| = |a||b|, with |a| written as the root of a² where the sign of a is not known."""
        coefficient, powers = self.factors(self.normal(quantity))
        parts = [(abs(coefficient), sp.S.One)]
        for base, exponent in powers.items():
            sign = self._sign(base) if may_be_whole(exponent) else NONNEGATIVE
            if sign <= NONNEGATIVE or sign <= NONPOSITIVE:
                parts.append((base if sign <= NONNEGATIVE else -base, exponent))
            else:
                parts.append((base**2, exponent / 2))
        return merged(parts)

    def _log_gamma(self, argument: sp.Expr) -> sp.Expr:
        """Bring the constant term into [0, 1) by Γ(x + 1) = x Γ(x). Side condition: x > 0."""
        constant = argument.as_coeff_Add()[0]
        if -_LONGEST_SHIFT <= constant < 0:
            return self._log_gamma(argument + 1) - self.normal(sp.log(argument))
        if 1 <= constant <= _LONGEST_SHIFT and self._sign(argument - 1) == POSITIVE:
            return self._log_gamma(argument - 1) + self.normal(sp.log(argument - 1))
        return sp.loggamma(self._factor(argument))

    def _extreme(self, expr: sp.Min | sp.Max) -> sp.Expr:
        """The greater of a and b is (a + b + |a − b|)/2."""
        if len(expr.args) > 2:
            return rebuild(expr, self.factor)
        first, second = expr.args
        gap = product(self._absolute_parts(first - second))
        return (self.normal(first + second) + (gap if isinstance(expr, sp.Max) else -gap)) / 2

    def _exponential(self, exponent: sp.Expr) -> sp.Expr:
        if not contains(exponent, sp.log, sp.LambertW):
            return sp.exp(exponent)
        factors = []
        with contextlib.suppress(TooLargeError):
            exponent = self._collect_logarithms(exponent)
        for term in sp.Add.make_args(exponent):
            logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
            count, last = term.as_coeff_Mul()
            # exp(W(z)) is z/W(z). Side condition: z is not zero.
            if isinstance(last, sp.LambertW) and count.is_Integer and 0 not in self._sign(last):
                factors.append((last.args[0] / last) ** count)
            elif len(logs) == 1:
                factors.append(product({logs[0].args[0]: term / logs[0]}))
            else:
                factors.append(sp.exp(term))
        return sp.Mul(*factors)

    def _collect_logarithms(self, normal: sp.Expr) -> sp.Expr:
        groups = distribute(normal, lambda expr: contains(expr, sp.log))
        return sp.Add(*(self._factor(weight) * part for part, weight in groups.items()))

    def _total(self, summand: sp.Expr) -> sp.Expr:
        """Expand a sum into totals of single products."""
        try:
            groups = self._in_powers_of_a_shift(self._factor(summand))
        except TooLargeError:
            return Total(summand)
        return sp.Add(
            *(
                weight * inner * _total_of_a_product(entry)
                for part, weight in groups
                for entry, inner in (distribute(part, varies) if part.is_Add else {part: 1}).items()
            )
        )

    def _in_powers_of_a_shift(self, summand: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        """Beside a power or logarithm of 1 + θ, write θ as (1 + θ) − 1, so that powers merge."""
        shifted = Entry("<shifted>", real=True)
        inner = [atom.args[0] for atom in kernels_of(summand) if atom.args[0].is_Add]
        for base in filter(varies, [*inner, *self._shifts]):
            named = substitute(summand, base, shifted)
            if in_terms_of(named, base, shifted, self._sign) is None:
                continue
            groups = []
            for part, weight in distribute(named, varies).items():
                kernels = sp.Tuple(*kernels_of(part))
                rebased = kernels.has(shifted) or (not kernels and base in self._shifts)
                moved = in_terms_of(part, base, shifted, self._sign) if rebased else None
                part = part.xreplace({shifted: base}) if moved is None else moved
                groups += [
                    (piece.xreplace({shifted: base}), weight * share)
                    for piece, share in distribute(part, varies).items()
                ]
            return groups
        return list(distribute(summand, varies).items())


def _total_of_a_product(entry: sp.Expr) -> sp.Expr:
    """Σ b^(θ + c) is b^c Σ b^θ. Side conditions: b and c are scalars, and b is positive."""
    outside, inside = [], []
    for factor in sp.Mul.make_args(entry):
        base, exponent = factor.as_base_exp()
        if varies(exponent) and not varies(base) and base.is_positive:
            terms = sp.Add.make_args(sp.expand_mul(exponent, deep=False))
            constant = sp.Add(*(term for term in terms if not varies(term)))
            outside.append(base**constant)
            factor = base ** sp.Add(*filter(varies, terms)) if constant != 0 else factor
        inside.append(factor)
    return sp.Mul(*outside, total(sp.Mul(*inside)))
