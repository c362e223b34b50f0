"""A simplifier that always ends, and that uses only signs known on the domain."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable

import sympy as sp

from symgeo.symbolic.polynomials import TooLargeError
from symgeo.symbolic.positivity import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Sign
from symgeo.symbolic.rational import Powers, factorize, product
from symgeo.symbolic.rewriting import (
    distribute,
    in_radicands,
    in_terms_of,
    is_whole,
    kernels_of,
    log_of,
    looks_negative,
    multiplied_in,
    rebuild,
    size,
    substitute,
    tidy_exponent,
)
from symgeo.symbolic.vectors import LENGTH, Entry, Total, varies

HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh)
THROUGH_LOG = (sp.asinh, sp.atanh)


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
        forms.append(multiplied_in(forms[0]))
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
            tidy = {base: tidy_exponent(power) for base, power in powers.items()}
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
        if expr.is_Pow and is_whole(expr.exp) and written.is_Add:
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
        coefficient, powers = self._spellings.get(polynomial) or in_radicands(polynomial)
        constant = polynomial.as_coeff_Add()[0]
        if polynomial not in self._spellings and polynomial in powers and abs(constant) > 100:
            # 1 - x/10**12 rounds well under a logarithm; 10**12 - x does not.
            coefficient, powers = constant, {polynomial / constant: sp.S.One}
        oriented: Powers = {}
        for base, exponent in powers.items():
            if base.is_Add and exponent.is_Integer:
                sign = self._sign(base)
                if sign <= NONPOSITIVE or (not sign <= NONNEGATIVE and looks_negative(base)):
                    base, coefficient = -base, coefficient * (-1) ** exponent
            oriented[base] = exponent
        return coefficient, oriented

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
        return product({part: tidy_exponent(power * exponent) for part, power in parts.items()})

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
        inner = [atom.args[0] for atom in kernels_of(summand) if atom.args[0].is_Add]
        for base in filter(varies, [*inner, *self._shifts]):
            named = substitute(summand, base, shifted)
            if in_terms_of(named, base, shifted) is None:
                continue
            groups = []
            for part, weight in distribute(named, varies).items():
                kernels = sp.Tuple(*kernels_of(part))
                rebased = kernels.has(shifted) or (not kernels and base in self._shifts)
                part = in_terms_of(part, base, shifted) if rebased else part.subs(shifted, base)
                groups += [
                    (piece.xreplace({shifted: base}), weight * share)
                    for piece, share in distribute(part, varies).items()
                ]
            return groups
        return list(distribute(summand, varies).items())
