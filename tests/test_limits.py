"""Everything ends: with a result, with "undecided", or with an error of ours."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import symgeo as sg
from symgeo.geometry import manifold_of
from symgeo.symbolic import time_limits
from symgeo.symbolic.geometry.rolling import rolled

pytestmark = pytest.mark.default_time_limit


def endless():
    while True:
        sum(range(100))


def test_the_time_limit_stops_a_step_in_any_thread():
    stopped = threading.Event()

    def step():
        try:
            endless()
        finally:
            stopped.set()

    def limited():
        with sg.time_limit(0.05):
            return time_limits.within_limit(step)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(limited).result() is None
    assert stopped.wait(30)


def test_a_step_ends_with_the_one_around_it():
    assert time_limits.within_limit(lambda: time_limits.within_limit(endless, 1e6), 0.05) is None


def test_a_job_with_nothing_to_fall_back_on_is_refused(monkeypatch):
    monkeypatch.setattr(time_limits, "own_limit", lambda: 0.01)
    with pytest.raises(sg.TooLongError, match=r"counting took more than 0\.04 s"):
        time_limits.or_refuse(endless, "counting")


def test_a_search_that_ran_out_is_repeated_only_with_more_time():
    calls = []

    @time_limits.remembered_search(time_limits.current_limit)
    def search(key):
        calls.append(key)
        return endless() if time_limits.current_limit() < 1 else key

    with sg.time_limit(0.2):
        assert (search("a"), search("a"), calls) == (None, None, ["a"])
    assert (search("a"), search("a"), calls) == ("a", "a", ["a", "a"])


@pytest.mark.parametrize(
    "formula",
    [
        "-x^2*pi^pi^pi^pi^pi",
        "-x^2*(2 + sin(exp(exp(exp(9)))))",
        "-x^2*(10^300)^(x + 9999)",
        "-x^2*2^(-pi^pi^pi)",
    ],
)
def test_a_huge_constant_is_refused(formula):
    with pytest.raises(sg.FormulaError):
        sg.Geometry(formula, "x", alpha=0)


@pytest.mark.parametrize(
    ("formula", "coords", "status"),
    [
        ("-(x + y + z + u + 1)^8", "x y z u", "refuted"),
        ("-log(1 + exp(-x) + exp(-y) + exp(-x-y-z))", "x y z", "proved"),
        ("-exp(exp(exp(exp(x))))", "x", "proved"),
        ("exp(0.123456789*log(12*x))", "x", "proved"),
        ("log(1 + " * 19 + "x" + ")" * 19, "x", "proved"),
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


def named(term, count, outer="{}", domain=None):
    terms = "+".join(term.format(x=f"x{i}", w=1 + i % 3) for i in range(count))
    conditions = domain and ", ".join(domain.format(x=f"x{i}", w=1 + i % 3) for i in range(count))
    return sg.Geometry(
        outer.format(terms), [f"x{i}" for i in range(count)], alpha=0, domain=conditions
    )


@pytest.mark.parametrize(
    ("term", "outer", "domain", "phi"),
    [
        ("log({x})", "{}", None, lambda x, w: np.log(x).sum()),
        ("exp(-{w}*{x})", "-log(1 + {})", None, lambda x, w: -np.log(1 + np.exp(-w * x).sum())),
        ("{w}*{x}^2", "log(1 - ({}))", None, lambda x, w: np.log(1 - (w * x**2).sum())),
        (
            "sqrt({x} + {w}) - {x}^2",
            "{}",
            "-{w} < {x} < {w}",
            lambda x, w: (np.sqrt(x + w) - x**2).sum(),
        ),
    ],
)
def test_many_coordinates_that_play_one_part_become_a_loop(term, outer, domain, phi):
    geometry, x = named(term, 100, outer, domain), np.linspace(0.001, 0.05, 100)
    assert rolled(manifold_of(geometry).source) is not None
    module = geometry.compile("numpy")
    assert module.potential(x) == pytest.approx(phi(x, 1 + np.arange(100) % 3))
    assert module.to_primal(module.to_dual(x)) == pytest.approx(x)
    with pytest.raises(sg.DomainError, match=r"shape \(\.\.\., 100\)"):
        module.potential(x[1:])
    if domain:
        assert list(module.in_domain(np.eye(100)[:2] * 1.5)) == [False, True]


@pytest.mark.parametrize("outer", ["{} - x0^2", "{} - (x0 - x1)^2", "{} - exp(x0)*exp(x1)"])
def test_many_coordinates_that_do_not_are_written_out(outer):
    geometry = named("log({x})", 30, outer)
    assert rolled(manifold_of(geometry).source) is None
    x = np.linspace(0.5, 2, 30)
    expected = float(geometry.phi.subs(dict(zip(geometry.coords, x))))
    assert geometry.compile("numpy").potential(x) == pytest.approx(expected)
