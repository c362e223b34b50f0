"""The charts in which scores are given."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from symgeo.runtime.pca.charts import chart_of
from tests.runtime.pca.sides import side_of

FRAME = np.array([[0.1, 0.2, 0.3, 0.15], [0.1, -0.1, 0.0, 0.05], [0.0, 0.1, -0.2, 0.05]])
LOGARITHMIC = [("dirichlet", False), ("poisson", True), ("categorical", True)]
ALL = [*LOGARITHMIC, ("gaussian", False), ("ball", False)]


@pytest.mark.parametrize(("name", "dual"), ALL)
def test_points_undo_scores(name, dual, rng):
    chart, u = chart_of(side_of(name, 4, dual), FRAME), rng.uniform(-0.5, 0.5, (20, 2))
    assert_allclose(chart.points(chart.scores(u)), FRAME[0] + u @ FRAME[1:], atol=1e-12)


@pytest.mark.parametrize(("name", "dual"), ALL)
def test_scores_are_the_coordinates_to_first_order(name, dual):
    u = 1e-6 * np.eye(2)
    assert_allclose(chart_of(side_of(name, 4, dual), FRAME).scores(u), u, atol=1e-11)


def test_distant_scores_give_points_of_the_flat_inside_the_domain(rng):
    points = chart_of(side_of("poisson", 4, True), FRAME).points(20 * rng.normal(size=(50, 2)))
    assert 0 < points.min() < 1e-20
    u = np.linalg.lstsq(FRAME[1:].T, (points - FRAME[0]).T)[0].T
    assert_allclose(FRAME[0] + u @ FRAME[1:], points, atol=1e-9)
