"""L-BFGS on functions whose minima are known."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der

from symgeo.runtime.pca.descent import Descent, Evaluation

START = np.array([-1.2, 1.0])


def rosenbrock(point, _):
    value = 1.0 + rosen(point)
    return Evaluation(point, value, 1e-15 * value, rosen_der(point), lambda v: v / 100)


def descended(evaluate, start, tol=1e-20, max_iter=500, **options):
    descent = Descent(evaluate, start)
    descent.run(tol, max_iter, **options)
    return descent


def test_it_follows_a_curved_valley_without_rising():
    descent = descended(rosenbrock, START)
    assert descent.converged
    assert_allclose(descent.current.point, 1.0, atol=1e-7)
    assert np.diff(descent.history).max() < 1e-14


def test_an_exact_preconditioner_solves_a_quadratic_in_one_step():
    scales = np.array([1e-6, 1.0, 1e6])

    def quadratic(x, _):
        return Evaluation(x, 1.0 + scales @ x**2 / 2, 1e-15, scales * x, lambda v: v / scales)

    descent = descended(quadratic, np.ones(3))
    assert descent.converged
    assert descent.history[1:] == [1.0]


def test_it_backtracks_from_outside_the_domain():
    outside = []

    def barrier(x, _):
        if x[0] <= 0:
            outside.append(x)
            return None
        return Evaluation(x, x[0] - np.log(x[0]), 1e-15, 1 - 1 / x, lambda v: 50 * v)

    assert_allclose(descended(barrier, np.array([5.0])).current.point, 1.0, rtol=1e-7)
    assert outside


def test_a_start_with_no_value_does_not_converge():
    descent = descended(lambda *_: None, START)
    assert (descent.current, descent.converged, descent.history) == (None, False, [np.inf])


def test_a_wrong_gradient_is_not_taken_for_convergence():
    def uphill(point, gain):
        return rosenbrock(point, gain)._replace(gradient=-rosen_der(point))

    assert not descended(uphill, START).converged


def test_it_reports_each_step_up_to_the_limit():
    steps = []
    descent = descended(rosenbrock, START, max_iter=3, callback=lambda *step: steps.append(step))
    assert not descent.converged
    assert steps == [(n, descent.history[n]) for n in (1, 2, 3)]


def test_a_paused_search_goes_on_along_the_same_path():
    descent = descended(rosenbrock, START, tol=1e-10, max_trials=5)
    assert descent.paused
    descent.run(1e-10, 500)
    assert descent.history == descended(rosenbrock, START, tol=1e-10).history
