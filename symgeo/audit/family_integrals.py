"""The integrals of an F^(α) family, from its statistics.

On a finite set they are exact balls. On an interval their error is estimated, not bounded, so a
disagreement there withholds "proved" but refutes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from flint import arb, fmpq

from symgeo.audit.balls import ONE, NoValue, Scalar, sign
from symgeo.audit.dual_numbers import Real, add, divide, dot, scalar
from symgeo.audit.elementary_functions import apply, real_power
from symgeo.audit.evaluation import TreeEvaluator
from symgeo.audit.local_geometry import PrimalLocalGeometry
from symgeo.syntax.tree import Node

# The double-exponential rule on |t| ≤ 4.5 comes within e^-140 of a finite end, and reaches e^70.
_STEP, _STEPS = fmpq(1, 16), 72
# Two step sizes that agree less closely than this may both have missed a peak.
_AGREEMENT = fmpq(1, 10**8)


@dataclass(frozen=True, eq=False)
class WrittenFamily:
    """The statistics in `x`, and either the points or the ends. None is an infinite end."""

    statistics: tuple[Node, ...]
    points: tuple[Node, ...]
    ends: tuple[Node | None, Node | None] | None

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        # Balls do not pickle, so `nodes` is left behind.
        return type(self), (self.statistics, self.points, self.ends)

    @cached_property
    def nodes(self) -> list[tuple[Scalar, Scalar, list[Real]]]:
        """Each x at which to evaluate, with its weight and the statistics there."""
        return [
            (x, weight, [TreeEvaluator({"x": x}).real(h) for h in self.statistics])
            for x, weight in self._rule()
        ]

    def _rule(self) -> Iterator[tuple[Scalar, Scalar]]:
        constant = TreeEvaluator({})
        if self.ends is None:
            yield from ((scalar(constant.real(x)), ONE) for x in self.points)
            return
        low, high = (None if end is None else scalar(constant.real(end)) for end in self.ends)
        for step in range(-_STEPS, _STEPS + 1):
            t = arb(step * _STEP)
            u, stretch = arb.pi() / 2 * t.sinh(), arb.pi() / 2 * t.cosh() * _STEP
            if low is not None and high is not None:
                half = (high - low) / 2
                yield low + half * (1 + u.tanh()), half * stretch / u.cosh() ** 2
            elif low is not None:
                yield low + u.exp(), u.exp() * stretch
            elif high is not None:
                yield high - u.exp(), u.exp() * stretch
            else:
                yield u.sinh(), u.cosh() * stretch

    def integral(self, integrand: Callable[[Scalar, list[Real]], Real]) -> Scalar:
        """Of a function of x and h(x)."""
        terms = [scalar(weight * integrand(x, h)) for x, weight, h in self.nodes]
        fine = scalar(add(terms))
        if self.ends is None:
            return fine
        coarse, size = 2 * scalar(add(terms[::2])), scalar(add(map(abs, terms)))
        error = abs(fine - coarse) + (abs(terms[0]) + abs(terms[-1])) / _STEP
        if not error < _AGREEMENT * size:
            raise NoValue
        return fine + arb(0, 100 * _AGREEMENT * size)


class Member:
    """One density of a family, p = (1 + α θ·h)^(−1/α) e^φ, with the φ of a chart."""

    def __init__(self, family: WrittenFamily, chart: PrimalLocalGeometry) -> None:
        self._family, self.chart = family, chart
        self._scale, self._exponent = apply("exp", chart.value), divide(-ONE, chart.alpha)

    def density(self, h: list[Real]) -> Real:
        """p, where the statistics have these values."""
        return real_power(self._base(h), self._exponent, closed=False) * self._scale

    def is_negative_somewhere(self) -> bool:
        """Whether 1 + α θ·h is certainly not positive at some x."""
        return any(sign(scalar(self._base(h))) in (-1, 0) for _, _, h in self._family.nodes)

    def mass(self) -> Real:
        """∫ p."""
        return self._family.integral(lambda x, h: self.density(h))

    def shown_mass(self, density: Node, values: Mapping[str, Real]) -> Real:
        """The integral of a formula in x."""
        return self._family.integral(lambda x, h: TreeEvaluator({**values, "x": x}).real(density))

    def escort_mean(self) -> list[Real]:
        """The mean of h under the density that is proportional to p^(1 + α)."""

        def moment(weight: Callable[[list[Real]], Real]) -> Real:
            return self._family.integral(
                lambda x, h: divide(weight(h) * self.density(h), self._base(h))
            )

        mass = moment(lambda h: ONE)
        return [divide(moment(lambda h, i=i: h[i]), mass) for i in range(len(self.chart.coords))]  # type: ignore[misc]

    def renyi_divergence(self, base: Member) -> Real:
        """log(∫ q^(1 + α) p^(−α))/α, where p is this density and q the other."""
        alpha = self.chart.alpha

        def integrand(x: Scalar, h: list[Real]) -> Real:
            ratio = divide(base.density(h), self.density(h))
            return base.density(h) * real_power(ratio, alpha, closed=False)

        return divide(apply("log", self._family.integral(integrand)), alpha)

    def _base(self, h: list[Real]) -> Real:
        return ONE + self.chart.alpha * dot(self.chart.coords, h)
