"""The audit's own arithmetic, against mpmath."""

import flint
import mpmath
import pytest
from flint import fmpq

import symgeo as sg
from symgeo.audit.balls import NotReal, NoValue, Singular, precision
from symgeo.audit.dual_numbers import moving, slope_of, value_of
from symgeo.audit.evaluation import TreeEvaluator
from symgeo.syntax.parser import parse_expression

FUNCTIONS = {
    name: getattr(mpmath, name)
    for name in (
        *("exp", "expm1", "log", "ln", "log1p", "log10", "sqrt", "sin", "cos", "tan", "asin"),
        *("acos", "atan", "sinh", "cosh", "tanh", "asinh", "atanh", "erf", "erfc", "loggamma"),
        "lambertw",
    )
}
FORMULAS = {f"{name}(x^2)": lambda x, f=f: f(x**2) for name, f in FUNCTIONS.items()} | {
    "log2(x)": lambda x: mpmath.log(x, 2),
    "acosh(1 + x)": lambda x: mpmath.acosh(1 + x),
    "x^x/(1 - x)^3": lambda x: x**x / (1 - x) ** 3,
    "abs(x - 1)^3*max(x, x^2, -1)*min(x, x^2)": lambda x: (1 - x) ** 3 * x**3,
}


def evaluate(formula, x, smooth=False):
    return TreeEvaluator({"x": x}, smooth=smooth).real(parse_expression(formula))


@pytest.mark.parametrize("formula", FORMULAS)
def test_values_and_three_derivatives(formula):
    point = [fmpq(3, 5)]
    for _ in range(3):
        point = moving(point, [fmpq(1)])
    with precision(), mpmath.workdps(60):
        number = evaluate(formula, point[0])
        for order in range(4):
            part = number
            for level in range(3):
                part = slope_of(part) if level < order else value_of(part)
            expected = mpmath.diff(FORMULAS[formula], mpmath.mpf(3) / 5, order)
            assert abs(flint.arb(part) - flint.arb(str(expected))) < 1e-40


@pytest.mark.parametrize(
    ("formula", "x", "error"),
    [
        ("log(x)", -1, NotReal),
        ("x^(1/3)", -8, NotReal),
        ("asin(x)", 2, NotReal),
        ("log(x)", 0, Singular),
        ("1/(3*x/3 - 1)", 1, Singular),
        ("x^x", -2, NoValue),
        ("1/(sin(x)^2 + cos(x)^2 - 1)", 1, NoValue),
        ("sqrt(sin(x)^2 + cos(x)^2 - 1)", 1, NoValue),
    ],
)
def test_only_what_is_certain_is_called_not_real_or_singular(formula, x, error):
    with precision(), pytest.raises(NoValue) as raised:
        evaluate(formula, fmpq(x))
    assert type(raised.value) is error


def test_a_root_of_zero_is_real_but_not_smooth():
    assert evaluate("sqrt(x) + x^(3/2)", fmpq(0)) == 0
    with pytest.raises(Singular):
        evaluate("sqrt(x)", fmpq(0), smooth=True)


def test_flints_precision_is_left_as_it_was():
    before = flint.ctx.prec
    assert sg.prove("exp(x)^2", "exp(2*x)")
    assert flint.ctx.prec == before
