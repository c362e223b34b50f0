"""Projections on convex polytopes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import DomainError
from symgeo.runtime.api.flats import as_projection
from symgeo.runtime.core.arguments import as_points, as_rows, real_array
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import MAX_STEPS, Projection
from symgeo.runtime.core.side import bind_side
from symgeo.runtime.solvers.faces import Polytope
from symgeo.runtime.solvers.polytope import project_on_polytope


def _projection_on_polytope(
    formulas: Formulas,
    name: str,
    given: ArrayLike,
    normals: ArrayLike,
    limits: ArrayLike,
    max_steps: int,
    on_failure: str,
    parameters: Any,
) -> Projection:
    shape, (targets,) = as_rows(formulas, **{name: given})
    matrix, bound = (
        as_points(formulas, "matrix", normals, targets.shape[1]),
        real_array(formulas.backend, "bound", limits),
    )
    if matrix.ndim != 2 or bound.shape != matrix.shape[:1] or not len(bound):
        raise DomainError(
            f"matrix and bound must have shapes (m, d) and (m,), not {matrix.shape} and "
            f"{bound.shape}"
        )
    if not (
        np.isfinite(matrix).all() and np.isfinite(bound).all() and np.any(matrix, axis=1).all()
    ):
        raise DomainError("matrix and bound must be finite, and no row of matrix may be zero")
    with formulas.backend.quietly():
        side = bind_side(formulas, targets.shape[1], parameters, dual=name == "theta")
        nearest = project_on_polytope(side, targets, Polytope(matrix, bound), max_steps)
    return as_projection(side, nearest, targets, shape, on_failure)


def dual_projection_on_polytope(
    formulas: Formulas,
    eta: ArrayLike,
    matrix: ArrayLike,
    bound: ArrayLike,
    *,
    max_steps: int = MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """The Q with matrix @ θ_Q <= bound that minimises D[Q : P]. `coordinates` holds the slacks."""
    return _projection_on_polytope(
        formulas, "eta", eta, matrix, bound, max_steps, on_failure, parameters
    )


def primal_projection_on_polytope(
    formulas: Formulas,
    theta: ArrayLike,
    matrix: ArrayLike,
    bound: ArrayLike,
    *,
    max_steps: int = MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """The Q with matrix @ η_Q <= bound that minimises D[P : Q]. `coordinates` holds the slacks."""
    return _projection_on_polytope(
        formulas, "theta", theta, matrix, bound, max_steps, on_failure, parameters
    )
