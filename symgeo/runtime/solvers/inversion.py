"""T⁻¹(η) as the minimum of c(θ, η) − φ(θ), whose value is ψ(η)."""

from collections.abc import Callable
from functools import partial

from symgeo.runtime.core.arrays import Array, maximum, where
from symgeo.runtime.core.backend import staged
from symgeo.runtime.core.local import Local
from symgeo.runtime.core.results import CONVERGED
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.barrier import retry_with_barrier
from symgeo.runtime.solvers.fused import MapModel, fused_loops
from symgeo.runtime.solvers.newton import (
    Found,
    NewtonStep,
    Tolerances,
    Trial,
    default_tolerances,
    found_by,
    minimise,
    step_size,
)

# Coupled coordinates can make the model's first step worse than none, so it gets a short trial.
_AIDED_STEPS = 16
_STEPS_FOR_TRIAL_POINTS = 60  # These are often outside the domain, so failure must be cheap.
_LEAST_HALLEY_FACTOR = 0.02  # Halley's step is at most 50 times Newton's.


def _step_in_space(
    side: Side, local: Callable[[Array], Local], points: Array, targets: Array
) -> NewtonStep:
    near, product = local(points), (points * targets).sum(axis=0)
    slope, cost = near.gradient, side.pairing(product)
    descent = slope - targets / (1.0 + side.alpha * product)
    move = near.solve(descent)
    trial = Trial(
        value=cost - near.value,
        magnitude=abs(cost) + near.magnitude,
        decrement=abs((descent * move).sum(axis=0)),
        step_size=step_size(move, slope, near.diagonal).max(axis=0),
    )
    return NewtonStep(trial, move, side.alpha * (slope * move).sum(axis=0))


def _model_at_anchor(side: Side) -> MapModel:
    point = side.anchor
    near, image = side.local(point[:, None]), side.image(point[None])[0]
    softness = 1.0 / ((1.0 + side.alpha * point @ image) * near.diagonal[:, 0])
    bend = -0.5 * side.stiffening(point)
    return MapModel(point, image, softness, where(side.xp.isfinite(bend), bend, 0.0))


def halley_step(gap: Array, softness: Array, bend: Array) -> Array:
    """The step for a gap in η. It is exact for a sum of logarithms, or of squares."""
    newton = gap * softness
    return newton / maximum(1.0 - bend * newton, _LEAST_HALLEY_FACTOR)


@staged
def search_inverse(side: Side, targets: Array, model: MapModel, tolerances: Tolerances) -> Found:
    """Newton's method, after one step of the model."""
    if loops := fused_loops(side):
        return loops.search_inverse(targets, model, tolerances)
    columns, (point, image, softness, bend) = (
        side.backend.columns(targets),
        (x[:, None] for x in model),
    )
    starts = side.xp.broadcast_to(point, columns.shape)
    first = halley_step(image - columns, softness, bend)
    evaluate = partial(_step_in_space, side, side.local)
    points, search = minimise(side, evaluate, starts, (columns,), tolerances, first)
    return found_by(search, points, points)


def _invert(side: Side, targets: Array, tolerances: Tolerances) -> Found:
    model = side.remember("map_model", lambda: _model_at_anchor(side))

    def unaided(rows: Array) -> Found:
        return search_inverse(side, rows, model._replace(softness=0.0 * model.point), tolerances)

    found = search_inverse(side, targets, model, default_tolerances(side, _AIDED_STEPS))
    return Found(*side.backend.where_needed(found.status != CONVERGED, unaided, (targets,), found))


def _invert_thoroughly(side: Side, targets: Array) -> Found:
    tolerances, step = default_tolerances(side), partial(_step_in_space, side)
    found = _invert(side, targets, tolerances)
    return retry_with_barrier(side, step, lambda x: x, side.anchor, targets, found, tolerances)


def _invert_quickly(side: Side, targets: Array) -> Found:
    return _invert(side, targets, default_tolerances(side, _STEPS_FOR_TRIAL_POINTS))


def _step_from_preimage(found: Found, side: Side, targets: Array) -> Found:
    """One Newton step from a solution has its derivative."""
    step = _step_in_space(side, side.local, found.points.T, targets.T)
    points = found.points + step.move.T
    return found._replace(coordinates=points, points=points, value=step.trial.value)


def preimage(side: Side, targets: Array, *, of_trial_points: bool = False) -> Found:
    """The points that this side's map sends to the targets."""
    solve = _invert_quickly if of_trial_points else _invert_thoroughly
    return side.backend.differentiated(solve, _step_from_preimage)(side, targets)
