"""Whether a geometry may be computed in."""

from __future__ import annotations

import bisect
from typing import NamedTuple

from symgeo.audit.counterexamples import CHECK
from symgeo.audit.points import SHORT_LENGTHS
from symgeo.errors import HypothesisError
from symgeo.proofs.hypotheses import HYPOTHESES, decide_all
from symgeo.proofs.verdicts import Prose
from symgeo.symbolic.geometry.manifold import Manifold


class Ceiling(NamedTuple):
    """The dimension from which on a hypothesis is seen to fail."""

    dimension: int
    hypothesis: str


def require_sound(manifold: Manifold) -> Ceiling | None:
    """Refuse a geometry whose hypotheses are refuted.

    A potential of a vector that fails only when the vector is long is still of use below that.
    """
    ceilings = []
    for name, verdict in decide_all(manifold).items():
        if verdict.counterexample is None:
            continue
        vector = verdict.counterexample.get(manifold.source.coords[0])
        if manifold.dimension is None and vector and len(vector) > max(SHORT_LENGTHS):
            ceilings.append(Ceiling(_first_failure(manifold, name, len(vector)), name))
        else:
            place = Prose("{}", verdict.counterexample)
            reasons = " ".join(step.partition(": ")[2] for step in verdict.steps)
            raise HypothesisError(f"{name} is refuted at {place}: {reasons}")
    return min(ceilings, default=None)


def _first_failure(manifold: Manifold, name: str, failing: int) -> int:
    def fails(length: int) -> bool:
        return HYPOTHESES[name].refute(manifold.source.with_length(length), CHECK)[0] is not None

    return bisect.bisect(range(failing), False, lo=max(SHORT_LENGTHS) + 1, key=fails)
