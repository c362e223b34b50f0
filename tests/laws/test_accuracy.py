import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from tests.oracle import CASES, Case, geometry, mp, renyi, square

pytestmark = pytest.mark.parametrize("backend", ["numpy", "numba"])


def test_dirichlet_from_1e_minus_100_to_1e100(backend):
    module, p = geometry("dirichlet").compile(backend), np.array([1e-100, 1.0, 1e100])
    ratios = [mp.mpf("1e-200"), 1, mp.mpf("1e200"), 1]
    assert module.divergence(p, p[::-1]) == pytest.approx(float(mp.log(sum(ratios) / 4)), rel=1e-13)
    assert_allclose(module.to_primal(module.to_dual(p)), p, rtol=1e-14)
    assert_allclose(np.diag(module.metric(p)), 3 / 16 / p**2, rtol=1e-14)
    assert np.isfinite(module.dual_christoffel(p)).all()
    assert_allclose(module.geodesic([1e-100], [1e100], [0.25, 0.5])[:, 0], [1e-50, 1], rtol=1e-9)
    assert module.divergence(p * (1 + 1e-6), p) == pytest.approx(3 / 32 * 1e-12, rel=1e-5)


@pytest.mark.parametrize("name", ["bernoulli", "categorical"])
def test_exponentials_at_800(name, backend):
    case, module = CASES[name], geometry(name).compile(backend)
    p, q = np.array([800.0, -800.0, 1.0]), np.array([-800.0, 800.0, 0.5])
    assert module.potential(p) == pytest.approx(float(case.phi(p)), rel=1e-14)
    assert_allclose(module.to_dual(p), case.eta(p), atol=1e-15)
    assert module.divergence(p, q) == pytest.approx(float(case.divergence(p, q)), rel=1e-13)
    assert np.isfinite([module.christoffel(p), module.dual_christoffel(p)]).all()
    for a, b in (-30, -20), (-700, -20), (30, 30.001):
        assert module.divergence([a], [b]) == pytest.approx(
            float(case.divergence([a], [b])), rel=1e-9, abs=0
        )


@pytest.mark.parametrize("entry", ["renyi", "quadratic"])
def test_tiny_alpha_loses_no_digits(entry, backend):
    phi = renyi("1e-12") if entry == "renyi" else lambda t: -square(t) / 2
    case, module = (
        Case(None, phi, mp.mpf("1e-12")),
        sg.catalog.ENTRIES[entry](1e-12).compile(backend),
    )
    p, q = case.points(2)
    assert module.divergence(p, q) == pytest.approx(float(case.divergence(p, q)), rel=1e-11)
    assert_allclose(module.to_dual(p), case.eta(p), rtol=1e-13)
    assert_allclose(module.to_primal(case.eta(p)), p, rtol=1e-11)
    assert module.conjugate(case.eta(p)) == pytest.approx(
        p @ case.eta(p) - float(phi(list(map(mp.mpf, p)))), abs=1e-11
    )


def test_exp_and_log_over_the_whole_range(backend, rng):
    x = np.concatenate([rng.uniform(-708, 708, 5000), rng.normal(size=5000)])[:, None]
    module = geometry("poisson").compile(backend)
    assert_allclose(module.to_dual(x), np.exp(-x), rtol=5e-16)
    y = np.vstack([np.exp(x), [[5e-324], [1 + 1e-15], [1.7e308]]])
    assert_allclose(module.to_primal(y), -np.log(y), rtol=5e-16)


def test_divergence_is_infinite_beyond_a_right_angle(backend):
    assert geometry("sphere").compile(backend).divergence([2.0], [-2.0]) == np.inf


def test_dual_geometry_with_no_closed_form(backend):
    case, module = CASES["coupled"], geometry("coupled").dual.compile(backend)
    p, q = case.points(2)
    for gap in 1, 1e-3, 1e-6:
        near = p + gap * (q - p)
        assert module.divergence(case.eta(p), case.eta(near)) == pytest.approx(
            float(case.divergence(near, p)), rel=1e-8
        )
    eta, h = case.eta(p), 1e-6
    slopes = np.array(
        [module.metric(eta + step) - module.metric(eta - step) for step in h * np.eye(2)]
    ) / (2 * h)
    g, gamma, dual = module.metric(eta), module.christoffel(eta), module.dual_christoffel(eta)
    assert_allclose(
        slopes, np.einsum("lki,lj->kij", gamma, g) + np.einsum("lkj,li->kij", dual, g), rtol=1e-6
    )
    with pytest.raises(sg.DomainError, match="row 1"):
        module.potential([eta, [-1.0, 1.0]])


@pytest.mark.parametrize(
    "formula", ["-cosh(x) - x^4 - cosh(y)", "-log(1 + exp(x) + exp(2*y) + exp(-x - y))"]
)
def test_inversion_survives_a_poor_first_step(formula, backend, rng):
    module, theta = (
        sg.Geometry(formula, "x y", alpha=0).compile(backend),
        rng.uniform(-5, 5, (300, 2)),
    )
    assert_allclose(module.to_primal(module.to_dual(theta)), theta, atol=1e-7)


@pytest.mark.parametrize(
    ("formula", "phi"),
    [
        ("-sqrt(1 + sum(theta^2))", lambda t: -mp.sqrt(1 + square(t))),
        (
            "-(1 + sum(theta^4) + sum(theta^2))^(1/4) - pi",
            lambda t: -mp.root(1 + t[0] ** 4 + square(t), 4),
        ),
        ("-sum(theta^2/(1 + theta))", lambda t: -(t[0] ** 2) / (1 + t[0])),
    ],
)
def test_a_potential_that_is_all_but_linear(formula, phi, backend):
    case = Case(None, phi, 0)
    module = sg.Geometry(formula, alpha=0, domain="theta > 2").compile(backend)
    p, q = np.array([[3, 1e16], [1e16, 2e16], [1e5, 1e5 + 1e-3], [1e20, 4], [1e9, 1e9]]).T
    wanted = [float(case.divergence([a], [b])) for a, b in zip(p, q)]
    assert_allclose(module.divergence(p[:, None], q[:, None]), wanted, rtol=1e-7)
    assert_allclose(np.diag(module.pairwise_divergence(p[:, None], q[:, None])), wanted, rtol=1e-7)


def test_a_divergence_with_no_digit_left_is_refused(backend):
    module = sg.Geometry("log(1 + x^2)/2 - x*atan(x)", "x", alpha=0).compile(backend)
    with pytest.raises(sg.DomainError, match="precision of floating point"):
        module.divergence([1e18], [1e16])


def test_logarithms_of_nearly_equal_sums(backend):
    module, eta = geometry("negative_binomial").compile(backend), np.geomspace(1e-18, 1e18, 13)
    theta = np.array([float(mp.log(1 + 2.5 / mp.mpf(y))) for y in eta])
    assert_allclose(module.to_primal(eta[:, None])[:, 0], theta, rtol=1e-14)
    wanted = [float(CASES["negative_binomial"].phi([mp.mpf(x)])) for x in theta]
    assert_allclose(module.potential(theta[:, None]), wanted, rtol=1e-13)
    assert_allclose(module.divergence([1e-14], [2e-14]), 2.5 * (np.log(2) - 0.5), rtol=1e-12)
