"""Factoring, with the work bounded by counting terms."""

import pytest

from symgeo.symbolic.algebra.polynomials import MAX_DEGREE, TooLargeError, expand, ring_of, split

RING = ring_of(3)
x, y, z = RING.gens


def test_factors_are_primitive_and_multiply_back():
    polynomial = -(x**2) * (2 * x + 4 * y) * (x * y - z**2) ** 3 / 3
    coefficient, factors = split(polynomial)
    assert factors == {x: 2, x + 2 * y: 1, x * y - z**2: 3}
    assert expand(RING(coefficient), factors) == polynomial


def test_a_high_degree_is_split_only_by_the_divisors_given():
    rest = x**100 + y**100
    assert split((x + z) * rest).factors == {(x + z) * rest: 1}
    assert split((x + z) * rest, [x + z, x - y]).factors == {x + z: 1, rest: 1}


def test_a_high_power_of_a_sum_is_not_multiplied_out():
    assert expand(RING.one, {x: MAX_DEGREE + 1}) == x ** (MAX_DEGREE + 1)
    with pytest.raises(TooLargeError):
        expand(RING.one, {x + y: MAX_DEGREE + 1})
