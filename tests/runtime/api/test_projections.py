import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import symgeo as sg
from tests.oracle import CASES, geometry

both = pytest.mark.parametrize("backend", ["numpy", "numba"])


@both
def test_an_origin_outside_the_domain_is_no_obstacle(backend):
    module, eta = geometry("dirichlet").compile(backend), CASES["dirichlet"].points(5)
    inside, basis = np.array([50.0, 1e-3, 1e-3]), np.array([[1.0, 1.0, -1.0]])
    near, far = (module.dual_projection(eta, inside + shift * basis[0], basis) for shift in (0, 7))
    assert_allclose(far.theta, near.theta, rtol=1e-8)
    assert_allclose(far.coordinates + 7, near.coordinates, atol=1e-10)


@both
@pytest.mark.parametrize(
    ("name", "eta", "origin", "basis", "steps", "status"),
    [
        ("dirichlet", [1, 2], [-1, 0], [[0, 1]], 1000, "MISSES_DOMAIN"),
        ("poisson", [0, 2], [0, 0], [[1, 0]], 1000, "BOUNDARY"),
        ("bernoulli", [1, 0.5], [0, 0], [[1, 0]], 1000, "BOUNDARY"),
        ("quadratic", [-0.6, 0], [0, 1.3], [[1, 0]], 1000, "BOUNDARY"),
        ("dirichlet", [1e-6, 2], [1, 1], [[1, 0.1]], 2, "STEP_LIMIT"),
    ],
)
def test_each_failure_has_its_reason(backend, name, eta, origin, basis, steps, status):
    module = geometry(name).compile(backend)
    found = module.dual_projection([eta], origin, basis, max_steps=steps, on_failure="return")
    assert module.Status(found.status[0]).name == status
    with pytest.raises(sg.ConvergenceError, match="row 0"):
        module.dual_projection([eta], origin, basis, max_steps=steps)


@both
def test_a_failing_row_leaves_the_others_alone(backend):
    module, flat = geometry("poisson").compile(backend), ([0, 0], [[1, 0]])
    together = module.dual_projection([[3, 2], [0, 2]], *flat, on_failure="return")
    assert together.status.tolist() == [0, 2]
    assert_allclose(together.theta[0], [-np.log(3), 0])


def test_a_dependent_basis_is_refused():
    with pytest.raises(sg.DomainError, match="linearly dependent"):
        geometry("dirichlet").compile().dual_projection(
            [1, 1, 1], [1, 1, 1], [[1, 2, 3], [2, 4, 6]]
        )


def test_a_wall_does_not_stop_the_search_short(rng):
    module = sg.Geometry("-sum(exp(-theta))", alpha=0, domain="sum(theta^2) < 9").compile()
    theta = rng.normal(size=(200, 3))
    theta *= 2.99 / np.linalg.norm(theta, axis=1, keepdims=True)
    assert_allclose(
        module.dual_projection(module.to_dual(theta), [0, 0, 0], np.eye(3)).theta, theta, atol=1e-9
    )


def test_rows_infinitely_far_from_the_origin_are_reached():
    module = geometry("sphere").compile("numpy")
    found = module.dual_projection(module.to_dual([-3.0, 0.1]), [2, 0], [[1, 0]])
    assert_allclose(found.theta, [-3, 0], atol=1e-9)


@pytest.mark.parametrize("name", ["dirichlet", "categorical", "coupled"])
@pytest.mark.parametrize("primal", [False, True])
def test_polytopes_against_scipy(name, primal):
    case, module = CASES[name], geometry(name).compile("numpy")
    p = case.points(6)
    own, back = (module.to_dual(p), module.to_primal) if primal else (p, np.asarray)
    matrix = np.vstack([np.eye(case.size), -np.ones(case.size)])
    bound = matrix @ own.mean(axis=0) + 0.2 * own.std()
    project = module.primal_projection_on_polytope if primal else module.dual_projection_on_polytope
    found = project(p if primal else module.to_dual(p), matrix, bound)
    assert found.coordinates.min() > -1e-12
    for row, least in zip(p[:3], found.divergence):
        best = optimize.minimize(
            lambda x, row=row: module.divergence(*((row, back(x)) if primal else (x, row))),
            own.mean(axis=0),
            method="SLSQP",
            constraints=optimize.LinearConstraint(matrix, ub=bound),
            options={"ftol": 1e-14},
        )
        assert least == pytest.approx(best.fun, abs=1e-9)


def test_a_polytope_outside_the_domain():
    module = geometry("dirichlet").compile()
    found = module.dual_projection_on_polytope([1.0, 1.0], [[1, 0]], [-1], on_failure="return")
    assert found.status == module.Status.MISSES_DOMAIN


@pytest.mark.parametrize(("primal", "backend"), [(False, "numpy"), (True, "numpy"), (True, "jax")])
def test_curves_against_a_grid(primal, backend):
    module, p = geometry("coupled").compile(backend), CASES["coupled"].points(8)
    circle, t = sg.Surface(["1 + cos(t)/2", "1 + sin(t)/2"], "t"), np.linspace(0, 2 * np.pi, 20001)
    grid = 1 + np.column_stack([np.cos(t), np.sin(t)]) / 2
    if primal:
        found, least = (
            module.primal_projection_on_surface(p, circle),
            module.pairwise_divergence(p, grid).min(axis=1),
        )
    else:
        found, least = (
            module.dual_projection_on_surface(module.to_dual(p), circle),
            module.pairwise_divergence(grid, p).min(axis=0),
        )
    assert found.local.all()
    assert_allclose(found.divergence, least, atol=1e-8)


@pytest.mark.parametrize("name", ["renyi", "coupled"])
def test_jax_transforms(name):
    case, module, plain = (
        CASES[name],
        geometry(name).compile("jax"),
        geometry(name).compile("numpy"),
    )
    p, q = case.points(4), case.points(2, seed=1)
    eta, basis = plain.to_dual(p), q[1:] - q[0]
    assert_allclose(
        jax.jit(jax.vmap(module.divergence, (0, None)))(p, q[0]), plain.divergence(p, q[0])
    )
    assert_allclose(jax.hessian(module.divergence)(p[0], p[0]), plain.metric(p[0]), rtol=1e-9)

    def objective(library, eta, origin):
        return library.dual_projection(eta, origin, basis).theta[0]

    slopes = jax.jit(jax.vmap(jax.grad(lambda *x: objective(module, *x), (0, 1)), (0, None)))(
        eta, q[0]
    )
    step = 1e-6 * np.eye(case.size)[1]
    by_eta = objective(plain, eta[0] + step, q[0]) - objective(plain, eta[0] - step, q[0])
    by_origin = objective(plain, eta[0], q[0] + step) - objective(plain, eta[0], q[0] - step)
    assert_allclose(
        [slope[0, 1] for slope in slopes], np.array([by_eta, by_origin]) / 2e-6, rtol=1e-6
    )


def test_jax_primal_projection_in_float32():
    module, theta = geometry("dirichlet").compile("jax"), np.array([1.0, 2.0, 3.0])
    flat = np.ones(3), np.array([[1.0, -1.0, 0.5]])
    with jax.enable_x64(False):
        found = jax.jit(lambda x: module.primal_projection(x, *flat))(theta)
        assert found.eta.dtype == np.float32
        assert found.status == 0
    assert_allclose(
        found.eta, geometry("dirichlet").compile().primal_projection(theta, *flat).eta, rtol=1e-5
    )


def test_a_wall_of_infinite_curvature_is_a_boundary(rng):
    module = sg.Geometry("-x^1.5 - y^2", "x y", alpha=0).compile()
    eta = module.to_dual(np.column_stack([np.full(30, 1e-3), rng.uniform(3, 9, 30)]))
    found = module.dual_projection(eta, [0.3, 1], [[-1, 0.7]], on_failure="return")
    assert set(found.status) == {module.Status.BOUNDARY}
