"""One logarithm of a product in place of a sum of logarithms, for compiled code.

Mantissas are multiplied and exponents added, so nothing overflows. The result is NaN unless every
factor is a positive normal number. Only terms of the outermost sum are pooled: there an infinite
logarithm is of no more use than a NaN.
"""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from symgeo.codegen.nodes import Product, call
from symgeo.symbolic.algebra.vectors import Space, Total

_MOST_FACTORS = 1000


def pooled(expr: sp.Expr, space: Space) -> sp.Expr:
    """The same sum, with one logarithm for all the terms that have the same weight."""
    factors: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)
    terms = []
    for term in sp.Add.make_args(expr):
        weight, part = space.split_off_constant(term)
        if isinstance(part, Total) and isinstance(part.args[0], sp.log):
            terms.append(
                weight * call("log_product", Product(call("as_factor", part.args[0].args[0])))
            )
        elif isinstance(part, sp.log) and len(factors[weight]) < _MOST_FACTORS:
            factors[weight].append(part.args[0])
        else:
            terms.append(weight * pooled(part, space) if part.is_Add else term)
    for weight, pool in factors.items():
        single = sp.log(pool[0], evaluate=False)
        terms.append(weight * (call("log_product", _product(pool)) if len(pool) > 1 else single))
    return sp.Add(*terms)


def _product(factors: list[sp.Expr]) -> sp.Expr:
    if half := len(factors) // 2:
        return call("multiplied", _product(factors[:half]), _product(factors[half:]))
    return call("as_factor", factors[0])
