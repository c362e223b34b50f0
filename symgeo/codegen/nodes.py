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
    """An operation of numeric code. Each has its own subclass."""

    operation: str


@cache
def _call_type(name: str) -> type[Call]:
    return type(f"_{name}", (Call,), {"operation": name})


def call(name: str, *arguments: sp.Expr | float) -> sp.Expr:
    """Call an elementary function, or one of the runtime's such as those of `core.special`."""
    return _call_type(name)(*arguments)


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


def if_inside(test: sp.Expr, value: sp.Expr) -> sp.Expr:
    """NaN outside the domain."""
    return call("where", test, value, NOT_A_NUMBER)


def if_paired(scaled: sp.Expr, value: sp.Expr) -> sp.Expr:
    """A divergence is infinite where the argument 1 + scaled of its logarithm is not positive."""
    return call("where", AtMost(scaled, -1), INFINITY, value)


def operation_of(expr: sp.Expr) -> str:
    """The name of the function that an expression applies, whether it is sympy's or ours."""
    return expr.operation if isinstance(expr, Call) else type(expr).__name__


INFINITY, NOT_A_NUMBER = sp.Symbol("INF", positive=True), sp.Symbol("NAN")
