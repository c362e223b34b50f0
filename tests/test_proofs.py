import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symgeo as sg
from symgeo.geometry import manifold_of
from symgeo.proofs import bregman_limit, connections, duality
from symgeo.proofs.bregman_limit import limit_at_zero
from symgeo.proofs.reasoning import conclude
from symgeo.proofs.verdicts import Prose
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.jets import ALPHA, Jets, jet
from tests.oracle import COUPLED
from tests.test_formulas import trees, x, y

S = sp.Matrix(3, 3, lambda i, j: sp.Symbol(f"s{min(i, j)}{max(i, j)}"))
SIMPLEX = {"coords": "x y", "primed": "xp yp", "domain": "x > 0, y > 0, x + y < 1"}


@pytest.mark.parametrize("name", sg.catalog.ENTRIES)
def test_the_catalogue_is_proved_in_every_dimension(name):
    flat = sg.catalog.by_name(name).alpha == 0
    report = sg.catalog.ENTRIES[name](
        *[] if flat else ["r" if name == "diversity" else "a"]
    ).verify()
    assert report.ok
    assert len(report) >= 15


def test_the_theorems_themselves():
    report = sg.Geometry.general().verify()
    assert report.ok
    assert {step.kind for step in report["foliation"].steps} == {"computed", "standard argument"}
    assert r"\begin{enumerate}" in report.latex()


@pytest.mark.parametrize(
    "name", ["curvature", "dual_curvature", "dual_connections", "projective_flatness", "geodesics"]
)
def test_a_wrong_connection_is_refuted(name):
    class Wrong(Jets):
        def connection(self, i, j):
            return {i: -3 * ALPHA * jet(j)} | {j: -3 * ALPHA * jet(i)}

    verdict = conclude(Prose(name), getattr(connections, name)(Wrong(ALPHA)))
    assert verdict.status == "refuted"
    assert verdict.counterexample


@pytest.mark.parametrize(
    "theorem",
    [
        "conjugate",
        "self_duality",
        "mixed_frames",
        "pythagoras",
        "projection",
        "complement",
        "foliation",
    ],
)
def test_wrong_dual_coordinates_are_refuted(theorem):
    class Wrong(duality.FreePoint):
        eta = property(lambda self: self.slope)

    points = tuple(Wrong(letter, ALPHA) for letter in "PQR")
    assert conclude(Prose(theorem), getattr(duality, theorem)(points)).status == "refuted"


@pytest.mark.parametrize(
    ("formula", "domain", "limit"),
    [
        ("-log(1 + sum((1 + alpha*theta)^(-1/alpha)))", None, "-log(1 + sum(exp(-theta)))"),
        ("log(1 - alpha*sum(theta^2))/(2*alpha)", None, "-sum(theta^2)/2"),
        ("sum(theta^alpha - 1)/alpha", "alpha < 1", "sum(log(theta))"),
        # Each of these has a limit piece by piece that is not the limit of the whole, or none.
        ("-alpha*log(sum(exp(-theta/alpha))) - sum(theta^2)", None, None),
        ("sum(log(theta))/(alpha*(d + 1))", None, None),
        ("-sum(sqrt(alpha + theta^2))", None, None),
        ("-sum(theta^2) - sum(alpha/(alpha + theta^2))", None, None),
    ],
)
def test_the_limit_at_alpha_zero(formula, domain, limit):
    found = limit_at_zero(manifold_of(sg.Geometry(formula, alpha="alpha", domain=domain)).source)
    if limit is None:
        assert found is None
    else:
        assert sg.prove(found.phi, limit)


def test_the_bregman_limit_is_stated_only_where_there_is_one(monkeypatch):
    renyi = sg.catalog.renyi("alpha")
    assert renyi.verify("bregman_limit").ok
    assert "bregman_limit" not in sg.catalog.dirichlet("alpha").verify()
    monkeypatch.setattr(
        bregman_limit, "limit_at_zero", lambda _: manifold_of(sg.catalog.poisson()).source
    )
    with pytest.warns(sg.SoundnessWarning):
        assert renyi.verify("bregman_limit")["bregman_limit"].status == "undecided"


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


def test_errors_point_to_a_missing_declaration():
    with pytest.raises(sg.FormulaError, match="without coords"):
        sg.Geometry("log(x)/2", alpha=1)
    with pytest.raises(sg.HypothesisError, match="say so in the domain"):
        sg.Geometry("sum(w*log(theta))", alpha=0, parameters="w[]").compile()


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


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(trees, st.fractions(0, 1, max_denominator=50).filter(lambda t: 0 < t < 1))
def test_signs_and_simplification_are_sound(expr, t):
    domain, point = (
        Domain((x, y), (x, 1 - x, x - y)),
        {x: sp.Rational(t), y: sp.Rational(t) - sp.Rational(3, 4)},
    )
    value = expr.subs(point).evalf(40)
    assert abs(domain.simplify(expr).subs(point).evalf(40) - value) < 1e-25 * (1 + abs(value))
    assert abs(value) < 1e-30 or sp.sign(value) in domain.sign(expr)


def test_claims_about_a_geometry():
    dirichlet, (t, a) = sg.catalog.dirichlet().at(1), sp.symbols("t a", positive=True)
    assert sg.prove(dirichlet.geodesic_equation([a * sp.exp(t)], t), 0)
    assert sg.prove(dirichlet.geodesic_equation([a + t], t), 0).status == "refuted"
    plane = sg.catalog.dirichlet().at(2)
    assert plane.inner_product([1, 1], [1, -1], at=[a, a]) == 0
    (equation,) = plane.complement([a, a], [[1, -1]])
    assert sg.prove(equation, plane.dual_coords[0] - plane.dual_coords[1])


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
