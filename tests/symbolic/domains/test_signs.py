"""The sign search, called directly, with no audit behind it."""

import pytest
import sympy as sp

from symgeo.symbolic.domains.elementary_bounds import bounds_of
from tests.symbolic.samples import SYMBOLS, domain, read

pytestmark = pytest.mark.usefixtures("no_witnesses")


SIGNS = {"+": 1, "0": 0, "-": -1}


# Each row: a formula, what is positive, what is not negative, and the signs that it really takes.
DECIDED = [
    ("x^2 - x*y + y^2 + 1", "", "", "+"),
    ("x^4 - 3*x + 3", "", "", "+"),
    ("x^3 - x + 1", "x", "", "+"),
    ("x - x^2", "x, 1 - x", "", "+"),
    ("x*y - 1", "x - 1, y - 1", "", "+"),
    ("exp(x) - 1 - x", "", "", "+0"),
    ("log(x) - x", "x", "", "-"),
    ("x*log(x) - x + 2", "x", "", "+"),
    ("1 - x^r", "x, 1 - x, r", "", "+"),
    ("2 + sin(x)", "", "", "+"),
    ("sin(x)", "x, 3 - x", "", "+"),
    ("cos(x)", "1 + x, 1 - x", "", "+"),
    ("2 - atan(x)", "", "", "+"),
    ("1 - erf(x)", "", "", "+"),
    ("x + sqrt(x^2 + 1)", "", "", "+"),
    ("x", "x^3", "", "+"),
    ("y", "x, x*y", "", "+"),
    ("sum(theta) - theta", "theta", "", "+0"),
    ("sum(theta) - d", "theta - 1", "", "+"),
    ("1.01 - x", "1 - x^2 - y^2", "", "+"),
    ("d - sum(theta^2)", "1 - theta, 1 + theta", "", "+"),
    ("9 - 2*d", "5 - d", "", "+"),
    ("sum(theta)^(2*d)", "", "", "+0"),
    ("pi - 3.14159", "", "", "+"),
    ("max(x, 1)", "", "", "+"),
]

TWINS = [
    ("x^2 - 3*x*y + y^2 + 1", "", "", "+0-"),
    ("x^2 - 2*x*y + y^2", "", "", "+0"),
    ("a*x^2 + 2*x + a", "a^2 - 1", "", "+-"),
    ("x^4 - 3*x + 2", "", "", "+0-"),
    ("x^3 - x + 1", "", "", "+0-"),
    ("x^3 - 3*x + 1", "x", "", "+0-"),
    ("x - x^2", "1 - x", "x", "+0"),
    ("x - x^2", "x", "1 - x", "+0"),
    ("1 - x^3", "x", "1 - x", "+0"),
    ("y - x", "", "a - x, y - a", "+0"),
    ("x - 1", "a*x - 1, a^2, 1 - a^2", "", "+-"),
    ("exp(x) - 1 - x", "", "", "+0"),
    ("log(x) - x + 1", "x", "", "0-"),
    ("x*log(x) - x + 1", "x", "", "+0"),
    ("1 - x^r", "x, 1 - x", "", "+0-"),
    ("1 - x^d", "1 - x", "", "+0-"),
    ("1 + sin(x)", "", "", "+0"),
    ("x^2 + sin(x)", "", "", "+0-"),
    ("sin(x)", "x, 4 - x", "", "+0-"),
    ("cos(x)", "x, 2 - x", "", "+0-"),
    ("tan(x)", "x, 3 - x", "", "+-"),
    ("1.5 - atan(x)", "", "", "+0-"),
    ("acos(x)", "1 + x", "1 - x", "+0"),
    ("x + sqrt(x^2 - 1)", "x^2 - 1", "", "+-"),
    ("x + sqrt(x^2 + y^2)", "x^2 + y^2", "", "+0"),
    ("x", "x^2", "", "+-"),
    ("x", "x^d", "", "+-"),
    ("2 - x", "1 - x^2 - y", "", "+0-"),
    ("x^2 - 2*x*y + y^2 + a^2", "", "", "+0"),
    ("sum(1/theta)", "", "", "+0-"),
    ("y", "", "x, x*y", "+0-"),
    ("sqrt(x)", "", "x", "+0"),
    ("x*sqrt(y) + sqrt(y)", "x", "y", "+0"),
    ("sum(theta) - theta", "", "", "+0-"),
    ("sum(theta) - theta", "theta", "", "+0"),
    ("sum(theta^3)", "theta^2", "", "+0-"),
    ("sum(theta) - d", "sum(theta) - 1", "", "+0-"),
    ("2 - sum(theta^2)", "1 - theta, 1 + theta", "", "+0-"),
    ("theta*sum(theta)", "", "", "+0-"),
    ("theta*sum(theta) + 1", "", "", "+0-"),
    ("9 - 2*x", "5 - x", "", "+0-"),
    ("4 - d", "5 - d", "", "+0"),
    ("d - 1", "", "", "+0"),
    ("sum(theta)^d", "", "", "+0-"),
    ("sum(theta)^(2*d + 1)", "", "", "+0-"),
    ("x^(d - 1)", "-x", "", "+-"),
    ("x^d*y^d + x^d + y^d", "", "x, y", "+0"),
    ("log(6) - log(2) - log(3) + sin(1)^2 + cos(1)^2 - 1", "", "", "0"),
    ("max(x, 0)", "", "", "+0"),
    ("min(x, 1)", "", "", "+0-"),
]


@pytest.mark.parametrize(("formula", "positive", "nonnegative", "signs"), DECIDED)
def test_signs_are_found(formula, positive, nonnegative, signs):
    assert domain(positive, nonnegative).sign(read(formula)) == set(map(SIGNS.get, signs))


@pytest.mark.parametrize(("formula", "positive", "nonnegative", "signs"), TWINS)
def test_no_sign_is_ruled_out_that_is_taken(formula, positive, nonnegative, signs):
    assert domain(positive, nonnegative).sign(read(formula)) >= set(map(SIGNS.get, signs))


def test_a_constant_is_bounded_only_by_digits_that_are_right():
    """sympy gives this one to 30 digits, of which two are right."""
    constant = read("loggamma(2 + 1e-32*pi)")
    for bound, sign in bounds_of(constant, sp.S.One, False, domain().sign, lambda x: x):
        assert sp.sign(bound.evalf(200)) in sign
    assert len(list(bounds_of(sp.pi, sp.S.One, False, domain().sign, lambda x: x))) == 2


def test_an_answer_does_not_depend_on_what_was_asked_before():
    region = domain("theta - 1")
    region.algebra.normal(read("log(1 + sqrt(sum(theta))) - log(sum(1/theta))"))
    assert region.sign(read("theta")) == {1}


def test_polygamma_alternates_only_on_the_positive_axis():
    x, n = SYMBOLS["x"], sp.Symbol("n", integer=True, positive=True)
    assert domain("x").sign(sp.polygamma(1, x)) == {1}
    assert domain("x").sign(sp.polygamma(2, x)) == {-1}
    assert domain().sign(sp.polygamma(2, x)) >= {-1, 1}
    assert domain("x").sign(sp.polygamma(n, x)) >= {-1, 1}
    assert domain("x").sign(sp.polygamma(0, x)) >= {-1, 1}
