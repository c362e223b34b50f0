"""What is accepted as a potential, and on which domain."""

import pytest
import sympy as sp

import symgeo as sg


def test_symbols_are_matched_by_name():
    coordinate = sp.Symbol("x", positive=True)
    assert sg.Geometry(sp.log(sp.Symbol("x")) / 2, [coordinate], alpha=1).eta[0] == 1 / coordinate


def test_a_vector_in_sympy():
    theta, (i, d) = sp.IndexedBase("theta"), sp.symbols("i d")
    assert (
        sg.Geometry(sp.Sum(sp.log(theta[i]), (i, 1, d)) / (d + 1), alpha=1).phi
        == sg.catalog.dirichlet().phi
    )


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("-abs(x) - y^2", {}, r"Abs\(x\) has a corner"),
        ("min(x, y)", {"domain": "x > 0, y > 0"}, r"Min\(x, y\) has a corner"),
        ("-1/x - y^2", {}, "divides by x"),
        ("log(x) + log(y)", {"domain": "x < 0"}, "empty"),
        ("log(x*y)", {}, "convex"),
    ],
)
def test_refused_when_defined(formula, options, message):
    with pytest.raises(sg.FormulaError, match=message):
        sg.Geometry(formula, "x y", alpha=0, **options)


def test_a_corner_outside_the_domain_is_removed():
    geometry = sg.Geometry("-abs(x)^3", "x", alpha=0, domain="x < 0")
    assert geometry.phi == geometry.coords[0] ** 3


def test_errors_point_to_a_missing_declaration():
    with pytest.raises(sg.FormulaError, match="without coords"):
        sg.Geometry("log(x)/2", alpha=1)
    with pytest.raises(sg.HypothesisError, match="say so in the domain"):
        sg.Geometry("sum(w*log(theta))", alpha=0, parameters="w[]").compile()


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (
            "x^r - c1*x^2",
            {"coords": "x", "parameters": {"r": 0.123, "c1": None}, "domain": "c1 > 0"},
        ),
        ("-i*sum(theta^2) - j*sum(exp(theta))", {"parameters": "i j", "domain": "i > 0, j > 0"}),
        ("-eta*sum(theta^2) - eta_1*sum(theta)", {"parameters": "eta eta_1", "domain": "eta > 0"}),
        ("-d^2 - exp(alpha) - dprime^2 - eta_1^2", {"coords": "d alpha dprime eta_1"}),
    ],
)
def test_names_that_the_library_also_uses_stay_the_users(formula, options):
    geometry = sg.Geometry(formula, alpha=0, **options)
    spelled = geometry.at(geometry.dimension or 2)
    symbols = (*spelled.parameters, *spelled.coords, *spelled.dual_coords, *spelled.primed_coords)
    assert len({symbol.name for symbol in symbols}) == len(symbols)
    assert set(geometry.parameters) <= geometry.phi.free_symbols
    assert geometry.verify().ok
