"""Many named coordinates as one vector."""

import numpy as np
import pytest

import symgeo as sg
from symgeo.geometry import manifold_of
from symgeo.symbolic.geometry.rolling import rolled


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
