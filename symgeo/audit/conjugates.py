"""Whether formulas for ψ, T⁻¹ and the two domains are those of a potential."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from symgeo.audit.balls import NotReal, NoValue, Singular, differ, midpoint, precision
from symgeo.audit.dual_numbers import scalar
from symgeo.audit.evaluation import LENGTH, entries
from symgeo.audit.local_geometry import PrimalLocalGeometry, Reals, WrittenPotential
from symgeo.audit.points import PointWalk
from symgeo.audit.region import Assignment, WrittenRegion
from symgeo.syntax.tree import Node

_POINTS = 30


class WrittenConjugate(NamedTuple):
    """The names of η, with ψ, the entries of T⁻¹ and the dual domain in them."""

    coords: tuple[str, ...]
    psi: Node
    inverse: tuple[Node, ...]
    region: WrittenRegion


class Mismatch(NamedTuple):
    """A point at which a formula is certainly not what its definition gives.

    Attributes:
        part: The name of the formula.
        point: The parameters and θ. If the dual domain holds too much, it has that η as well.
        is_pole: Whether the formula has no value there.
        is_other_preimage: Whether T⁻¹ gives a second point with the same image.
    """

    part: str
    point: Assignment
    is_pole: bool = False
    is_other_preimage: bool = False


def audit_conjugate(potential: WrittenPotential, conjugate: WrittenConjugate) -> Mismatch | None:
    """Go from the domain to η and back, and from the dual domain to θ and back."""
    with precision(potential.region.bits):
        found = (
            _on_walk(walk, potential, conjugate) for walk in potential.walks(_affordable(potential))
        )
        return min(filter(None, found), key=lambda mismatch: mismatch.is_pole, default=None)


def _on_walk(
    walk: PointWalk, potential: WrittenPotential, conjugate: WrittenConjugate
) -> Mismatch | None:
    images = []
    for point in walk.inside:
        with suppress(NoValue):
            chart = PrimalLocalGeometry(potential, point)
            if mismatch := _from_theta(chart, point, conjugate):
                return mismatch
            rounded = [midpoint(scalar(y)) for y in chart.other.coords]
            images.append(_with_eta(point, rounded, conjugate))
    for point in _explored(conjugate.region, conjugate.coords, images, len(walk.inside)):
        with suppress(NoValue):
            if not _is_an_image(point, potential, conjugate):
                return Mismatch("dual domain", point)
    return None


def audit_domain(potential: WrittenPotential, shown: WrittenRegion) -> Mismatch | None:
    """Seek a point that is in one of the domain as written and the domain as shown, not both."""
    with precision(potential.region.bits):
        for walk in potential.walks(_affordable(potential)):
            for point in walk.inside:
                if shown.contains(point) is False:
                    return Mismatch("domain", point)
            for point in _explored(shown, potential.coords, walk.inside, len(walk.inside)):
                if potential.region.contains(point) is False:
                    return Mismatch("domain", point)
    return None


def _affordable(potential: WrittenPotential) -> int:
    return min(_POINTS, 100 * _POINTS // len(potential.region.nodes))


def _explored(
    region: WrittenRegion, coords: tuple[str, ...], starts: list[Assignment], count: int
) -> Iterator[Assignment]:
    moving = tuple(variable for variable in region.variables if variable.name in coords)
    starts = [start for start in starts[:3] if region.contains(start)]
    if starts:
        yield from PointWalk(region, int(starts[0][LENGTH]), starts, moving).points(2 * count)


def _with_eta(point: Assignment, eta: Reals, conjugate: WrittenConjugate) -> Assignment:
    values = [list(eta)] if conjugate.region.any_length else eta
    return {**point, **dict(zip(conjugate.coords, values))}


def _inverse(point: Assignment, conjugate: WrittenConjugate) -> Reals:
    evaluate = conjugate.region.evaluator(point)
    return [x for node in conjugate.inverse for x in entries(evaluate(node))]


def _differ(first: Reals, second: Reals) -> bool:
    return len(first) != len(second) or any(map(differ, map(scalar, first), map(scalar, second)))


def _from_theta(
    chart: PrimalLocalGeometry, point: Assignment, conjugate: WrittenConjugate
) -> Mismatch | None:
    dual = chart.other
    image = _with_eta(point, dual.coords, conjugate)
    if conjugate.region.contains(image) is False:
        return Mismatch("dual domain", point, is_pole=_has_pole(image, conjugate))
    try:
        theta, psi = (
            _inverse(image, conjugate),
            conjugate.region.evaluator(image).real(conjugate.psi),
        )
    except (NotReal, Singular) as error:
        return Mismatch("inverse or conjugate", point, is_pole=isinstance(error, Singular))
    if _differ(theta, chart.coords):
        is_preimage = len(theta) == len(dual.coords) and not _differ(
            chart.eta_at(theta), dual.coords
        )
        return Mismatch("inverse", point, is_other_preimage=is_preimage)
    return Mismatch("conjugate", point) if _differ([psi], [dual.value]) else None


def _has_pole(point: Assignment, conjugate: WrittenConjugate) -> bool:
    evaluate = conjugate.region.evaluator(point)
    try:
        for node in conjugate.region.nodes:
            evaluate(node)
    except NoValue as error:
        return isinstance(error, Singular)
    return False


def _is_an_image(
    point: Assignment, potential: WrittenPotential, conjugate: WrittenConjugate
) -> bool:
    """False if T⁻¹ certainly does not take η to a point of the domain that T takes back to it."""
    try:
        back = potential.moved(point, _inverse(point, conjugate))
    except (NotReal, Singular):
        return False
    if potential.region.contains(back) is False:
        return False
    eta = [y for name in conjugate.coords for y in entries(point[name])]
    return not _differ(PrimalLocalGeometry(potential, back).other.coords, eta)
