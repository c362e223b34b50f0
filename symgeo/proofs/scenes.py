"""Pairs of points at which the formulas that a geometry shows can be evaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symgeo.audit import evaluation
from symgeo.audit.balls import NotReal, NoValue, differ, rational
from symgeo.audit.dual_numbers import Real, scalar
from symgeo.audit.evaluation import TreeEvaluator, Value, entries
from symgeo.audit.local_geometry import LocalGeometry, PrimalLocalGeometry, WrittenPotential
from symgeo.audit.region import Assignment
from symgeo.errors import HypothesisError
from symgeo.proofs.subject import Subject
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.algebra.vectors import LENGTH, Entry
from symgeo.symbolic.domains.transcription import Transcriber

_POINTS_WALKED = 15
_INTEGERS = frozenset({LENGTH.name})


@dataclass
class Scene:
    """Two points with the same parameters, in the coordinates of a geometry.

    Attributes:
        point: The first, as exact values of the symbols of the potential that was written down.
        chart: The geometry there, by its definitions.
        second: The same at the point that the primed coordinates stand for.
    """

    subject: Subject
    point: Assignment
    chart: LocalGeometry
    second: LocalGeometry
    transcribe: Transcriber = field(default_factory=lambda: Transcriber(rounded=True))

    @property
    def size(self) -> int:
        """The number of coordinates."""
        return len(self.chart.coords)

    def seen_by(self, subject: Subject) -> Scene:
        """The same points, for another view of the geometry."""
        return self if subject is self.subject else replace(self, subject=subject)

    def contradicts(
        self, shown: Any, expected: Callable[[Scene], Any], given: Mapping[str, Real]
    ) -> bool:
        """Whether a scalar or a vector is certainly not what is expected. Poles are left out."""
        formulas = list(shown) if isinstance(shown, list | sp.MatrixBase) else [shown]
        try:
            wanted = expected(self)
            wanted = list(wanted) if isinstance(wanted, Sequence) else [wanted]
            values = {**self._values, **given} if given else self._values
        except NoValue:
            return False
        evaluate = TreeEvaluator(values, integers=_INTEGERS) if given else self._evaluate
        try:
            found = [x for formula in formulas for x in self._entries(sp.S(formula), evaluate)]
        except NoValue as error:
            return isinstance(error, NotReal)
        found = found * len(wanted) if len(found) == 1 and isinstance(shown, sp.Expr) else found
        return len(found) != len(wanted) or any(
            map(differ, map(scalar, found), map(scalar, wanted))
        )

    def _entries(self, formula: sp.Expr, evaluate: TreeEvaluator) -> list[Real]:
        for function in formula.atoms(AppliedUndef) if contains(formula, AppliedUndef) else ():
            evaluate.computed[self.transcribe(function)] = self._implicit_value(function)
        return entries(evaluate(self.transcribe(formula)))

    def _implicit_value(self, function: AppliedUndef) -> Value:
        """An unevaluated entry of the inverse map has the name of the coordinate that it gives."""
        manifold, geometry = self.subject
        chart = self.second if function.args == geometry.primed_coords else self.chart
        source, names = (
            (chart.other, geometry.dual_coords) if manifold.swapped else (chart, geometry.coords)
        )
        return _assigned(names, source.coords)[function.func.__name__]

    @cached_property
    def _evaluate(self) -> TreeEvaluator:
        return TreeEvaluator(self._values, integers=_INTEGERS)

    @cached_property
    def _values(self) -> dict[str, Value]:
        manifold, geometry = self.subject
        source = manifold.source
        values: dict[str, Value] = {evaluation.LENGTH: self.point[evaluation.LENGTH]}
        if source.space.any_length:
            values[LENGTH.name] = self.point[evaluation.LENGTH]
        for name, vector in source.written.region.known_vectors.items():
            values[name] = list(map(rational, vector))
        for parameter in source.parameters:
            value = values[parameter.name] = self.point[parameter.name]
            if isinstance(parameter, Entry) and manifold.length:
                values |= {f"{parameter.name}_{i + 1}": x for i, x in enumerate(value)}
        with suppress(NoValue, HypothesisError):  # η may not exist.
            values |= _assigned(geometry.dual_coords, self.chart.other.coords)
        values |= _assigned(geometry.primed_coords, self.second.coords)
        return values | _assigned(geometry.coords, self.chart.coords)


def _assigned(symbols: Sequence[sp.Symbol], vector: Sequence[Real]) -> dict[str, Value]:
    if isinstance(symbols[0], Entry):
        return {symbols[0].name: list(vector)}
    return {symbol.name: x for symbol, x in zip(symbols, vector)}


def scenes_of(subject: Subject) -> Iterator[Scene]:
    """A few pairs of points of the domain, with several d and several values of the parameters."""
    written = subject.manifold.sized_source.written
    for point, first, second in _charts(written):
        with suppress(NoValue):
            charts = (first.other, second.other) if subject.manifold.swapped else (first, second)
            yield Scene(subject, point, *charts)


@lru_cache(maxsize=64)
def _charts(
    written: WrittenPotential,
) -> list[tuple[Assignment, PrimalLocalGeometry, PrimalLocalGeometry]]:
    """The last points of a walk are the least alike: a round one could hide a wrong index."""
    walks = list(written.walks(_POINTS_WALKED))
    return [
        (
            point,
            PrimalLocalGeometry(written, point),
            PrimalLocalGeometry(written, walk.inside[len(walk.inside) // 2]),
        )
        for walk in walks
        for point in walk.inside[-max(1, 3 // len(walks)) :]
    ]
