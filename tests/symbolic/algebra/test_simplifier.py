"""The simplifier, called directly, with no audit behind it."""

import pytest
import sympy as sp

from symgeo.symbolic.algebra.sign_sets import POSITIVE, UNKNOWN
from symgeo.symbolic.algebra.simplifier import Algebra
from symgeo.symbolic.algebra.vectors import LENGTH
from tests.symbolic.samples import SYMBOLS, domain, read

pytestmark = pytest.mark.usefixtures("no_witnesses")


@pytest.mark.parametrize(
    ("formula", "positive", "example", "point"),
    [
        ("sum(theta/(1 + a*theta))", "1 + a*theta", None, {"a": 0}),
        ("x + sqrt(1 + x*y) + x*y*sqrt(1 + x*y) + 1 + x*y", "1 + x*y", None, {"x": 0, "y": 0}),
        ("(x^2 + 2*x + 1)*y", "", "(x + x^2)^2", {"x": 0}),
        ("x^d*y^d + x^d + y^d", "", None, {"x": 0, "d": 2}),
    ],
)
def test_simplifying_brings_in_no_pole(formula, positive, example, point):
    region = domain(positive)
    if example:
        region.algebra.learn([read(example)])
    values = {SYMBOLS[name]: value for name, value in point.items()}
    for form in region.algebra.factor(read(formula)), region.algebra.normal(read(formula)):
        powers = (power for power in form.atoms(sp.Pow) if power.exp.is_negative)
        assert all(power.base.subs(values) != 0 for power in powers)


def test_the_exponential_of_lambert_w_is_a_ratio_only_away_from_zero():
    x = SYMBOLS["x"]
    assert domain("x").algebra.normal(sp.exp(sp.LambertW(x))) == x / sp.LambertW(x)
    assert domain("x + 1/3").algebra.normal(sp.exp(sp.LambertW(x))).subs(x, 0) == 1


@pytest.mark.parametrize(
    ("formula", "positive", "point"),
    [
        ("log((x*y)^(3/2))", "x*y", (-2, -3)),
        ("log(1/sqrt(-x))", "-x", (-2, 1)),
        ("log(x^3*y^3)", "x*y", (-2, -3)),
        ("log(x^3*sqrt(-x)*y)", "-x, -y", (-2, -3)),
        ("sqrt(x^2*y^2 + x^2)", "x^2", (-2, 3)),
        ("log(x^d*y)", "x^d*y", (-2, -3)),
        ("(x^2*y)^d", "", (-2, -3)),
        ("(x + y)^d*abs(x + y) + (x + y)^d*(x + y + 1) + x + y", "", (-2, -3)),
        ("loggamma(x + 1)", "x + 1", (-0.5, 1)),
    ],
)
def test_the_normal_form_of_a_smooth_formula_stays_real_and_equal(formula, positive, point):
    values = dict(zip((SYMBOLS["x"], SYMBOLS["y"], LENGTH), map(sp.Rational, (*point, 3))))
    normal = domain(positive).algebra.normal(read(formula))
    assert all(part.subs(values).evalf().is_real for part in sp.preorder_traversal(normal))
    for form in normal, domain(positive).algebra.factor(read(formula)):
        assert float(form.subs(values)) == pytest.approx(float(read(formula).subs(values)))


@pytest.mark.parametrize(
    ("formula", "positive", "simplest"),
    [
        ("(x^2 - y^2)/(x - y)", "x - y", "x + y"),
        ("1/(x*(x + 1)) + 1/(x + 1)", "x", "1/x"),
        ("log(x*y) - log(y)", "x, y", "log(x)"),
        ("exp(log(x)/2 + log(y))/sqrt(x)", "x, y", "y"),
        ("sqrt(x^2 + 2*x*y + y^2)", "x + y", "x + y"),
        ("sum(theta/sum(theta))", "theta", "1"),
        ("sum(theta + 1) - sum(theta)", "", "d"),
    ],
)
def test_the_shortest_form_is_found(formula, positive, simplest):
    assert domain(positive).simplify(read(formula)) == read(simplest)


def test_a_logarithm_splits_only_by_signs_that_are_given():
    difference = read("log(x*y) - log(x) - log(y)")
    assert Algebra(lambda _: POSITIVE).is_zero(difference)
    assert not Algebra(lambda _: UNKNOWN).is_zero(difference)


def test_what_is_too_large_to_multiply_out_is_left_as_it_is():
    large = read("(x + y + a + r + 1)^50 + (x - y + a - r + 2)^50")
    assert domain().simplify(large) == large
