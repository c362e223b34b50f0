"""Functions that formulas call, written once for arrays and for compiled code."""

import math

from .formulas import _ALPHA_SIGN
from .numpy_backend import _float
from .parallel import _portable
from .primitives import _absolute, _log, _log1p, _minimum, _power, _where
from .results import _INF, _NAN, Array


def _epsilon() -> float:
    return float(_float().eps)


def _resolution() -> float:
    """A difference below this share of its terms keeps fewer than 10 of float64's 16 digits."""
    return _epsilon() ** 0.345


@_portable
def _if_inside(inside: Array, value: Array) -> Array:
    return _where(inside, value, _NAN)


@_portable
def _if_resolved(value: Array, magnitude: Array, inside: Array) -> Array:
    return _where(inside & (value > _resolution() * magnitude), value, _NAN)


@_portable
def _is_negative(value: Array, magnitude: Array) -> Array:
    """Whether a value is below zero by far more than its rounding: 1e5 times, in float64."""
    return value < -(_resolution() * _resolution()) * magnitude


@_portable
def _if_certain(value: Array, magnitude: Array, inside: Array) -> Array:
    """As `_if_resolved`, but a value that is certainly negative is kept, to be reported."""
    certain = (value > _resolution() * magnitude) | _is_negative(value, magnitude)
    return _where(inside & certain, value, _NAN)


@_portable
def _if_paired(scaled: Array, value: Array) -> Array:
    """A divergence is infinite where the argument 1 + scaled of its logarithm is not positive."""
    return _where(scaled <= -1.0, _INF, value)


@_portable
def _pairing(alpha: Array, product: Array) -> Array:
    """c = log(1 + α θ·η)/α."""
    if _ALPHA_SIGN == 0:
        return product
    return _if_paired(alpha * product, _log1p(alpha * product) * (1.0 / alpha))


@_portable
def _snap(margin: Array, magnitude: Array) -> Array:
    """Read a margin that is within rounding of zero as zero: 1 − 0.3 − 0.7 is on the boundary."""
    return _where(_absolute(margin) <= 8.0 * _epsilon() * magnitude, 0.0, margin)


@_portable
def _log_or_zero(x: Array) -> Array:
    return _log(_where(x == 0.0, 1.0, x))


@_portable
def _steadier(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Of two sums with the same value, the one with the smaller terms."""
    first, second = _absolute(a) + _absolute(b), _absolute(c) + _absolute(d)
    return _where((first <= second) | ~(second < _INF), a + b, c + d)


@_portable
def _log_remainder(x: Array, logarithm: Array) -> Array:
    """log(1 + x) − x, given log(1 + x) for when x is not small."""
    z = x / (2.0 + x)
    series = 0.0 * z
    for k in range(21, 1, -2):
        series = series * (z * z) + 2.0 / k
    return _where(_absolute(x) < 0.25, z * (series * z * z - x), logarithm - x)


@_portable
def _exp_remainder(x: Array, start: Array, end: Array) -> Array:
    """start·(exp(x) − 1 − x), given end = start·exp(x) for when x is not small."""
    series = 0.0 * x
    for k in range(13, 1, -1):
        series = (1.0 + series) * x * (1.0 / k)
    return _where(_absolute(x) < 0.25, start * x * series, end - start * (1.0 + x))


@_portable
def _either_remainder(quadrature: Array, end: Array, start: Array, linear: Array) -> Array:
    """end − start − linear, or its value by quadrature where that cancels."""
    direct = end - start - linear
    terms = _absolute(end) + _absolute(start) + _absolute(linear) + _absolute(quadrature)
    near = _absolute(direct - quadrature) <= 64.0 * _epsilon() * (terms + 30.0)
    return _where(near, quadrature, direct)


@_portable
def _remainder_size(quadrature: Array, one_node: Array, end: Array, start: Array) -> Array:
    """The error of `_either_remainder`, in roundings. A quadrature's is the cube of one node's."""
    share = _absolute(quadrature - one_node) / _absolute(quadrature)
    by_quadrature = _absolute(quadrature) * (1.0 + share * share * share / _epsilon())
    tolerated = 64.0 * (_absolute(end) + _absolute(start) + 30.0)
    return _where(quadrature == 0.0, 0.0, _minimum(tolerated, by_quadrature))


# B_2k, for the asymptotic series of log Γ and of its derivatives, which are used from x + 12 on.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)


@_portable
def _loggamma(x: Array) -> Array:
    z = x + 12.0
    value = (z - 0.5) * _log(z) - z + 0.5 * math.log(2.0 * math.pi)
    power, product = 1.0 / z, x / z
    for k in range(8):
        value = value + _BERNOULLI[k] / ((2 * k + 2) * (2 * k + 1)) * power
        power = power / (z * z)
    for k in range(1, 12):
        product = product * ((x + k) / z)
    return value - _log(product) - 12.0 * _log(z)


@_portable
def _polygamma(order: float, x: Array) -> Array:
    z, sign = x + 12.0, -((-1.0) ** order)
    series = 0.5 * math.gamma(order + 1.0) / z
    power = 1.0 / (z * z)
    for k in range(8):
        weight = math.gamma(2 * k + 2 + order) / math.gamma(2.0 * k + 3)
        series, power = series + _BERNOULLI[k] * weight * power, power / (z * z)
    value = series * _power(z, -order)
    for k in range(12):
        value = value + math.gamma(order + 1.0) * _power(x + k, -order - 1.0)
    if order == 0:
        return _log(z) - value
    return sign * (value + math.gamma(order) * _power(z, -order))
