"""A difference whose derivatives vanish on a convex set is constant there."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import sympy as sp

from symgeo.proofs.identities.trade import Trade
from symgeo.proofs.verdicts import argued
from symgeo.symbolic.algebra.traversal import distinct_nodes, symbols_of
from symgeo.symbolic.algebra.vectors import Entry, Space, derivative_by
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import denominators_of, natural_conditions

# Each is smooth where its needs are met strictly, and continuous wherever it is real and finite.
_ELEMENTARY = (
    *(sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.sin, sp.cos, sp.tan),
    *(sp.asin, sp.acos, sp.atan, sp.acosh, sp.erf),
)
# The assumptions that leave a symbol an interval. "integer" and "nonzero" do not.
_INTERVALS = [
    sp.Symbol("x", **{kind: True}).assumptions0
    for kind in ("real", "positive", "negative", "nonnegative", "nonpositive")
]
# Where the elementary functions have exact values, and then points beyond the usual walls.
_ROUND_VALUES = tuple(map(sp.Rational, ("0", "1", "-1", "1/2", "-1/2", "2", "-2", "1/4", "4")))
_MOST_VARIABLES = 4  # The grid of round points grows as a power of this.
_POINTS_TRIED = 2  # Any point would do, but the value may be beyond the rules at one of them.


def by_derivatives(difference: sp.Expr, domain: Domain) -> Iterator[Trade]:
    """A difference is zero if its derivatives are, and it is zero at one point.

    The argument is made on an open polyhedron whose closure holds the domain, so the domain itself
    may have any shape. Side conditions: the variables are real scalars that range over intervals;
    the point is in the polyhedron, which is therefore not empty; the difference is smooth in all of
    it, with no pole, corner or branch point; and it is continuous at the walls, where it is real.
    """
    variables = tuple(sorted(symbols_of(difference), key=sp.default_sort_key))
    if not 0 < len(variables) <= _MOST_VARIABLES or not _is_continuous(difference, domain):
        return
    constants = dict(domain.constants)
    if any(isinstance(x, Entry) or x in constants for x in variables):
        return
    if not all(x.assumptions0 in _INTERVALS for x in variables):
        return
    inside = Domain(variables, smooth=False).restricted(_walls(variables, domain))
    points = list(itertools.islice(_round_points(variables, inside), _POINTS_TRIED))
    if not (points and _is_smooth(difference, inside)):
        return
    slopes = [derivative_by(difference, x) for x in variables]
    words = (
        "{} is smooth inside a convex set that holds the domain, and continuous up to its walls. "
        "So it is 0 if its derivatives are, and it is 0 at {}."
    )
    for point in points:
        goals = (difference.xreplace(point), *slopes)
        yield Trade(argued(words, difference, point), goals, inside)


def _is_continuous(expr: sp.Expr, domain: Domain) -> bool:
    """Whether it is continuous at the points of the domain where it is real and finite."""
    for node in distinct_nodes([expr]):
        if not isinstance(node, (sp.Symbol, sp.Rational, sp.NumberSymbol, *_ELEMENTARY)):
            return False
        # x^a jumps at x = a = 0.
        if node.is_Pow and not (node.exp.is_number or domain.is_positive(node.base)):
            return False
    return True


def _is_smooth(expr: sp.Expr, inside: Domain) -> bool:
    return all(map(inside.is_positive, natural_conditions(expr))) and all(
        map(inside.keeps_its_sign, denominators_of(expr))
    )


def _walls(variables: tuple[sp.Symbol, ...], domain: Domain) -> Iterator[sp.Expr]:
    """Affine functions that are nowhere negative on the domain: its conditions or their factors."""
    space = Space(variables)

    def is_affine(expr: sp.Expr) -> bool:
        return space.involves(expr) and symbols_of(expr) <= space.symbols and space.is_affine(expr)

    for condition in (*domain.conditions, *domain.nonnegative):
        for factor in domain.algebra.factors(domain.algebra.normal(condition))[1]:
            if factor.is_polynomial(*variables) and is_affine(factor):
                yield from filter(domain.is_nonnegative, (factor, -factor))


def _round_points(
    variables: Sequence[sp.Symbol], inside: Domain
) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Points of the open polyhedron that also keep to the signs of the symbols."""
    ranges = [
        [
            v
            for v in _ROUND_VALUES
            if not ((x.is_nonnegative and v <= 0) or (x.is_nonpositive and v >= 0))
        ]
        for x in variables
    ]
    for values in itertools.product(*ranges):
        point = dict(zip(variables, values))
        if all(wall.xreplace(point).is_positive for wall in inside.conditions):
            yield point
