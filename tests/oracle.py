"""Geometries to test on, each with φ written again for mpmath, and the definitions in mpmath."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import mpmath
import numpy as np

import symgeo as sg

mp = mpmath.MPContext()
mp.dps = 90
log, exp, fsum = mp.log, mp.exp, mp.fsum


class Case(NamedTuple):
    make: Callable[[], sg.Geometry]
    phi: Callable
    alpha: float
    size: int = 3
    box: tuple[float, float] = (0.1, 0.45)

    def points(self, count, seed=0):
        return np.random.default_rng(seed).uniform(*self.box, (count, self.size))

    def gradient(self, theta):
        theta, axes = list(map(mp.mpf, theta)), np.eye(len(theta), dtype=int)
        return [mp.diff(lambda *t: self.phi(t), theta, tuple(order)) for order in axes.tolist()]

    def eta(self, theta):
        slope = self.gradient(theta)
        return np.array([x / (1 - self.alpha * mp.fdot(slope, theta)) for x in slope], float)

    def divergence(self, p, q):
        p, q = list(map(mp.mpf, p)), list(map(mp.mpf, q))
        tangent = mp.fdot(self.gradient(q), [a - b for a, b in zip(p, q)])
        cost = log(1 + self.alpha * tangent) / self.alpha if self.alpha else tangent
        return cost - self.phi(p) + self.phi(q)

    def eguchi(self, theta, first, second):
        """−∂…∂′… D on the diagonal, by central differences at 90 digits."""
        step, moves = mp.mpf("1e-12"), [(0, i) for i in first] + [(1, j) for j in second]
        total = 0
        for signs in np.ndindex((2,) * len(moves)):
            pair = [list(map(mp.mpf, theta)) for _ in range(2)]
            for (point, axis), sign in zip(moves, signs):
                pair[point][axis] += step * (-1) ** sign
            total += (-1) ** sum(signs) * self.divergence(*pair)
        return float(-total / (2 * step) ** len(moves))


def square(t):
    return mp.fdot(t, t)


def renyi(alpha):
    a = mp.mpf(alpha)
    return lambda t: -log(1 + fsum((1 + a * x) ** (-1 / a) for x in t))


def user(formula, coords=None, **options):
    return lambda: sg.Geometry(formula, coords, **options)


COUPLED = "log(x)/4 + log(y)/4 - exp(-x - 2*y)/10"
WEIGHTS = (0.125, 0.25, 0.375)
c = sg.catalog
CASES = {
    "dirichlet": Case(c.dirichlet, lambda t: fsum(map(log, t)) / (len(t) + 1), 1),
    "cobb_douglas": Case(
        lambda: c.cobb_douglas(w=WEIGHTS), lambda t: mp.fdot(WEIGHTS, map(log, t)), 1
    ),
    "diversity": Case(c.diversity, lambda t: 2 * log(1 + fsum(map(mp.sqrt, t))), 1),
    "renyi": Case(lambda: c.renyi(0.75), renyi(0.75), 0.75),
    "quadratic": Case(lambda: c.quadratic(0.5), lambda t: -square(t) / 2, 0.5),
    "ball": Case(c.ball, lambda t: log(1 - square(t)) / 2, 1),
    "sphere": Case(c.sphere, lambda t: -log(1 + square(t)) / 2, -1),
    "student": Case(
        c.student, lambda t: 1.5 * log(1 - t[0] ** 2 / (8 * t[1])) + log(t[1]) / 2, 0.5, 2
    ),
    "gaussian": Case(c.gaussian, lambda t: -square(t) / 2, 0),
    "poisson": Case(c.poisson, lambda t: -fsum(exp(-x) for x in t), 0, box=(-2, 2)),
    "bernoulli": Case(c.bernoulli, lambda t: -fsum(log(1 + exp(-x)) for x in t), 0, box=(-2, 2)),
    "negative_binomial": Case(
        lambda: c.negative_binomial(2.5), lambda t: 2.5 * fsum(log(1 - exp(-x)) for x in t), 0
    ),
    "gamma": Case(c.gamma, lambda t: fsum(map(log, t)), 0),
    "categorical": Case(
        c.categorical, lambda t: -log(1 + fsum(exp(-x) for x in t)), 0, box=(-2, 2)
    ),
    "coupled": Case(
        user(COUPLED, "x y", alpha=1),
        lambda t: log(t[0] * t[1]) / 4 - exp(-t[0] - 2 * t[1]) / 10,
        1,
        2,
        (0.3, 2),
    ),
    "nested": Case(
        user(
            "sum(log(theta))/(2*d) - sum((theta - sum(theta)/d)^4)", alpha=-0.25, domain="theta < 1"
        ),
        lambda t: fsum(map(log, t)) / (2 * len(t)) - fsum((x - fsum(t) / len(t)) ** 4 for x in t),
        -0.25,
    ),
    "special": Case(
        user("-loggamma(x) + erf(y) - log(cosh(x - y))", "x y", alpha=0, domain="y > 0"),
        lambda t: -mp.loggamma(t[0]) + mp.erf(t[1]) - log(mp.cosh(t[0] - t[1])),
        0,
        2,
        (0.5, 1.2),
    ),
}


@cache
def geometry(name):
    return CASES[name].make()
