"""From text to sympy."""

import contextlib

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symgeo as sg
from symgeo.symbolic.printing.notation import text
from symgeo.symbolic.reading.reader import read_text
from tests.symbolic.strategies import trees, x, y

SYMBOLS = {"x": x, "y": y}

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def read(formula):
    return read_text(formula, SYMBOLS)


@pytest.mark.parametrize(
    ("formula", "message", "column"),
    [
        ("1 + lgo(x)", "did you mean 'log'", 5),
        ("x + z", "'z' is not declared", 5),
        ("2x", r"write \*", 2),
        ("x.real", "no meaning", 2),
        ("x + 9**9**9", "too large", 5),
        ("__import__('os')", "no meaning", 12),
        ("x ^ 2 + 1/0", "finite real", 9),
        ("x*1e999999999", "digits", 3),
        ("x + exp(1e9*log(2))", "too large", 5),
    ],
)
def test_errors_point_at_the_place(formula, message, column):
    with pytest.raises(sg.FormulaError, match=message) as error:
        read(formula)
    assert f"(column {column})" in str(error.value)


def test_usual_spellings():
    assert read(" x^2 + 1") == x**2 + 1
    assert read("ln(x) − 0.1·y") == sp.log(x) - y / 10
    assert read("+".join(["x"] * 800)) == 800 * x
    assert sg.catalog.renyi(0.1 + 0.2).alpha == sp.Rational(3, 10)


@quick
@given(trees)
def test_printing_then_parsing_keeps_the_value(expr):
    point = {x: 0.3, y: -1.7}
    assert float(read(text(expr)).subs(point)) == pytest.approx(float(expr.subs(point)))


@quick
@given(st.text("xy019+-*/^().,e <>_[θ₁", max_size=14) | st.text(max_size=6))
def test_any_text_gives_an_expression_or_a_formula_error(formula):
    with contextlib.suppress(sg.FormulaError):
        assert read(formula).free_symbols <= {x, y}


@pytest.mark.parametrize(
    "formula",
    [
        "-x^2*pi^pi^pi^pi^pi",
        "-x^2*(2 + sin(exp(exp(exp(9)))))",
        "-x^2*(10^300)^(x + 9999)",
        "-x^2*2^(-pi^pi^pi)",
    ],
)
def test_a_huge_constant_is_refused(formula):
    with pytest.raises(sg.FormulaError):
        sg.Geometry(formula, "x", alpha=0)
