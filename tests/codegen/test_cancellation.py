import pytest

import symgeo as sg
from symgeo.codegen.cancellation import may_cancel
from symgeo.geometry import manifold_of


@pytest.mark.parametrize(
    ("formula", "alpha", "cancels"),
    [
        ("sum(log(theta))/(2*d)", 1, False),
        ("sum(sqrt(theta)) - sum(1/theta)", 0, False),
        ("-log(1 + sum(exp(-theta)))", 0, False),
        ("sum(log(1 - exp(-theta)))", 0, False),
        ("sum(log(theta + sqrt(theta)))/(2*d)", 1, True),
        ("sum(theta^(999999/1000000))", 0, True),
        ("-sqrt(1 + sum(theta^2))", 0, True),
        ("-log(1 + sum(exp(theta^2)))", 0, True),
        ("sum(log(theta)) - sum(log(1 + theta))", 0, True),
    ],
)
def test_decimals_are_left_out_only_where_nothing_can_cancel(formula, alpha, cancels):
    assert may_cancel(manifold_of(sg.Geometry(formula, alpha=alpha)).source) == cancels
