"""The geometry of any smooth divergence."""

import pytest
import sympy as sp

import symgeo as sg

SIMPLEX = {"coords": "x y", "primed": "xp yp", "domain": "x > 0, y > 0, x + y < 1"}


@pytest.mark.parametrize(
    ("formula", "curvature"),
    [
        ("x*log(x/xp) + y*log(y/yp) + (1 - x - y)*log((1 - x - y)/(1 - xp - yp))", 0),
        ("4*(1 - sqrt(x*xp) - sqrt(y*yp) - sqrt((1 - x - y)*(1 - xp - yp)))", sp.Rational(1, 4)),
        ("log((1 + x/xp + y/yp)/3)/2 - log(x*y/(xp*yp))/6", -2),
    ],
)
def test_divergences_of_constant_curvature(formula, curvature):
    divergence = sg.Divergence(formula, **SIMPLEX)
    assert divergence.sectional_curvature == curvature
    assert divergence.verify().ok


def test_other_divergences():
    assert sg.catalog.dirichlet().at(3).as_divergence().levi_civita.sectional_curvature == 0
    uneven = sg.Divergence("(1 + x^2 + xp^2)*((x - xp)^2 + (y - yp)^2)", **SIMPLEX)
    assert uneven.sectional_curvature is None
    assert uneven.verify("curvature")["curvature"].counterexample
    assert (
        sg.Divergence("(x - xp)^2 - (y - yp)^2", **SIMPLEX).verify()["divergence"].status
        == "refuted"
    )
