"""Exact proofs that a quadratic form is positive, and that linear forms span."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.linear_systems import Coefficients, pivots
from symgeo.symbolic.geometry.structure import Structure

Row = dict[sp.Symbol, sp.Expr]
"""A linear form, as those of its coefficients that are not zero."""

# The sums of principal minors of a larger matrix are too long for the sign search.
_MOST_FACTORS = 3


def by_pivots(matrix: Coefficients, domain: Domain) -> list[Step] | None:
    """A proof by Sylvester's criterion, or None."""
    found = []
    for pivot in pivots(matrix, domain):
        if not domain.is_positive(pivot):
            return None
        found.append(pivot)
    return [
        computed(
            "the ratios of successive leading minors of g are {}: positive on the domain.", found
        ),
        argued("Sylvester's criterion applies."),
    ]


def by_structure(form: Structure, domain: Domain) -> list[Step] | None:
    """A proof that g = D + UᵀCU is definite, or None.

    Side conditions: the diagonal D is positive, and so are all the sums of principal minors of
    the small matrix I + CUD⁻¹Uᵀ.
    """
    if not all(map(domain.is_positive, form.diagonal)):
        return None
    distinct = list(dict.fromkeys(form.diagonal))[:4]
    if all(entry == 0 for row in form.core for entry in row):
        return [computed("g is diagonal, with positive entries such as {}.", distinct)]
    rank = len(form.factors)
    if form.dense or rank > _MOST_FACTORS:
        return None
    coupling = sp.Matrix(form.coupling()).applyfunc(domain.algebra.factor)
    invariants = []
    for order in range(1, rank + 1):
        subsets = map(list, itertools.combinations(range(rank), order))
        minors = (coupling[subset, subset].det(method="laplace") for subset in subsets)
        invariants.append(domain.simplify(sp.Add(*minors)))
        if not domain.is_positive(invariants[-1]):
            return None
    return [
        computed(
            f"g = D + UᵀCU, where U has rank at most {rank} and D is diagonal, with positive "
            f"entries such as {{}}.",
            distinct,
        ),
        argued(
            "the eigenvalues of D⁻¹g are real. Those other than 1 belong to I + CUD⁻¹Uᵀ, and are "
            "positive if its sums of principal minors are."
        ),
        computed("these are {}: positive on the domain.", invariants),
    ]


class Squares(NamedTuple):
    """A form B that is at least a sum of positive multiples of the squares of `rows`.

    `dual_length` is the least κ with (covector·v)² ≤ κ B(v), if the rows span the covector.
    """

    rows: list[Row]
    dual_length: sp.Expr | None


def sum_of_squares(
    matrix: Mapping[sp.Symbol, Mapping[sp.Symbol, sp.Expr]],
    covector: Mapping[sp.Symbol, sp.Expr],
    domain: Domain,
) -> Squares | None:
    """Complete the squares of a symmetric matrix, or return None if it may not be semidefinite.

    Side conditions: each pivot is positive, and what is left at the end is diagonal and nowhere
    negative.
    """
    rest = {
        x: _reduced(row, domain) for x, row in sorted(matrix.items(), key=lambda item: str(item[0]))
    }
    slopes, rows, length = _reduced(covector, domain), [], sp.S.Zero
    while x := next(
        (x for x, row in rest.items() if domain.is_positive(row.get(x, sp.S.Zero))), None
    ):
        row = rest.pop(x)
        for y in row.keys() - {x}:
            rest[y] = _eliminated(rest[y], row, x, domain)
        length += slopes.get(x, 0) ** 2 / row[x]
        slopes = _eliminated(slopes, row, x, domain)
        rows.append(row)
    if all(y == x and domain.is_nonnegative(c) for x, row in rest.items() for y, c in row.items()):
        return Squares(rows, None if slopes else length)
    return None


def is_semidefinite(
    matrix: Mapping[sp.Symbol, Mapping[sp.Symbol, sp.Expr]], domain: Domain
) -> bool:
    """Side condition: no principal minor is negative anywhere. The leading ones are not enough."""
    subsets = (s for k in range(len(matrix)) for s in itertools.combinations(matrix, k + 1))
    minors = (sp.Matrix([[matrix[x].get(y, 0) for y in s] for x in s]) for s in subsets)
    return all(domain.is_nonnegative(minor.det(method="laplace")) for minor in minors)


def rank(rows: Iterable[Row], domain: Domain) -> int:
    """A lower bound on the rank at every point. Side condition: each pivot is nowhere zero."""
    echelon: dict[sp.Symbol, Row] = {}
    waiting, before = sorted((_reduced(row, domain) for row in rows), key=len), -1
    while waiting and len(echelon) > before:
        before, without_pivot = len(echelon), []
        for row in waiting:
            # A pivot's row has no earlier pivot in it, so one pass in order clears them all.
            for x in echelon if row.keys() & echelon.keys() else ():
                row = _eliminated(row, echelon[x], x, domain)
            pivot = next((x for x in sorted(row, key=str) if 0 not in domain.sign(row[x])), None)
            if pivot is None:
                without_pivot += [row] if row else []
            else:
                echelon[pivot] = row
        waiting = without_pivot
    return len(echelon)


def _reduced(row: Mapping[sp.Symbol, sp.Expr], domain: Domain) -> Row:
    return {x: value for x, c in row.items() if (value := domain.algebra.factor(c)) != 0}


def _eliminated(row: Row, pivot_row: Row, pivot: sp.Symbol, domain: Domain) -> Row:
    """A row less the multiple of another that removes one coefficient."""
    if pivot not in row:
        return row
    ratio = row[pivot] / pivot_row[pivot]
    changed = {x: row.get(x, 0) - ratio * c for x, c in pivot_row.items() if x != pivot}
    return {x: c for x, c in row.items() if x not in pivot_row} | _reduced(changed, domain)
