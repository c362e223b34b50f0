"""One cell that is many orders of magnitude from the rest."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import symgeo as sg


def with_cell(value):
    """Two factors and noise in 60 rows and 4 columns, with one cell replaced unless it is None."""
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 4)) * 0.5 + rng.normal(size=(60, 4)) * 0.2
    X = np.exp(logs + 3)
    X[7, 2] = value or X[7, 2]
    return X


def fitted_counting_steps(name, k, X):
    kind = sg.CompositionalPCA if name in ("dirichlet", "renyi", "categorical") else sg.PCA
    steps = []
    model = kind(k, geometry=name, backend="numpy").fit(
        X, callback=lambda *step: steps.append(step)
    )
    return model, len(steps)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize(
    "name", ["dirichlet", "renyi", "categorical", "poisson", "gamma", "gaussian"]
)
def test_a_gross_cell_takes_the_usual_work_and_convergence_is_true(name, k):
    _, usual = fitted_counting_steps(name, k, with_cell(None))
    for cell in 1e9, 1e15, 9.97e36, 1e-30:
        model, steps = fitted_counting_steps(name, k, X := with_cell(cell))
        assert steps <= 4 * usual
        assert model.loss_ < model.null_loss_
        if model.converged_:
            assert model.divergence(X).sum() == pytest.approx(model.loss_, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "k", "cell", "loss"),
    [
        ("dirichlet", 1, 1e9, 3.1410684),
        ("dirichlet", 2, 1e9, 0.21962498),
        ("dirichlet", 1, 1e-30, 5.8080192),
        ("gamma", 1, 9.97e36, 17.858211),
        ("gamma", 1, 1e-30, 27.635831),
        ("poisson", 2, 1e15, 75.128386),
    ],
)
def test_the_flat_reaches_a_gross_cell(name, k, cell, loss):
    model, _ = fitted_counting_steps(name, k, with_cell(cell))
    assert model.converged_
    assert model.loss_ <= loss * (1 + 1e-6)


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("name", ["poisson", "gaussian"])
def test_a_fit_that_rounding_hides_has_not_converged(name, k):
    with pytest.warns(ConvergenceWarning, match="float64"):
        model, _ = fitted_counting_steps(name, k, with_cell(1e37))
    assert not model.converged_
