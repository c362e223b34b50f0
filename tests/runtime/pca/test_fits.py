"""Fits made by a generated module, with no estimator."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from tests.analysis.samples import FIRMS
from tests.oracle import geometry

VALUES = FIRMS.to_numpy()[:8, :3]
MASKED = np.ma.array(VALUES, mask=np.arange(24).reshape(8, 3) == 2)


def test_a_module_refuses_masked_cells():
    module = sg.catalog.by_name("gaussian").compile("numpy")
    for call in module.to_dual, lambda rows: module.fit_pca(rows, 1):
        with pytest.raises(sg.DomainError, match="masked"):
            call(MASKED)


def test_a_module_starts_alike_from_any_order(rng):
    module, X = sg.catalog.by_name("gamma").compile("numpy"), rng.gamma(1, size=(30, 5))
    first, second = (module.fit_pca(Y, 2, max_iter=2) for Y in (X, X[::-1, ::-1]))
    assert first.loss == pytest.approx(second.loss, rel=1e-6)


def test_a_fit_that_is_grown_from_a_smaller_one_is_no_worse(rng):
    module, X = sg.catalog.by_name("gamma").compile("numpy"), rng.gamma(0.3, size=(30, 5))
    smaller = module.fit_pca(X, 2)
    grown = module.fit_pca(X, 3, start=[smaller.origin, *smaller.basis], max_iter=1)
    assert grown.loss <= smaller.loss


def test_the_loss_never_rises():
    history = geometry("dirichlet").compile().fit_pca(FIRMS, 3, n_init=1).history
    assert len(history) > 5
    assert np.diff(history).max() < 1e-12


def test_scores_are_linear_where_theta_has_no_walls(rng):
    sphere = sg.catalog.by_name("sphere").compile("numpy")
    fit = sphere.fit_pca(sphere.to_dual(rng.normal(size=(20, 3)) / 4 + 0.5), 2, n_init=1)
    assert_allclose(fit.scores, fit.coordinates, atol=1e-12)
