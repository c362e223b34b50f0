"""The divergence in decimal arithmetic, for where φ is all but linear: −√(1 + θ²) at θ = 1e16."""

import decimal
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from symgeo.runtime.core.arrays import NAN, Array, epsilon
from symgeo.runtime.core.divergences import divergence_in_floats
from symgeo.runtime.core.side import Side

decimals, decimal_log = np.frompyfunc(Decimal, 1, 1), np.frompyfunc(Decimal.ln, 1, 1)


def with_decimals(phi: Callable[..., Decimal], side: Side, p: Array, q: Array) -> Array | None:
    """Pairs for which floats lose half of their digits are computed again. None while tracing."""
    result = side.backend.staged(divergence_in_floats)(side, p, q, epsilon(p) ** 0.5)
    if side.backend.is_tracing(result):
        return None
    if np.isnan(result.min(initial=0.0)):
        result, lost = np.array(result), np.flatnonzero(np.isnan(result))
        for row in lost[np.asarray(side.map(p[lost])[1] & side.map(q[lost])[1])]:
            result[row] = _in_many_digits(phi, side, p[row], q[row])
    return side.backend.xp.asarray(result)


def _in_many_digits(phi: Callable[..., Decimal], side: Side, p: Array, q: Array) -> float:
    """The definition, with a difference quotient, until two precisions agree."""
    given = [decimals(np.asarray(x, float).squeeze()) for x in side.parameters]
    (p, q), alpha, result = decimals(np.array([p, q], float)), Decimal(float(side.alpha)), NAN
    for digits in 80, 160, 320, 640, 1280, 2560:  # The last spans the range of floats four times.
        with decimal.localcontext(decimal.Context(digits, Emax=decimal.MAX_EMAX, traps=[])):
            start, step = phi(q, given), Decimal(10) ** (-digits // 2)
            tangent = (phi(q + step * (p - q), given) - start) / step
            tangent = (1 + alpha * tangent).ln() / alpha if alpha else tangent
            previous, result = result, float(tangent - (phi(p, given) - start))
        if result == previous != 0.0:
            break
    return result
