"""`prove`. A false twin differs from a true claim only in what a rule's side condition asks.

If a rule proved a twin, the audit would overrule it with a warning, which fails the test.
"""

import pytest
import sympy as sp

import symgeo as sg
from symgeo.proofs import claims
from symgeo.proofs.equality import Outcome

x, y = sp.symbols("x y", real=True)
i, j = sp.symbols("i j", integer=True)

# Each row: two sides, a domain on which they are equal, and one on which they are not.
TWINS = [
    ("log(x*y)", "log(x) + log(y)", "x > 0, y > 0", None),
    ("log(x*y)", "log(-x) + log(-y)", "x < 0, y < 0", "x*y > 0"),
    ("log(1/sqrt(-x))", "-log(abs(x))/2", "x < 0", None),
    ("log(x^2)", "2*log(x)", "x > 0", None),
    ("log(x^3*y)", "3*log(x) + log(y)", "x > 0, y > 0", "x*y > 0"),
    ("sqrt(x^2)", "x", "x >= 0", "x > -1"),
    ("sqrt(x*y)", "sqrt(x)*sqrt(y)", "x >= 0, y >= 0", None),
    ("sqrt(x^2*(x - 1))", "x*sqrt(x - 1)", "x > 0", "x >= 0"),
    ("sqrt(x^2 + 2*x + 1)", "x + 1", "x > -1", "x > -2"),
    ("(x^2)^a", "x^(2*a)", "x > 0", None),
    ("(x^6)^(1/2)", "x^3", "x > 0", None),
    ("sqrt(max(x, 0))", "sqrt(abs(x))", "x > 0", None),
    ("sqrt(x + abs(x))", "sqrt(2*abs(x))", "x > 0", None),
    # sympy would cancel each of these as it built them, and forget where they are real.
    ("exp(log(x))", "x", "x > 0", None),
    ("sqrt(x)^2", "x", "x >= 0", None),
    ("sin(asin(x))", "x", "-1 < x < 1", None),
    ("log(x) - log(x)", "0", "x > 0", None),
    ("log(log(x*y))", "log(log(x) + log(y))", "x > 1, y > 1", None),
    # Whole exponents take any base.
    ("max(sum(theta)^d, 0)", "sum(theta)^d", "theta > 0", None),
    ("abs(sum(theta)^(d + 1))", "abs(sum(theta))*sum(theta)^d", "theta > 0", None),
    ("sqrt(sum(theta)^(2*d))", "sum(theta)^d", "sum(theta) > 0", None),
    ("abs(sum(theta)^(2*d + 1))", "sum(theta)^(2*d + 1)", "theta > 0", None),
    ("abs(x^103)", "x^103", "x > 0", None),
    ("abs(x^20001)", "x^20001", "0 < x < 2", "-2 < x < 2"),
    # Entries of a vector need not lie on one side of a corner, nor have one sign.
    ("sum(abs(theta))", "abs(sum(theta))", "theta < 0", None),
    ("sum(max(theta, 0))", "max(sum(theta), 0)", "theta > 0", None),
    ("abs(sum(theta) - theta)", "sum(theta) - theta", "theta > 0", "theta > -1"),
    ("abs(sum(theta) - d)", "sum(theta) - d", "theta > 1", "theta > 1/2"),
    (
        "sum(log1p(exp(theta)))",
        "sum(theta + log1p(exp(-abs(theta))))",
        "theta > 0",
        "sum(theta) > 0",
    ),
    # Conditions on d.
    ("abs(d - 2)*sum(theta)", "(d - 2)*sum(theta)", "d >= 2", "d >= 1"),
    ("abs(d - 2)*sum(theta)", "(d - 2)*sum(theta)", "d > 1", "d > 1/2"),
    ("abs(4 - d)*sum(theta)", "(4 - d)*sum(theta)", "d < 5", "d <= 5"),
    ("abs(30 - d)*sum(theta)", "(30 - d)*sum(theta)", "d/10 <= 3", None),
    # Inverse functions undo only on one branch at a time.
    ("asin(sin(x))", "x", "-1 < x < 1", "-1 < x < 2"),
    ("acos(cos(x))", "x", "0 < x < 3", "-1 < x < 3"),
    ("atan(tan(x))", "x", "0 < x < 3/2", "0 < x < 3"),
    ("asin(sin(x))", "pi - x", "2 < x < 4", "2 < x < 5"),
    ("acos(cos(x))", "2*pi - x", "4 < x < 6", "3 < x < 6"),
    ("asin(cos(x))", "pi/2 - x", "0 < x < 3", "-1 < x < 3"),
    ("atan(tan(x))", "x - pi", "2 < x < 4", "1 < x < 4"),
    ("atan(x) + atan(1/x)", "pi/2", "x > 0", None),
    ("atan(x) + atan(1/x)", "-pi/2", "x < 0", None),
    ("sqrt(1 - sin(x)^2)", "cos(x)", "-1 < x < 1", "0 < x < 2"),
    ("abs(sin(x))", "sin(x)", "0 < x < 3", "0 < x < 4"),
    ("abs(tan(x))", "tan(x)", "0 < x < 1", "0 < x < 3"),
    ("loggamma(x + 1)", "loggamma(x) + log(x)", "x > 0", "x > -1"),
    ("abs(x + sqrt(x^2 + a))", "x + sqrt(x^2 + a)", "a > 0", "a > -1, x^2 > 1"),
    ("max(x, y) - min(x, y)", "x - y", "x >= y", None),
]


@pytest.mark.parametrize(("lhs", "rhs", "true_on", "false_on"), TWINS)
def test_a_rule_holds_only_under_its_side_condition(lhs, rhs, true_on, false_on):
    assert sg.prove(lhs, rhs, true_on).status == "proved"
    twin = sg.prove(lhs, rhs, false_on)
    assert twin.status == "refuted"
    assert twin.counterexample


@pytest.mark.parametrize(
    ("lhs", "rhs", "domain"),
    [
        ("log((x*y)^(3/2))", "3*log(x*y)/2", None),
        ("log(1/sqrt(-x))", "-log(-x)/2", "x < 0"),
        ("tan(x)", "sin(x)/cos(x)", None),
        ("sin(3*x + y)", "sin(3*x)*cos(y) + (4*cos(x)^3 - 3*cos(x))*sin(y)", None),
        ("asin(x) + acos(x)", "pi/2", "-1 <= x <= 1"),
        ("x^102", "x^51*x^51", None),
        ("x^0.123*x^0.877", "x", "x > 0"),
        ("log(x^2)", "2*log(abs(x))", None),
        ("sqrt(x + 2*sqrt(x) + 1)", "1 + sqrt(x)", "x > 0"),
        ("(x^a)^b", "exp(a*b*log(x))", "x > 0"),
        ("log(exp(3^(a+1))*y)", "3^(a+1) + log(y)", "a > 1"),
        ("exp(1/(sqrt(1 + x^2) + x))", "exp(sqrt(1 + x^2) - x)", None),
        ("sum((theta - 1)^2)", "sum(θ^2) - 2*sum(θ) + d", None),
        ("log(sum(exp(theta + c)))", "c + log(sum(exp(theta)))", None),
        ("sum(theta/(1 + a*theta))*a", "d - sum(1/(1 + a*theta))", "a > 0, theta > 0"),
        ("sum(log1p(exp(theta)))", "sum(max(theta, 0) + log1p(exp(-abs(theta))))", None),
        ("erf(-y)", "erfc(y) - 1", "y < -2"),
        (j * sp.KroneckerDelta(i, j), i * sp.KroneckerDelta(i, j), None),
    ],
)
def test_true_claims(lhs, rhs, domain):
    assert sg.prove(lhs, rhs, domain).status == "proved"


@pytest.mark.parametrize(
    ("lhs", "rhs", "domain"),
    [
        ("log((x*y)^(3/2))", "log(x*y)", None),
        ("log((-x)^(3/2)*x^2)", "2*log(-x)", "x < 0"),
        ("x^r*x^s*y^r + x^r + 1", "x^r*y^r + x^r + 1", "x > 0, y > 0"),
        ("x", "x + 1e-300", None),
        ("exp(x)", "exp(x) + 1e-200", None),
        ("d*sum(θ^2)", "sum(θ)^2", None),
        ("sum(exp(theta + eta))", "exp(eta)*sum(exp(theta))", None),
        ("sum((1 + theta^2)^(theta + a))", "(1 + theta^2)^a*sum((1 + theta^2)^theta)", None),
        ("erf(-y)", "erf(y)", "y < -2"),
        ("loggamma(x)", "loggamma(x + 1e-40)", "x > 2"),
        ([[x, y]], [[x, x]], None),
        (i * sp.KroneckerDelta(i, j), 0, None),
        (sp.KroneckerDelta(i, 1) * (i - 2), 0, None),
        (sp.LambertW(x), sp.log(1 + x), x > 0),
    ],
)
def test_false_claims(lhs, rhs, domain):
    assert sg.prove(lhs, rhs, domain).status == "refuted"


def test_a_counterexample_keeps_to_the_assumptions_of_its_symbols():
    u, n = sp.Symbol("u", nonnegative=True), sp.Symbol("n", even=True, nonnegative=True)
    assert sg.prove(sp.acos(1 / sp.sqrt(1 + u**2)), sp.atan(u)).status != "refuted"
    assert sg.prove(sp.Abs(x**n), x**n).status != "refuted"
    assert sg.prove(sp.Abs(n - 1), n - 1).counterexample == {n: 0}


def test_agreement_is_not_proof():
    product = "loggamma(1/14) + loggamma(9/14) + loggamma(11/14)"
    verdict = sg.prove(product, "log(4) + 3*log(pi)/2")
    assert verdict.status == "undecided"
    assert "agree at all" in verdict.steps[-1]


def test_the_audit_overrules_a_rule_that_slips(monkeypatch):
    monkeypatch.setattr(claims, "by_rules", lambda *_: Outcome(True, ()))
    with pytest.warns(sg.SoundnessWarning, match="It fails at x = "):
        verdict = sg.prove("sqrt(x^2)", "x")
    assert verdict.status == "refuted"
    assert next(iter(verdict.counterexample.values())) < 0


@pytest.mark.parametrize(
    ("lhs", "rhs", "domain"),
    [
        ("max(x, 1e-9)", "x", "x > 0"),  # only near a wall
        ("max(1 - x^2 - y^2, 1e-6)", "1 - x^2 - y^2", "x^2 + y^2 < 1"),  # near a curved one
        ("min(x, 1e12)", "x", None),  # only far out
        ("min(d, 30)*sum(theta^2)", "d*sum(theta^2)", None),  # only for long vectors
    ],
)
def test_the_audit_looks_where_a_slip_would_hide(monkeypatch, lhs, rhs, domain):
    monkeypatch.setattr(claims, "by_rules", lambda *_: Outcome(True, ()))
    with pytest.warns(sg.SoundnessWarning):
        assert sg.prove(lhs, rhs, domain).status == "refuted"


def test_declarations_are_those_of_a_geometry():
    assert sg.prove("sum(w*(theta + 1))", "sum(w*theta) + sum(w)", parameters="w[]")
    assert sg.prove("sum(w*theta)", "w*sum(theta)")
    assert sg.prove("sum(w*theta)", "w*sum(theta)", parameters="w[]").status == "refuted"
    assert sg.prove("sum(p*q)", "sum(p)*sum(q)/d", parameters="p[] q[]").status == "refuted"
    assert sg.prove("sum(w)*x^r", "3*sqrt(x)", "x > 0", parameters={"w": [1, 2], "r": 0.5})
    assert sg.prove("x^r - c1", "x^0.123 - 0.123", "x > 0", {"r": 0.123}).status == "refuted"


@pytest.mark.parametrize("formula", ["sum(p*q)", "sum(1)", "sum(sum(theta))", "sum(d)"])
def test_a_sum_needs_a_vector(formula):
    with pytest.raises(sg.FormulaError, match="no vector in this sum"):
        sg.prove(formula, "1")
    with pytest.raises(sg.FormulaError, match="no vector in this sum"):
        sg.Geometry(f"sum(log(theta)) + {formula}", alpha=0, parameters="p q")


def test_the_index_of_one_sum_is_not_that_of_another():
    theta, d = sp.IndexedBase("theta"), sp.Symbol("d")
    double = sp.Sum(sp.Sum(theta[i] * theta[j], (j, 1, d)), (i, 1, d))
    with pytest.raises(sg.FormulaError, match="cannot be used"):
        sg.Geometry(-double, alpha=0)


def test_generic_components_can_be_compared():
    metric = sg.catalog.dirichlet().metric
    assert sg.prove(metric[i, j], metric[j, i])
    assert sg.prove(metric[i, j], metric[i, i]).status == "refuted"
