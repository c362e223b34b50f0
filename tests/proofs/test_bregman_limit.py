"""The limit of a divergence as α → 0."""

import pytest

import symgeo as sg
from symgeo.geometry import manifold_of
from symgeo.proofs import bregman_limit
from symgeo.proofs.bregman_limit import limit_at_zero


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
