"""Scores whose distances mean something."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist

import symgeo as sg
from tests.analysis.samples import FIRMS

NEGATIVE = sg.Geometry("log(2 - x) + log(y + 1) + log(z)", "x y z", alpha=0)
MODELS = {
    "dirichlet": lambda: sg.CompositionalPCA(n_init=2),
    "mixing": lambda: sg.CompositionalPCA(n_init=2, subspace="dual"),
    "renyi": lambda: sg.CompositionalPCA(n_init=2, geometry="renyi"),
    "shares": lambda: sg.CompositionalPCA(n_init=2, geometry="categorical", subspace="dual"),
    "gamma": lambda: sg.PCA(n_init=2, geometry="gamma"),
}


def centred_logs(rows):
    return np.log(rows) - np.log(rows).mean(axis=1, keepdims=True)


def test_scores_are_log_ratios_projected_on_the_tangent_plane():
    model = sg.CompositionalPCA(3)
    scores = model.fit_transform(FIRMS)
    offsets = centred_logs(model.inverse_transform(scores) / model.center_)
    assert_allclose(np.linalg.lstsq(model.components_.T, offsets.T)[0].T, scores, atol=1e-10)


@pytest.mark.parametrize("name", MODELS)
def test_distances_follow_those_of_the_log_ratios(name, rng):
    X = np.exp(rng.normal(size=(60, 2)) @ rng.normal(size=(2, 9)) + rng.normal(size=(60, 9)) / 5)
    model = MODELS[name]()
    scores = model.fit_transform(X)
    fitted = model.inverse_transform(scores)
    logs = np.log(fitted) if name == "gamma" else centred_logs(fitted)
    assert stats.spearmanr(pdist(scores), pdist(logs)).statistic > 0.9
    assert_allclose(model.transform(fitted), scores, atol=1e-7)
    assert_allclose(model.inverse_transform(scores.round(3)), fitted, rtol=0.05)


@pytest.mark.parametrize("name", ["dirichlet", "mixing", "gamma"])
def test_scores_far_beyond_the_data_map_back_to_a_point(name, rng):
    model = MODELS[name]().fit(FIRMS)
    far = rng.normal(size=(200, 2)) * 10
    points = model.inverse_transform(far)
    assert points.min() > 0
    logs = np.log(points / model.center_)
    rates = model.components_ / model.center_ if name == "gamma" else model.components_
    assert_allclose(np.linalg.lstsq(rates.T, logs.T)[0].T, far, atol=1e-8)


def test_an_orthant_may_have_any_corner_and_face_any_way(rng):
    X = rng.lognormal(size=(20, 3)) * [-1, 1, 1]
    model = sg.PCA(3, geometry=NEGATIVE).fit(X)
    assert_allclose(pdist(model.transform(X)), pdist(np.log(np.abs(X))), rtol=1e-9)
    assert_allclose(model.inverse_transform(model.transform(X)), X, rtol=1e-9)
