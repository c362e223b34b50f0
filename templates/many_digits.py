"""The divergence from its definition in decimal arithmetic, for pairs that floats cannot resolve.

That happens where the potential is all but linear: −√(1 + θ²) at θ = 1e16.
"""

import decimal
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from .results import _NAN, Array

# The last covers the square of the range of float64 twice, since a difference quotient takes half.
_PRECISIONS = (80, 160, 320, 640, 1280, 2560)
_decimals, _decimal_log = np.frompyfunc(Decimal, 1, 1), np.frompyfunc(Decimal.ln, 1, 1)


def _in_many_digits(
    potential: Callable[..., Decimal], alpha: float, parameters: Any, p: Array, q: Array
) -> float:
    """L_φ[p : q], at rising precision until two results agree."""
    p, q, *parameters = (_decimals(np.asarray(x, float).squeeze()) for x in (p, q, *parameters))
    p, q, previous = np.atleast_1d(p), np.atleast_1d(q), _NAN
    for digits in _PRECISIONS:
        with decimal.localcontext(decimal.Context(digits, Emax=decimal.MAX_EMAX, traps=[])):
            start, step = potential(q, parameters), Decimal(10) ** (-digits // 2)
            tangent = (potential(q + step * (p - q), parameters) - start) / step
            if alpha:
                tangent = (1 + Decimal(alpha) * tangent).ln() / Decimal(alpha)
            value = float(tangent - (potential(p, parameters) - start))
        if value == previous != 0.0:
            break
        previous = value
    return value
