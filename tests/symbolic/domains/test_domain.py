"""Signs and simplification together, on random formulas."""

import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symgeo.symbolic.domains.domain import Domain
from tests.symbolic.strategies import trees, x, y


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(trees, st.fractions(0, 1, max_denominator=50).filter(lambda t: 0 < t < 1))
def test_signs_and_simplification_are_sound(expr, t):
    domain, point = (
        Domain((x, y), (x, 1 - x, x - y)),
        {x: sp.Rational(t), y: sp.Rational(t) - sp.Rational(3, 4)},
    )
    value = expr.subs(point).evalf(40)
    assert abs(domain.simplify(expr).subs(point).evalf(40) - value) < 1e-25 * (1 + abs(value))
    assert abs(value) < 1e-30 or sp.sign(value) in domain.sign(expr)
