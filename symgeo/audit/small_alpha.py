"""Whether a potential at a tiny α is near what is said to be its limit."""

from __future__ import annotations

from contextlib import suppress

from flint import fmpq

from symgeo.audit.balls import NoValue, precision
from symgeo.audit.dual_numbers import scalar
from symgeo.audit.local_geometry import PrimalLocalGeometry, WrittenPotential
from symgeo.audit.points import sample
from symgeo.audit.region import Assignment

_POINTS = 20
# A power series would need coefficients of 2^100 to be this far from its limit at this α.
_TINY, _NEAR = fmpq(1, 2**140), fmpq(1, 2**40)


def audit_limit(
    potential: WrittenPotential, alpha: str, side: int, limit: WrittenPotential
) -> tuple[Assignment | None, int]:
    """A point at which φ or Dφ is far from its limit, and the number of points tried."""
    tried = 0
    with precision(2 * potential.region.bits):
        for point in sample(limit.region, _POINTS):
            with suppress(NoValue):
                near = PrimalLocalGeometry(potential, {**point, alpha: side * _TINY})
                there = PrimalLocalGeometry(limit, point)
                pairs = zip([near.value, *near.gradient], [there.value, *there.gradient])
                if any(abs(scalar(a - b)) > _NEAR * (1 + abs(scalar(b))) for a, b in pairs):
                    return point, tried
                tried += 1
    return None, tried
