"""Projections on flats."""

from typing import Any

from numpy.typing import ArrayLike

from .arguments import _bind, _flat, _report, _require_not_negative, _rows, _shaped
from .numpy_backend import _quietly
from .projection import _project
from .refinement import _refined, _WholeFlat
from .results import _MAX_STEPS, Array, Projection
from .sides import _Side


def _as_projection(side: _Side, results: tuple[Array, ...], shape: tuple[int, ...]) -> Projection:
    points, images, *rest = (_shaped(result, shape) for result in results)
    return Projection(*((points, images) if side.name == "primal" else (images, points)), *rest)


def _projection_on_flat(
    name: str, given: ArrayLike, flat: Any, max_steps: int, on_failure: str, parameters: Any
) -> Projection:
    shape, targets = _rows(**{name: given})
    with _quietly():
        side = _bind(targets.shape[1], parameters, dual=name == "theta")
        origin, basis = _flat(flat[0], flat[1], side.size)
        results = _project(side, targets, origin, basis, max_steps)
        results = _refined(side, targets, _WholeFlat(origin, basis), results, max_steps)
    _report(results[-1], on_failure, side.other, name, targets, shape)
    _require_not_negative(results[-2], shape)
    return _as_projection(side, results, shape)


def dual_projection(
    eta: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    *,
    max_steps: int = _MAX_STEPS,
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
    return _projection_on_flat("eta", eta, (origin, basis), max_steps, on_failure, parameters)


def primal_projection(
    theta: ArrayLike,
    origin: ArrayLike,
    basis: ArrayLike,
    *,
    max_steps: int = _MAX_STEPS,
    on_failure: str = "raise",
    **parameters: Any,
) -> Projection:
    """For each P, given by θ, the Q with η_Q = origin + u @ basis that minimises D[P : Q].

    The other arguments are those of `dual_projection`.
    """
    return _projection_on_flat("theta", theta, (origin, basis), max_steps, on_failure, parameters)
