"""Each law once, for every geometry on every back end."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from tests.oracle import CASES, geometry

BACKENDS = ("numpy", "numba", "jax")


@pytest.fixture(
    params=[
        pytest.param(pair, id="-".join(pair), marks=pytest.mark.xdist_group("-".join(pair)))
        for pair in itertools.product(CASES, BACKENDS)
    ]
)
def subject(request):
    """A case, its module and two sets of points. One shape throughout spares JAX recompiling."""
    name, backend = request.param
    case = CASES[name]
    return case, geometry(name).compile(backend), case.points(20), case.points(20, seed=1)


def test_maps_match_the_definitions(subject):
    case, module, p, _ = subject
    eta = np.asarray(module.to_dual(p))
    assert_allclose(
        module.potential(p)[:3], [float(case.phi(row)) for row in p[:3]], rtol=1e-12, atol=1e-14
    )
    assert_allclose(eta[:3], [case.eta(row) for row in p[:3]], rtol=1e-12)
    assert_allclose(module.gradient(p)[0], np.array(case.gradient(p[0]), float), rtol=1e-12)
    assert_allclose(module.to_primal(eta), p, rtol=1e-10)
    product = (p * eta).sum(axis=1)
    cost = np.log1p(case.alpha * product) / case.alpha if case.alpha else product
    assert_allclose(module.potential(p) + module.conjugate(eta), cost, atol=1e-12)


def test_divergence_is_accurate_at_every_distance(subject):
    case, module, p, q = subject
    near = p + (q - p) * np.geomspace(1, 1e-12, len(p))[:, None]
    expected = [float(case.divergence(a, b)) for a, b in zip(near, p)]
    assert_allclose(module.divergence(near, p), expected, rtol=1e-9)
    assert not np.any(module.divergence(p, p))


def test_projection_is_orthogonal_and_pythagorean(subject):
    case, module, p, q = subject
    origin, basis = q[0], q[1:2] - q[0]
    found = module.dual_projection(module.to_dual(p), origin, basis)
    assert_allclose(found.theta, origin + found.coordinates @ basis, atol=1e-12)
    foot, other = np.asarray(found.theta[0]), q[1]
    parts = case.divergence(other, foot) + case.divergence(foot, p[0])
    assert float(case.divergence(other, p[0]) - parts) == pytest.approx(0, abs=1e-9)
    others = np.broadcast_to(other, p.shape)
    assert_allclose(
        module.divergence(others, found.theta) + found.divergence,
        module.divergence(others, p),
        atol=1e-9,
    )


def test_bad_points_are_named(subject):
    _, module, p, _ = subject
    spoiled = p.copy()
    spoiled[7, 1] = np.nan
    for call in module.potential, module.to_dual, lambda rows: module.divergence(p, rows):
        with pytest.raises(sg.DomainError, match="row 7"):
            call(spoiled)


# The rest is one text that only calls the kernels above. It runs for every geometry on NumPy, and
# on the other back ends for one with a closed conjugate and one without.
wider = pytest.mark.parametrize(
    "subject",
    [
        pytest.param(
            (name, backend),
            id=f"{name}-{backend}",
            marks=pytest.mark.xdist_group(f"{name}-{backend}"),
        )
        for name, backend in itertools.product(CASES, BACKENDS)
        if backend == "numpy" or name == "dirichlet" or (name, backend) == ("coupled", "numba")
    ],
    indirect=True,
)


@wider
def test_tensors_match_eguchi(subject):
    case, module, p, _ = subject
    theta, axes = p[0], range(case.size)
    metric = np.array([[case.eguchi(theta, [i], [j]) for j in axes] for i in axes])
    assert_allclose(module.metric(theta), metric, rtol=1e-10, atol=1e-13)
    assert_allclose(module.inner_product(theta, p[1], p[2]), p[1] @ metric @ p[2], rtol=1e-10)
    for i, j in (0, 0), (0, 1):
        assert_allclose(
            metric @ module.christoffel(theta)[:, i, j],
            [case.eguchi(theta, [i, j], [k]) for k in axes],
            atol=1e-9,
        )
        assert_allclose(
            metric @ module.dual_christoffel(theta)[:, i, j],
            [case.eguchi(theta, [k], [i, j]) for k in axes],
            atol=1e-9,
        )


@wider
def test_pairwise_agrees_with_pointwise(subject):
    _, module, p, q = subject
    others = np.vstack([q, p[:2], p[:1] + 1e-10])
    assert_allclose(
        module.pairwise_divergence(p, others), module.divergence(p[:, None], others), rtol=1e-9
    )


@wider
def test_primal_projection_is_pythagorean(subject):
    _, module, p, q = subject
    ends = module.to_dual(q[:2])
    points = (p + q[0]) / 2
    split = module.pythagorean_split(q[1], points, ends[0], ends[1:] - ends[0], dual=True)
    assert_allclose(split.along + split.across, module.divergence(points, q[1]), atol=1e-9)


@wider
@pytest.mark.parametrize("dual", [False, True])
def test_geodesics_solve_their_equation(subject, dual):
    _, module, p, q = subject
    h = 1e-4
    before, middle, after, start, end = module.geodesic(
        p[0], q[0], np.array([0.3 - h, 0.3, 0.3 + h, 0, 1]), dual=dual
    )
    velocity, symbols = (
        (after - before) / (2 * h),
        (module.dual_christoffel if dual else module.christoffel)(middle),
    )
    assert_allclose((after - 2 * middle + before) / h**2, -symbols @ velocity @ velocity, atol=2e-5)
    assert_allclose([start, end], [p[0], q[0]], atol=1e-10)
    assert_allclose(
        module.exp_map(p[0], 0.3 * module.log_map(p[0], q[0], dual=dual), dual=dual),
        middle,
        atol=1e-9,
    )


@wider
def test_mixed_coordinates_follow_the_foliation(subject):
    _, module, p, q = subject
    origin, basis = q[0], q[1:2] - q[0]
    mixed = module.to_mixed(p, origin, basis)
    assert_allclose(module.from_mixed(*mixed, origin, basis), p, atol=1e-9)
    leaf = module.dual_complement(origin + mixed.foot[0] @ basis, basis)
    gap = module.to_dual(p[0]) - leaf.origin
    assert_allclose(gap @ leaf.basis.T @ leaf.basis, gap, atol=1e-9)


@wider
@pytest.mark.parametrize("dual", [False, True])
def test_centroids_and_bisectors(subject, dual):
    case, module, p, q = subject

    def apart(x, points):
        return module.divergence(points, x) if dual else module.divergence(x, points)

    weights = np.arange(len(p))
    centre = module.centroid(p, weights, dual=dual)
    for step in 1e-5 * np.eye(case.size):
        assert weights @ (apart(centre + step, p) - apart(centre - step, p)) == pytest.approx(
            0, abs=1e-9
        )
    flat = module.bisector(p[0], q[0], dual=dual)
    point = flat.origin + 1e-3 * flat.basis[0]
    point = module.to_primal(point) if dual else point
    assert apart(point, p[0]) == pytest.approx(float(apart(point, q[0])), rel=1e-9)


@wider
def test_pca_recovers_a_planted_line(subject):
    _, module, p, q = subject
    line = p[0] + np.linspace(0, 1, 20)[:, None] * (q[0] - p[0])
    fit = module.fit_pca(np.asarray(module.to_dual(line)), 1, n_init=1)
    assert fit.converged
    assert fit.loss < 1e-12 * fit.null_loss
    assert_allclose(fit.origin + fit.coordinates @ fit.basis, line, atol=1e-6)
