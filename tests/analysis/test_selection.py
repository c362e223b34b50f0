"""Choosing the number of components."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import symgeo as sg
from symgeo.analysis.solving import Solution, solve
from tests.analysis.samples import FIRMS


def test_more_components_are_no_worse_and_all_are_exact():
    table = sg.choose_components(FIRMS.iloc[:, :5], 4)
    assert table["loss"].is_monotonic_decreasing
    assert_allclose(table.loc[4, ["loss", "log_ratio_loss"]], 0, atol=1e-12)


def test_the_loss_by_k_never_rises(monkeypatch):
    def unlucky_at_3(problem):
        result, scores = solve(problem)
        if problem.settings.n_components == 3 and problem.start is None:
            result = result._replace(loss=10 * result.loss)
        return Solution(result, scores)

    monkeypatch.setattr("symgeo.analysis.estimator.solve", unlucky_at_3)
    assert sg.choose_components(FIRMS, 3).loc[3, "loss"] == pytest.approx(0.06942528)


def test_log_ratio_pca_is_projected_by_the_divergence_that_judges_it(rng):
    logs = np.log(rng.dirichlet([0.7] * 5, 12))
    centred = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True) + logs.mean()
    axes = np.linalg.svd(centred)[2][:2]

    def divergence(scores, row):
        log_ratios = row - scores @ axes
        return special.logsumexp(log_ratios, b=1 / 5) - log_ratios.mean()

    expected = sum(optimize.minimize(divergence, [0, 0], row).fun for row in centred)
    table = sg.choose_components(np.exp(logs), 2, sg.CompositionalPCA(n_init=1))
    assert table.loc[2, "log_ratio_loss"] == pytest.approx(expected, rel=1e-6)
