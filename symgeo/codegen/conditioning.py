"""Whether a closed form is fit for floating point.

A formula can be exact and useless: the conjugate of a Rényi potential divides a difference of
nearly equal numbers by α. Then the generated module inverts the map numerically instead.
"""

from collections.abc import Iterator
from typing import Any

import mpmath
import sympy as sp

from symgeo.symbolic.algebra.approximation import UNDEFINED, Evaluator, Point, entries
from symgeo.symbolic.domains import sampling
from symgeo.symbolic.geometry.potential import Potential

_TOLERANCE = 1e-12
_SMALL = sp.Rational(1, 10**9)


def keeps_its_digits(potential: Potential, conjugate: Potential) -> bool:
    """Compare the conjugate and the inverse map at 53 bits with their true values."""
    rounded = mpmath.MPContext()
    formulas = [conjugate.phi, *conjugate.eta]
    verdicts = []
    for point in _points(potential):
        try:
            source = Evaluator(point)
            image = {y: _as_input(source(x)) for y, x in zip(conjugate.coords, potential.eta)}
            exact, inexact = Evaluator({**point, **image}), Evaluator({**point, **image}, rounded)
            wanted = [value for formula in formulas for value in entries(exact(formula))]
            got = [value for formula in formulas for value in entries(inexact(formula))]
        except UNDEFINED:
            continue
        errors = (abs(a - b) / (abs(a) + 0.01) for a, b in zip(wanted, got))
        verdicts.append(max(errors) < _TOLERANCE)
    return sum(verdicts) > 0.7 * len(verdicts)


def _as_input(value: Any) -> Any:
    return tuple(map(float, value)) if isinstance(value, list) else float(value)


def _points(potential: Potential) -> Iterator[Point]:
    """Sample points, and if α is left open, the same with α tiny."""
    for point in potential.domain.samples:
        yield point
        tiny = {
            **point,
            **{s: point[s] * _SMALL for s in potential.parameters if potential.alpha.has(s)},
        }
        if tiny != point and not sampling.violation(potential.domain, tiny):
            yield tiny
