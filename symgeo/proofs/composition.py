"""Concavity of a sum, from rules for its terms.

A concave term f has a *budget* κ if (Df·v)² ≤ κ·(−D²f)(v, v) for all v. By Cauchy–Schwarz, budgets
add, so g ≥ (1 − αΣκ)(−D²φ). It is definite if the terms between them curve in every direction.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.linear import pivots
from symgeo.symbolic.positivity import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO
from symgeo.symbolic.potential import Potential
from symgeo.symbolic.rewriting import distribute
from symgeo.symbolic.vectors import Total, total, varies


class _Term(NamedTuple):
    budget: sp.Expr | None  # None if there is no finite one
    forms: list[sp.Expr]  # affine functions; the term curves wherever one of them changes
    rule: str
    homogeneous: bool = False  # whether it meets its budget only if all forms grow in proportion


def by_composition(potential: Potential) -> list[Step] | None:
    """A proof that g is positive definite, or None."""
    # The normal form splits the logarithm of a ratio, whose halves need not be concave.
    normal = potential.domain.algebra.normal(potential.phi)
    return _by_terms(potential, normal, False) or _by_terms(potential, potential.phi, True)


def _by_terms(potential: Potential, phi: sp.Expr, constant_budgets: bool) -> list[Step] | None:
    domain, rules = potential.domain, _Rules(potential)
    parts = distribute(phi, lambda e: e.has(*potential.coords))
    terms = {}
    for part, weight in parts.items():
        if part != 1:
            term = rules.logarithms(weight, part) if constant_budgets else None
            if (term := term or rules.classify(weight, part)) is None:
                return None
            terms[weight * part] = term
    forms = [form for term in terms.values() for form in term.forms]
    steps = [
        argued(
            f"{{}} is concave, being {term.rule}"
            + (", with budget {}." if term.budget is not None else "."),
            expr,
            *[term.budget] * (term.budget is not None),
        )
        for expr, term in itertools.islice(terms.items(), 8)
    ]
    spanning = computed("the affine functions in which the terms curve span all directions.")
    if domain.sign(potential.alpha) <= NONPOSITIVE:
        conclusion = argued("since α ≤ 0, g is at least −D²φ, which is positive definite.")
        return [*steps, spanning, conclusion] if rules.span(forms, with_constant=False) else None
    budgets = [term.budget for term in terms.values()]
    if None in budgets:
        return None
    slack = 1 - potential.alpha * sp.Add(*budgets)
    steps.append(
        argued("a budget κ bounds (Df·v)² by −κ D²f(v, v). Budgets add, so g ≥ −(1 − αΣκ) D²φ.")
    )
    sign = domain.sign(slack)
    if sign == POSITIVE and rules.span(forms, with_constant=False):
        return [
            *steps,
            computed("1 − αΣκ is {}, which is positive.", domain.simplify(slack)),
            spanning,
        ]
    if (
        sign <= NONNEGATIVE
        and all(t.homogeneous for t in terms.values())
        and rules.span(forms, with_constant=True)
    ):
        return [
            *steps,
            computed("1 − αΣκ is {}, which is not negative.", domain.simplify(slack)),
            argued("so g(v, v) = 0 only if v changes all the affine functions in one proportion."),
            computed("with their constants they have rank d + 1, so then v = 0."),
        ]
    return None


class _Rules:
    def __init__(self, potential: Potential) -> None:
        self._space, self._domain, self._coords = (
            potential.space,
            potential.domain,
            potential.coords,
        )

    def classify(self, weight: sp.Expr, part: sp.Expr) -> _Term | None:
        if self._is_affine(part):
            return _Term(None, [], "affine")
        if isinstance(part, sp.log) and (term := self._logarithm(weight, part.args[0])):
            return term
        if term := self._of_one_form(weight * part):
            return term
        if (forms := self._concave(weight * part)) is not None:
            return _Term(None, forms, "built from concave functions")
        return None

    def logarithms(self, weight: sp.Expr, part: sp.Expr) -> _Term | None:
        """The total of log f over the entries, with f″ < 0. Each entry's budget is its weight."""
        if not (isinstance(part, Total) and isinstance(entry := part.args[0], sp.log)):
            return None
        x = self._coords[0]
        if entry.has(Total) or not self._domain.is_positive(weight):
            return None
        if self._domain.sign(entry.args[0].diff(x, 2)) != NEGATIVE:
            return None
        return _Term(total(weight), [x], "a sum of logarithms of a strictly concave function")

    def span(self, forms: list[sp.Expr], with_constant: bool) -> bool:
        """Whether only the zero vector leaves all the forms unchanged."""
        if self._space.any_length:
            entrywise = [f for f in forms if varies(f) and not f.has(Total)]
            slopes = (self._domain.sign(form.diff(self._coords[0])) for form in entrywise)
            return any(s in (POSITIVE, NEGATIVE) for s in slopes) and (
                not with_constant or 1 in forms
            )
        origin = dict.fromkeys(self._coords, 0)
        rows = [[*self._space.gradient(f), *[f.xreplace(origin)] * with_constant] for f in forms]
        matrix = sp.Matrix(rows)
        if not matrix.free_symbols:
            return bool(rows) and matrix.rank() == matrix.cols
        return all(
            map(self._domain.is_positive, pivots((matrix.T * matrix).tolist(), self._domain))
        )

    def _is_affine(self, expr: sp.Expr) -> bool:
        direction = self._space.vector("<v>")
        return not self._space.derivative(expr, direction).has(*self._coords)

    def _logarithm(self, weight: sp.Expr, argument: sp.Expr) -> _Term | None:
        if (mean := self._power_sum(argument)) and self._domain.is_positive(weight * mean[0]):
            return _Term(
                weight * mean[0], mean[1], "the logarithm of a power mean", homogeneous=True
            )
        if not self._domain.is_positive(weight):
            return None
        if self._is_affine(argument):
            return _Term(
                weight, [argument], "the logarithm of an affine function", homogeneous=True
            )
        if (matrix := self._positive_matrix(argument)) is not None:
            return _Term(weight * matrix.rows, list(matrix), "a log-determinant", homogeneous=True)
        if (forms := self._concave(argument)) is not None:
            return _Term(weight, forms, "the logarithm of a concave function")
        return None

    def _power_sum(self, expr: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]] | None:
        """Read Σ c·ℓ^r, with c > 0, ℓ affine and one r < 1. Return r and the ℓ."""
        exponents, forms = set(), []
        for term in sp.Add.make_args(expr):
            weight, part = term.as_independent(*self._coords, as_Add=False)
            if isinstance(part, Total):
                inner, part = part.args[0].as_independent(*self._coords, as_Add=False)
                weight *= inner
            base, exponent = part.as_base_exp()
            if not (
                self._is_affine(base)
                and self._domain.is_positive(weight)
                and self._domain.is_positive(base)
            ):
                return None
            exponents |= set() if part == 1 else {exponent}
            forms.append(base)
        if len(exponents) != 1 or (order := exponents.pop()).has(*self._coords):
            return None
        return (order, forms) if self._domain.is_positive(1 - order) else None

    def _of_one_form(self, term: sp.Expr) -> _Term | None:
        """f(ℓ) with ℓ affine and f″ < 0, or the total of such a function of each entry."""
        weight, part = term.as_independent(*self._coords, as_Add=False)
        if self._space.any_length and isinstance(part, Total) and not part.args[0].has(Total):
            entry, x = weight * part.args[0], self._coords[0]
            first, second, form = entry.diff(x), entry.diff(x, 2), x
        else:
            form = next(
                (
                    e
                    for e in sp.preorder_traversal(part)
                    if e.has(*self._coords) and self._is_affine(e)
                ),
                None,
            )
            symbol = sp.Dummy(real=True)
            if form is None or (function := term.xreplace({form: symbol})).has(*self._coords):
                return None
            first, second = (function.diff(symbol, k).xreplace({symbol: form}) for k in (1, 2))
        if (sign := self._domain.sign(second)) != NEGATIVE:
            weak = _Term(
                None, [], "a function of one affine form whose second derivative is not positive"
            )
            return weak if sign <= NONPOSITIVE else None
        budget = self._domain.simplify(-(first**2) / second)
        budget = total(budget) if varies(form) else budget
        return _Term(
            budget, [form], "a function of one affine form with a negative second derivative"
        )

    def _concave(self, expr: sp.Expr) -> list[sp.Expr] | None:
        """The forms in which a concave expression curves strictly, or None if it may not be
        concave.
        """
        forms: list[sp.Expr] = []
        for term in sp.Add.make_args(expr):
            weight, part = term.as_independent(*self._coords, as_Add=False)
            if self._is_affine(term):
                continue
            if found := self._of_one_form(term):
                forms += found.forms
            elif not (self._is_mean(weight, part) or self._has_concave_hessian(term)):
                return None
        return forms

    def _is_mean(self, weight: sp.Expr, part: sp.Expr) -> bool:
        """A positive multiple of a power mean or geometric mean, to a power of at most 1."""
        degree = sp.S.Zero
        for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(part)):
            if mean := self._power_sum(base):
                exponent *= mean[0]
            elif not (self._is_affine(base) and self._domain.is_positive(base)):
                return False
            if exponent.has(*self._coords) or not self._domain.is_positive(exponent):
                return False
            degree += exponent
        return self._domain.is_positive(weight) and self._domain.sign(1 - degree) <= NONNEGATIVE

    def _has_concave_hessian(self, term: sp.Expr) -> bool:
        used = [x for x in self._coords if term.has(x)]
        if self._space.any_length or len(used) > 3:
            return False
        hessian = -sp.hessian(term, used)
        subsets = (
            s for k in range(len(used)) for s in itertools.combinations(range(len(used)), k + 1)
        )
        return all(
            self._domain.sign(hessian[s, s].det()) <= NONNEGATIVE for s in map(list, subsets)
        )

    def _positive_matrix(self, polynomial: sp.Expr) -> sp.Matrix | None:
        """The symmetric matrix of coordinates with this determinant, if it is definite on the
        domain.
        """
        used = [x for x in self._coords if polynomial.has(x)]
        if self._space.any_length or not polynomial.is_polynomial(*used):
            return None
        expanded = sp.Poly(polynomial, *used)
        diagonal = [x for x in used if expanded.degree(x) == 1]
        if not 2 <= len(diagonal) <= 5 or len(used) > len(diagonal) * (len(diagonal) + 1) // 2:
            return None
        matrix = sp.diag(*diagonal)
        for (i, a), (j, b) in itertools.combinations(enumerate(diagonal), 2):
            for y in used:
                if expanded.coeff_monomial(sp.Mul(*diagonal) / (a * b) * y**2) == -1:
                    matrix[i, j] = matrix[j, i] = y
        if self._domain.sign(matrix.det(method="laplace") - polynomial) != ZERO:
            return None
        for order in itertools.islice(itertools.permutations(range(matrix.rows)), 24):
            minors = (matrix[list(order[:k]), list(order[:k])] for k in range(1, matrix.rows))
            if all(self._domain.is_positive(minor.det(method="laplace")) for minor in minors):
                return matrix
        return None
