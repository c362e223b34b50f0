"""Expressions as text and as LaTeX."""

import sympy as sp

from symgeo.symbolic.printing.notation import latex


def test_names_stay_text_in_latex():
    assert latex(sp.Symbol(r"\input{x}")) == r"\mathit{\backslash input\{x\}}"
    assert latex(sp.Symbol("θ₁")) == r"\theta_{1}"
