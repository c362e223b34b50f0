"""Every entry is proved, and has the conjugate that the literature gives."""

import inspect

import pytest
import sympy as sp

import symgeo as sg
from symgeo.symbolic.reading.reader import read_text

CONJUGATES = {
    "dirichlet": "(log(d + 1) + sum(log(alpha*eta))/(d + 1))/alpha",
    "cobb_douglas": "sum(w*log((1 - alpha*sum(w))*eta/w)) - log(1 - alpha*sum(w))/alpha",
    "diversity": "log(1 + sum(eta^(r/(r - 1))))*(r - 1)/r",
    "renyi": "(1 + alpha)/alpha*log((1 - sum(eta))^(1/(1 + alpha)) + sum(eta^(1/(1 + alpha))))",
    "quadratic": "log(1 - 2*alpha*sum(eta^2)/(1 + sqrt(1 - 4*alpha*sum(eta^2))))/alpha + "
    "2*sum(eta^2)/(1 + sqrt(1 - 4*alpha*sum(eta^2)))^2",
    "ball": "log(1 - alpha^2*sum(eta^2))/(2*alpha)",
    "sphere": "log(1 + alpha^2*sum(eta^2))/(2*alpha)",
    "gaussian": "-sum(eta^2)/2",
    "poisson": "sum(eta - eta*log(eta))",
    "bernoulli": "-sum(eta*log(eta) + (1 - eta)*log(1 - eta))",
    "negative_binomial": "sum((r + eta)*log(r + eta) - eta*log(eta) - r*log(r))",
    "gamma": "sum(1 + log(eta))",
    "categorical": "-sum(eta*log(eta)) - (1 - sum(eta))*log(1 - sum(eta))",
}


def with_symbolic_constants(name):
    entry = sg.catalog.ENTRIES[name]
    accepted = inspect.signature(entry).parameters
    return entry(**{constant: constant for constant in ("alpha", "r") if constant in accepted})


@pytest.mark.parametrize(("name", "known"), CONJUGATES.items(), ids=list(CONJUGATES))
def test_conjugates_are_derived_with_symbolic_constants(name, known):
    entry = with_symbolic_constants(name)
    symbols = {
        s.name: s for s in (*entry.psi.free_symbols, sp.Symbol("d", integer=True, positive=True))
    }
    expected = read_text(known, symbols)
    assert sg.prove(entry.psi, expected, entry.dual_domain).status == "proved"
    assert sp.count_ops(entry.psi) <= 1.6 * sp.count_ops(expected) + 2


@pytest.mark.parametrize("name", sg.catalog.ENTRIES)
def test_the_catalogue_is_proved_in_every_dimension(name):
    report = with_symbolic_constants(name).verify()
    assert report.ok
    assert len(report) >= 15


def test_a_catalogue_entry_says_which_alpha_it_needs():
    with pytest.raises(sg.InputError, match="needs alpha > 0"):
        sg.catalog.dirichlet(-1)


def test_given_parameters_must_meet_the_domain():
    with pytest.raises(sg.FormulaError, match=r"must satisfy sum\(w\) < 1"):
        sg.catalog.cobb_douglas(w=[0.5, 0.6])


@pytest.mark.parametrize("r", [0, -1])
def test_the_negative_binomial_needs_a_positive_r(r):
    with pytest.raises(sg.InputError, match=f"needs r > 0, but r is {r}"):
        sg.catalog.negative_binomial(r)


def test_the_negative_binomial_has_the_variance_of_its_counts():
    counts = sg.catalog.negative_binomial("r").at(1)
    (mean,), (r,) = counts.eta, counts.parameters
    assert sg.prove(counts.metric[0, 0], mean + mean**2 / r, counts.domain)
