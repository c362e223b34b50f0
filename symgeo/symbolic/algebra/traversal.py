"""Walks over expressions that visit a shared subexpression once.

sympy's own methods walk it wherever it stands. With a sum of n terms in each of n entries of a
gradient, that makes them quadratic in the number of coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

import sympy as sp


@lru_cache(maxsize=1 << 17)
def symbols_of(expr: sp.Basic) -> frozenset[sp.Symbol]:
    """The symbols in an expression."""
    if isinstance(expr, sp.Symbol):
        return frozenset({expr})
    return frozenset().union(*map(symbols_of, expr.args))


@lru_cache(maxsize=1 << 17)
def kinds_of(expr: sp.Basic) -> frozenset[type]:
    """The classes of the nodes of an expression."""
    return frozenset({type(expr)}).union(*map(kinds_of, expr.args))


def contains(expr: sp.Basic, *kinds: type) -> bool:
    """Whether an expression has a node of one of some classes."""
    return any(issubclass(kind, kinds) for kind in kinds_of(expr))


def distinct_nodes(exprs: Iterable[sp.Basic]) -> Iterator[sp.Basic]:
    """Each subexpression once."""
    seen, waiting = set(), list(exprs)
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            yield node
            waiting += node.args


def substitution(values: Mapping[sp.Symbol, sp.Expr]) -> Callable[[sp.Expr], sp.Expr]:
    """A function that puts values for symbols, and remembers what it has done."""
    done: dict[sp.Expr, sp.Expr] = {}

    def substitute(expr: sp.Expr) -> sp.Expr:
        if expr in values:
            return values[expr]
        if expr not in done:
            if values.keys().isdisjoint(symbols_of(expr)):
                return expr
            arguments = tuple(map(substitute, expr.args))
            done[expr] = expr if arguments == expr.args else expr.func(*arguments)
        return done[expr]

    return substitute
