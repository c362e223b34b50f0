"""The noise model of compositions."""

import numpy as np
import pytest
from scipy import stats

import symgeo as sg


def test_the_perturbation_model(rng):
    centres = 1 / (1 + rng.uniform(-0.9, 0.9, (400, 1)) * np.linspace(-1, 1, 6))
    errors = []
    for sigma in 1e-2, 1e-3, 1e-4:
        X = sg.DirichletPerturbation(sigma).sample(centres, rng)
        model = sg.CompositionalPCA(1, n_init=1)
        fitted = model.inverse_transform(model.fit_transform(X))
        errors.append(model.divergence(centres).mean())
        assert sg.DirichletPerturbation.estimate(X, fitted, 1).sigma == pytest.approx(
            sigma, rel=0.1
        )
    assert errors[0] > 3 * errors[1] > 9 * errors[2]
    density = sg.DirichletPerturbation(0.1).log_likelihood([0.2, 0.3, 0.5], [1, 1, 1])
    assert density == pytest.approx(stats.dirichlet([10 / 3] * 3).logpdf([0.2, 0.3, 0.5]))
