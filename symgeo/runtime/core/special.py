"""Functions that formulas call, written once for arrays and for lanes."""

import math

from symgeo.runtime.core.arrays import INF, NAN, Array, epsilon, log, log1p, minimum, power, where


def resolution(model: Array) -> float:
    """A difference below this share of its terms keeps fewer than 10 of float64's 16 digits."""
    return epsilon(model) ** 0.345


def if_resolved(value: Array, magnitude: Array, inside: Array) -> Array:
    return where(inside & (value > resolution(value) * magnitude), value, NAN)


def if_certain(value: Array, magnitude: Array, inside: Array) -> Array:
    """NaN unless a value keeps 10 digits, or is negative by far more than its rounding."""
    least = resolution(value) * magnitude
    return where(inside & ((value > least) | (value < -resolution(value) * least)), value, NAN)


def log_pairing(alpha: Array | float, product: Array) -> Array:
    """log(1 + α θ·η)/α. It is infinite where the argument of the logarithm is not positive."""
    scaled = alpha * product
    return where(scaled <= -1.0, INF, log1p(scaled) * (1.0 / alpha))


def snap(margin: Array, magnitude: Array) -> Array:
    """Read a margin that is within rounding of zero as zero: 1 − 0.3 − 0.7 is on the boundary."""
    return where(abs(margin) <= 8.0 * epsilon(margin) * magnitude, 0.0, margin)


def log_or_zero(x: Array) -> Array:
    return log(where(x == 0.0, 1.0, x))


def steadier(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Of two sums with the same value, the one with the smaller terms."""
    first, second = abs(a) + abs(b), abs(c) + abs(d)
    return where((first <= second) | ~(second < INF), a + b, c + d)


def log_remainder(x: Array, logarithm: Array) -> Array:
    """log(1 + x) − x, given log(1 + x) for when x is not small."""
    z, series = x / (2.0 + x), 0.0 * x  # log(1 + x) = 2 atanh(z)
    for k in range(21, 1, -2):  # The first term left out is below ε for |x| < 1/4.
        series = series * (z * z) + 2.0 / k
    return where(abs(x) < 0.25, z * (series * z * z - x), logarithm - x)


def exp_remainder(x: Array, start: Array, end: Array) -> Array:
    """start·(exp(x) − 1 − x), given end = start·exp(x) for when x is not small."""
    series = 0.0 * x
    for k in range(13, 1, -1):  # The first term left out is below ε for |x| < 1/4.
        series = (1.0 + series) * x * (1.0 / k)
    return where(abs(x) < 0.25, start * x * series, end - start * (1.0 + x))


# A special function is within this many roundings of its size, plus the second number for the terms
# that cancel inside `loggamma`.
_FUNCTION_ROUNDINGS, _INNER_TERMS = 64.0, 30.0


def either_remainder(quadrature: Array, end: Array, start: Array, linear: Array) -> Array:
    """end − start − linear, or its value by quadrature where that cancels."""
    direct = end - start - linear
    terms = abs(end) + abs(start) + abs(linear) + abs(quadrature)
    near = abs(direct - quadrature) <= _FUNCTION_ROUNDINGS * epsilon(terms) * (terms + _INNER_TERMS)
    return where(near, quadrature, direct)


def remainder_size(quadrature: Array, one_node: Array, end: Array, start: Array) -> Array:
    """The error of `either_remainder`, in roundings. A quadrature's is the cube of one node's."""
    share = abs(quadrature - one_node) / abs(quadrature)
    by_quadrature = abs(quadrature) * (1.0 + share * share * share / epsilon(share))
    tolerated = _FUNCTION_ROUNDINGS * (abs(end) + abs(start) + _INNER_TERMS)
    return where(quadrature == 0.0, 0.0, minimum(tolerated, by_quadrature))


# B_2k, for the asymptotic series of log Γ and of its derivatives, which are used from x + 12 on.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)


def loggamma(x: Array) -> Array:
    z = x + 12.0
    value = (z - 0.5) * log(z) - z + 0.5 * math.log(2.0 * math.pi)
    power, product = 1.0 / z, x / z
    for k in range(8):
        value = value + _BERNOULLI[k] / ((2 * k + 2) * (2 * k + 1)) * power
        power = power / (z * z)
    for k in range(1, 12):
        product = product * ((x + k) / z)
    return value - log(product) - 12.0 * log(z)


def polygamma(order: float, x: Array) -> Array:
    z, sign = x + 12.0, -((-1.0) ** order)
    series = 0.5 * math.gamma(order + 1.0) / z
    z_power = 1.0 / (z * z)
    for k in range(8):
        weight = math.gamma(2 * k + 2 + order) / math.gamma(2.0 * k + 3)
        series, z_power = series + _BERNOULLI[k] * weight * z_power, z_power / (z * z)
    value = series * power(z, -order)
    for k in range(12):
        value = value + math.gamma(order + 1.0) * power(x + k, -order - 1.0)
    if order == 0:
        return log(z) - value
    return sign * (value + math.gamma(order) * power(z, -order))


def self_dual_form(cost: Array, pairing: Array, reach: Array, values: Array, sizes: Array) -> Array:
    """c − φ − ψ, or NaN where it cancels. `reach` bounds the terms of θ·η, and `pairing` is Π."""
    return if_resolved(cost - values, sizes + abs(cost) + reach / abs(pairing), cost < INF)
