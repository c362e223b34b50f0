"""Recognising a polynomial as the determinant of a positive definite matrix of coordinates."""

from __future__ import annotations

import itertools

import sympy as sp

from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Space
from symgeo.symbolic.domains.domain import Domain

_LARGEST = 5
_ORDERS_TRIED = 24


def positive_matrix(polynomial: sp.Expr, space: Space, domain: Domain) -> sp.Matrix | None:
    """A symmetric matrix that is definite wherever this polynomial is positive in the domain.

    Side conditions: its determinant is the polynomial, and in some order of the rows all the
    smaller leading minors are positive.
    """
    used = sorted(symbols_of(polynomial) & space.symbols, key=str)
    is_small = len(used) <= _LARGEST * (_LARGEST + 1) // 2
    if space.any_length or not (is_small and _is_plain_polynomial(polynomial)):
        return None
    expanded = sp.Poly(polynomial, *used)
    diagonal = [x for x in used if expanded.degree(x) == 1]
    if not 2 <= len(diagonal) <= _LARGEST:
        return None
    matrix = sp.diag(*diagonal)
    for (i, a), (j, b) in itertools.combinations(enumerate(diagonal), 2):
        for y in used:
            if expanded.coeff_monomial(sp.Mul(*diagonal) / (a * b) * y**2) == -1:
                matrix[i, j] = matrix[j, i] = y
    if not domain.algebra.is_zero(matrix.det(method="laplace") - polynomial):
        return None
    for order in itertools.islice(itertools.permutations(range(matrix.rows)), _ORDERS_TRIED):
        minors = (matrix[list(order[:k]), list(order[:k])] for k in range(1, matrix.rows))
        if all(domain.is_positive(minor.det(method="laplace")) for minor in minors):
            return matrix
    return None


def _is_plain_polynomial(expr: sp.Expr) -> bool:
    """A determinant has no power above a square, which also keeps its expansion short."""
    if expr.is_Pow:
        return expr.exp == 2 and expr.base.is_Symbol
    return expr.is_Atom or (
        (expr.is_Add or expr.is_Mul) and all(map(_is_plain_polynomial, expr.args))
    )
