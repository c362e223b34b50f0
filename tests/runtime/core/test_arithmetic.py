from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from symgeo.runtime.core import special
from symgeo.runtime.core.echelon import echelon
from symgeo.runtime.core.exact_sums import sum_of_products
from symgeo.runtime.core.linear import solve_positive
from symgeo.runtime.core.local import Local
from tests.oracle import mp


def test_sums_of_products_survive_cancellation(rng):
    left, right = rng.normal(size=(2, 5, 40)) * 10 ** rng.uniform(-6, 9, (2, 5, 40))
    rounded = (left * right).sum(axis=0)
    exact = [
        float(sum(Fraction(a) * Fraction(b) for a, b in zip(u, v)) - Fraction(total))
        for u, v, total in zip(left.T, right.T, rounded)
    ]
    assert_allclose(sum_of_products(left, right, -rounded), exact, rtol=1e-14)


def test_elimination_pivots_on_the_heaviest_columns(rng):
    matrix, weights = rng.normal(size=(2, 4, 3)), np.array([[1.0], [1e9], [1.0], [1e5]])
    reduced = echelon(matrix, weights)
    assert_allclose(reduced.pivots.sum(axis=0).T, [[0, 1, 0, 1]] * 3)
    assert_allclose(np.einsum("abn,bin->ain", reduced.mixing, matrix), reduced.rows, atol=1e-12)
    assert (np.einsum("ain,bin->nab", reduced.rows, reduced.pivots) == np.eye(2)).all()


def test_a_dependent_row_has_no_pivot():
    row = np.array([0.1, 0.7, 0.3])
    reduced = echelon(np.array([row, 3 * row])[..., None], np.ones((3, 1)))
    assert not reduced.rows[1].any()
    assert not reduced.pivots[1].any()


def test_low_rank_form_against_the_dense_metric(rng):
    factors, diagonal = rng.normal(size=(2, 5, 1)), rng.uniform(1, 2, (5, 1))
    core, vector = np.array([[0.5, 0.1], [0.1, -0.02]])[..., None], rng.normal(size=(5, 1))
    near = Local(np.zeros(1), np.zeros(1), diagonal, factors, np.ones((2, 1)), core)
    metric = np.diag(diagonal[:, 0]) + factors[..., 0].T @ core[..., 0] @ factors[..., 0]
    assert_allclose(near.lower(vector), metric @ vector)
    assert_allclose(near.solve(vector), np.linalg.solve(metric, vector))
    assert_allclose(solve_positive(near.restrict(np.eye(5))[1], vector), near.solve(vector))


@pytest.mark.parametrize("x", [1e-12, -1e-5, 0.2, -0.24, 0.26, 30.0])
def test_remainders_against_mpmath(x):
    given, exact = np.array([x]), mp.mpf(x)
    assert_allclose(
        special.log_remainder(given, np.log1p(given)), float(mp.log1p(exact) - x), 1e-14
    )
    remainder = special.exp_remainder(given, np.ones(1), np.exp(given))
    assert_allclose(remainder, float(mp.expm1(exact) - x), 1e-14)
