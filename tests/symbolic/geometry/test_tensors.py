"""Tensors, against Eguchi's relations in mpmath and against EinsteinPy."""

import itertools

import numpy as np
import pytest
import sympy as sp
from einsteinpy.symbolic import ChristoffelSymbols, MetricTensor, RiemannCurvatureTensor

import symgeo as sg
from tests.oracle import CASES, geometry


@pytest.mark.parametrize("name", CASES)
def test_symbolic_tensors_match_eguchi(name):
    case, explicit = CASES[name], geometry(name).at(CASES[name].size)
    theta, axes = case.points(1)[0], range(case.size)
    point = dict(zip(explicit.coords, map(sp.Float, theta)))

    def numbers(exprs):
        return np.array([float(expr.xreplace(point)) for expr in exprs])

    metric = numbers(explicit.metric).reshape(case.size, -1)
    assert metric[0] == pytest.approx([case.eguchi(theta, [0], [j]) for j in axes])
    assert numbers(explicit.eta) == pytest.approx(case.eta(theta))
    assert metric @ numbers(explicit.christoffel[k, 0, 1] for k in axes) == pytest.approx(
        [case.eguchi(theta, [0, 1], [k]) for k in axes]
    )
    if name == "nested":
        with pytest.raises(sg.InputError, match="too long"):
            explicit.dual_christoffel[0, 0, 0]
        return
    assert metric @ numbers(explicit.dual_christoffel[k, 0, 0] for k in axes) == pytest.approx(
        [case.eguchi(theta, [k], [0, 0]) for k in axes]
    )


def test_riemann_and_levi_civita_match_einsteinpy():
    ball = sg.catalog.ball("alpha").at(2)
    theirs = RiemannCurvatureTensor.from_christoffels(
        ChristoffelSymbols(ball.christoffel.explicit(), ball.coords)
    ).tensor()
    for m, i, j, k in itertools.product(range(2), repeat=4):
        assert sp.cancel(ball.riemann[m, i, j, k] - theirs[m, k, i, j]) == 0
    symbols = ChristoffelSymbols.from_metric(
        MetricTensor(ball.metric.tolist(), ball.coords)
    ).tensor()
    assert sg.prove(ball.as_divergence().levi_civita.christoffel, symbols, ball.domain)


def test_one_component_builds_no_other():
    large = sg.catalog.dirichlet().at(50)
    assert large.metric[3, 4] == -1 / (51**2 * large.coords[3] * large.coords[4])
    assert len(large.metric._known) == 1
    assert "riemann" not in vars(large)


def test_notebook_display_lists_distinct_components():
    shown = sg.catalog.dirichlet().at(2).christoffel._repr_latex_()
    assert shown.count("&=") == 4
    assert r"\Gamma" in shown
