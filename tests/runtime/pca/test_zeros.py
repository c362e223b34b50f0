"""Lifting rows off the boundary of the domain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from symgeo.runtime.pca.zeros import (
    Lift,
    ZeroScale,
    least_value,
    lifted_rows,
    plan_lift,
    with_curved_rows,
)
from tests.runtime.pca.sides import side_of


@pytest.fixture(autouse=True)
def quietly():
    """As in a fit, where NaN is how a point outside the domain shows."""
    with np.errstate(all="ignore"):
        yield


def lifted(name, rows):
    rows = np.array(rows, float)
    data = side_of(name, rows.shape[1], dual=True)
    scale = ZeroScale(rows.mean(axis=0), least_value(data, rows))
    result = lifted_rows(rows, plan_lift(data, rows, scale))
    assert data.inside(result).all()
    return result


def test_a_zero_goes_far_below_the_least_value_and_its_columns_mean():
    result = lifted("poisson", [[0, 0, 7], [20, 0, 2], [10, 3, 5]])
    assert_allclose(result, [[2e-3, 1e-3, 7], [20, 1e-3, 2], [10, 3, 5]], rtol=1e-15)


def test_a_column_of_zeros_is_lifted_least():
    assert_allclose(lifted("poisson", [[0, 4], [0, 2]]), [[2e-6, 4], [2e-6, 2]])


def test_both_ends_of_a_range_are_lifted():
    assert_allclose(lifted("bernoulli", [[0, 1], [1, 0]]), [[5e-4, 0.9995], [0.9995, 5e-4]])


def test_the_remainder_of_shares_is_lifted_and_ratios_are_kept():
    result = lifted("categorical", [[0.25, 0.75], [0.2, 0.3]])
    assert 0 < 1 - result[0].sum() < 1e-3
    assert_allclose(result[0, 1] / result[0, 0], 3.0)
    assert_allclose(result[1], [0.2, 0.3])


def test_a_row_with_no_cell_at_fault_moves_toward_the_mean():
    rows, mean = np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([2.0, 3.0])
    lift = with_curved_rows(side_of("poisson", 2, True), Lift([], False), np.array([1]), mean)
    assert_allclose(lifted_rows(rows, lift) - rows, [[0, 0], [-1e-6, -1e-6]], rtol=1e-8)
    assert_array_equal(rows, [[1, 2], [3, 4]])
