"""Pictures that cover a region of a two-dimensional geometry.

`window` is ((low, high), (low, high)) in θ. By default it is the part of the domain within 2.5
of the origin, or of a point of the domain if that part is small; on a ternary diagram, it is the
whole triangle, except for `grid`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.tri import Triangulation

from symgeo.analysis.blocks import Array
from symgeo.geometry import Geometry, manifold_of
from symgeo.plotting import style
from symgeo.plotting.canvas import Canvas, PictureSpace, side_by_side

Window = tuple[tuple[float, float], tuple[float, float]] | None


@side_by_side
def domain(
    geometry: Geometry, *, window: Window = None, space: PictureSpace = "theta", ax: Any = None
) -> Any:
    """The domain within the window, or its image."""
    canvas = Canvas(geometry, space, ax)
    _fill(canvas, window, lambda theta: np.zeros(len(theta)), levels=[-1, 1], colors=[style.PALE])
    return canvas.ax


@side_by_side
def potential(
    geometry: Geometry, *, window: Window = None, space: PictureSpace = "theta", ax: Any = None
) -> Any:
    """Level sets of φ over θ, or of ψ over η or a ternary diagram."""
    canvas = Canvas(geometry, space, ax)
    module, primal = canvas.module, space == "theta"

    def values(theta: Array) -> Array:
        raw = module.potential(theta) if primal else module.conjugate(module.to_dual(theta))
        return np.clip(raw, *np.quantile(raw, [0.04, 0.96]))

    filled = _fill(canvas, window, values, levels=12, cmap="cividis")
    canvas.ax.figure.colorbar(
        filled, ax=canvas.ax, label=r"$\varphi$" if primal else r"$\psi$", shrink=0.8
    )
    return canvas.ax


@side_by_side
def grid(
    geometry: Geometry,
    *,
    window: Window = None,
    lines: int = 9,
    space: PictureSpace = "eta",
    ax: Any = None,
) -> Any:
    """A square grid within the window, and how T bends it."""
    canvas = Canvas(geometry, space, ax)
    mesh = _mesh(_window(canvas, window), 20 * (lines + 1) + 1)[20:-20, 20:-20]
    for axis, (rows, look) in enumerate(((mesh, style.PRIMAL), (mesh.swapaxes(0, 1), style.DUAL))):
        for row in rows[::20]:
            canvas.line(row, label=rf"$\theta_{axis + 1}$ fixed", **{**look, "linewidth": 1})
    return canvas.finish()


@side_by_side
def ellipses(
    geometry: Geometry,
    *,
    window: Window = None,
    count: int = 6,
    radius: float | None = None,
    space: PictureSpace = "theta",
    ax: Any = None,
) -> Any:
    """Circles of one small radius in the metric, around the points of a grid."""
    canvas = Canvas(geometry, space, ax)
    if space == "ternary" and window is None:
        centres = _lattice(canvas, count + 2, 1.0)
    else:
        centres = _mesh(_window(canvas, window), count + 2)[1:-1, 1:-1].reshape(-1, 2)
        centres = centres[canvas.module.in_domain(centres)]
    angles = np.linspace(0, 2 * np.pi, 60)
    factors = np.linalg.inv(np.linalg.cholesky(canvas.module.metric(centres)))
    circles = np.column_stack([np.cos(angles), np.sin(angles)]) @ factors
    radius = radius or _widest_radius(canvas, centres, circles)
    for centre, circle in zip(centres, circles):
        canvas.line(centre + radius * circle, color=style.BLUE, linewidth=1.2)
    canvas.dots(centres, s=3)
    return canvas.ax


def _widest_radius(canvas: Canvas, centres: Array, circles: Array) -> float:
    """The radius at which no ellipse, as it is drawn, reaches half way to another's centre."""
    placed, small = canvas.place(centres).T, 1e-6
    rims = canvas.place(centres[:, None] + small * circles).T.reshape(*circles.shape[:2], -1)
    sizes = np.linalg.norm(rims - placed[:, None], axis=2).max(axis=1) / small
    gaps = np.linalg.norm(placed[:, None] - placed, axis=2)
    room = gaps.min(axis=1, where=gaps > 0, initial=np.inf)
    return float(np.nanmin(np.append(0.42 * room / sizes, 0.3)))


def _lattice(canvas: Canvas, steps: int, margin: float) -> Array:
    """The θ of evenly spread compositions, the outermost being `margin` steps from the edge."""
    i, j = np.tril_indices(steps)
    shares = np.column_stack([steps - 1 - i, i - j, j]) + margin
    return canvas.module.to_primal(canvas.parts.to_eta(shares, 0))


def _mesh(window: Array, count: int) -> Array:
    return np.stack(
        np.meshgrid(*np.linspace(window[:, 0], window[:, 1], count).T, indexing="ij"), axis=-1
    )


def _window(canvas: Canvas, window: Window) -> Array:
    if window is not None:
        return np.array(window, dtype=float)
    sample = manifold_of(canvas.geometry).source.domain.samples[0]
    known = np.ravel(
        np.array([sample[x] for x in manifold_of(canvas.geometry).source.coords], dtype=float)
    )[:2]
    known = canvas.module.to_primal(known) if manifold_of(canvas.geometry).swapped else known
    for centre, reach in (np.zeros(2), 2.5), (known, 2.5), (known, 0.05):
        mesh = _mesh(centre[:, None] + [-reach, reach], 101).reshape(-1, 2)
        if len(inside := mesh[canvas.module.in_domain(mesh)]) > 300:
            break
    return np.column_stack([inside.min(axis=0) - reach / 50, inside.max(axis=0) + reach / 50])


def _fill(canvas: Canvas, window: Window, values: Callable[[Array], Array], **look: Any) -> Any:
    """Contours on triangles made in θ, so that the picture follows the map wherever it goes."""
    if canvas.space == "ternary" and window is None:
        theta, triangles = _lattice(canvas, 140, 0.2), None
    else:
        mesh = _mesh(_window(canvas, window), 140).reshape(-1, 2)
        theta = mesh[canvas.module.in_domain(mesh)]
        triangles = Triangulation(theta[:, 0], theta[:, 1]).triangles
    placed = canvas.place(theta)
    if canvas.space == "ternary":
        flat = canvas.ax.transProjection.transform(placed.T).T
        return Axes.tricontourf(
            canvas.ax,
            Triangulation(flat[0], flat[1], triangles),
            values(theta),
            transform=canvas.ax.transData,
            **look,
        )
    filled = canvas.ax.tricontourf(
        Triangulation(placed[0], placed[1], triangles), values(theta), **look
    )
    # The image of the edge of a domain is often at infinity, so the far tails are left out.
    inner, outer = np.quantile(placed, [0.1, 0.9], axis=1), np.quantile(placed, [0, 1], axis=1)
    limits = np.clip(
        outer, inner[0] - 0.5 * np.ptp(inner, axis=0), inner[1] + 0.5 * np.ptp(inner, axis=0)
    )
    margin = 0.04 * np.ptp(limits, axis=0) * [[-1], [1]]
    canvas.ax.set(xlim=(limits + margin)[:, 0], ylim=(limits + margin)[:, 1])
    return filled
