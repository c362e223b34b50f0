"""Random formulas in x and y."""

import sympy as sp
from hypothesis import strategies as st

x, y = sp.symbols("x y", real=True)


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
