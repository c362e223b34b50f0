"""Rules by which a function is concave, from the way in which it is built.

For a concave f, write B(v) = −D²f(v, v) ≥ 0. Each rule also says where B can vanish, and gives a
*budget* κ with (Df·v)² ≤ κ B(v) if it knows one. Every rule is a statement about derivatives at one
point, so none needs a convex domain. A vector-valued expression is concave if each entry is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.determinants import positive_matrix
from symgeo.proofs.quadratic_forms import by_structure, is_semidefinite, sum_of_squares
from symgeo.symbolic.algebra.rewriting import size, substitute
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, NONNEGATIVE, NONPOSITIVE
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Space, Total, derivative_by, partials, total, varies
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.structure import low_rank_structure

PROPORTION = sp.Symbol("<lambda>", real=True)
"""The common rate λ at which a direction changes the arguments of logarithms."""

# A Hessian that is not constant is tried only for a short term in few coordinates.
_HESSIAN_COORDINATES, _HESSIAN_SIZE = 3, 120


class Concave(NamedTuple):
    """What is known of a concave function.

    Attributes:
        rule: Why it is concave, in words.
        flat: Linear forms in the direction v. B(v) = 0 only where all of them vanish.
        budget: κ, or None if no finite one is known.
        tight: Linear forms in v and λ, if they are known, such that (Df·v)² = κ B(v) only where all
            of them vanish at λ = Df·v/κ.
    """

    rule: str
    flat: tuple[sp.Expr, ...] = ()
    budget: sp.Expr | None = None
    tight: tuple[sp.Expr, ...] | None = None


_AFFINE = Concave("affine")
_CONSTANT = Concave("constant", budget=sp.S.Zero, tight=())


def added(parts: Iterable[Concave], rule: str = "a sum of concave functions") -> Concave:
    """A sum. By Cauchy–Schwarz budgets add, and are met together only at one common λ."""
    parts = list(parts)
    budgets, tights = [part.budget for part in parts], [part.tight for part in parts]
    return Concave(
        rule,
        tuple(form for part in parts for form in part.flat),
        None if None in budgets else sp.Add(*budgets),
        None if None in tights else tuple(form for forms in tights for form in forms or ()),
    )


class Rules:
    """The rules, on one domain.

    Args:
        sharp: Whether to prefer exact budgets, which vary with the point, to simple ones.
    """

    def __init__(self, space: Space, domain: Domain, sharp: bool = False) -> None:
        self.space, self.domain, self._sharp = space, domain, sharp
        self.direction = space.vector("<v>")
        self._steps = dict(zip(space.coords, self.direction))
        self._known: dict[sp.Expr, Concave | None] = {}

    def concave(self, expr: sp.Expr) -> Concave | None:
        """What the rules show of an expression, or None if they do not show that it is concave."""
        if expr not in self._known:
            self._known[expr] = None  # A rule that leads back here has shown nothing.
            terms = self.by_terms(expr)
            if terms is not None:
                parts = list(terms.values())
                self._known[expr] = parts[0] if len(parts) == 1 else added(parts)
        return self._known[expr]

    def by_terms(self, expr: sp.Expr) -> dict[sp.Expr, Concave] | None:
        """An expression as a sum of concave functions, less its constant."""
        found: dict[sp.Expr, Concave] = {}
        failed: list[sp.Expr] = []
        for group in self._groups(list(filter(self.space.involves, self.space.terms(expr)))):
            singly = None if self._sharp and len(group) > 1 else self._each(group)
            together = singly or self._together(group) or self._each(group)
            if together is None:
                failed += group
            found |= together or {}
        if not failed:
            return found or {sp.S.Zero: _CONSTANT}
        # Terms that are not concave alone may be so with the quadratic ones, or with all the rest.
        quadratic = [term for term in found if self._is_quadratic(term)]
        for partners in [], quadratic, list(found):
            whole = sp.Add(*failed, *partners)
            if (len(failed) > 1 or partners) and (result := self._by_hessian(whole)):
                return {t: c for t, c in found.items() if t not in partners} | {whole: result}
        return None

    def differential(self, expr: sp.Expr) -> sp.Expr:
        """The derivative along v."""
        if self.space.any_length:
            return self.space.derivative(expr, self.direction)
        slopes = partials(expr, self.space.symbols)
        return sp.Add(*(slope * self._steps[x] for x, slope in slopes.items()))

    def one_form(self, expr: sp.Expr) -> tuple[sp.Expr, sp.Symbol] | None:
        """The one linear form through which an expression depends on θ, and a coordinate in it.

        For a vector this is the entry itself. Side condition: no sum of θ stands in the expression.
        """
        if self.space.any_length:
            has_sum = any(map(self.space.involves, expr.atoms(Total)))
            return None if has_sum else (self.direction[0], self.space.coords[0])
        forms = set()
        for piece in self._affine_pieces(expr):
            slopes = partials(piece, self.space.symbols)
            first = min(slopes, key=sp.default_sort_key)
            # Side condition: the coordinate by which we will differentiate does move the form.
            if len(slopes) > 1 and not self.domain.keeps_its_sign(slopes[first]):
                return None
            ratios = {
                x: 1 if x == first else sp.cancel(s / slopes[first]) for x, s in slopes.items()
            }
            forms.add((sp.Add(*(ratio * self._steps[x] for x, ratio in ratios.items())), first))
        return forms.pop() if len(forms) == 1 else None

    def _groups(self, terms: list[sp.Expr]) -> list[list[sp.Expr]]:
        """Terms that are functions of the same form, or sums over single entries, go together."""
        groups: dict[object, list[sp.Expr]] = defaultdict(list)
        for term in terms:
            summand = self._summand(term)
            form = self.one_form(term if summand is None else summand)
            groups[(form, summand is None) if form else term].append(term)
        return list(groups.values())

    def _each(self, terms: list[sp.Expr]) -> dict[sp.Expr, Concave] | None:
        found: dict[sp.Expr, Concave] = {}
        for term in terms:
            if (result := self._term(term)) is None:
                return None
            # A term may come twice, and then counts twice.
            found[term] = added([found[term], result], result.rule) if term in found else result
        return found

    def _together(self, group: list[sp.Expr]) -> dict[sp.Expr, Concave] | None:
        if len(group) == 1:
            return None
        summands = list(map(self._summand, group))
        if None in summands:
            result = self._of_one_form(sp.Add(*group))
        else:
            result = self._summed(self._of_one_form(sp.Add(*summands)))
        return result and {sp.Add(*group): result}

    def _term(self, term: sp.Expr) -> Concave | None:
        if self.space.is_affine(term):
            return _AFFINE
        if (summand := self._summand(term)) is not None:
            return self._summed(self.concave(summand))
        rules = [self._logarithm, self._of_one_form, self._composition]
        if self._sharp:
            rules.insert(0, self._sharp_one_form)
        rules += [self._log_sum_exp, self._split_logarithm, self._exponential, self._by_hessian]
        return next(filter(None, (rule(term) for rule in rules)), None)

    def _summand(self, term: sp.Expr) -> sp.Expr | None:
        """f, if a term is the sum of f. Side condition: its weight is a scalar, so it moves in."""
        weight, part = self.space.split_off_constant(term)
        return weight * part.args[0] if isinstance(part, Total) and not varies(weight) else None

    @staticmethod
    def _summed(entry: Concave | None) -> Concave | None:
        """The sum of concave entries. Its budget is the sum of theirs."""
        if entry is None or entry is _AFFINE:
            return entry
        budget = None if entry.budget is None else total(entry.budget)
        return entry._replace(rule=f"a sum of entries, each {entry.rule}", budget=budget)

    def _logarithm(self, term: sp.Expr) -> Concave | None:
        """w·log u, where u is affine, a power mean, a determinant or concave."""
        weight, part = self.space.split_off_constant(term)
        if not isinstance(part, sp.log):
            return None
        (argument,) = part.args
        # (Σ c ℓ^r)^(1/r) is concave and homogeneous. Side conditions: r < 1, and w·r > 0.
        if (mean := self._power_sum(argument)) and self.domain.is_positive(weight * mean[0]):
            return self._homogeneous("the logarithm of a power mean", mean[1], weight * mean[0])
        if not self.domain.is_positive(weight):
            return None
        if self.space.is_affine(argument):
            return self._homogeneous("the logarithm of an affine function", [argument], weight)
        if (matrix := positive_matrix(argument, self.space, self.domain)) is not None:
            return self._homogeneous("a log-determinant", list(matrix), weight * matrix.rows)
        if self._sharp or (inner := self.concave(argument)) is None:
            return None
        flat = (*inner.flat, self.differential(argument))
        tight = (*inner.flat, flat[-1] - PROPORTION * argument)  # B/w = (Du·v/u)² + B_u(v)/u
        return Concave("the logarithm of a concave function", flat, weight, tight)

    def _homogeneous(self, rule: str, affine: list[sp.Expr], budget: sp.Expr) -> Concave:
        """A function that meets its budget only along v that changes each ℓ by λℓ."""
        flat = tuple(map(self.differential, affine))
        return Concave(rule, flat, budget, tuple(v - PROPORTION * x for v, x in zip(flat, affine)))

    def _power_sum(self, expr: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]] | None:
        """Read Σ c·ℓ^r, and return r and the ℓ. A constant term has ℓ = 1.

        Side conditions: c > 0, ℓ is affine and positive, and r < 1 is one scalar for all terms.
        """
        exponents, bases = set(), []
        for term in sp.Add.make_args(expr):
            summand = self._summand(term)
            weight, part = self.space.split_off_constant(term if summand is None else summand)
            base, exponent = part.as_base_exp()
            if exponent.is_Integer and self.domain.is_positive(-base):
                weight, base = weight * (-1) ** exponent, -base
            if not (
                self.space.is_affine(base) and all(map(self.domain.is_positive, (weight, base)))
            ):
                return None
            exponents |= set() if part == 1 else {exponent}
            bases.append(base)
        if len(exponents) != 1 or self.space.involves(order := exponents.pop()) or varies(order):
            return None
        return (order, bases) if self.domain.is_positive(1 - order) else None

    def _sharp_one_form(self, term: sp.Expr) -> Concave | None:
        """The exact budget, unless the term is a plain logarithm, whose rule says more."""
        part = self.space.split_off_constant(term)[1]
        is_plain = isinstance(part, sp.log) and self.space.is_affine(part.args[0])
        return None if is_plain else self._of_one_form(term)

    def _of_one_form(self, expr: sp.Expr) -> Concave | None:
        """h(ℓ) with ℓ linear. Side condition: h″ ≤ 0. Its budget is h′²/(−h″)."""
        if (found := self.one_form(expr)) is None:
            return None
        form, x = found
        first = derivative_by(expr, x)
        second = derivative_by(first, x)
        sign = self.domain.sign(second)
        if sign == NEGATIVE:
            rule = "a function of one linear form with a negative second derivative"
            return Concave(rule, (form,), self.domain.simplify(-(first**2) / second))
        weak = Concave("a function of one linear form whose second derivative is not positive")
        return weak if sign <= NONPOSITIVE else None

    def _composition(self, term: sp.Expr) -> Concave | None:
        """h(u), for which B(v) = −h″ (Du·v)² + |h′| B_u(v).

        Side conditions: h″ ≤ 0; and u is affine, or concave with h′ ≥ 0, or convex with h′ ≤ 0.
        """
        for inner, first, second in self._outer_functions(term):
            bend, slope = self.domain.sign(second), self.domain.sign(first)
            if not bend <= NONPOSITIVE:
                continue
            side = 1 if slope <= NONNEGATIVE else -1
            if self.space.is_affine(inner):
                known: Concave | None = _AFFINE
            else:
                is_monotone = slope <= NONNEGATIVE or slope <= NONPOSITIVE
                known = self.concave(side * inner) if is_monotone else None
            if known is None:
                continue
            flat = [
                *known.flat * (0 not in slope),
                *[self.differential(inner)] * (bend == NEGATIVE),
            ]
            budget = self.domain.simplify(-(first**2) / second) if bend == NEGATIVE else None
            if self._sharp and budget is not None and known.budget is not None and 0 not in slope:
                # (Du·v)² ≤ κ_u B_u(v) adds |h′|/κ_u to −h″.
                budget = first**2 * known.budget / (side * first - second * known.budget)
            return Concave(
                "a concave function of a concave, convex or affine one", tuple(flat), budget
            )
        return None

    def _outer_functions(self, term: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
        """Each u through which alone a term depends on θ, outermost first, with h′(u) and h″(u).

        Side condition: a vector u is not looked for inside sums, where it is many numbers, not one.
        """
        inner = self.space.split_off_constant(term)[1]
        while inner.args and not isinstance(inner, Total):
            inner = max(filter(self.space.involves, inner.args), key=size)
            symbol = sp.Dummy(real=True)
            outer = (
                substitute(term, inner, symbol) if varies(inner) else term.xreplace({inner: symbol})
            )
            if not self.space.involves(outer):
                first = derivative_by(outer, symbol)
                second = derivative_by(first, symbol)
                if second != 0:
                    yield inner, first.xreplace({symbol: inner}), second.xreplace({symbol: inner})

    def _log_sum_exp(self, term: sp.Expr) -> Concave | None:
        """−w·log Σ exp(u). Side conditions: w > 0, each term is positive, and each u is convex.

        By the terms' shares, B(v)/w is the variance of Du·v plus the mean of D²u(v, v).
        """
        weight, part = self.space.split_off_constant(-term)
        if not (isinstance(part, sp.log) and self.domain.is_positive(weight)):
            return None
        flat: list[sp.Expr] = []
        constant, exponents, is_summed = sp.S.Zero, [], []
        for piece in sp.Add.make_args(part.args[0]):
            summand = self._summand(piece)
            positive = piece if summand is None else summand
            if not self.domain.is_positive(positive):
                return None
            exponent = self.domain.algebra.normal(sp.log(positive, evaluate=False))
            if (convex := self.concave(-exponent)) is None:
                return None
            constant += 0 if self.space.involves(piece) else piece
            flat += convex.flat
            exponents.append(self.differential(exponent))
            is_summed.append(summand is not None)
        # The variance vanishes only if every Du·v equals that of one single term.
        single = [slope for slope, summed in zip(exponents, is_summed) if not summed]
        flat += [slope - min(single, key=size) for slope in exponents] if single else []
        # If a share p has Du = 0, the mean squared is at most (1 − p)/p times the variance.
        budget = weight * (part.args[0] - constant) / constant if constant != 0 else None
        return Concave("minus the logarithm of a sum of log-convex functions", tuple(flat), budget)

    def _split_logarithm(self, term: sp.Expr) -> Concave | None:
        """The logarithm of a product, by its factors."""
        weight, part = self.space.split_off_constant(term)
        if not isinstance(part, sp.log) or (normal := self.domain.algebra.normal(part)) == part:
            return None
        return self.concave(weight * normal)

    def _exponential(self, term: sp.Expr) -> Concave | None:
        """A product P = exp(u) > 0, such as a geometric mean. D²P = P (D²u + Du Duᵀ)."""
        weight, part = self.space.split_off_constant(term)
        is_product = part.is_Mul or part.is_Pow or isinstance(part, sp.exp)
        if not (is_product and self.domain.is_positive(part)):
            return None
        exponent = self.domain.algebra.normal(sp.log(part, evaluate=False))
        if self.domain.sign(weight) == NEGATIVE and (convex := self.concave(-exponent)):
            flat = (*convex.flat, self.differential(exponent))
            return Concave("minus a log-convex function", flat, -term)
        # Side conditions: w > 0, and u is concave with a budget κ ≤ 1.
        known = self.concave(exponent) if self.domain.is_positive(weight) else None
        if known is None or known.budget is None:
            return None
        rule, spare = "a product of concave functions, of degree at most 1", 1 - known.budget
        if self.domain.is_positive(spare):
            return Concave(rule, known.flat, term * known.budget / spare)
        if not self.domain.is_nonnegative(spare):
            return None
        if known.tight is None or not self.domain.is_positive(known.budget):
            return Concave(rule)
        rate = {PROPORTION: self.differential(exponent) / known.budget}
        return Concave(rule, tuple(form.xreplace(rate) for form in known.tight))

    def _by_hessian(self, expr: sp.Expr) -> Concave | None:
        """The Hessian itself, as a sum of squares or by its structure."""
        used = symbols_of(expr) & self.space.symbols
        is_small = len(used) <= _HESSIAN_COORDINATES and size(expr) <= _HESSIAN_SIZE
        if self.space.any_length or not (is_small or self._is_quadratic(expr)):
            return self._by_structure(expr, used)
        slopes = partials(expr, self.space.symbols)
        bends = {x: partials(-slope, self.space.symbols) for x, slope in slopes.items()}
        if (squares := sum_of_squares(bends, slopes, self.domain)) is None:
            weak = Concave("a function whose Hessian has principal minors of alternating signs")
            return weak if is_small and is_semidefinite(bends, self.domain) else None
        flat = (sp.Add(*(c * self._steps[x] for x, c in row.items())) for row in squares.rows)
        return Concave(
            "a function whose Hessian is minus a sum of squares", tuple(flat), squares.dual_length
        )

    def _by_structure(self, expr: sp.Expr, used: frozenset[sp.Symbol]) -> Concave | None:
        """Side condition: the expression is a scalar."""
        if varies(expr):
            return None
        own = Space(tuple(x for x in self.space.coords if x in used))
        structure = low_rank_structure(own, expr, sp.S.Zero, self.domain)
        if structure is None or not by_structure(structure, self.domain):
            return None
        rule = "a function whose Hessian is a diagonal plus a small term of low rank"
        return Concave(rule, tuple(self._steps[x] for x in own.coords))

    def _is_quadratic(self, expr: sp.Expr) -> bool:
        return self.space.is_affine(self.differential(expr))

    def _affine_pieces(self, expr: sp.Expr) -> Iterator[sp.Expr]:
        """The largest affine subexpressions that hold coordinates."""
        if not self.space.involves(expr):
            return
        if self.space.is_affine(expr):
            yield expr
            return
        arguments = list(expr.args)
        if expr.is_Add:
            linear = [term for term in arguments if self.space.is_affine(term)]
            arguments = [sp.Add(*linear), *(term for term in arguments if term not in linear)]
        for argument in arguments:
            yield from self._affine_pieces(argument)
