import mpmath
import pytest
import sympy as sp
from sympy import oo

import symgeo as sg
from symgeo import family as family_module
from symgeo.symbolic.algebra.integration import Integral

# Each row: the arguments, a point of the domain, and a point just outside it.
FAMILIES = {
    "lomax": (("x", (0, oo), 0.5, None), [2], [-0.1]),
    "bounded": (("x^2", (-1, 1), -1, "theta > 0"), [0.9], [1.1]),
    "least inside": (("x^2 - x", (0, 2), -1, None), [-3.9], [-4.1]),
    "cauchy": ((["x", "x^2"], (-oo, oo), 1, "4*theta_2 > theta_1^2"), [1, 1], [2.1, 1]),
    "student": ((["x", "x^2"], (-oo, oo), 0.5, None), [-1, 2], [4.1, 2]),
    "cubic": (("x^3", (0, oo), 1, None), [2], [-0.1]),
    "periodic": (("sin(x)", (0, sp.pi), -1, None), [0.5], [1.1]),
}


def make(statistic, interval, alpha, domain):
    return sg.Family(statistic, interval=interval, alpha=alpha, domain=domain)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_domain_is_where_the_density_is_positive_with_mass_one(name):
    arguments, inside, outside = FAMILIES[name]
    family = make(*arguments)
    at, beyond = (dict(zip(family.geometry.coords, point)) for point in (inside, outside))
    density = sp.lambdify(family.x, family.density.subs(at), "mpmath")
    assert mpmath.quad(density, list(map(float, arguments[1]))) == pytest.approx(1)
    assert all((r.gts - r.lts).subs(at) > 0 for r in family.geometry.domain)
    assert not all((r.gts - r.lts).subs(beyond) > 0 for r in family.geometry.domain)
    assert family.verify().ok


def test_closed_forms():
    lomax = sg.Family("x", interval=(0, oo), alpha="alpha")
    (theta,), alpha = lomax.geometry.coords, lomax.geometry.alpha
    assert lomax.phi == sp.log((1 - alpha) * theta)
    assert lomax.verify().ok
    cauchy = make(*FAMILIES["cauchy"][0])
    assert sg.prove(cauchy.phi, "log(4*theta_2 - theta_1^2)/2 - log(2*pi)", cauchy.geometry.domain)
    assert sg.Family(["x", "x^2"], interval=(-oo, oo), alpha="alpha").verify().ok
    assert sg.Family(["x", "x^2"], points=[0, 1, 2], alpha="alpha").verify().ok


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x", (0, oo), 1, None), "diverges"),
        (("x", (0, oo), -1, None), "diverges"),
        (("x", (-oo, oo), 0.5, None), "diverges"),
        (("x^2", (-oo, oo), 2, None), "diverges"),
        (("x^2", (0, oo), 1, "theta < 0"), "diverges"),
        (("1/x", (-1, 1), -1, None), "real and finite on the whole interval"),
        (("log(x)", (-1, 1), -1, None), "real and finite on the whole interval"),
        ((["x", "x^2"], (-1, 1), -1, None), "must be positive on the whole interval"),
        ((["x", "x^2"], (0, oo), 1, "theta_1 > 0, theta_2 > 0"), "finished"),
        (("x", (0, oo), "x", None), "needs another name"),
    ],
)
def test_what_is_no_family_is_refused(arguments, message):
    with pytest.raises(sg.InputError, match=message):
        make(*arguments)


def test_an_unfinished_integral_is_an_error():
    with sg.time_limit(0.5), pytest.raises(sg.InputError, match="finished"):
        make("x + exp(x)", (0, 1), 0.3, "theta > 0")


def test_a_statistic_needs_a_value_at_each_point():
    with pytest.raises(sg.InputError, match="no value at x = 0"):
        sg.Family("log(x)", points=[0, 1], alpha=1)


def test_a_wrong_integral_is_never_used(monkeypatch):
    def doubled(*arguments):
        value, conditions = right(*arguments)
        return Integral(2 * value, conditions)

    right = family_module.integrate_power
    monkeypatch.setattr(family_module, "integrate_power", doubled)
    with pytest.raises(sg.InputError, match="is not right at theta"):
        make(*FAMILIES["lomax"][0])


def test_a_corrupted_family_is_not_verified(monkeypatch):
    lomax, finite = make(*FAMILIES["lomax"][0]), sg.Family("x", points=[0, 1, 3], alpha=1)
    density = sg.Family.density.fget
    with monkeypatch.context() as patch, pytest.warns(sg.SoundnessWarning):
        patch.setattr(sg.Family, "density", property(lambda self: 2 * density(self)))
        assert lomax.verify("normalised")["normalised"].status == "undecided"
        assert finite.verify("normalised")["normalised"].status == "refuted"
    lomax.geometry = sg.Geometry(lomax.phi / 2, lomax.geometry.coords, alpha=0.5)
    assert lomax.verify("renyi_identity")["renyi_identity"].status == "refuted"
