"""Small linear systems over expressions, simplified at each step so that entries stay short."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symgeo.errors import HypothesisError, TooLongError
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.vectors import Vector
from symgeo.symbolic.domains.domain import Domain

Coefficients = Sequence[Sequence[sp.Expr]]

MAX_ENTRY_SIZE = 3000


def pivots(matrix: Coefficients, domain: Domain) -> Iterator[sp.Expr]:
    """The ratios of successive leading minors: all positive just when a form is definite."""
    rows = [list(map(domain.algebra.factor, row)) for row in matrix]
    for k in range(len(rows)):
        yield rows[k][k]
        if rows[k][k] == 0:
            return
        _eliminate(rows, k, range(k + 1, len(rows)), domain)


def solve_columns(matrix: Coefficients, columns: Coefficients, domain: Domain) -> list[Vector]:
    """Solve matrix·x = column for each column."""
    count = len(matrix)
    rows = [list(map(domain.algebra.factor, [*row, *rest])) for row, *rest in zip(matrix, *columns)]
    for k in range(count):
        pivot = next((i for i in range(k, count) if rows[i][k] != 0), None)
        if pivot is None:
            raise HypothesisError("the metric is singular everywhere, so it has no inverse")
        rows[k], rows[pivot] = rows[pivot], rows[k]
        _eliminate(rows, k, [i for i in range(count) if i != k], domain)
    return [
        tuple(domain.algebra.factor(row[count + c] / row[k]) for k, row in enumerate(rows))
        for c in range(len(columns))
    ]


def solve_linear(matrix: Coefficients, right: Vector, domain: Domain) -> Vector:
    """Solve matrix·x = right."""
    return solve_columns(matrix, [right], domain)[0]


def _eliminate(rows: list[list[sp.Expr]], k: int, targets: Sequence[int], domain: Domain) -> None:
    for i in targets:
        if rows[i][k] != 0:
            ratio = domain.algebra.factor(rows[i][k] / rows[k][k])
            rows[i] = [domain.algebra.factor(a - ratio * b) for a, b in zip(rows[i], rows[k])]
            if max(map(size, rows[i])) > MAX_ENTRY_SIZE:
                raise TooLongError(
                    "the inverse of this metric is too long to write out; the compiled module "
                    "computes what depends on it numerically"
                )
