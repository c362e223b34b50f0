"""`CONVERGED` is true at every scale: projections over 12 orders of magnitude, against mpmath."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from tests.oracle import CASES, geometry, mp

# For each geometry, θ from positive numbers that may span many orders of magnitude.
SPREAD = {
    "dirichlet": lambda sizes: sizes,
    "gamma": lambda sizes: sizes,
    "diversity": lambda sizes: sizes,
    "renyi": lambda sizes: (sizes**0.5 - 1) / 0.75,
    "poisson": np.log,
    "bernoulli": np.log,
    "categorical": np.log,
    "gaussian": lambda sizes: sizes * np.cos(1e3 * np.log(sizes)),
}
WITHOUT_WALLS = "poisson", "bernoulli", "categorical", "gaussian"
ACCURACY = 1e-7


def spread_points(name, rng, count, size=4):
    return SPREAD[name](10 ** rng.uniform(-6, 6, (count, size)))


def objective(case, eta):
    """c(θ, η) − φ(θ), which is the divergence but for a constant."""

    def value(theta):
        product = mp.fdot(theta, eta)
        cost = mp.log(1 + case.alpha * product) / case.alpha if case.alpha else product
        return cost - case.phi(theta)

    return value


def derivatives(function, point):
    """The gradient and the Hessian, by differences at 90 digits."""
    step, axes = mp.mpf("1e-25"), mp.eye(len(point))
    moves = [axes[:, i] * step * (abs(x) or 1) for i, x in enumerate(point)]

    def slope(at, i):
        return (function(at + moves[i]) - function(at - moves[i])) / (2 * moves[i][i])

    indices = range(len(point))
    rows = [[slope(point + move, i) - slope(point - move, i) for i in indices] for move in moves]
    hessian = mp.matrix([[x / (2 * moves[j][j]) for x in row] for j, row in enumerate(rows)])
    return mp.matrix([slope(point, i) for i in indices]), hessian


def stationary_point(case, eta, matrix, bound, start):
    """Where the objective is stationary on matrix·θ = bound, and the multipliers there."""
    point, size, count = mp.matrix(list(start)), len(start), len(matrix)
    matrix = mp.matrix([list(row) for row in matrix]) if count else None
    for _ in range(4):
        gradient, hessian = derivatives(objective(case, eta), point)
        system, right = mp.zeros(size + count), mp.zeros(size + count, 1)
        system[:size, :size], right[:size, 0] = hessian, -gradient
        if count:
            system[size:, :size], system[:size, size:] = matrix, matrix.T
            right[size:, 0] = mp.matrix(list(bound)) - matrix * point
        solution = mp.lu_solve(system, right)
        point += solution[:size, 0]
    return list(point), [solution[size + j] for j in range(count)]


def exact_on_flat(case, eta, origin, basis, start):
    normals = mp.qr(mp.matrix(basis.T.tolist()))[0][:, len(basis) :].T
    return stationary_point(case, eta, normals.tolist(), normals * mp.matrix(list(origin)), start)[
        0
    ]


def assert_is_the_point(case, found, row, exact):
    """θ to its rounding, and η, which shows the distance from a wall, to the stated accuracy."""
    theta, eta = np.array(exact, float), case.eta(exact)
    rounding = 1e-9 * np.abs(theta).max()
    assert_allclose(found.theta[row], theta, rtol=ACCURACY, atol=rounding)
    # Only where η is linear in θ can an entry cancel. The oracle's own reach ends at 1e-60.
    least = rounding if case is CASES["gaussian"] else 1e-60
    assert_allclose(found.eta[row], eta, rtol=ACCURACY, atol=least)


def flat_problem(name, seed):
    rng = np.random.default_rng(seed)
    points, k = spread_points(name, rng, 8), 1 + seed % 3
    basis = points[1 : k + 1] - points[0] if seed % 2 else rng.normal(size=(k, 4))
    is_remote = seed % 4 == 2 and name in WITHOUT_WALLS
    origin = points[0] + is_remote * 10 ** rng.uniform(0, 15) * basis[0]
    return np.array([CASES[name].eta(theta) for theta in points[4:]]), origin, basis


def polytope_problem(name, seed):
    """A polytope around a point of the domain. Some are thin, and some have no interior."""
    rng = np.random.default_rng(seed)
    points = spread_points(name, rng, 5)
    matrix = rng.normal(size=(3 + seed % 5, 4)) / (np.abs(points[0]) if seed % 2 else 1.0)
    if seed % 3 == 1:
        matrix[1] = -matrix[0] + 10 ** rng.uniform(-6, -1) * matrix[1]
    room = (np.abs(matrix) @ np.abs(points[0])) * 10 ** rng.uniform(-9, 0, len(matrix))
    return (
        np.array([CASES[name].eta(theta) for theta in points[1:]]),
        matrix,
        matrix @ points[0] + room,
    )


def exact_on_polytope(case, eta, matrix, bound, start):
    """The point that meets the Karush-Kuhn-Tucker conditions, on a face that `start` is near."""
    near = np.flatnonzero(bound - matrix @ start <= 1e-11 * (np.abs(matrix) @ np.abs(start)))
    for count in range(min(len(near), len(start)), -1, -1):
        for face in map(list, itertools.combinations(near, count)):
            point, multipliers = stationary_point(case, eta, matrix[face], bound[face], start)
            slacks = [b - mp.fdot(normal, point) for normal, b in zip(matrix, bound)]
            if min(multipliers + slacks) > -1e-50:
                return point
    raise AssertionError("the point is not near the minimum")


def check_against_mpmath(name, project, exact, problem):
    """Every row that is said to have converged is right. Return how many are not said to."""
    eta, *region = problem
    found = project(eta, *region, on_failure="return")
    found = type(found)(*map(np.asarray, found))
    for row in np.flatnonzero(found.status == 0):
        point = exact(CASES[name], eta[row], *region, found.theta[row])
        assert_is_the_point(CASES[name], found, row, point)
    assert set(found.status) <= {0, 2, 5}, "only precision can stand in the way"
    return np.count_nonzero(found.status)


# Each back end runs the same text, and compiling is slow, so NumPy alone meets every geometry.
ACROSS_BACK_ENDS = pytest.mark.parametrize(
    ("name", "backend"),
    [
        *((name, "numpy") for name in SPREAD),
        *((name, "numba") for name in ("dirichlet", "renyi", "poisson")),
        ("renyi", "jax"),
    ],
)


@ACROSS_BACK_ENDS
def test_flats_over_twelve_orders(name, backend):
    project = geometry(name).compile(backend).dual_projection
    seeds = (2, 5, 11, 14, 17) if backend == "jax" else (2, 5, 6, 11, 13)
    problems = [flat_problem(name, seed) for seed in seeds]
    assert sum(check_against_mpmath(name, project, exact_on_flat, p) for p in problems) <= 2


@ACROSS_BACK_ENDS
def test_polytopes_over_twelve_orders(name, backend):
    project = geometry(name).compile(backend).dual_projection_on_polytope
    problems = [
        polytope_problem(name, seed) for seed in ((1, 16) if backend == "jax" else (1, 4, 7))
    ]
    assert sum(check_against_mpmath(name, project, exact_on_polytope, p) for p in problems) <= 1


@pytest.mark.parametrize("width", [1e-3, 1e-8, 1e-14])
def test_the_tip_of_a_thin_wedge(width):
    matrix, bound = [[-width, 1], [-width, -1]], [-width, -width]
    found = geometry("gaussian").compile().dual_projection_on_polytope([0, 0], matrix, bound)
    assert_allclose(found.theta, [1, 0], atol=1e-15)


@pytest.mark.parametrize("name", ["gaussian", "dirichlet", "sphere", "renyi"])
def test_an_equality_written_as_inequalities_is_a_flat(name):
    module, normal = geometry(name).compile("numpy"), np.array([1.0, 0.3, 0.7])
    eta = module.to_dual(CASES[name].points(6))
    matrix, bound = [normal, -normal, 3 * normal, -normal], [0.3, -(0.1 + 0.2), 0.9, -0.3]
    on_flat = module.dual_projection(eta, [0.3, 0, 0], [[-0.3, 1, 0], [-0.7, 0, 1]])
    found = module.dual_projection_on_polytope(eta, matrix, bound)
    assert_allclose(found.theta, on_flat.theta, atol=1e-12)


def test_many_faces_through_one_vertex(rng):
    normals = np.column_stack([rng.normal(size=(30, 3)), np.full(30, 4.0)])
    module, theta = geometry("gaussian").compile("numpy"), rng.uniform(1, 2, (20, 30)) @ normals
    found = module.dual_projection_on_polytope(-theta, normals, np.zeros(30))
    assert_allclose(found.theta, 0, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "eta", "matrix", "bound", "status"),
    [
        ("gaussian", [1, 1], [[1, 0], [-1, 0]], [0, -1e-9], "MISSES_DOMAIN"),
        ("dirichlet", [1, 1], [[1, 1]], [0], "MISSES_DOMAIN"),
        ("dirichlet", [1, 1], [[1, 1]], [1e-20], "CONVERGED"),
        ("ball", [0.1, 0], [[-1, 0]], [-1 + 1e-6], "CONVERGED"),
        ("sphere", [1, 0], [[1, 0], [-1, 0]], [3, -2], "MISSES_DOMAIN"),
        ("sphere", [1, 1], [[-1, 0]], [-0.5], "CONVERGED"),
        ("poisson", [0, 2], [[0, 1]], [-3], "BOUNDARY"),
        ("poisson", [0, 2], [[1, 1]], [-3], "CONVERGED"),
        ("bernoulli", [1, 0.5], [[0, 1]], [-3], "BOUNDARY"),
        ("categorical", [0.5, 0.5], [[1, -1]], [-1], "BOUNDARY"),
        ("quadratic", [-0.6, 0], [[0, -1]], [-1.3], "BOUNDARY"),
    ],
)
def test_each_polytope_has_its_status(name, eta, matrix, bound, status):
    module = geometry(name).compile("numpy")
    found = module.dual_projection_on_polytope(eta, matrix, bound, on_failure="return")
    assert module.Status(found.status).name == status


@pytest.mark.parametrize("backend", ["numpy", "numba"])
@pytest.mark.parametrize("shift", [1e3, 2.0**50, -(2.0**50)])
def test_the_origin_of_a_flat_does_not_matter(backend, shift):
    module, eta = geometry("poisson").compile(backend), [3.0, 7.0, 0.5]
    origin, basis = np.array([0.5, 1.0, -2.0]), np.array([[1.0, 2.0, -1.0]])
    near, far = (module.dual_projection(eta, origin + t * basis[0], basis) for t in (0, shift))
    assert_allclose(far.theta, near.theta, rtol=1e-13)


@pytest.mark.parametrize("name", ["dirichlet", "renyi"])
def test_a_flat_with_a_point_in_the_domain_never_misses_it(name):
    module = geometry(name).compile("numpy")
    for seed in range(12):
        rng = np.random.default_rng(seed)
        point, basis = spread_points(name, rng, 1)[0], rng.normal(size=(1 + seed % 2, 4))
        origin = point + 10 ** rng.uniform(-3, 3) * basis[0]
        found = module.dual_projection(np.full(4, 0.1), origin, basis, on_failure="return")
        assert found.status != module.Status.MISSES_DOMAIN


def test_a_point_that_floats_cannot_hold_is_not_converged():
    """The nearest point has 1 + αθ near 1e-11, of which θ keeps five digits."""
    module = sg.catalog.renyi().compile("numpy")
    with pytest.raises(sg.ConvergenceError, match="half of its digits"):
        module.dual_projection([0.5, 0.5 - 1e-6], [0, -1 + 1e-11], [[1, 0]])
