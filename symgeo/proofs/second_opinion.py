"""What the audit finds, in the terms of a verdict."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import sympy as sp

from symgeo.audit import evaluation
from symgeo.audit.region import Assignment
from symgeo.errors import SoundnessWarning
from symgeo.proofs.verdicts import Prose, Step, noted, observed
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, spell_out
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.time_limits import own_limit, within_limit

# Exact powers of longer rationals could take sympy any time.
_LONGEST_EXACT_VALUE = 1000


def exact_value(value: Any) -> Any:
    """A number of the audit's, or a list of them, in sympy."""
    if isinstance(value, list):
        return tuple(map(exact_value, value))
    return sp.Rational(int(value.p), int(value.q))


def shown_point(
    point: Assignment, symbols: Iterable[sp.Symbol], has_length: bool = False
) -> dict[sp.Expr, Any]:
    """The value of each symbol. d is given too, unless a vector shows it."""
    values = {symbol: exact_value(point[symbol.name]) for symbol in symbols}
    if has_length and not any(isinstance(symbol, Entry) for symbol in values):
        values[LENGTH] = exact_value(point[evaluation.LENGTH])
    return values


def agreement(what: str, count: int) -> Step:
    """The step that records an audit which found nothing."""
    return observed(f"in ball arithmetic, {what} at all {count} points that were tried.")


def overruled(statement: Prose, place: dict[sp.Expr, Any]) -> Step:
    """Warn that the audit contradicts an exact derivation, and give the step that says so."""
    warnings.warn(
        f"symgeo derived something false, and its audit caught it. Please report this. "
        f"The statement is: {statement} It fails at {Prose('{}', place)}.",
        SoundnessWarning,
        stacklevel=2,
    )
    return noted("the exact derivation disagrees with this. That is a fault of symgeo's.")


def is_exactly_zero(expr: sp.Expr, values: dict[sp.Expr, Any], domain: Domain) -> bool:
    """Whether a scalar vanishes at a point. No ball about zero can show that, so algebra must."""
    values = {**values, **{s: v for s, v in domain.constants if isinstance(s, Entry)}}
    vectors = {symbol: value for symbol, value in values.items() if isinstance(symbol, Entry)}
    scalars = {symbol: value for symbol, value in values.items() if symbol not in vectors}
    numbers = [*scalars.values(), *(x for vector in vectors.values() for x in vector)]
    if any(max(abs(x.p), x.q) > _LONGEST_EXACT_VALUE for x in numbers):
        return False

    def decide() -> bool:
        (spelled,) = spell_out(expr, vectors, max(map(len, vectors.values()), default=1))
        value = spelled.xreplace(scalars)
        constants = Domain((), constants=domain.constants)
        if constants.algebra.is_zero(value):
            return True
        revealed = reveal(value, dict(domain.constants))
        return not revealed.has(sp.Float) and constants.algebra.is_zero(revealed)

    return bool(within_limit(decide, own_limit()))
