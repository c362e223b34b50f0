"""Inequalities: the verdicts, and each rule against a false twin with nothing else to stop it."""

import pytest
import sympy as sp

import symgeo as sg
from symgeo.proofs.inequalities import decision, strategy
from symgeo.proofs.inequalities.continuity import limit_at, value_at
from symgeo.proofs.inequalities.simpler_gaps import reductions
from symgeo.proofs.inequalities.subdivision import boxes_to_cover
from symgeo.proofs.stated_claims import read_claim
from symgeo.symbolic.domains.domain import Domain
from symgeo.syntax.parser import split_comparison
from tests.proofs.textbook_inequalities import FALSE, TRUE

x, a = sp.symbols("x a", real=True)


@pytest.fixture(autouse=True)
def _no_clock():
    """The searches end by their counts, so that no result depends on the machine."""
    with sg.time_limit(600):
        yield


@pytest.mark.parametrize(("claim", "domain"), TRUE)
def test_a_textbook_inequality_is_proved_and_audited(claim, domain):
    verdict = sg.prove(claim, domain=domain)
    assert verdict.status == "proved"
    assert verdict.steps[-1].kind == "evidence"
    assert verdict.latex()


@pytest.mark.parametrize(("claim", "domain"), FALSE)
def test_a_near_miss_is_refuted(claim, domain):
    verdict = sg.prove(claim, domain=domain)
    assert verdict.status == "refuted"
    assert verdict.counterexample


def by_rules_alone(claim, domain):
    (left, right), (relation,) = split_comparison(claim)
    read = read_claim([left], [right], domain, None)
    sides = read.pairs[0] if ">" in relation else read.pairs[0][::-1]
    return decision.prove_inequality(*sides, "=" not in relation, read.domain).proved


TWINS = {
    "a pole": (("x + 1 >= 1/x", "x >= 1"), ("1 - 1/x >= 0", "x >= -1, x != 0")),
    "a branch of tan": (("tan(x) >= x", "0 <= x < 1.5"), ("tan(x) >= x", "0 <= x < 3")),
    "a closed end": (("sinh(x) > x", "x > 0"), ("sinh(x) > x", "x >= 0")),
    "the point of a cut": (("exp(x) > 1 + x", "x != 0"), ("exp(x) > 1 + x", "")),
    "a constant": (("a*sinh(x) > a*x", "x > 0, a > 0"), ("a*sinh(x) > a*x", "x > 0, a >= 0")),
    "a parameter": (("sinh(x) >= a*x", "x > 0, a <= 1"), ("sinh(x) >= a*x", "x > 0, a <= 1.01")),
    "both ends": (("sin(x) >= 0", "0 <= x <= pi"), ("sin(x) >= x/100", "0 <= x <= pi")),
    "a limit": (("atan(x) > 0", "x > 0"), ("atan(1/x) > 1e-9", "x > 0")),
    "a disconnected domain": (("x^3 >= x", "x^2 > 1, x > 0"), ("x^3 >= x", "x^2 > 1")),
    "an inverse": (("sin(x^2) <= x^2", ""), ("sin(x^2) <= x*abs(x)", "")),
    "a corner": (("abs(x) >= sin(x)", ""), ("abs(x) > sin(x)", "")),
    "a power of zero": (("x^a > 0", "x > 0, a > 0"), ("x^a > 0", "x >= 0, a > 0")),
    "a side that is not real": (("sqrt(x) >= 0", "x >= 0"), ("sqrt(x) >= 0", "")),
    "a condition on a sum": (
        ("sum(theta^3) > 0", "theta > 0"),
        ("sum(theta^3) > 0", "sum(theta) > 0"),
    ),
}


@pytest.mark.parametrize(("true", "false"), TWINS.values(), ids=TWINS)
def test_only_a_side_condition_stops_the_false_twin(true, false, monkeypatch):
    assert by_rules_alone(*true)
    # Samples would dismiss the twin before any rule saw it. Without them, depth is costly.
    monkeypatch.setattr(strategy, "seems_negative", lambda gap, domain: False)
    monkeypatch.setattr(strategy, "_DEPTHS", (2,))
    assert not by_rules_alone(*false)


def test_a_value_is_a_limit_only_where_every_part_is_continuous():
    real, positive = Domain((a,), smooth=False), Domain((a,), (a,), smooth=False)
    assert value_at(x**a, x, sp.S.Zero, positive) == 0
    assert value_at(x**a, x, sp.S.Zero, real) is None
    assert value_at(x**x, x, sp.S.Zero, real) is None
    assert value_at(a / (a + x), x, sp.S.Zero, real) is None
    assert limit_at(x * sp.log(x), x, sp.S.Zero, 1, real) == 0
    assert limit_at(a / (a + x), x, sp.S.Zero, 1, real) is None


def test_only_an_increasing_function_is_dropped_from_both_sides():
    plane = Domain((x, a), smooth=False)
    assert [found.gap for found in reductions(sp.exp(x) - sp.exp(a), plane)] == [x - a]
    assert not list(reductions(sp.cosh(x) - sp.cosh(a), plane))


def test_boxes_cover_no_pole_and_no_zero():
    unit = Domain((x,), (x, 1 - x), smooth=False)
    assert boxes_to_cover(sp.cos(x) - x**2 / 2, unit)
    assert boxes_to_cover(sp.sqrt(x) - x + sp.Rational(1, 100), unit)
    assert not boxes_to_cover(sp.atan(1 / (3 * x - 1)) + 1, unit)
    spike = sp.exp(-((10_000 * x - 3137) ** 2))
    assert boxes_to_cover(sp.Rational(1001, 1000) - spike, unit)
    assert not boxes_to_cover(sp.Rational(999, 1000) - spike, unit)
    assert not boxes_to_cover((3 * x - 1) ** 2, unit)
    assert not boxes_to_cover(sp.cos(x), Domain((x,), (x,), smooth=False))


def test_the_audit_stops_a_false_proof(monkeypatch):
    monkeypatch.setattr(decision, "find_proof", lambda gap, domain, strict: ())
    assert sg.prove("exp(x) >= 1 + 1.001*x").status == "refuted"


def test_agreement_at_every_point_is_not_a_proof(monkeypatch):
    # It fails only at √2, which is no rational point.
    assert sg.prove("(x^2 - 2)^2 > 0").status == "undecided"
    monkeypatch.setattr(decision, "within_limit", lambda step, seconds: None)
    assert sg.prove("exp(x) > 0").status == "undecided"


def test_the_forms_of_a_claim():
    n = sp.Symbol("n", integer=True, positive=True)
    assert sg.prove(sp.exp(x) >= 1 + x)
    assert sg.prove((1 + x) ** n >= 1 + n * x, domain=x > -1)
    assert sg.prove(sp.Eq(sp.sin(x) ** 2, 1 - sp.cos(x) ** 2))
    assert sg.prove("log(x*y) == log(x) + log(y)", domain="x > 0, y > 0")
    assert sg.prove("sqrt(x^2)", "x", "x > 0")
    assert sg.prove("3 ≤ pi<22/7")
    assert sg.prove("x <= x")
    assert sg.prove("log(x) <= x - 1").status == "refuted"


@pytest.mark.parametrize(
    "claim", ["x + 1", "x != 1", "x < 1, x > 0", "x == y < 1", "x <", "(x < 1) < 2", sp.true, x]
)
def test_what_is_not_a_comparison_is_refused(claim):
    with pytest.raises(sg.SymgeoError):
        sg.prove(claim)
