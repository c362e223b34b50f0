"""Each rule for identities on its own, with no audit behind it.

A twin is false, and would be proved if the side condition beside it were dropped.
"""

import pytest
import sympy as sp

import symgeo as sg
from symgeo.proofs.equality import _reduced
from symgeo.proofs.identities.angles import by_adding_angles
from symgeo.proofs.identities.constancy import by_derivatives
from symgeo.proofs.identities.entries import by_entries, by_one_entry
from symgeo.proofs.identities.gamma import by_multiplication, by_reflection
from symgeo.proofs.identities.logarithms import by_exponentiating
from symgeo.proofs.identities.monotone import with_corners_inside
from symgeo.proofs.identities.radicals import by_squaring
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total
from symgeo.symbolic.domains.domain import Domain

x, y = sp.symbols("x y", real=True)
theta = Entry("theta", real=True)
HALF = sp.S.Half


def proves(rule, difference, positive=(), nonnegative=()):
    symbols = tuple(sorted(difference.free_symbols - {LENGTH}, key=str))
    domain = Domain(symbols, smooth=False).restricted(positive, nonnegative)
    return any(
        all(_reduced(goal, found.domain) == 0 for goal in found.goals)
        for found in rule(difference, domain)
    )


ADDITION = sp.atan(x) + sp.atan(y) - sp.atan((x + y) / (1 - x * y))
DOUBLING = 2 * sp.atan(x) - sp.atan(2 * x / (1 - x**2))
RECIPROCALS = sp.atan(x + sp.sqrt(x**2 - 1)) + sp.atan(x - sp.sqrt(x**2 - 1)) - sp.pi / 2
REFLECTION = sp.loggamma(x) + sp.loggamma(1 - x) - sp.log(sp.pi) + sp.log(sp.sin(sp.pi * x))
DUPLICATION = (
    sp.loggamma(x)
    + sp.loggamma(x + HALF)
    - sp.loggamma(2 * x)
    + (2 * x - 1) * sp.log(2)
    - sp.log(sp.pi) / 2
)


@pytest.mark.parametrize(
    ("rule", "difference", "true_on", "false_on"),
    [
        # The sum is π on the other side of the hyperbola, where its sine is 0 too.
        (by_adding_angles, ADDITION, [1 - x * y], [x * y - 1]),
        (by_adding_angles, ADDITION - sp.pi, [x, y, x * y - 1], [x, y, 1 - x * y]),
        # The sum is −2π for negative x, with the same sine and cosine.
        (by_adding_angles, 2 * sp.atan(x) + 2 * sp.atan(1 / x) - sp.pi, [x], [-x]),
        (by_adding_angles, DOUBLING - sp.pi, [x - 1], [-x - 1]),
        # The squares are equal on both.
        (by_squaring, sp.sqrt(x - 2 * sp.sqrt(x - 1)) - sp.sqrt(x - 1) + 1, [x - 2], [x - 1]),
        # A pole, and then a branch point, cuts the set in two.
        (by_derivatives, DOUBLING, [1 - x, 1 + x], [1 + x]),
        (by_derivatives, 2 * sp.atan(x) - sp.asin(2 * x / (1 + x**2)), [1 - x**2], [1 + x]),
        # The domain itself is in two parts.
        (by_derivatives, sp.atan(x) + sp.atan(1 / x) - sp.pi / 2, [x], [x**2]),
        # The value is 0 only at a point outside.
        (by_derivatives, DOUBLING, [1 - x**2], [x - 1]),
        # Outside these domains, a logarithm of Γ is not real.
        (by_reflection, REFLECTION, [x, 1 - x], [x - 2, 3 - x]),
        (by_multiplication, DUPLICATION, [x], [-x]),
    ],
)
def test_a_rule_keeps_to_its_side_condition(rule, difference, true_on, false_on):
    assert proves(rule, difference, true_on)
    assert not proves(rule, difference, false_on)


def test_a_bound_on_an_angle_may_be_reached():
    # At x = 1 this is π, whose sine is 0.
    difference = sp.asin(x) + sp.asin(x**3)
    domain = Domain((x,), smooth=False).restricted([x], [1 - x])
    assert not list(by_adding_angles(difference, domain))
    assert list(by_adding_angles(difference, domain.restricted([1 - x])))


def test_constancy_needs_the_value_and_every_derivative():
    assert not proves(by_derivatives, DOUBLING + 1, [1 - x**2])
    assert not proves(by_derivatives, DOUBLING + y, [1 - x**2])


def test_constancy_does_not_cross_a_gap():
    # It is not real between −1 and 1, and is −π beyond that gap.
    assert proves(by_derivatives, RECIPROCALS, [x - 1])
    assert not list(by_derivatives(RECIPROCALS, Domain((x,), (x + 5,), smooth=False)))


def test_constancy_needs_an_interval():
    n = sp.Symbol("n", integer=True)
    assert not list(by_derivatives(sp.atan(n) + n, Domain((n,), smooth=False)))
    u = sp.Symbol("u", real=True, nonzero=True)
    assert not proves(by_derivatives, sp.atan(u) + sp.atan(1 / u) - sp.pi / 2)


def test_constancy_needs_continuity_at_the_walls():
    # 0^y is 0 for y > 0, but 1 at y = 0. A step has the derivative 0 on each side.
    assert not list(by_derivatives(x**y + x, Domain((x, y), nonnegative=(x, y), smooth=False)))
    assert proves(by_derivatives, sp.atan(x) + sp.atan(1 / x) - sp.pi / 2, nonnegative=[x])
    assert not proves(by_derivatives, sp.sign(x) - 1, nonnegative=[x])


def test_logarithms_keep_their_weights_and_their_constant():
    root = sp.sqrt(1 + x**2)
    above, below = sp.log(root + x), sp.log(root - x)
    assert proves(by_exponentiating, above / 2 + below / 2)
    assert not proves(by_exponentiating, above / 2 + below)
    assert not proves(by_exponentiating, above + below + 1)
    assert not proves(by_exponentiating, y * above + below)
    assert proves(by_exponentiating, 2 * sp.acosh(x) - sp.acosh(2 * x**2 - 1), [x - 1])


def test_only_scalars_go_into_a_sum():
    ones = Total(sp.sin(theta) ** 2) + Total(sp.cos(theta) ** 2)
    assert proves(by_entries, ones - LENGTH)
    assert not proves(by_entries, ones - 1)
    assert not proves(by_entries, Total(sp.sin(theta) ** 2) + LENGTH * sp.cos(theta) ** 2 - LENGTH)


def test_one_entry_says_nothing_of_a_sum():
    assert proves(by_one_entry, abs(theta) - theta, [theta])
    assert not proves(by_one_entry, abs(theta) - theta, [Total(theta)])
    assert not proves(by_one_entry, Total(theta) - LENGTH * theta)


@pytest.mark.parametrize("function", [sp.exp, sp.atan, sp.sqrt, lambda u: u**3])
def test_a_corner_goes_inside_an_increasing_function(function):
    assert with_corners_inside(sp.Max(function(x), function(y))) == function(sp.Max(x, y))


@pytest.mark.parametrize(
    "pair",
    [(x**2, y**2), (1 / x, 1 / y), (sp.cos(x), sp.cos(y)), (x**3, y**5), (sp.exp(x), sp.atan(y))],
)
def test_a_corner_stays_outside_any_other(pair):
    assert with_corners_inside(sp.Max(*pair)) == sp.Max(*pair)


@pytest.mark.parametrize(
    ("lhs", "rhs", "domain", "words"),
    [
        ("atan(sin(x)/(1 + cos(x)))", "x/2", "-1 < x < 1", "convex set"),
        ("sum(asinh(theta))", "sum(atanh(theta/sqrt(1 + theta^2)))", None, "is the sum of"),
        ("loggamma(1/4) + loggamma(3/4)", "log(pi) + log(2)/2", None, "Euler's reflection"),
    ],
)
def test_a_proof_shows_the_rules_that_it_used(lhs, rhs, domain, words):
    verdict = sg.prove(lhs, rhs, domain)
    assert verdict.status == "proved"
    assert words in str(verdict)
    assert verdict.latex()
