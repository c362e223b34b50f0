"""Projections on flats."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from symgeo.runtime.core.arguments import as_flat, as_rows, shaped
from symgeo.runtime.core.arrays import Array, Shape
from symgeo.runtime.core.checks import not_negative, report_failures
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import MAX_STEPS, Projection
from symgeo.runtime.core.side import Side, bind_side
from symgeo.runtime.solvers.flat import Nearest, project_on_flat
from symgeo.runtime.solvers.refinement import refined


def as_projection(
    side: Side, nearest: Nearest, targets: Array, shape: Shape, on_failure: str
) -> Projection:
    """The result in the caller's shape, unless a row has failed."""
    report_failures(
        side.other, nearest.status, on_failure, "theta" if side.is_dual else "eta", targets, shape
    )
    not_negative(side, nearest.divergence, shape)
    points, images, *rest = (shaped(field, shape) for field in nearest)
    return Projection(*((images, points) if side.is_dual else (points, images)), *rest)


def _projection_on_flat(
    formulas: Formulas,
    name: str,
    given: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    max_steps: int,
    on_failure: str,
    parameters: Any,
) -> Projection:
    shape, (targets,) = as_rows(formulas, **{name: given})
    with formulas.backend.quietly():
        side = bind_side(formulas, targets.shape[1], parameters, dual=name == "theta")
        flat = as_flat(formulas, origin, basis, side.size)
        nearest = refined(
            side, targets, flat, project_on_flat(side, targets, flat, max_steps), max_steps
        )
    return as_projection(side, nearest, targets, shape, on_failure)


def dual_projection(
    formulas: Formulas,
    eta: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    *,
    max_steps: int = MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """For each P, given by η, the Q with θ_Q = origin + u @ basis that minimises D[Q : P].

    Args:
        eta: Shape (..., d). It may lie on the boundary of the dual domain, if ψ is finite there.
        origin: Shape (d,). It need not be in the domain.
        basis: Shape (k, d), with independent rows.
        max_steps: The most evaluations for one row.
        on_failure: "raise" for a `ConvergenceError` if any row fails, or "return".
    """
    return _projection_on_flat(
        formulas, "eta", eta, origin, basis, max_steps, on_failure, parameters
    )


def primal_projection(
    formulas: Formulas,
    theta: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    *,
    max_steps: int = MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """For each P, given by θ, the Q with η_Q = origin + u @ basis that minimises D[P : Q].

    The other arguments are those of `dual_projection`.
    """
    return _projection_on_flat(
        formulas, "theta", theta, origin, basis, max_steps, on_failure, parameters
    )
