"""Small linear algebra, with one problem for each point along the last axis."""

from symgeo.runtime.core.arrays import Array, epsilon, maximum, namespace, tiny

# A pivot below this many roundings of its diagonal entry is only what cancellation has left.
_LEAST_PIVOT_ROUNDINGS = 50.0


def times(matrix: Array, vector: Array) -> Array:
    """matrix·vector, for shapes (a, b, n) and (b, n)."""
    return (matrix * vector).sum(axis=1)


def combine(weights: Array, vectors: Array) -> Array:
    """Σ weights[a]·vectors[a], for shapes (a, n) and (a, d, n)."""
    if len(weights) == 1:
        return weights[0] * vectors[0]
    return namespace(weights, vectors).einsum("an,ain->in", weights, vectors)


def matrix_product(left: Array, right: Array) -> Array:
    if len(right) == 1:
        return left[:, 0, None] * right
    return namespace(left, right).einsum("abn,bcn->acn", left, right)


def positive_pivot(entry: Array, diagonal: Array) -> Array:
    """Keep a pivot positive, so that a step descends even if the matrix is nearly singular."""
    return maximum(
        abs(entry), _LEAST_PIVOT_ROUNDINGS * epsilon(entry) * abs(diagonal) + tiny(entry)
    )


def solve_positive(matrix: Array, right: Array) -> Array:
    """Solve a symmetric positive system, with shapes (k, k, n) and (k, n)."""
    solution, _ = solve_with_pivots(matrix, right)
    return solution


def solve_with_pivots(matrix: Array, right: Array) -> tuple[Array, list[Array]]:
    """The same, and the pivots of the elimination."""
    xp, diagonal = namespace(matrix, right), [matrix[a, a] for a in range(len(right))]
    eliminated, pivots = [], []
    for entry in diagonal:
        pivots.append(positive_pivot(matrix[0, 0], entry))
        inverse = 1.0 / pivots[-1]
        ratios = matrix[0, 1:] * inverse
        eliminated.append((ratios, right[:1] * inverse))
        right = right[1:] - ratios * right[0]
        matrix = matrix[1:, 1:] - ratios[:, None] * matrix[0, 1:]
    for ratios, first in reversed(eliminated):
        right = xp.concatenate([first - (ratios * right).sum(axis=0), right])
    return right, pivots
