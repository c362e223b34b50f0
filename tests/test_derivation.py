import itertools

import numpy as np
import pytest
import sympy as sp
from einsteinpy.symbolic import ChristoffelSymbols, MetricTensor, RiemannCurvatureTensor

import symgeo as sg
from symgeo.symbolic.reading.reader import read_text
from tests.oracle import CASES, COUPLED, geometry

CONJUGATES = {
    "dirichlet": "(log(d + 1) + sum(log(alpha*eta))/(d + 1))/alpha",
    "cobb_douglas": "sum(w*log((1 - alpha*sum(w))*eta/w)) - log(1 - alpha*sum(w))/alpha",
    "diversity": "log(1 + sum(eta^(r/(r - 1))))*(r - 1)/r",
    "renyi": "(1 + alpha)/alpha*log((1 - sum(eta))^(1/(1 + alpha)) + sum(eta^(1/(1 + alpha))))",
    "quadratic": "log(1 - 2*alpha*sum(eta^2)/(1 + sqrt(1 - 4*alpha*sum(eta^2))))/alpha + "
    "2*sum(eta^2)/(1 + sqrt(1 - 4*alpha*sum(eta^2)))^2",
    "ball": "log(1 - alpha^2*sum(eta^2))/(2*alpha)",
    "sphere": "log(1 + alpha^2*sum(eta^2))/(2*alpha)",
    "gaussian": "-sum(eta^2)/2",
    "poisson": "sum(eta - eta*log(eta))",
    "bernoulli": "-sum(eta*log(eta) + (1 - eta)*log(1 - eta))",
    "gamma": "sum(1 + log(eta))",
    "categorical": "-sum(eta*log(eta)) - (1 - sum(eta))*log(1 - sum(eta))",
}


@pytest.mark.parametrize(("name", "known"), CONJUGATES.items(), ids=list(CONJUGATES))
def test_conjugates_are_derived_with_symbolic_constants(name, known):
    flat = sg.catalog.by_name(name).alpha == 0
    entry = sg.catalog.ENTRIES[name](*[] if flat else ["r" if name == "diversity" else "alpha"])
    symbols = {
        s.name: s for s in (*entry.psi.free_symbols, sp.Symbol("d", integer=True, positive=True))
    }
    expected = read_text(known, symbols)
    assert sg.prove(entry.psi, expected, entry.dual_domain).status == "proved"
    assert sp.count_ops(entry.psi) <= 1.6 * sp.count_ops(expected) + 2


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


def test_constants_print_as_such():
    renyi = sg.catalog.renyi("alpha")
    assert sp.Array(renyi.at(2).christoffel).shape == (2, 2, 2)
    assert str(renyi.sectional_curvature) == "-alpha"
    assert renyi.at(3).scalar_curvature == -6 * renyi.alpha
    assert renyi.at(3).christoffel[0, 1, 2] == 0
    assert renyi.at(1).sectional_curvature is None
    assert sg.prove(renyi.at(2).ricci, -renyi.alpha * renyi.at(2).metric, renyi.at(2).domain)


def test_one_component_builds_no_other():
    large = sg.catalog.dirichlet().at(50)
    assert large.metric[3, 4] == -1 / (51**2 * large.coords[3] * large.coords[4])
    assert len(large.metric._known) == 1
    assert "riemann" not in vars(large)


def test_the_root_in_the_domain_is_chosen():
    quadratic = sg.catalog.quadratic(0.5).at(2)
    assert (
        list(quadratic.theta.subs(dict.fromkeys(quadratic.dual_coords, sp.Rational(-2, 5))))
        == [sp.S.Half] * 2
    )


@pytest.mark.parametrize(
    "formula",
    [
        "log(1 + x**0.37 + y**0.37)/0.37",
        "log(1 + (12*x)**0.123456789 + y**0.123456789)",
        "(log(x + y) + log(x - y))/3",
    ],
)
def test_explicit_conjugates_invert_the_map(formula):
    made = sg.Geometry(formula, "x y", alpha=1)
    point = dict(zip(made.coords, (0.7, 0.2)))
    if made.has_closed_form:
        back = made.theta.xreplace(dict(zip(made.dual_coords, made.eta.xreplace(point))))
        assert [float(entry) for entry in back] == pytest.approx([0.7, 0.2])
    assert made.has_closed_form or "0.123" in formula


def test_the_dual_with_no_closed_form():
    coupled, (theta,) = sg.Geometry(COUPLED, "x y", alpha=1), CASES["coupled"].points(1)
    assert not coupled.has_closed_form
    assert coupled.dual.dual is coupled
    value = coupled.dual.metric[0, 1].xreplace(dict(zip(coupled.theta, theta)))
    assert float(value) == pytest.approx(
        coupled.dual.compile().metric(CASES["coupled"].eta(theta))[0, 1]
    )


def test_notebook_display_lists_distinct_components():
    shown = sg.catalog.dirichlet().at(2).christoffel._repr_latex_()
    assert shown.count("&=") == 4
    assert r"\Gamma" in shown


def test_a_removable_pole_leaves_no_hole_in_the_dual_domain():
    interval = sg.Geometry("log(x - 10)/3 + log(11 - x)/3", "x", alpha=0)
    assert interval.compile().to_primal([0.0]) == pytest.approx(10.5)
