"""Solving equations in closed form by their structure, in a bounded number of steps.

The solution is known numerically at some sample points. They choose among roots, and suggest
signs. So what is found here is a candidate, which the caller confirms exactly.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import sympy as sp

from symgeo.symbolic.algebra.approximation import UNDEFINED, Evaluator, entries
from symgeo.symbolic.algebra.polynomials import TooLargeError
from symgeo.symbolic.algebra.rewriting import distribute, merge_powers, size
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE, UNKNOWN, Sign
from symgeo.symbolic.algebra.simplifier import Algebra
from symgeo.symbolic.algebra.traversal import substitution, symbols_of

Equation = tuple[sp.Expr, sp.Expr]

_MAX_SIZE = 2000
_INVERSES = {sp.log: sp.exp, sp.atan: sp.tan, sp.tan: sp.atan, sp.sin: sp.asin, sp.asin: sp.sin}


class Solver:
    """Solves for unknowns whose values at the samples are known."""

    def __init__(self, samples: Sequence[Evaluator], examples: Sequence[sp.Expr]) -> None:
        self.samples = samples
        self.algebra = Algebra(self.sign)
        self.algebra.learn(examples)

    def sign(self, expr: sp.Expr) -> Sign:
        """The sign that an expression has at all the samples, if it has one."""
        try:
            values = [value for sample in self.samples for value in entries(sample(expr))]
        except UNDEFINED:
            return UNKNOWN
        return POSITIVE if min(values) > 0 else NEGATIVE if max(values) < 0 else UNKNOWN

    def agree(self, left: sp.Expr, right: sp.Expr) -> bool:
        """Tell whether two expressions are equal at the samples."""
        try:
            return all(
                abs(a - b) <= 1e-25 * (1 + abs(a))
                for sample in self.samples
                for a, b in zip(entries(sample(left)), entries(sample(right)))
            )
        except UNDEFINED:
            return False

    def eliminate(
        self, equations: list[Equation], unknowns: list[sp.Symbol]
    ) -> dict[sp.Symbol, sp.Expr] | None:
        """Remove the unknowns one at a time, the earlier ones first where there is a choice."""
        steps = []
        while unknowns:
            step = self._next_step(equations, unknowns)
            if step is None:
                return None
            used, unknown, value = step
            steps.append((unknown, value))
            unknowns = [other for other in unknowns if other != unknown]
            put = substitution({unknown: value})
            equations = [(put(a), put(b)) for i, (a, b) in enumerate(equations) if i != used]
        solution: dict[sp.Symbol, sp.Expr] = {}
        for unknown, value in reversed(steps):
            solution[unknown] = self.algebra.factor(substitution(solution)(value))
        return solution

    def _next_step(
        self, equations: list[Equation], unknowns: list[sp.Symbol]
    ) -> tuple[int, sp.Symbol, sp.Expr] | None:
        places = {unknown: place for place, unknown in enumerate(unknowns)}

        def present(index: int) -> list[sp.Symbol]:
            left, right = map(symbols_of, equations[index])
            return sorted(filter(places.__contains__, left | right), key=places.__getitem__)

        def effort(index: int) -> tuple[int, int]:
            return len(present(index)), sum(map(size, equations[index]))

        for index in sorted(range(len(equations)), key=effort)[:4]:
            if effort(index)[1] > _MAX_SIZE:
                continue
            for unknown in present(index)[:4]:
                try:
                    for root in self._roots(*equations[index], unknown, depth=0):
                        root = root.replace(sp.Abs, lambda argument: argument)
                        if self.agree(unknown, root):
                            return index, unknown, root
                except TooLargeError:
                    continue
        return None

    def _roots(
        self, left: sp.Expr, right: sp.Expr, unknown: sp.Symbol, depth: int
    ) -> Iterator[sp.Expr]:
        """Yield candidate solutions of left = right."""
        if left == unknown and not right.has(unknown):
            yield right
        elif depth < 8:
            for simpler in self._peel(left, right, unknown):
                if self.agree(simpler[0] ** 2, simpler[1] ** 2):
                    yield from self._roots(*simpler, unknown, depth + 1)

    def _peel(self, left: sp.Expr, right: sp.Expr, unknown: sp.Symbol) -> Iterator[Equation]:
        """Undo the outermost operation on the unknown."""
        if type(left) in _INVERSES and not right.has(unknown):
            yield left.args[0], _INVERSES[type(left)](right)
            return
        if left.is_Add and not right.has(unknown):
            free, bound = left.as_independent(unknown, as_Add=True)
            if free != 0 and not bound.is_Add:
                yield bound, right - free
                return
        if right == 0:
            yield from self._polynomial(left, unknown)
            return
        coefficient, powers = self.algebra.factors(self.algebra.normal(left / right))
        bound_powers = [(b, e) for b, e in powers.items() if sp.Tuple(b, e).has(unknown)]
        free = coefficient * sp.Mul(
            *(b**e for b, e in powers.items() if (b, e) not in bound_powers)
        )
        if len(bound_powers) == 1 and not (bound_powers[0][0].is_Add and bound_powers[0][1] == 1):
            yield from _undo_power(*bound_powers[0], 1 / free, unknown)
        else:
            order = math.lcm(*(e.q for b, e in bound_powers if e.is_Rational and b.is_Add))
            raised = sp.Mul(*(b ** (e * order) for b, e in bound_powers))
            yield from self._polynomial(raised * free**order - 1, unknown)

    def _polynomial(self, zero: sp.Expr, unknown: sp.Symbol) -> Iterator[Equation]:
        """Solve a·u + b·v = 0, or a quadratic, in whatever kernel holds the unknown."""
        for base, exponent in self.algebra.factors(self.algebra.normal(zero))[1].items():
            if not (base.is_Add and exponent.is_positive and base.has(unknown)):
                continue
            terms = list(distribute(base, lambda expr: expr.has(unknown)).items())
            if len(terms) == 2:
                (u, a), (v, b) = sorted(terms, key=lambda term: term[0] == 1)
                yield merge_powers(u / v), -b / a
            elif len(terms) == 3:
                for middle in range(3):
                    (v, b), (u, a), (w, c) = terms[middle], terms[middle - 1], terms[middle - 2]
                    if merge_powers(u * w / v**2) == 1:
                        if merge_powers(u / v).as_base_exp()[1].is_negative:
                            (u, a), (w, c) = (w, c), (u, a)
                        yield from ((merge_powers(u / v), x) for x in self._quadratic(a, b, c))

    def _quadratic(self, a: sp.Expr, b: sp.Expr, c: sp.Expr) -> Iterator[sp.Expr]:
        """Both roots, each in the form in which nothing cancels."""
        root = self.algebra.normal(sp.sqrt(b**2 - 4 * a * c)).replace(sp.Abs, lambda x: x)
        sign = self.sign(b * root)
        if sign != UNKNOWN:
            added = -b - root if sign == POSITIVE else -b + root
            yield from (added / (2 * a), 2 * c / added)
        elif self.sign(a) == UNKNOWN:
            yield from (2 * c / (-b + root), 2 * c / (-b - root))
        else:
            yield from ((-b + root) / (2 * a), (-b - root) / (2 * a))


def _undo_power(
    base: sp.Expr, exponent: sp.Expr, value: sp.Expr, unknown: sp.Symbol
) -> Iterator[Equation]:
    if not base.has(unknown):
        yield exponent, sp.log(value) / sp.log(base)
    elif not exponent.has(unknown):
        yield base, value ** (1 / exponent)
        if exponent.is_Integer and abs(exponent) > 1:
            yield base, -((value * (-1) ** exponent) ** (1 / exponent))
