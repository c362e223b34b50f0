import contextlib
import pickle

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symgeo as sg
from symgeo.symbolic.printing.notation import latex, text
from symgeo.symbolic.reading.reader import read_text

x, y = sp.symbols("x y", real=True)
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


@pytest.mark.parametrize(
    "formula",
    [
        "x+" * 20_000 + "x",
        "log(" * 60 + "x" + ")" * 60,
        "(" * 3000 + "x" + ")" * 3000,
        "-" * 5000 + "x",
    ],
    ids=len,
)
def test_limits(formula):
    with pytest.raises(sg.FormulaError):
        read(formula)


def test_usual_spellings():
    assert read(" x^2 + 1") == x**2 + 1
    assert read("ln(x) − 0.1·y") == sp.log(x) - y / 10
    assert read("+".join(["x"] * 800)) == 800 * x
    assert sg.catalog.renyi(0.1 + 0.2).alpha == sp.Rational(3, 10)


leaves = st.sampled_from([x, y, sp.Integer(2), sp.Rational(-3, 7)])
trees = st.recursive(
    leaves,
    lambda inner: (
        st.builds(sp.Add, inner, inner)
        | st.builds(sp.Mul, inner, inner)
        | st.builds(lambda a: sp.log(1 + a**2), inner)
        | st.builds(lambda a: (2 + a**2) ** sp.Rational(-1, 3), inner)
    ),
    max_leaves=8,
)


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


def test_symbols_are_matched_by_name():
    coordinate = sp.Symbol("x", positive=True)
    assert sg.Geometry(sp.log(sp.Symbol("x")) / 2, [coordinate], alpha=1).eta[0] == 1 / coordinate


def test_a_vector_in_sympy():
    theta, (i, d) = sp.IndexedBase("theta"), sp.symbols("i d")
    assert (
        sg.Geometry(sp.Sum(sp.log(theta[i]), (i, 1, d)) / (d + 1), alpha=1).phi
        == sg.catalog.dirichlet().phi
    )


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("-abs(x) - y^2", {}, r"Abs\(x\) has a corner"),
        ("min(x, y)", {"domain": "x > 0, y > 0"}, r"Min\(x, y\) has a corner"),
        ("-1/x - y^2", {}, "divides by x"),
        ("log(x) + log(y)", {"domain": "x < 0"}, "empty"),
        ("log(x*y)", {}, "convex"),
    ],
)
def test_refused_when_defined(formula, options, message):
    with pytest.raises(sg.FormulaError, match=message):
        sg.Geometry(formula, "x y", alpha=0, **options)


def test_a_corner_outside_the_domain_is_removed():
    geometry = sg.Geometry("-abs(x)^3", "x", alpha=0, domain="x < 0")
    assert geometry.phi == geometry.coords[0] ** 3


def test_a_catalogue_entry_says_which_alpha_it_needs():
    with pytest.raises(sg.InputError, match="needs alpha > 0"):
        sg.catalog.dirichlet(-1)


def test_names_stay_text_in_latex():
    assert latex(sp.Symbol(r"\input{x}")) == r"\mathit{\backslash input\{x\}}"
    assert latex(sp.Symbol("θ₁")) == r"\theta_{1}"


def test_geometries_pickle():
    geometry = sg.catalog.renyi(0.123456).at(2).dual
    assert pickle.loads(pickle.dumps(geometry)) == geometry


def test_given_parameters_must_meet_the_domain():
    with pytest.raises(sg.FormulaError, match=r"must satisfy sum\(w\) < 1"):
        sg.catalog.cobb_douglas(w=[0.5, 0.6])
