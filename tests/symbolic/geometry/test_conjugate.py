"""Closed forms of the inverse map and of ψ, and what is done without them."""

import pytest
import sympy as sp

import symgeo as sg
from symgeo.symbolic.geometry import conjugate
from tests.oracle import CASES, COUPLED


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


def test_a_removable_pole_leaves_no_hole_in_the_dual_domain():
    interval = sg.Geometry("log(x - 10)/3 + log(11 - x)/3", "x", alpha=0)
    assert interval.compile().to_primal([0.0]) == pytest.approx(10.5)


def test_a_conjugate_that_the_audit_does_not_confirm_is_never_used(monkeypatch):
    right = conjugate.conjugate_value
    monkeypatch.setattr(conjugate, "conjugate_value", lambda *arguments: right(*arguments) + 1)
    geometry = sg.Geometry("log(sqrt(-t))", "t", alpha=0)
    with pytest.warns(sg.SoundnessWarning, match="was dropped"):
        assert not geometry.has_closed_form
    assert geometry.dual_domain is None
    assert geometry.compile("numpy").conjugate([-4.0]) == pytest.approx(1.539720770839918)


def test_the_conjugate_under_a_root_of_a_negative_coordinate():
    geometry = sg.Geometry("log(sqrt(-x))", "x", alpha=0)
    assert geometry.verify().ok
    assert float(geometry.psi.subs(geometry.dual_coords[0], -4)) == pytest.approx(1.539720770839918)


def test_each_entry_of_an_implicit_map_depends_on_all_of_eta():
    spelled = sg.Geometry("-sum(exp(theta)) - exp(sum(theta^2))", alpha=0).at(2)
    assert [entry.args for entry in spelled.theta] == [spelled.dual_coords] * 2
    assert spelled.verify("conjugate").ok
