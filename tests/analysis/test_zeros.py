"""Zeros are lifted or replaced, and no other value moves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import kl_div

import symgeo as sg
from tests.analysis.samples import SPARSE


@pytest.mark.parametrize("name", ["renyi", "categorical", "poisson", "bernoulli"])
def test_mostly_zeros(name, rng):
    X = (rng.random((60, 25)) < 0.05) * 1.0
    X[np.arange(60), rng.integers(0, 4, 60)], X[:, -1] = 1, 0
    kind = sg.CompositionalPCA if name in ("renyi", "categorical") else sg.PCA
    model = kind(1, geometry=name, n_init=1)
    scores = model.fit_transform(sparse.csr_array(X))
    assert model.converged_
    assert 0 < model.explained_divergence_ < 1
    assert_allclose(model.transform(X), scores, atol=1e-7)


def test_a_zero_is_replaced_below_the_least_value():
    X = np.array([[0.001, 0.499, 0.5], [0, 0.3, 0.7], [0.2, 0.2, 0.6]])
    model = sg.CompositionalPCA(2, zeros="replace")
    restored = model.inverse_transform(model.fit_transform(X))[1]
    assert 0 < restored[0] < 0.001
    assert model.replacements_[0] == pytest.approx(0.00065)
    assert restored[1] / restored[2] == pytest.approx(3 / 7)


def test_the_divergence_of_a_row_with_zeros_is_that_of_the_row_as_given(rng):
    counts = rng.poisson(rng.gamma(2, 2, (30, 1)) * [1, 3, 0.4, 8]).astype(float)
    counts = counts[counts.any(axis=1)]
    model = sg.PCA(1, geometry="poisson").fit(counts)
    fitted = model.inverse_transform(model.transform(counts))
    expected = kl_div(counts, fitted).sum(axis=1)
    assert (counts == 0).any()
    assert model.divergences_ == pytest.approx(expected, rel=1e-7, abs=1e-10)
    assert model.loss_ == pytest.approx(expected.sum(), rel=1e-7)


def restored(model, X):
    return model.inverse_transform(model.fit_transform(X))


def test_small_counts_beside_a_zero_come_back():
    X = np.array([[1e3, 5, 200], [3, 0, 300], [2e6, 4, 100], [1.5e6, 9, 0], [0, 8, 150]])
    model = sg.PCA(3, geometry="poisson")
    fitted = restored(model, X)
    assert_allclose(fitted[X > 0], X[X > 0], rtol=1e-9)
    assert fitted[X == 0].max() < 0.01
    assert model.divergences_.max() < 0.01


@pytest.mark.parametrize("name", ["renyi", "categorical"])
def test_the_ratios_of_observed_parts_come_back(name):
    """The first column is the largest, so it is the one that η leaves out, and it has zeros."""
    X = SPARSE * [3, 1, 1, 1]
    fitted = restored(sg.CompositionalPCA(3, geometry=name), X)
    counts = fitted * X[:, -1:] / fitted[:, -1:]
    assert_allclose(counts[X > 0], X[X > 0], rtol=1e-7)
    assert fitted[X == 0].max() < 0.002 * fitted[X > 0].min()


def test_both_ends_of_a_range_are_lifted_and_nothing_between():
    X = np.array([[0, 0.3], [1, 0.001], [0.5, 1], [0.2, 0.9]])
    fitted, between = restored(sg.PCA(2, geometry="bernoulli"), X), X % 1 > 0
    assert_allclose(fitted[between], X[between], rtol=1e-9)
    assert_allclose(fitted, X, atol=2e-6)


def test_a_zero_in_a_new_row_is_lifted_as_little():
    model = sg.PCA(2, geometry="poisson").fit([[1e6, 2], [3e6, 5], [4, 9e5]])
    assert_allclose(model.inverse_transform(model.transform([[0, 3]])), [[0, 3]], atol=0.01)


def test_a_zero_count_is_replaced_by_less_than_one_count():
    model = sg.CompositionalPCA(3, zeros="replace")
    fitted = restored(model, SPARSE)
    assert_allclose(fitted * SPARSE[:, -1:] / fitted[:, -1:], np.maximum(SPARSE, 0.65))
    assert model.n_zeros_replaced_ == 5
    # Given as shares, the same rows must not have 0.65 of the whole put in.
    from_shares = model.inverse_transform(model.transform(SPARSE / SPARSE.sum(1, keepdims=True)))
    assert_allclose(from_shares[0], fitted[0])


def test_replaced_measurements_do_not_depend_on_the_unit_of_a_part(rng):
    X = rng.lognormal(size=(30, 5)) * (rng.random((30, 5)) > 0.15)
    first, second = (
        sg.CompositionalPCA(zeros="replace").fit(table) for table in (X, X * [1, 1e3, 1, 1e-4, 1])
    )
    assert first.loss_ == pytest.approx(second.loss_, rel=1e-9)
    assert_allclose(first.replacements_, 0.65 * np.where(X > 0, X, np.inf).min(axis=0))


@pytest.mark.parametrize("parts", [2, 335, 1201])
def test_zeros_in_every_part_of_a_wide_table(parts, rng):
    X = rng.poisson(0.7, (12, parts)) * 3.0
    X[:2, :2], X[2:, 0] = [[0, 5], [5, 0]], 900
    model = sg.CompositionalPCA(1, geometry="renyi", n_init=1, tol=1e-4).fit(X)
    assert 0 < model.explained_divergence_ <= 1


def test_rows_on_a_curved_wall_are_fitted():
    hemisphere = sg.Geometry("-sqrt(1 + sum(theta^2))", alpha=0)
    X = np.array([[0.6, 0.8], [0.1, 0.2], [-0.3, 0.1], [0.0, -1.0]])
    assert_allclose(restored(sg.PCA(2, geometry=hemisphere), X), X, atol=2e-4)
