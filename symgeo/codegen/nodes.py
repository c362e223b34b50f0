"""The operations of numeric code that sympy does not have.

None of them simplifies, so an expression built from them is computed in the order written.
"""

from functools import cache, lru_cache

import sympy as sp

from symgeo.symbolic.algebra.vectors import Reduction


class Inert(sp.Function):
    """A node that only holds its arguments.

    sympy's own constructor looks for ways to evaluate, and costs ten times as much.
    """

    is_commutative = True

    def __new__(cls, *arguments: sp.Expr | float) -> "Inert":
        kind: type = cls
        return _node(kind, *(x if isinstance(x, sp.Basic) else sp.S(x) for x in arguments))


@lru_cache(maxsize=1 << 17)
def _node(kind: type, *arguments: sp.Expr) -> Inert:
    """Equal nodes are one object, since comparing two would walk all that is under them."""
    return sp.Expr.__new__(kind, *arguments)


class Group(Inert):
    """Brackets that sympy will not open."""


class Peak(Reduction):
    """The largest entry of a vector."""


class Product(Reduction):
    """The product of the entries of a vector, as a mantissa and an exponent."""


class Every(Reduction):
    """Whether a test holds for all the entries of a vector."""


class Test(Inert):
    """An operation whose value is true or false."""

    operator: str


class Less(Test):
    """a < b"""

    operator = "<"


class AtMost(Test):
    """a <= b"""

    operator = "<="


class Both(Test):
    """All of some tests."""

    operator = "&"


class Call(Inert):
    """A function of the generated module, which has the name of the subclass."""


@cache
def _call_type(name: str) -> type[Call]:
    return type(name, (Call,), {})


def call(name: str, *arguments: sp.Expr | float) -> sp.Expr:
    """Call one of the functions in templates/, such as those of primitives.py and special.py."""
    return _call_type(f"_{name}")(*arguments)


def fold(name: str, values: list[sp.Expr]) -> sp.Expr | None:
    """Combine values two at a time with a function, or give None if there are none."""
    distinct = list(dict.fromkeys(values))
    if half := len(distinct) // 2:  # By halves, so that the nesting stays shallow.
        return call(name, fold(name, distinct[:half]), fold(name, distinct[half:]))
    return distinct[0] if distinct else None


def group(expr: sp.Expr) -> sp.Expr:
    """Keep a sum or a product together."""
    coefficient, rest = expr.as_coeff_Mul()
    if coefficient == -1 and rest != 1:
        return -group(rest)
    return Group(expr) if expr.is_Add or expr.is_Mul or expr.is_Pow else expr


def both(tests: list[sp.Expr]) -> sp.Expr:
    """The conjunction of at least one test."""
    distinct = list(dict.fromkeys(tests))
    return Both(*distinct) if len(distinct) > 1 else distinct[0]


INFINITY = sp.Symbol("_INF", positive=True)
