"""Ordinary and hard potentials get the right verdict on their hypotheses."""

import pytest
import sympy as sp

import symgeo as sg
from tests.oracle import COUPLED

S = sp.Matrix(3, 3, lambda i, j: sp.Symbol(f"s{min(i, j)}{max(i, j)}"))


@pytest.mark.parametrize(
    ("formula", "coords", "domain"),
    [
        (COUPLED, "x y", None),
        ("(log(x) + log(y) + log(1 - x - y))/3", "x y", None),
        ("(log(x) + log(y) + log(z) + 2*log(4 - x - 2*y - z) + log(1 + x + y))/7", "x y z", None),
        ("log(1 + sqrt(x) + sqrt(y) + sqrt(x + y))", "x y", None),
        ("-log(1 + 1/x + 2/y)", "x y", "x > 0, y > 0"),
        (sp.log(S.det()) / 4, sorted(S.free_symbols, key=str), [S[0, 0] > 0, S[:2, :2].det() > 0]),
        ("sum(log(theta))/(2*d) - exp(-sum(theta))/10", None, None),
    ],
)
def test_hypotheses_are_proved_for_ordinary_formulas(formula, coords, domain):
    assert sg.Geometry(formula, coords, alpha=1, domain=domain).verify("concavity", "regularity").ok


@pytest.mark.parametrize(
    ("formula", "alpha", "hint"),
    [
        ("x**2 + y**2", 1, "convex convention"),
        ("(log(x) + log(y))/2", 1, "singular"),
        ("-x^4 - y^2", 0, "singular"),
        ("-x^2/2 - y^2/2", 1, "not enough for this α"),
        ("(log(x) + log(y))/3 + x*y/1000", 1, "negative"),
    ],
)
def test_concavity_is_refuted_with_a_point(formula, alpha, hint):
    geometry = sg.Geometry(formula, "x y", alpha=alpha)
    report = geometry.verify()
    assert report["concavity"].status == "refuted"
    assert not geometry.metric.subs(report["concavity"].counterexample).is_positive_definite
    assert not any(
        verdict for name, verdict in report.items() if name not in ("regularity", "convex_domain")
    )
    with pytest.raises(sg.HypothesisError, match=f"refuted at x = .*{hint}"):
        geometry.compile()


@pytest.mark.parametrize("entry", ["theta/(1 + theta)", "1 - exp(-theta)", "tanh(theta)"])
@pytest.mark.parametrize(("weight", "status"), [("1/(2*d)", "proved"), ("2/d", "refuted")])
def test_logarithms_of_a_concave_function(entry, weight, status):
    geometry = sg.Geometry(f"{weight}*sum(log({entry}))", alpha=1, domain="theta > 0")
    assert geometry.verify("concavity")["concavity"].status == status


def test_a_hypothesis_can_depend_on_the_dimension():
    third = sg.Geometry("sum(log(theta))/3", alpha=1)
    assert [bool(g.verify("concavity")) for g in (third, third.at(2), third.at(3))] == [
        False,
        True,
        False,
    ]


def test_regularity_is_refuted_and_agreement_is_not_proof():
    assert (
        sg.Geometry("log(x - 1)/2", "x", alpha=1).verify("regularity")["regularity"].status
        == "refuted"
    )
    beta = sg.Geometry("loggamma(x + y) - loggamma(x) - loggamma(y)", "x y", alpha=0)
    assert beta.verify("concavity")["concavity"].status == "undecided"


@pytest.mark.parametrize(
    ("formula", "coords", "status"),
    [
        ("-(x + y + z + u + 1)^8", "x y z u", "refuted"),
        ("-log(1 + exp(-x) + exp(-y) + exp(-x-y-z))", "x y z", "proved"),
        ("-exp(exp(exp(exp(x))))", "x", "proved"),
        ("exp(0.123456789*log(12*x))", "x", "proved"),
        pytest.param(
            "log(1 + " * 19 + "x" + ")" * 19, "x", "proved", marks=pytest.mark.default_time_limit
        ),
        ("-x^2" + "+1" * 9000, "x", "proved"),
    ],
    ids=lambda value: value[:20],
)
def test_hard_formulas_get_a_verdict(formula, coords, status):
    assert sg.Geometry(formula, coords, alpha=0).verify("concavity")["concavity"].status == status


def test_the_gini_potential_compiles():
    gini = "log(1 - (sum(theta^2) + (1 - sum(theta))^2)/2)"
    module = sg.Geometry(gini, alpha=1, domain="theta > 0, sum(theta) < 1").compile("numpy")
    assert module.to_primal(module.to_dual([0.2, 0.3])) == pytest.approx([0.2, 0.3])
