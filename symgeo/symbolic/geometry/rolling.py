"""A potential of many named coordinates as one of a vector, where they all play the same part.

log(x0) + 2·log(x1) + … is sum(w·log(theta)) with known w. Its code is then a loop, which is as
quick to derive and to compile for 500 coordinates as for 3.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp

from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Entry, Space, total
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.potential import Potential

# Up to this many, formulas that are written out are quick to derive, and run faster than loops.
_MOST_WRITTEN_OUT = 24


class _Irregular(Exception):
    """Some coordinate plays another part than the rest."""


class _Pattern(NamedTuple):
    """a₀ + Σ a_k f_k(…) without its numbers. An operand is a `_Pattern`, or a leaf such as θ."""

    terms: tuple[tuple[object, ...], ...]


def rolled(potential: Potential) -> Potential | None:
    """The same potential as one of a vector of fixed length, or None."""
    if potential.space.any_length or len(potential.coords) <= _MOST_WRITTEN_OUT:
        return None
    try:
        return _Roller(potential).potential()
    except _Irregular:
        return None


class _Roller:
    def __init__(self, potential: Potential) -> None:
        self._source, self._space = potential, potential.space
        self._taken = set(potential.names)
        is_positive = all(x.is_positive for x in potential.coords)
        self._theta = Entry(self._fresh("theta"), **{"positive" if is_positive else "real": True})
        self._vectors: dict[tuple[sp.Rational, ...], Entry] = {}

    def potential(self) -> Potential:
        source, domain = self._source, self._source.domain
        phi = self._scalar(source.phi)
        alike: dict[_Pattern, dict[sp.Symbol, list[sp.Expr]]] = defaultdict(
            lambda: defaultdict(list)
        )
        conditions = []
        for condition in domain.conditions:
            if (x := self._only_coordinate(condition)) is None:
                conditions.append(self._scalar(condition))
            else:
                alike[self._split(condition)[0]][x].append(condition)
        for found in alike.values():
            # Each coordinate may have several conditions of one shape, such as two bounds.
            if len({len(found.get(x, ())) for x in source.coords}) > 1:
                raise _Irregular
            conditions += map(self._entry, zip(*(found[x] for x in source.coords)))
        constants = (*domain.constants, *((w, values) for values, w in self._vectors.items()))
        symbols = (*source.parameters, self._theta)
        vector_domain = Domain(
            symbols, tuple(conditions), constants, (phi,), dimension=len(source.coords)
        )
        return Potential(Space((self._theta,)), phi, source.alpha, vector_domain)

    def _only_coordinate(self, expr: sp.Expr) -> sp.Symbol | None:
        used = symbols_of(expr) & self._space.symbols
        return next(iter(used)) if len(used) == 1 else None

    def _scalar(self, expr: sp.Expr) -> sp.Expr:
        if not self._space.involves(expr):
            return expr
        if self._only_coordinate(expr) is not None:
            raise _Irregular
        if not expr.is_Add:
            return rebuild(expr, self._scalar)
        own: dict[sp.Symbol | None, list[sp.Expr]] = defaultdict(list)
        for term in expr.args:
            own[self._only_coordinate(term)].append(term)
        shared = sp.Add(*map(self._scalar, own.pop(None, [])))
        if not own:
            return shared
        return shared + total(self._entry(sp.Add(*own.get(x, ())) for x in self._space.coords))

    def _entry(self, entries: Iterable[sp.Expr]) -> sp.Expr:
        """One formula in θ and known vectors that gives each of the entries."""
        shapes, numbers = zip(*map(self._split, entries))
        if len(set(shapes)) > 1:
            raise _Irregular
        return self._assemble(shapes[0], map(self._vector, zip(*numbers)))

    def _split(self, expr: sp.Expr) -> tuple[_Pattern, tuple[sp.Rational, ...]]:
        """The shape of a formula in one coordinate, and its numbers in the order of `_assemble`."""
        constant, rest = expr.as_coeff_Add()
        terms = []
        for term in sp.Add.make_args(rest) if rest != 0 else ():
            coefficient, part = term.as_coeff_Mul()
            shape: list[object] = [part.func]
            numbers = [coefficient]
            for operand in part.args:
                varies = self._space.involves(operand)
                inner, inner_numbers = self._split(operand) if varies else (operand, ())
                shape.append(inner)
                numbers += inner_numbers
            if part.is_Atom:
                shape = [self._theta if part in self._space.symbols else part]
            terms.append((tuple(shape), numbers))
        terms.sort(key=lambda term: str(term[0]))
        return _Pattern(tuple(t[0] for t in terms)), (constant, *(n for t in terms for n in t[1]))

    def _assemble(self, shape: _Pattern, numbers: Iterator[sp.Expr]) -> sp.Expr:
        value = next(numbers)
        for head, *operands in shape.terms:
            coefficient = next(numbers)
            inner = [self._assemble(x, numbers) if isinstance(x, _Pattern) else x for x in operands]
            value += coefficient * (head(*inner) if operands else head)  # type: ignore[operator]
        return value

    def _vector(self, values: tuple[sp.Rational, ...]) -> sp.Expr:
        if len(set(values)) == 1:
            return values[0]
        if values not in self._vectors:
            self._vectors[values] = Entry(self._fresh("w"), real=True)
        return self._vectors[values]

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "w"
        self._taken.add(name)
        return name
