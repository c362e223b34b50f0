"""Verdicts on a divergence that need not be logarithmic."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symgeo.proofs.arguments import Identity, conclude
from symgeo.proofs.definiteness import by_pivots, find_weak_direction
from symgeo.proofs.search import shown_point
from symgeo.proofs.suite import check_names
from symgeo.proofs.verdicts import Prose, Report, Verdict, computed, noted, observed
from symgeo.symbolic.contrast import AffineConnection, Contrast
from symgeo.symbolic.vectors import Space

NAMES = ("divergence", "dual_connections", "curvature", "dual_curvature", "levi_civita_curvature")


def verify(contrast: Contrast, names: Sequence[str]) -> Report:
    """Decide the named statements. With no names, all but the Levi-Civita curvature."""
    check_names(names, NAMES)
    hypothesis = _is_divergence(contrast)
    connections = dict(zip(NAMES[2:], (contrast.primal, contrast.dual, contrast.levi_civita)))
    verdicts = {}
    for name in names or NAMES[:-1]:
        if name == "divergence":
            verdict = hypothesis
        elif hypothesis.status == "refuted":
            reason = noted(
                "this does not apply, because the formula is not a divergence at {}.",
                hypothesis.counterexample,
            )
            verdict = Verdict(
                "undecided", Prose("The formula induces a dualistic structure."), (reason,)
            )
        else:
            verdict = (
                _constant_curvature(connections[name])
                if name in connections
                else _duality(contrast)
            )
            verdict = replace(verdict, hypotheses=(Prose(f"divergence ({hypothesis.status})"),))
        verdicts[name] = replace(verdict, name=name)
    return Report(verdicts)


def _is_divergence(contrast: Contrast) -> Verdict:
    statement = Prose("D and its gradient vanish on the diagonal, and g is positive definite.")
    domain, coords = contrast.region, contrast.coords
    zeros = [contrast.on_diagonal(), *(contrast.on_diagonal(x) for x in coords)]
    verdict = conclude(
        statement, [Identity(Prose("D and its gradient are 0 on the diagonal."), zeros, domain)]
    )
    if not verdict:
        return verdict
    metric = contrast.lowered_metric
    if steps := by_pivots(metric, domain):
        return replace(verdict, steps=(*verdict.steps, *steps))
    direction = Space(coords).vector("<v>")
    form = sp.Matrix(direction).dot(sp.Matrix(metric) * sp.Matrix(direction))
    found, tried = find_weak_direction(
        lambda value_of, _: [list(map(value_of, row)) for row in metric],
        form,
        direction,
        domain,
        200,
    )
    if found is None:
        evidence = observed(f"g is positive definite at all {tried} points that were tried.")
        return Verdict("undecided", statement, (*verdict.steps, evidence))
    step = computed("g(v, v) is not positive for v = {}.", found[1])
    return Verdict("refuted", statement, (step,), shown_point(found[0], domain))


def _duality(contrast: Contrast) -> Verdict:
    g, coords = contrast.lowered_metric, contrast.coords
    differences = [
        g[i][j].diff(coords[k]) - contrast.primal.lowered(k, i, j) - contrast.dual.lowered(k, j, i)
        for i, j, k in itertools.product(range(len(coords)), repeat=3)
    ]
    identity = Identity(
        Prose("∂_k g_ij = Γ_ki,j + Γ*_kj,i for all i, j, k."), differences, contrast.region
    )
    return conclude(Prose("∇ and ∇* are dual with respect to g."), [identity])


def _constant_curvature(connection: AffineConnection) -> Verdict:
    statement, domain = Prose("The connection has constant sectional curvature."), connection.domain
    if connection.dimension == 1:
        return Verdict("proved", statement, (noted("at d = 1 there are no planes."),))
    value, slopes, residuals = connection.curvature_test
    return conclude(
        statement,
        [
            computed(
                "from the connection, the plane of the first two axes has curvature K = {}.", value
            ),
            Identity(Prose("K is the same at every point."), slopes, domain),
            Identity(Prose("R(X, Y)Z = K (g(Y, Z) X − g(X, Z) Y)."), residuals, domain),
        ],
    )
