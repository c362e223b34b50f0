"""Verdicts on a divergence that need not be logarithmic."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from symgeo.audit.balls import NoValue, differ, precision
from symgeo.audit.counterexamples import Failure
from symgeo.audit.dual_numbers import Real, scalar
from symgeo.audit.eguchi import (
    Connection,
    Diagonal,
    WrittenDivergence,
    audit_divergence,
    diagonals,
)
from symgeo.audit.evaluation import TreeEvaluator
from symgeo.proofs.quadratic_forms import by_pivots
from symgeo.proofs.reasoning import Identity, conclude
from symgeo.proofs.second_opinion import (
    agreement,
    exact_value,
    is_exactly_zero,
    overruled,
    shown_point,
)
from symgeo.proofs.suite import check_names
from symgeo.proofs.verdicts import Prose, Report, Step, Verdict, computed, noted
from symgeo.symbolic.domains.transcription import Transcriber
from symgeo.symbolic.geometry.contrast import AffineConnection, Contrast
from symgeo.symbolic.time_limits import own_limit, within_limit

NAMES = ("divergence", "dual_connections", "curvature", "dual_curvature", "levi_civita_curvature")

_IS_DIVERGENCE = Prose("D and its gradient vanish on the diagonal, and g is positive definite.")
_ARE_DUAL = Prose("∇ and ∇* are dual with respect to g.")
_IS_CONSTANT = Prose("The connection has constant sectional curvature.")
_CONNECTIONS: dict[str, Connection] = dict(zip(NAMES[2:], ("primal", "dual", "levi_civita")))
_POINTS_TO_CHECK, _POINTS_TO_SEARCH, _POINTS_FOR_TENSORS = 24, 200, 6

ShownAndDefined = Callable[[Diagonal], Iterator[tuple[sp.Expr, Real]]]
"""Gives components as they are shown, each with its value by the definitions."""


def verify(contrast: Contrast, written: WrittenDivergence, names: Sequence[str]) -> Report:
    """Decide the named statements. With no names, all but the Levi-Civita curvature."""
    check_names(names, NAMES)
    hypothesis = replace(_is_divergence(contrast, written), name="divergence")
    verdicts = {}
    for name in names or NAMES[:-1]:
        statement = _IS_CONSTANT if name in _CONNECTIONS else _ARE_DUAL
        if name == "divergence":
            verdict = hypothesis
        elif hypothesis.status == "refuted":
            reason = "this does not apply, because the formula is not a divergence at {}."
            steps = (noted(reason, hypothesis.counterexample),)
            verdict = Verdict("undecided", statement, steps).assuming([hypothesis])
        else:
            late = Verdict("undecided", statement, (noted("this was too long to derive in time."),))
            found = within_limit(partial(_theorem, name, contrast, written), own_limit())
            verdict = (late if found is None else found).assuming([hypothesis])
        verdicts[name] = replace(verdict, name=name).revealed(dict(contrast.region.constants))
    return Report(verdicts)


def _is_divergence(contrast: Contrast, written: WrittenDivergence) -> Verdict:
    domain = contrast.region

    def prove() -> list[Step] | None:
        zeros = [contrast.on_diagonal(), *map(contrast.on_diagonal, contrast.coords)]
        steps = None if any(zeros) else by_pivots(contrast.lowered_metric, domain)
        return steps and [computed("D and its gradient are 0 on the diagonal."), *steps]

    def is_singular(failure: Failure) -> bool:
        vector = sp.Matrix(exact_value(failure.direction))
        form = vector.dot(sp.Matrix(contrast.lowered_metric) * vector)
        return is_exactly_zero(form, shown_point(failure.point, domain.symbols), domain)

    steps = within_limit(prove, own_limit())
    findings = audit_divergence(written, _POINTS_TO_CHECK if steps else _POINTS_TO_SEARCH)
    if failure := findings.failure or next(filter(is_singular, findings.suspects), None):
        place = shown_point(failure.point, domain.symbols)
        step = (
            computed("g(v, v) is not positive for v = {}.", exact_value(failure.direction))
            if failure.direction
            else computed("D or its gradient is not 0 where both points are the one given.")
        )
        slip = [overruled(_IS_DIVERGENCE, place)] if steps else []
        return Verdict("refuted", _IS_DIVERGENCE, (step, *slip), place)
    evidence = agreement("no violation was found", findings.tried)
    if not (steps and findings.tried):
        return Verdict("undecided", _IS_DIVERGENCE, (evidence,))
    verdict = Verdict("proved", _IS_DIVERGENCE, (*steps, evidence))
    return _audited(verdict, contrast, written, lambda at: _metric(contrast, at))


def _theorem(name: str, contrast: Contrast, written: WrittenDivergence) -> Verdict:
    if name not in _CONNECTIONS:
        return _audited(_duality(contrast), contrast, written, lambda at: _symbols(contrast, at))
    kind = _CONNECTIONS[name]
    verdict = _constant_curvature(getattr(contrast, kind))
    # The divergence itself shows the tensors of the primal connection.
    shown = contrast if kind == "primal" else getattr(contrast, kind)
    return _audited(verdict, contrast, written, lambda at: _curvature(shown, contrast, kind, at))


def _duality(contrast: Contrast) -> Verdict:
    g, coords = contrast.lowered_metric, contrast.coords
    differences = [
        g[i][j].diff(coords[k]) - contrast.primal.lowered(k, i, j) - contrast.dual.lowered(k, j, i)
        for i, j, k in itertools.product(range(len(coords)), repeat=3)
    ]
    words = Prose("∂_k g_ij = Γ_ki,j + Γ*_kj,i for all i, j, k.")
    return conclude(_ARE_DUAL, [Identity(words, differences, contrast.region)])


def _constant_curvature(connection: AffineConnection) -> Verdict:
    if connection.dimension == 1:
        return Verdict("proved", _IS_CONSTANT, (noted("at d = 1 there are no planes."),))
    (value, slopes, residuals), domain = connection.curvature_test, connection.domain
    return conclude(
        _IS_CONSTANT,
        [
            computed(
                "from the connection, the plane of the first two axes has curvature K = {}.", value
            ),
            Identity(Prose("K is the same at every point."), slopes, domain),
            Identity(Prose("R(X, Y)Z = K (g(Y, Z) X − g(X, Z) Y)."), residuals, domain),
        ],
    )


def _metric(contrast: Contrast, at: Diagonal) -> Iterator[tuple[sp.Expr, Real]]:
    for i, j in itertools.product(at.axes, repeat=2):
        yield contrast.metric[i, j], at.metric[i][j]


def _symbols(contrast: Contrast, at: Diagonal) -> Iterator[tuple[sp.Expr, Real]]:
    for i, j, k in itertools.product(at.axes, repeat=3):
        yield contrast.christoffel[k, i, j], at.christoffel("primal", i, j)[k]
        yield contrast.dual_christoffel[k, i, j], at.christoffel("dual", i, j)[k]
        yield contrast.cubic[i, j, k], at.lowered("dual", i, j, k) - at.lowered("primal", i, j, k)


def _curvature(
    shown: AffineConnection | Contrast, contrast: Contrast, kind: Connection, at: Diagonal
) -> Iterator[tuple[sp.Expr, Real]]:
    """The tensor that is shown is the true one, and so is that of the constant that is shown."""
    g, constant = contrast.metric, shown.sectional_curvature or 0
    for (i, j), k in itertools.product(itertools.combinations(at.axes, 2), at.axes):
        for m, value in enumerate(at.riemann(kind, i, j, k)):
            yield shown.riemann[m, i, j, k], value
            yield constant * (g[j, k] * int(m == i) - g[i, k] * int(m == j)), value


def _audited(
    verdict: Verdict, contrast: Contrast, written: WrittenDivergence, pairs: ShownAndDefined
) -> Verdict:
    """A proved statement stands if the tensors that it speaks of are those of the formula given."""
    if not verdict:
        return verdict
    transcribe, compared = Transcriber(rounded=True), 0
    with precision(written.region.bits):
        # The first points are round ones, at which a wrong tensor could still be right.
        for at in list(diagonals(written, _POINTS_FOR_TENSORS))[-2:]:
            evaluate = TreeEvaluator(at.point)
            with suppress(NoValue):
                values = ((evaluate.real(transcribe(sp.S(x))), wanted) for x, wanted in pairs(at))
                if any(differ(scalar(found), scalar(wanted)) for found, wanted in values):
                    place = shown_point(dict(at.point), contrast.region.symbols)
                    step = computed(
                        "at the point given, a tensor is not what its definition gives."
                    )
                    steps = (step, overruled(verdict.statement, place))
                    return Verdict("refuted", verdict.statement, steps, place)
                compared += 1
    evidence = agreement("the tensors agree with their definitions", compared)
    return replace(verdict, steps=(*verdict.steps, evidence))
