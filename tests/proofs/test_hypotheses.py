"""The three hypotheses. Each rule has a potential that it proves, and a false twin.

If a rule proved a twin, the audit would overrule it with a warning, which fails the test.
"""

import json

import numpy as np
import pytest

import symgeo as sg
from symgeo.cli import main
from symgeo.geometry import manifold_of
from symgeo.proofs import hypotheses
from symgeo.proofs.composition import by_composition
from symgeo.proofs.convexity import by_conditions
from symgeo.proofs.curvature import Rules
from symgeo.proofs.quadratic_forms import by_pivots, by_structure, sum_of_squares
from symgeo.proofs.verdicts import computed
from symgeo.symbolic.reading import definition
from symgeo.syntax.parser import parse_expression
from symgeo.syntax.tree import names_of


def geometry(formula, alpha=0, domain=None):
    """x, y, z and u are coordinates, w and s are vectors, and any other name is a scalar."""
    names = set(names_of([parse_expression(formula)]))
    coords = " ".join(sorted(names & set("xyzu"))) or None
    others = sorted(names - set("xyzu") - {"theta", "d", "pi"})
    parameters = [name + "[]" * (name in "ws") for name in others]
    return sg.Geometry(formula, coords, alpha=alpha, domain=domain, parameters=parameters)


def verdict_on(made, name):
    return hypotheses.decide(manifold_of(made), name)


def status(made, name):
    return verdict_on(made, name).status


POSITIVE = "x > 0, y > 0"
# Each row: α, then a formula and domain that the composition rules prove, then the twin's.
CONCAVITY = {
    "span": (0, "log(x + y) + log(x + 2*y)", POSITIVE, "log(x + y) + log(1 + x + y)", POSITIVE),
    "span with a budget": (
        1,
        "log(x + y)/3 + log(x)/3",
        POSITIVE,
        "log(x + y)/3 + log(1 + x + y)/3",
        POSITIVE,
    ),
    "span by a parameter": (0, "log(x + a*y) - x^2", "a > 0", "log(x + a*y) - x^2", "a > -1"),
    "span of entries": (0, "-sum((a*theta + 1)^2)", "a > 0", "-sum((a*theta + 1)^2)", None),
    "span of logarithms": (
        0,
        "sum(log(1 + a*theta))",
        "a > 0, theta > 0",
        "sum(log(1 + a*theta))",
        "a > -1, 0 < theta < 1",
    ),
    "span through a sum": (
        0,
        "-sum((theta - sum(theta)/(2*d))^2)",
        None,
        "-sum((theta - sum(theta)/d)^2)",
        None,
    ),
    "span with the sum": (
        0,
        "-sum((theta - sum(theta)/d)^2) - exp(sum(theta))",
        None,
        "-sum((theta - sum(theta)/d)^2) + sum(theta)",
        None,
    ),
    "budget": (1, "log(x)/2 + log(y)/3", None, "log(x)/2 + 2*log(y)/3", None),
    "budget of a sum": (1, "sum(log(theta))/(2*d)", None, "sum(log(theta))/2", None),
    "budget met": (
        1,
        "(log(x) + log(y) + log(1 + x + y))/3",
        None,
        "(log(x) + log(y) + log(x + y))/3",
        None,
    ),
    "budget met by a vector": (
        1,
        "(sum(log(theta)) + log(1 - sum(theta)))/(d + 1)",
        None,
        "(sum(log(theta)) + log(sum(theta)))/(d + 1)",
        None,
    ),
    "budget met by curved terms": (
        1,
        "log(x)/2 + log(1 + x)/2",
        None,
        "log(x)/2 + log(2*x)/2",
        None,
    ),
    "budget of an affine term": (1, "log(x)/4 - x/10", "x < 1", "log(x)/4 - x/10", None),
    "budget that varies": (
        1,
        "log(x)/2 - exp(-x - y)/3",
        POSITIVE,
        "log(x)/2 - exp(-x - y)",
        POSITIVE,
    ),
    "budget under a constant": (
        1,
        "-sum(exp(-theta))/(2*d)",
        "theta > 0",
        "-sum(exp(-theta))/(2*d)",
        "theta > -1",
    ),
    "budget far out": (1, "-exp(x/1e6)/10", "x < 0", "-exp(x/1e6)/10", None),
    "budget in one sum": (1, "-(1 + x)*log(1 + x)/20", "x < 0", "-(1 + x)*log(1 + x)/20", None),
    "sign of alpha": (-1, "-x^2 - y^2", None, "-x^2 + y^2", None),
    "weight of a logarithm": (0, "a*log(x)", "a > 0", "a*log(x)", None),
    "weights of entries": (0, "sum(w*log(theta))", "w > 0", "sum(w*log(theta))", "sum(w) > 0"),
    "logarithm of a concave function": (
        1,
        "log(1 - x^2 - y^2)/2",
        None,
        "log(1 + x^2 + y^2)/2",
        "x^2 + y^2 < 1",
    ),
    "one form": (0, "-exp(-x^2)", "x > 1", "-exp(-x^2)", "x > 1/2"),
    "one form, weakly": (0, "-x^4 - y^2 - x^2", None, "-x^4 - y^2", None),
    "one form of a scalar": (
        0,
        "-sum(exp(-theta^2))",
        "theta > 1",
        "-exp(-sum(theta^2))",
        "theta > 1",
    ),
    "one form in a product": (0, "-exp(-2*sum(log(theta)))", None, "-exp(2*sum(log(theta)))", None),
    "one form, not two": (
        0,
        "-exp(x + y)*(3 + (x + y)^2) - y^2",
        None,
        "-exp(x + y)*(3 + (x - y)^2)",
        None,
    ),
    "power mean": (1, "2*log(1 + sqrt(x) + sqrt(y))", None, "log(1 + x^(3/2) + y^(3/2))/2", None),
    "power mean's sign": (1, "-log(1 + 1/x + 1/y)", POSITIVE, "log(1 + 1/x + 1/y)", POSITIVE),
    "power mean's weights": (
        0,
        "log(9 + sqrt(x) + sqrt(y))",
        "x < 1, y < 1",
        "log(9 + sqrt(x) - sqrt(y))",
        "x < 1, y < 1",
    ),
    "power mean's bases": (
        0,
        "-log(1 + 1/x + 1/y)",
        POSITIVE,
        "-log(1 + 1/x + 1/y)",
        "x > 0, y < -2",
    ),
    "power mean's one order": (
        1,
        "2*log(1 + sum(theta^r))",
        "0 < r < 1/2",
        "log(1 + sum(theta^s))/4",
        "s > 0, s < 2",
    ),
    "log-determinant": (1, "log(x*y - z^2)/3", "x > 0", "log(x*y - z^2)/2", "x > 0"),
    "rising function": (0, "sqrt(1 - x^2 - y^2)", None, "sqrt(1 + x^2 + y^2)", None),
    "falling function": (0, "-exp(x^2 + y^2)", None, "-exp(-x^2 - y^2)", "x > 1, y > 1"),
    "monotone function": (
        0,
        "-(x^2 + y^2 + 1)^2",
        None,
        "-(x^2 + y^2 - 1)^2 - x^2/9 - y^2/9",
        None,
    ),
    "strictly monotone function": (0, "-(x^2 + y^2 + 1)^3", None, "-(x^2 + y^2)^3", None),
    "concave outer function": (0, "-(x^2 + y^2 + 1)^(3/2)", None, "-(x^2 + y^2 + 1)^(1/4)", None),
    "log-sum-exp": (
        0,
        "-log(1 + exp(-x) + exp(-y) + exp(-x - y - z))",
        None,
        "-log(exp(-x) + exp(-y) + exp(-z))",
        None,
    ),
    "log-sum-exp of a vector": (
        0,
        "-log(1 + sum(exp(theta)))",
        None,
        "-log(sum(exp(theta)))",
        None,
    ),
    "log-sum-exp's terms": (
        0,
        "-log(9 + exp(x) + exp(y))",
        "x < 1, y < 1",
        "-log(9 + exp(x) - exp(y))",
        "x < 1, y < 1",
    ),
    "log-sum-exp's exponents": (
        0,
        "-log(1 + exp(x^2) + exp(y))",
        None,
        "-log(1 + exp(-x^2) + exp(y))",
        None,
    ),
    "log-sum-exp's budget": (
        1,
        "-log(1 + exp(x) + exp(y))/3",
        "x < 0, y < 0",
        "-log(1 + exp(x) + exp(y))",
        "x < 0, y < 0",
    ),
    "geometric mean": (
        0,
        "x^(1/3)*y^(1/3)*z^(1/5)*u^(1/9)",
        None,
        "x^(1/3)*y^(1/3)*z^(1/3)*u^(1/9)",
        None,
    ),
    "geometric mean of degree 1": (
        0,
        "(x*y*z*u)^(1/4) + log(x)",
        "x > 0, y > 0, z > 0, u > 0",
        "(x*y*z*u)^(1/4)",
        "x > 0, y > 0, z > 0, u > 0",
    ),
    "log-convex product": (
        0,
        "-1/(x*y*z*u)",
        "x > 0, y > 0, z > 0, u > 0",
        "-x/(y*z*u)",
        "x > 0, y > 0, z > 0, u > 0",
    ),
    "quadratic": (
        0,
        "-x^2 - y^2 - z^2 - u^2 + x*y + z*u",
        None,
        "-x^2 - y^2 - z^2 - u^2 + 3*x*y + z*u",
        None,
    ),
    "semidefinite quadratic": (
        0,
        "-x^2 - y^2 + 2*x*y - exp(x)",
        None,
        "-x^2 - z^2 + y*z + log(y)",
        None,
    ),
    "perspective": (0, "-x^2/y - exp(y)", "y > 0", "-x^2/y^2 - exp(y)", "y > 0"),
}


@pytest.mark.parametrize("rule", CONCAVITY)
def test_a_rule_of_concavity_holds_only_under_its_side_condition(rule):
    alpha, formula, domain, twin, twin_domain = CONCAVITY[rule]
    assert by_composition(manifold_of(geometry(formula, alpha, domain)).source)
    assert status(geometry(formula, alpha, domain), "concavity") == "proved"
    assert by_composition(manifold_of(geometry(twin, alpha, twin_domain)).source) is None
    assert status(geometry(twin, alpha, twin_domain), "concavity") == "refuted"


@pytest.mark.parametrize(
    ("formula", "twin", "domain"),
    [
        # One sum of principal minors is positive, and the other is not.
        (
            "-sum(theta^2) + sum(theta)^2/(2*d) - exp(sum(w*theta))",
            "-sum(theta^2) + 2*sum(theta)^2/d - 9*sum(w*theta)^2",
            "w > 1",
        ),
        # The small matrix is definite, and the diagonal is not.
        ("-sum(theta^2) - sum(theta)^2", "sum(theta^2) + sum(theta)^2", None),
    ],
)
def test_the_low_rank_form_needs_its_diagonal_and_all_its_minors(formula, twin, domain):
    assert status(geometry(formula, 0, domain), "concavity") != "refuted"
    source = manifold_of(geometry(twin, 0, domain)).source
    assert by_structure(source.structure, source.domain) is None
    assert status(geometry(twin, 0, domain), "concavity") == "refuted"


def test_a_metric_that_is_only_semidefinite_passes_no_test_of_definiteness():
    source = manifold_of(geometry("-x^4 - y^2")).source
    assert by_structure(source.structure, source.domain) is None
    assert by_pivots(source.structure.matrix(), source.domain) is None


def test_a_budget_is_a_scalar_that_covers_the_whole_gradient():
    source = manifold_of(geometry("-x^2 - y^2")).source
    x, y = source.coords
    assert sum_of_squares({x: {x: x**0}, y: {}}, {x: x}, source.domain).dual_length == x**2
    assert sum_of_squares({x: {x: x**0}, y: {}}, {x: x, y: x}, source.domain).dual_length is None
    source = manifold_of(geometry("log(1 + sum(theta^s))", 0, "0 < s < 1")).source
    assert Rules(source.space, source.domain).concave(source.phi).budget == 1


@pytest.mark.parametrize(
    ("formula", "alpha", "domain", "expected"),
    [
        ("log(1 + x)/2 + log(1 + y)/3 - exp(-x - y)/9", 1, POSITIVE, "proved"),
        ("log(x - 1)/2", 1, None, "refuted"),  # The domain does not reach the origin.
        ("log(sqrt(x - 1) + 1)", 1, None, "refuted"),
        ("x^2", 1, "x > 0", "refuted"),  # It does, but φ is not concave.
        ("-x^2", -1, "x > 0", "refuted"),  # It does and φ is, but α is negative.
        ("sum(log(theta))/20", 1, None, "refuted"),
    ],
)
def test_regularity(formula, alpha, domain, expected):
    assert status(geometry(formula, alpha, domain), "regularity") == expected


BOWL = "-x^2 - y^2 - z^2"
CONVEX = [
    (BOWL, "x^2 + y^2 < z", "x^2 + y^2 > z"),
    (BOWL, "x > 0, x*y > 1", "x*y > 1"),
    (BOWL, "x > 0, y > 0, x*y*z > 1", "x > 0, y > 0, x*y*z < 1"),
    (BOWL, "z > 0, z^2 > x^2 + y^2", "z^2 > x^2 + y^2"),
    (BOWL, "x > 0, x*y > z^2", "x*y > z^2"),
    (BOWL, "x + y > 0, x*y > z^2", "x + y > 0, x*y < z^2"),
    (BOWL, "x > 0, x^3*(1 - y^2) > 0", "x > 0, x^3*(1 - y)^2 > 0"),
    (BOWL, "x > 0, x^2 > 1", "x^2 > 1"),
    (BOWL, "exp(x - y) + x - y > 2", "(x - y)^3 - x + y > 0"),
    (BOWL, "x > 0, 1/x > 2", "1/x < 2"),
    (BOWL, "x > 1/3, x != 1/3", "x != 1/3"),
    (BOWL, "x > 0, x^2 + y^2 > 0", "x^2 + y^2 > 0"),
    ("-sum(theta^2)", "sum(theta^2) < 1", "sum(theta^2) > 1"),
    ("-sum(theta^2)", "theta > 0, theta^2 > 1", "theta > 0, theta*sum(theta) < 1"),
]


@pytest.mark.parametrize(("formula", "domain", "twin"), CONVEX)
def test_a_rule_of_convexity_holds_only_under_its_side_condition(
    formula, domain, twin, monkeypatch
):
    assert status(geometry(formula, 0, domain), "convex_domain") == "proved"
    monkeypatch.setattr(definition, "_require_convex", lambda potential: None)
    made = geometry(formula, 0, twin)
    assert by_conditions(manifold_of(made).source) is None
    verdict = made.verify("convex_domain")["convex_domain"]
    assert verdict.status == "refuted"
    assert set(verdict.counterexample) == {*made.coords, *made.primed_coords}


@pytest.mark.parametrize(
    "formula",
    ["log(x^2)", "log((x - 0.37)^2)", "log(x^2 + 2*x + 1)", "log((x - y)^2) - y^2", "-x^3/x"],
)
def test_a_domain_with_a_hole_is_refused(formula):
    with pytest.raises(sg.FormulaError, match=r"must be convex|divides by x"):
        geometry(formula)


def test_a_counterexample_is_easy_to_check_by_hand():
    made = geometry("a*sqrt(1 - x^2 - y^2 - z^2)/3", 0.3, "a > 0")
    point = verdict_on(made, "concavity").counterexample
    assert max(max(abs(x.p), x.q) for x in point.values()) <= 1000
    origin = verdict_on(geometry("-a*(x^2 + y^2)^2", 0, "0 < a < 1"), "concavity")
    assert list(origin.counterexample.values())[1:] == [0, 0]


def test_the_domain_is_where_the_formula_as_written_is_real():
    assert str(geometry("-exp(2*log(x))").domain) == "(x > 0,)"
    assert geometry("-x^102 - x^2").domain == ()


def test_the_audit_overrules_a_rule_that_slips(monkeypatch):
    careless = hypotheses.HYPOTHESES["concavity"]._replace(prove=lambda _: [computed("plainly.")])
    monkeypatch.setitem(hypotheses.HYPOTHESES, "concavity", careless)
    with pytest.warns(sg.SoundnessWarning, match="It fails at theta"):
        assert status(geometry("-exp(-sum(theta^2))", 0, "theta > 1"), "concavity") == "refuted"


BETA = "loggamma(x + y) - loggamma(x) - loggamma(y)"


def test_what_rests_on_an_open_hypothesis_is_shown_as_such(capsys):
    report = geometry(BETA).verify("curvature")
    verdict = report["curvature"]
    assert (report.ok, verdict.status, verdict.rests_on) == (False, "undecided", ("concavity",))
    for shown in repr(report), report._repr_markdown_(), report.latex():
        assert "undecided (rests on concavity)" in shown
    with pytest.raises(SystemExit, match="3"):
        main(["verify", BETA, "curvature", "--coords", "x y", "--alpha", "0", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["curvature"]["rests_on"] == ["concavity"]


def test_a_hypothesis_that_fails_only_for_long_vectors_counts():
    twentieth = geometry("sum(log(theta))/20", 1)
    assert not twentieth.verify("projection").ok
    assert twentieth.at(19).verify("projection").ok
    with pytest.raises(SystemExit, match="1"):
        main(["verify", "sum(log(theta))/20", "projection", "--alpha", "1"])
    module = twentieth.compile("numpy")
    assert module.potential(np.ones(19)) == 0
    with pytest.raises(sg.HypothesisError, match="refuted at d = 20"):
        module.potential(np.ones(25))


@pytest.mark.parametrize(
    ("condition", "allowed"),
    [
        ("d < 5", [1, 2, 3, 4]),
        ("d < 2", [1]),
        ("2 <= d <= 4", [2, 3, 4]),
        ("d != 2, d/2 <= 2", [1, 3, 4]),
    ],
)
def test_conditions_on_d_are_honoured(condition, allowed):
    made = geometry("sum(log(theta))/5", 1, condition)
    assert made.verify().ok
    for d in range(1, 7):
        if d in allowed:
            assert made.at(d).verify("concavity").ok
            assert made.compile("numpy").potential(np.ones(d)) == 0
            continue
        with pytest.raises(sg.InputError, match=f"d cannot be {d}"):
            made.at(d)
        with pytest.raises(sg.DomainError, match=f"d = {d}"):
            made.compile("numpy").potential(np.ones(d))


def test_nothing_is_proved_of_an_empty_domain():
    made = geometry("-sum(theta^2)", 0, "theta > 1, sum(theta) < 5")
    assert made.at(4).verify("concavity").ok
    assert not made.at(8).verify("concavity").ok


@pytest.mark.parametrize("backend", ["numpy", "numba", "jax"])
def test_a_module_does_not_round_a_negative_divergence_up(backend):
    # The bump is too narrow for any sample to fall on, so concavity is left undecided.
    made = geometry("-x^2 + exp(-1e8*(x - pi)^2)")
    assert status(made, "concavity") == "undecided"
    module, peak = made.compile(backend), [np.pi]
    assert module.divergence([1.0], [2.0]) == pytest.approx(1)
    calls = [
        lambda: module.divergence([[1.0], peak], [3.0]),
        lambda: module.pairwise_divergence([[1.0], peak], [[3.0]]),
        lambda: module.mixed_divergence([[1.0], peak], [-6.0]),
    ]
    for call in calls if backend == "numpy" else calls[:1]:
        with pytest.raises(sg.HypothesisError, match=r"is -0\.97.* at row \(?1.*concavity"):
            call()
