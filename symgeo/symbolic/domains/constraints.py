"""What defines a domain, which is all that sampling needs of it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import sympy as sp

from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Entry, varies


class Record:
    """A frozen dataclass that is pickled without what it has derived."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True)
class Constraints(Record):
    """The symbols of a set, and the conditions that are positive on it.

    Attributes:
        symbols: The parameters, then the coordinates.
        conditions: Scalars, or vectors whose entries must all be positive.
        constants: Symbols that stand for known numbers, or known vectors.
        examples: Formulas whose way of writing sums the simplifier keeps.
        nonnegative: Further conditions, which may be zero. Only a claim has any.
        smooth: Whether the argument of every root is positive here, as it is for a potential.
        dimension: The length of the vectors, if it has been chosen.
    """

    symbols: tuple[sp.Symbol, ...]
    conditions: tuple[sp.Expr, ...] = ()
    constants: tuple[tuple[sp.Symbol, Any], ...] = ()
    examples: tuple[sp.Expr, ...] = ()
    nonnegative: tuple[sp.Expr, ...] = ()
    smooth: bool = True
    dimension: int | None = None

    @property
    def length(self) -> int | None:
        """The length of the vectors, if it was chosen or a known vector fixes it."""
        return next((len(v) for s, v in self.constants if isinstance(s, Entry)), self.dimension)

    @property
    def any_length(self) -> bool:
        """Whether there are vectors."""
        return any(isinstance(s, Entry) for s in (*self.symbols, *dict(self.constants)))

    @cached_property
    def bounds(self) -> dict[sp.Symbol, tuple[list[sp.Expr], list[sp.Expr]]]:
        """For each symbol, its lower and upper bounds in terms of the symbols before it."""
        bounds = {
            s: ([sp.S.Zero] * bool(s.is_nonnegative), [sp.S.Zero] * bool(s.is_nonpositive))
            for s in self.symbols
        }
        places = {symbol: place for place, symbol in enumerate(self.symbols)}
        for condition in (*self.conditions, *self.nonnegative):
            symbol = max(symbols_of(condition) & places.keys(), key=places.get, default=None)  # type: ignore[arg-type]
            if symbol is not None and varies(condition) == varies(symbol):
                offset, term = condition.as_independent(symbol, as_Add=True)
                slope = term / symbol
                if not slope.has(symbol) and (slope.is_positive or slope.is_negative):
                    lower, upper = bounds[symbol]
                    (lower if slope.is_positive else upper).append(-offset / slope)
        return bounds
