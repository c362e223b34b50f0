"""A set given by inequalities, with the signs and simplifications that hold on it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symgeo.audit import evaluation
from symgeo.audit.region import WrittenRegion
from symgeo.symbolic.algebra.approximation import UNDEFINED, Evaluator, Point, entries
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, NONNEGATIVE, POSITIVE, Sign
from symgeo.symbolic.algebra.simplifier import Algebra
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import LENGTH, Entry
from symgeo.symbolic.domains import sampling
from symgeo.symbolic.domains.constraints import Constraints
from symgeo.symbolic.domains.needs import natural_conditions
from symgeo.symbolic.domains.signs import Signs
from symgeo.symbolic.domains.transcription import Transcriber, as_variable, assumed_signs, fraction
from symgeo.syntax.tree import Inequality, Name

_SAMPLES, _WITNESSES = 6, 12
_FEW_CONDITIONS = 16
_NOT_ROUNDING = 1e-60  # at 200 digits


@dataclass(frozen=True)
class Domain(Constraints):
    """Where every condition is positive.

    The sign search and the simplifier take for granted that what they are given is real here.
    """

    @cached_property
    def signs(self) -> Signs:
        """The prover of signs."""
        values = dict(self.constants) | ({LENGTH: sp.Integer(self.length)} if self.length else {})
        stated = dict.fromkeys(self.nonnegative, NONNEGATIVE)
        stated |= dict.fromkeys(self.conditions, POSITIVE)
        return Signs(stated, values, self.examples, self.smooth, self._changes_sign)

    def _changes_sign(self, expr: sp.Expr) -> bool:
        signs = set()
        for witness in self._witnesses:
            with suppress(*UNDEFINED):
                signs |= {x > 0 for x in entries(witness(expr)) if abs(x) > _NOT_ROUNDING}
            if len(signs) == 2:
                return True
        return False

    @cached_property
    def _witnesses(self) -> list[Evaluator]:
        """Points of many scales. Most signs that are asked for do change, and they show it."""
        count = _WITNESSES if len(self.symbols) <= _FEW_CONDITIONS else 0
        return list(map(Evaluator, sampling.drawn_points(self, count)))

    @property
    def algebra(self) -> Algebra:
        """The simplifier."""
        return self.signs.algebra

    def sign(self, expr: sp.Expr) -> Sign:
        """The signs that an expression may have here."""
        return self.signs.of(expr)

    def is_positive(self, expr: sp.Expr) -> bool:
        """True only if the expression is positive throughout."""
        return self.sign(expr) == POSITIVE

    def is_nonnegative(self, expr: sp.Expr) -> bool:
        """True only if the expression is nowhere negative."""
        return self.sign(expr) <= NONNEGATIVE

    def keeps_its_sign(self, expr: sp.Expr) -> bool:
        """True only if the expression is positive throughout, or negative throughout."""
        return self.sign(expr) in (POSITIVE, NEGATIVE)

    def simplify(self, expr: sp.Expr) -> sp.Expr:
        """A short form that is equal here."""
        return self.algebra.simplify(expr)

    def restricted(
        self, conditions: Iterable[sp.Expr] = (), nonnegative: Iterable[sp.Expr] = ()
    ) -> Domain:
        """The part where further conditions hold."""
        return replace(
            self,
            conditions=tuple(dict.fromkeys([*self.conditions, *conditions])),
            nonnegative=tuple(dict.fromkeys([*self.nonnegative, *nonnegative])),
        )

    def pruned(self) -> Domain:
        """The same set, less the conditions that the others imply."""
        kept = dict.fromkeys(self.conditions)
        for condition in sorted(kept, key=size, reverse=True):
            own = symbols_of(condition)
            others = [other for other in kept if other != condition]
            if len(kept) > _FEW_CONDITIONS:
                # To keep the work linear, only those in the same symbols are asked to imply it.
                others = [other for other in others if symbols_of(other) <= own]
            # Side condition: no other needs it to be real.
            if condition.is_Symbol or any(
                condition in natural_conditions(c) for c in kept if own <= symbols_of(c)
            ):
                continue
            used = own.union(*map(symbols_of, others))
            symbols = tuple(filter(used.__contains__, self.symbols))
            if replace(self, symbols=symbols, conditions=tuple(others), examples=()).is_positive(
                condition
            ):
                del kept[condition]
        return replace(self, conditions=tuple(kept))

    @cached_property
    def samples(self) -> list[Point]:
        """A few moderate points inside, the same on every run."""
        return list(itertools.islice(sampling.points(self, spread=0.7), _SAMPLES))

    @property
    def starts(self) -> tuple[dict[str, Any], ...]:
        """The samples, as points from which the audit may start."""

        def plain(value: Any) -> Any:
            return list(map(fraction, value)) if isinstance(value, tuple) else fraction(value)

        return tuple(
            {s.name: plain(sample[s]) for s in self.symbols}
            | {evaluation.LENGTH: int(sample[LENGTH]) if self.any_length else 1}
            for sample in self.samples
        )

    def region(self, formulas: Iterable[sp.Expr] = ()) -> WrittenRegion:
        """This set for the audit, where it was derived and so has no text of its own."""
        transcribe, known = Transcriber(), dict(self.constants)
        vectors = {s: known.pop(s) for s in list(known) if isinstance(s, Entry)}
        return WrittenRegion(
            variables=tuple(map(as_variable, self.symbols)),
            conditions=(
                *(assumed for symbol in self.symbols for assumed in assumed_signs(symbol)),
                *(Inequality(transcribe(c), ">") for c in self.conditions),
                *(Inequality(transcribe(c), ">=") for c in self.nonnegative),
            ),
            definitions={s.name: transcribe(value) for s, value in known.items()}
            | ({LENGTH.name: Name(evaluation.LENGTH)} if self.any_length else {}),
            known_vectors={s.name: tuple(map(fraction, v)) for s, v in vectors.items()},
            formulas=tuple(map(transcribe, formulas)),
            any_length=self.any_length,
            length=self.length,
            starts=self.starts,
        )
