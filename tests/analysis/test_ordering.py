"""A fit does not depend on the order of the table."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symgeo as sg


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["dirichlet", "renyi", "bernoulli"])
def test_the_order_of_rows_and_columns_changes_nothing(name, rng):
    X = rng.dirichlet([0.2] * 8, 40)
    X = X > 0.05 if name == "bernoulli" else X
    rows, columns = rng.permutation(40), rng.permutation(8)
    kind = sg.PCA if name == "bernoulli" else sg.CompositionalPCA
    first, second = (kind(geometry=name, n_init=3, max_iter=25) for _ in range(2))
    scores = first.fit_transform(X)
    assert_array_equal(second.fit_transform(X[rows][:, columns]), scores[rows])
    assert first.loss_ == second.loss_
    assert_allclose(second.components_, first.components_[:, columns], atol=1e-9)
