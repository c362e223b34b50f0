"""Whether the objects that a geometry shows are the ones that the theorems speak of.

Each is read as a user would read it, and the audit compares it with its definition.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import sympy as sp

from symgeo.audit import evaluation
from symgeo.audit.balls import ONE, NoValue, precision, rational
from symgeo.audit.conjugates import WrittenConjugate, audit_conjugate, audit_domain
from symgeo.audit.dual_numbers import Real, dot
from symgeo.audit.local_geometry import LocalGeometry
from symgeo.audit.region import Assignment, WrittenRegion
from symgeo.proofs.scenes import Scene, scenes_of
from symgeo.proofs.subject import Subject
from symgeo.symbolic.algebra.vectors import Entry
from symgeo.symbolic.domains.transcription import Transcriber, as_variable
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.tensor_kinds import (
    CHRISTOFFEL,
    DUAL_CHRISTOFFEL,
    METRIC,
    RICCI,
    RIEMANN,
    TensorKind,
)
from symgeo.symbolic.geometry.tensors import Index
from symgeo.syntax.tree import ENTRY, Inequality, Name, Number, Operation

# Every component is compared up to this number, which is that of R at d = 3. Past it, a sample is.
_MOST_COMPONENTS = 81
# Above these, what needs g⁻¹, and what needs every component of a tensor, is not compared.
_LARGEST_INVERSE, _LARGEST_WHOLE = 24, 4
_ANY_INDICES = sp.symbols("<i> <j> <k> <l>", integer=True)
_TIME = sp.Symbol("<t>", real=True)


class Comparison(NamedTuple):
    """A formula that is shown, and what it should be, once some further symbols have values."""

    shown: Any
    expected: Callable[[Scene], Real | Sequence[Real]]
    given: dict[str, Real] = {}  # noqa: RUF012


Comparisons = Callable[[Any, Scene], Iterator[Comparison]]


def first_mismatch(subject: Subject, name: str) -> Assignment | None:
    """A point at which one public object is certainly not what its definition gives."""
    with precision(subject.manifold.source.written.region.bits):
        if name in _WHOLE_CHECKS:
            return _WHOLE_CHECKS[name](subject)
        for scene in scenes_of(subject):
            seen = _explicit(subject, scene) if name in _METHODS else subject
            scene = scene.seen_by(seen)
            with suppress(NoValue):
                if any(scene.contradicts(*each) for each in _COMPARISONS[name](seen.shown, scene)):
                    return scene.point
    return None


def _explicit(subject: Subject, scene: Scene) -> Subject:
    return subject.at(scene.size) if isinstance(subject.shown.coords[0], Entry) else subject


def _formula(attribute: str, expected: Callable[[Scene], Any]) -> Comparisons:
    def comparisons(geometry: Any, scene: Scene) -> Iterator[Comparison]:
        yield Comparison(getattr(geometry, attribute), expected)

    return comparisons


def _tensor(attribute: str, kind: TensorKind, expected: Callable[..., Real]) -> Comparisons:
    def comparisons(geometry: Any, scene: Scene) -> Iterator[Comparison]:
        needs_inverse = scene.subject.manifold.swapped or kind == DUAL_CHRISTOFFEL
        if needs_inverse and scene.size > _LARGEST_INVERSE:
            return
        tensor, symbols = getattr(geometry, attribute), _ANY_INDICES[: kind.order]
        for index in _indices(scene.size, kind.order):
            if isinstance(geometry.coords[0], Entry):
                shown, given = (
                    tensor[symbols],
                    {s.name: rational(i) for s, i in zip(symbols, index)},
                )
            else:
                shown, given = tensor[index], {}
            yield Comparison(shown, lambda s, index=index: expected(s.chart, *index), given)  # type: ignore[misc]

    return comparisons


def _indices(size: int, order: int) -> list[Index]:
    """All indices, or those within a few axes, among which they coincide in every way."""
    if size**order <= _MOST_COMPONENTS:
        return list(itertools.product(range(size), repeat=order))
    count = max(n for n in range(1, size) if n**order <= _MOST_COMPONENTS)
    axes = [0, *random.Random(size).sample(range(1, size - 1), count - 2), size - 1]
    return list(itertools.product(axes, repeat=order))


def _christoffel(chart: LocalGeometry, k: int, i: int, j: int) -> Real:
    return -chart.alpha * (chart.gradient[i] * int(k == j) + chart.gradient[j] * int(k == i))


def _riemann(chart: LocalGeometry, m: int, i: int, j: int, k: int) -> Real:
    return -chart.alpha * (chart.metric(j, k) * int(m == i) - chart.metric(i, k) * int(m == j))


def _ricci(chart: LocalGeometry, i: int, j: int) -> Real:
    return -chart.alpha * (len(chart.coords) - 1) * chart.metric(i, j)


def _sectional_curvature(geometry: Any, scene: Scene) -> Iterator[Comparison]:
    """At d = 1 there is no plane, and the attribute is None."""
    expected = [] if geometry.dimension == 1 else [-scene.chart.alpha]
    shown = geometry.sectional_curvature
    yield Comparison([] if shown is None else [shown], lambda _: expected)


def _vector(size: int, seed: int) -> list[int]:
    """Whole numbers that are neither zero nor alike."""
    return [(-1) ** (i + seed) * (2 * i + seed + 1) for i in range(size)]


def _inner_product(geometry: Any, scene: Scene) -> Iterator[Comparison]:
    if scene.size <= _LARGEST_WHOLE:
        u, v = _vector(scene.size, 0), _vector(scene.size, 1)
        lowered = [dot(row, map(rational, v)) for row in scene.chart.metric_rows]
        shown = geometry.inner_product(u, v, at=geometry.coords)
        yield Comparison(shown, lambda _: dot(map(rational, u), lowered))


def _geodesic_equation(geometry: Any, scene: Scene) -> Iterator[Comparison]:
    """For θ + t u + t² w/2 at t = 0, it is w + Γ(u, u)."""
    if scene.size <= _LARGEST_WHOLE:
        u, w = _vector(scene.size, 0), _vector(scene.size, 1)
        curve = [x + _TIME * a + _TIME**2 * b / 2 for x, a, b in zip(geometry.coords, u, w)]
        velocity = list(map(rational, u))
        turning = scene.chart.connection(velocity, velocity)
        shown = geometry.geodesic_equation(curve, _TIME).xreplace({_TIME: sp.S.Zero})
        yield Comparison(shown, lambda _: [a + rational(b) for a, b in zip(turning, w)])


def _complement(geometry: Any, scene: Scene) -> Iterator[Comparison]:
    """B η − (1 + α θ·η) B Dφ, at an η that is not the image of θ."""
    if scene.size <= _LARGEST_INVERSE:
        chart, row = scene.chart, _vector(scene.size, 0)
        eta, basis = list(map(rational, _vector(scene.size, 2))), list(map(rational, row))
        pairing = ONE + chart.alpha * dot(chart.coords, eta)
        value = dot(basis, eta) - pairing * dot(basis, chart.gradient)
        given: dict[str, Real] = {y.name: x for y, x in zip(geometry.dual_coords, eta)}
        yield Comparison(geometry.complement(geometry.coords, [row]), lambda _: value, given)


_METHODS = {
    "inner_product": _inner_product,
    "geodesic_equation": _geodesic_equation,
    "complement": _complement,
}
_COMPARISONS: dict[str, Comparisons] = {
    "alpha": _formula("alpha", lambda s: s.chart.alpha),
    "phi": _formula("phi", lambda s: s.chart.value),
    "eta": _formula("eta", lambda s: s.chart.other.coords),
    "psi": _formula("psi", lambda s: s.chart.other.value),
    "theta": _formula("theta", lambda s: s.chart.coords),
    "divergence": _formula("divergence", lambda s: s.chart.divergence(s.second)),
    "metric": _tensor("metric", METRIC, lambda chart, i, j: chart.metric(i, j)),
    "christoffel": _tensor("christoffel", CHRISTOFFEL, _christoffel),
    "dual_christoffel": _tensor(
        "dual_christoffel", DUAL_CHRISTOFFEL, lambda c, k, i, j: c.dual_connection(i, j)[k]
    ),
    "riemann": _tensor("riemann", RIEMANN, _riemann),
    "ricci": _tensor("ricci", RICCI, _ricci),
    "scalar_curvature": _formula(
        "scalar_curvature", lambda s: -s.chart.alpha * s.size * (s.size - 1)
    ),
    "sectional_curvature": _sectional_curvature,
    **_METHODS,
}


def _shown_region(
    manifold: Manifold, relations: Sequence[Any], coords: Sequence[sp.Symbol]
) -> WrittenRegion:
    """The set that some shown inequalities describe, in the audit's names for its variables."""
    source, transcribe = manifold.sized_source, Transcriber(rounded=True)
    region = source.written.region
    variables = (*region.variables[: len(source.parameters)], *map(as_variable, coords))
    # With explicit coordinates, theta_1 is the first entry of the vector theta.
    entries = {
        f"{vector.name}_{i + 1}": Operation(ENTRY, (Name(vector.name), Number(Fraction(i))))
        for vector in variables
        for i in range(manifold.length or 0)
        if vector.is_vector
    }
    length = {"d": Name(evaluation.LENGTH)} if region.any_length else {}
    conditions = tuple(Inequality(transcribe(r.gts), ">", transcribe(r.lts)) for r in relations)
    return replace(
        region,
        variables=variables,
        conditions=conditions,
        definitions=entries | length,
        formulas=(),
        starts=(),
    )


def _source_domain(subject: Subject) -> Assignment | None:
    """The domain of the potential that was written down."""
    manifold, geometry = subject
    shown = geometry.dual_domain if manifold.swapped else geometry.domain
    source = manifold.sized_source
    mismatch = audit_domain(source.written, _shown_region(manifold, shown or (), source.coords))
    return mismatch and mismatch.point


def _conjugate_domain(subject: Subject) -> Assignment | None:
    """The image of that domain. It is shown just when there is a closed form to test it with."""
    manifold, geometry = subject
    source, swapped = manifold.sized_source, manifold.swapped
    shown = geometry.domain if swapped else geometry.dual_domain
    if (conjugate := manifold.conjugate) is None or shown is None:
        agree = conjugate is None and shown is None
        return None if agree else next((scene.point for scene in scenes_of(subject)), None)
    psi, inverse = (geometry.phi, geometry.eta) if swapped else (geometry.psi, geometry.theta)
    transcribe = Transcriber(rounded=True)
    written = WrittenConjugate(
        tuple(y.name for y in conjugate.coords),
        transcribe(psi),
        tuple(map(transcribe, inverse if isinstance(inverse, sp.MatrixBase) else [inverse])),
        _shown_region(manifold, shown, conjugate.coords),
    )
    mismatch = audit_conjugate(source.written, written)
    return None if mismatch is None or mismatch.is_pole else mismatch.point


_WHOLE_CHECKS: dict[str, Callable[[Subject], Assignment | None]] = {
    "domain": lambda s: (_conjugate_domain if s.manifold.swapped else _source_domain)(s),
    "dual_domain": lambda s: (_source_domain if s.manifold.swapped else _conjugate_domain)(s),
}
