"""Pictures of constructions in a two-dimensional geometry. Points are given in θ.

What is straight in θ is drawn solid and blue, and what is straight in η is dashed and orange.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symgeo.analysis.blocks import Array
from symgeo.geometry import Geometry
from symgeo.plotting import style
from symgeo.plotting.canvas import Canvas, PictureSpace, side_by_side


@side_by_side
def geodesics(
    geometry: Geometry, p: ArrayLike, q: ArrayLike, *, space: PictureSpace = "theta", ax: Any = None
) -> Any:
    """Both geodesics from P to Q, with marks at equal steps of affine time."""
    canvas = Canvas(geometry, space, ax)
    for dual, look, name in (False, style.PRIMAL, "primal"), (True, style.DUAL, "dual"):
        canvas.segment(p, q, dual, label=f"{name} geodesic")
        marks = canvas.module.geodesic(p, q, np.linspace(0, 1, 7)[1:-1], dual=dual)
        canvas.dots(marks, color=look["color"], marker="os"[dual], s=14)
    canvas.dots([p, q], names="PQ")
    return canvas.finish()


@side_by_side
def balls(
    geometry: Geometry,
    centre: ArrayLike,
    radius: float,
    *,
    space: PictureSpace = "theta",
    ax: Any = None,
) -> Any:
    """The sets D[X : C] = radius and D[C : X] = radius, as far as they lie in the domain."""
    canvas, point = Canvas(geometry, space, ax), np.asarray(centre, dtype=float)
    module, angles = canvas.module, np.linspace(0, 2 * np.pi, 241)
    rays = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.inv(
        np.linalg.cholesky(module.metric(point))
    )
    for dual, look, name in (False, style.PRIMAL, "D[X : C]"), (True, style.DUAL, "D[C : X]"):
        low, high, reached = (
            np.full(len(rays), 1e-8),
            np.full(len(rays), 1e4),
            np.zeros(len(rays), bool),
        )
        for _ in range(30):
            middle = np.sqrt(low * high)
            trial = point + middle[:, None] * rays
            inside = module.in_domain(trial)
            pair = np.where(inside[:, None], trial, point), point
            beyond = module.divergence(*(pair[::-1] if dual else pair)) > radius
            low, high, reached = (
                np.where(inside & ~beyond, middle, low),
                np.where(inside & ~beyond, high, middle),
                reached | beyond,
            )
        canvas.line(
            point + np.where(reached, low, np.nan)[:, None] * rays,
            label=f"${name} = {radius:g}$",
            **look,
        )
    canvas.dots([point], names="C")
    return canvas.finish()


@side_by_side
def bisectors(
    geometry: Geometry, p: ArrayLike, q: ArrayLike, *, space: PictureSpace = "theta", ax: Any = None
) -> Any:
    """Both bisectors of P and Q."""
    canvas = Canvas(geometry, space, ax)
    canvas.dots([p, q], names="PQ")
    canvas.hold_view(0.7)
    for dual, name in (False, "$D[X : P] = D[X : Q]$"), (True, "$D[P : X] = D[Q : X]$"):
        flat = canvas.module.bisector(p, q, dual=dual)
        canvas.flat(flat.origin, flat.basis[0], dual, label=name)
    return canvas.finish()


@side_by_side
def triangle(
    geometry: Geometry,
    p: ArrayLike,
    r: ArrayLike,
    direction: ArrayLike,
    *,
    space: PictureSpace = "theta",
    ax: Any = None,
) -> Any:
    """A right triangle: Q is the dual projection of P on the line through R with this direction."""
    canvas = Canvas(geometry, space, ax)
    module = canvas.module
    q = module.dual_projection(module.to_dual(p), r, np.array([direction])).theta
    canvas.segment(p, q, True, label=f"$D[Q : P] = {module.divergence(q, p):.4f}$")
    canvas.segment(q, r, False, label=f"$D[R : Q] = {module.divergence(r, q):.4f}$")
    canvas.segment(
        p,
        r,
        False,
        label=f"$D[R : P] = {module.divergence(r, p):.4f}$",
        color=style.GREY,
        linestyle=":",
    )
    canvas.dots([p, q, r], names="PQR")
    return canvas.finish()


@side_by_side
def projection(
    geometry: Geometry,
    points: ArrayLike,
    origin: ArrayLike,
    direction: ArrayLike,
    *,
    dual: bool = False,
    space: PictureSpace = "theta",
    ax: Any = None,
) -> Any:
    """Points joined to their projections on a line in θ, or with `dual`, on a line in η."""
    canvas, theta = Canvas(geometry, space, ax), np.atleast_2d(np.asarray(points, dtype=float))
    module = canvas.module
    found = (
        module.primal_projection(theta, origin, np.array([direction]))
        if dual
        else module.dual_projection(module.to_dual(theta), origin, np.array([direction]))
    )
    for start, end in zip(theta, found.theta):
        canvas.segment(start, end, not dual, label="to the projection", linewidth=1.2)
    canvas.dots(theta)
    canvas.dots(found.theta, facecolor="white", edgecolor=style.INK)
    canvas.hold_view(0.2)
    canvas.flat((found.eta if dual else found.theta)[0], direction, dual, label="the flat")
    return canvas.finish()


@side_by_side
def foliation(
    geometry: Geometry,
    p: ArrayLike,
    q: ArrayLike,
    *,
    leaves: int = 7,
    dual: bool = False,
    space: PictureSpace = "theta",
    ax: Any = None,
) -> Any:
    """The primal geodesic through P and Q, or with `dual` the dual one, and its complements."""
    canvas = Canvas(geometry, space, ax)
    feet = canvas.module.geodesic(p, q, np.linspace(0, 1, leaves), dual=dual)
    canvas.dots(feet, s=10)
    canvas.hold_view(0.5)
    straight = canvas.module.to_dual(feet) if dual else feet
    draw_foliation(canvas, straight, straight[-1] - straight[0], dual, "the flat")
    return canvas.finish()


def draw_foliation(canvas: Canvas, feet: Array, direction: Array, dual: bool, name: str) -> None:
    """A line in θ, or with `dual` in η, and its complement at each of some points on it."""
    module = canvas.module
    canvas.flat(feet[0], direction, dual, label=name)
    for foot in feet:
        leaf = (
            module.primal_complement(module.to_primal(foot), np.array([direction]))
            if dual
            else module.dual_complement(foot, np.array([direction]))
        )
        canvas.flat(leaf.origin, leaf.basis[0], not dual, label="leaves", linewidth=1)
