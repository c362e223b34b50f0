"""The search on objectives of its own, and each of its tests on one row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from symgeo.runtime.core.results import BOUNDARY, CONVERGED, MISSES_DOMAIN, RUNNING, STEP_LIMIT
from symgeo.runtime.core.side import bind
from symgeo.runtime.solvers import newton
from symgeo.runtime.solvers.newton import NewtonStep, Search, Trial
from tests.oracle import geometry

ONE = np.ones(1)


@pytest.fixture
def side():
    """The search takes only its back end from this."""
    return bind(geometry("gaussian").compile("numpy").potential.args[0], 1, {})


def entropy_step(u, target):
    """u·log(u/target) − u, which is NaN for u < 0."""
    slope = np.log(u / target)
    value, move = (u * slope - u)[0], -u * slope
    return NewtonStep(Trial(value, abs(value), -(slope * move)[0], abs(move[0])), move, 0 * value)


def exponential_step(u, _):
    value = np.exp(-u[0])
    return NewtonStep(Trial(value, value, value, 1 + 0 * value), 1 + 0 * u, 0 * value)


def search(side, step, starts, targets, max_steps=1000):
    tolerances = newton.default_tolerances(side, max_steps)
    with np.errstate(all="ignore"):
        return newton.minimise(side, step, np.array([starts]), (np.array(targets),), tolerances)


def test_each_row_backtracks_and_ends_on_its_own(side, rng):
    targets = 10 ** rng.uniform(-4, 4, 200)
    points, ended = search(side, entropy_step, np.ones(200), targets)
    assert (ended.status == CONVERGED).all()
    assert_allclose(points[0], targets, rtol=1e-8)


@pytest.mark.parametrize(
    ("step", "start", "max_steps", "status"),
    [
        (entropy_step, -1.0, 1000, MISSES_DOMAIN),
        (entropy_step, 1e6, 3, STEP_LIMIT),
        (exponential_step, 0.0, 1000, BOUNDARY),
    ],
)
def test_each_failure_has_its_status(side, step, start, max_steps, status):
    assert search(side, step, [start], [1.0], max_steps)[1].status == status


def state(length=1.0, value=1.0, decrement=0.5, step_size=1.0):
    best = Trial(value * ONE, ONE, decrement * ONE, step_size * ONE)
    return Search(RUNNING * ONE, length * ONE, best, ONE, 5 * ONE, 0 * ONE)


def test_armijo_demands_a_share_of_the_predicted_gain():
    def accepts(value, **given):
        return newton.satisfies_armijo(state(**given), state(value=value).best)[0]

    assert accepts(0.9999)
    assert not accepts(0.99999)
    assert accepts(0.99999, length=0.1)


def test_the_last_step_is_full_and_short_and_gains_little(side):
    def is_last(**given):
        settled = {"decrement": 1e-15, "step_size": 1e-8} | given
        return newton.is_last_step(state(**settled), newton.default_tolerances(side))[0]

    assert is_last()
    assert not any([is_last(length=0.5), is_last(decrement=1e-9), is_last(step_size=1.0)])


def test_a_step_may_not_pass_through_infinity():
    assert newton.geodesic_fraction(ONE, 0.5 * ONE) == 2
    assert np.isnan(newton.geodesic_fraction(ONE, 2 * ONE))
