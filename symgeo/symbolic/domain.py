"""An open set given by inequalities, with the signs and simplifications that hold on it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symgeo.symbolic import sampling
from symgeo.symbolic.algebra import Algebra
from symgeo.symbolic.evaluation import Point
from symgeo.symbolic.positivity import POSITIVE, Sign
from symgeo.symbolic.signs import Signs
from symgeo.symbolic.vectors import LENGTH, Entry, varies


class Record:
    """A frozen dataclass that is pickled without what it has derived."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True)
class Domain(Record):
    """Where every condition is positive.

    Attributes:
        symbols: The parameters, then the coordinates.
        conditions: Scalars, or vectors whose entries must all be positive.
        constants: Symbols that stand for known numbers, or known vectors.
        examples: Formulas whose way of writing sums the simplifier keeps.
    """

    symbols: tuple[sp.Symbol, ...]
    conditions: tuple[sp.Expr, ...] = ()
    constants: tuple[tuple[sp.Symbol, Any], ...] = ()
    examples: tuple[sp.Expr, ...] = ()

    @cached_property
    def signs(self) -> Signs:
        """The prover of signs."""
        scalars = {s: value for s, value in self.constants if not isinstance(s, Entry)}
        return Signs(self.conditions, scalars, self.examples)

    @property
    def algebra(self) -> Algebra:
        """The simplifier."""
        return self.signs.algebra

    @property
    def length(self) -> int | None:
        """The length of the vectors, if a known vector fixes it."""
        return next((len(v) for s, v in self.constants if isinstance(s, Entry)), None)

    def sign(self, expr: sp.Expr) -> Sign:
        """The signs that an expression may have here."""
        return self.signs.of(expr)

    def is_positive(self, expr: sp.Expr) -> bool:
        """True only if the expression is positive throughout."""
        return self.sign(expr) == POSITIVE

    def simplify(self, expr: sp.Expr) -> sp.Expr:
        """A short form that is equal here."""
        return self.algebra.simplify(expr)

    def restricted(self, conditions: Iterable[sp.Expr]) -> Domain:
        """The part where further conditions hold."""
        return replace(self, conditions=tuple(dict.fromkeys([*self.conditions, *conditions])))

    def pruned(self) -> Domain:
        """The same set, less the conditions that the others imply."""
        kept = list(self.conditions)
        for condition in sorted(kept, key=sp.count_ops, reverse=True):
            others = [other for other in kept if other != condition]
            needed_by_others = any(condition in natural_conditions(other) for other in others)
            if not (condition.is_Symbol or needed_by_others) and replace(
                self, conditions=tuple(others)
            ).is_positive(condition):
                kept = others
        return replace(self, conditions=tuple(kept))

    @cached_property
    def samples(self) -> list[Point]:
        """A few moderate points inside, the same on every run."""
        return list(itertools.islice(sampling.points(self, spread=0.7), 6))

    @cached_property
    def bounds(self) -> dict[sp.Symbol, tuple[list[sp.Expr], list[sp.Expr]]]:
        """For each symbol, its lower and upper bounds in terms of the symbols before it."""
        bounds: dict[sp.Symbol, tuple[list[sp.Expr], list[sp.Expr]]] = {}
        for symbol in self.symbols:
            lower, upper = bounds[symbol] = [], []
            if symbol.is_nonnegative or symbol.is_nonpositive:
                (lower if symbol.is_nonnegative else upper).append(sp.S.Zero)
            allowed = {*bounds, LENGTH, *dict(self.constants)}
            for condition in self.conditions:
                if varies(condition) == varies(symbol) and condition.free_symbols <= allowed:
                    offset, term = condition.as_independent(symbol, as_Add=True)
                    slope = term / symbol
                    if not slope.has(symbol) and (slope.is_positive or slope.is_negative):
                        (lower if slope.is_positive else upper).append(-offset / slope)
        return bounds


def natural_conditions(expr: sp.Expr) -> list[sp.Expr]:
    """What must be positive for an expression to be real and smooth, innermost first."""
    found: list[sp.Expr] = []
    for argument in expr.args:
        found += natural_conditions(argument)
    if isinstance(expr, sp.log | sp.loggamma) or (expr.is_Pow and not expr.exp.is_integer):
        found.append(expr.args[0])
    elif isinstance(expr, sp.asin | sp.acos | sp.atanh):
        found += [1 - expr.args[0], 1 + expr.args[0]]
    elif isinstance(expr, sp.tan):
        found += [sp.pi / 2 - expr.args[0], sp.pi / 2 + expr.args[0]]
    return [condition for condition in dict.fromkeys(found) if not condition.is_number]
