"""Axes that show a two-dimensional geometry in θ, in η, or as compositions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Literal

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from symgeo.analysis.blocks import Array
from symgeo.analysis.columns import Parts, composition_chart
from symgeo.errors import InputError
from symgeo.geometry import Geometry
from symgeo.plotting import style
from symgeo.symbolic.printing.notation import latex

PictureSpace = Literal["theta", "eta", "both", "ternary"]
Points = ArrayLike | Sequence[ArrayLike]


class Canvas:
    """Draws points that are given in θ, or in η, in whichever space the axes show."""

    def __init__(self, geometry: Geometry, space: str, ax: Any, parts: Parts | None = None) -> None:
        if space not in ("theta", "eta", "ternary"):
            raise InputError(f'space must be "theta", "eta", "both" or "ternary", not {space!r}')
        self.geometry, self.module, self.space = geometry.at(2), geometry.compile("numpy"), space
        self.ax = style.axes(ax, "ternary" if space == "ternary" else None)
        if space == "ternary":
            chart = composition_chart(geometry)
            if chart is None or self.ax.name != "ternary":
                raise InputError(
                    "a ternary picture needs a geometry of compositions, and axes with "
                    'projection="ternary"'
                )
            self.parts = parts or Parts(3, None, chart)
            self._label_corners(self.parts.names)
        else:
            x, y = self.geometry.coords if space == "theta" else self.geometry.dual_coords
            self.ax.set(xlabel=f"${latex(x)}$", ylabel=f"${latex(y)}$")

    def place(self, points: Points, given: str = "theta") -> Array:
        """Coordinates on the axes, one row for each. A point outside the domain becomes NaN."""
        rows = np.array(points, dtype=float).reshape(-1, 2)
        if (given == "theta") != (self.space == "theta"):
            module, forward = self.module, given == "theta"
            inside = module.in_domain(rows) if forward else module.in_dual_domain(rows)
            rows[inside] = (module.to_dual if forward else module.to_primal)(rows[inside])
            rows[~inside] = np.nan
        return (self.parts.from_eta(rows) if self.space == "ternary" else rows).T

    def line(self, points: Points, given: str = "theta", **look: Any) -> None:
        """A curve, broken where it leaves the domain."""
        rows = np.array(points, dtype=float).reshape(-1, 2)
        rows[~(self.module.in_domain if given == "theta" else self.module.in_dual_domain)(rows)] = (
            np.nan
        )
        self.ax.plot(*self.place(rows, given), **look)

    def dots(
        self, points: Points, given: str = "theta", names: Sequence[str] = (), **look: Any
    ) -> None:
        """Points, with their names beside them."""
        placed = self.place(points, given)
        self.ax.scatter(*placed, **{"color": style.INK, "s": 22, "zorder": 3, **look})
        for name, point in zip(names, placed.T):
            self.ax.text(*point, f"  {name}", va="bottom", **style.HALO)

    def segment(self, p: ArrayLike, q: ArrayLike, dual: bool, **look: Any) -> None:
        """The primal or the dual geodesic between two points θ."""
        ends = self.module.to_dual(np.array([p, q])) if dual else np.array([p, q], dtype=float)
        self._straight(np.linspace(ends[0], ends[1], 120), dual, look)

    def flat(self, point: ArrayLike, direction: ArrayLike, dual: bool, **look: Any) -> None:
        """The whole line through a point of the domain: in θ, or with `dual` in η."""
        start, step = np.asarray(point, dtype=float), np.asarray(direction, dtype=float)
        reach = 300 * (1 + np.abs(start).max()) / np.abs(step).max()
        self._straight(_chord(self.module, start, step, dual, reach), dual, look)

    def hold_view(self, margin: float) -> None:
        """Frame what has been drawn so far, so that an endless line does not widen the view."""
        if self.space != "ternary":
            low, high = self.ax.dataLim.get_points()
            room = margin * np.maximum(high - low, 0.25 * (high - low).max())
            self.ax.set(
                xlim=(low[0] - room[0], high[0] + room[0]),
                ylim=(low[1] - room[1], high[1] + room[1]),
            )

    def zoom(self, eta: Array) -> None:
        """Show only the corner of the triangle that these points are in, if it is small."""
        floors = np.maximum(np.floor(10 * self.place(eta, "eta").min(axis=1) - 0.3) / 10, 0)
        if self.space == "ternary" and floors.sum() >= 0.3:
            self.ax.set_ternary_min(*floors)

    def _straight(self, points: Array, dual: bool, look: dict[str, Any]) -> None:
        self.line(
            points, "eta" if dual else "theta", **{**(style.DUAL if dual else style.PRIMAL), **look}
        )

    def finish(self) -> Any:
        """Add a legend with each label once, and return the axes."""
        handles, labels = self.ax.get_legend_handles_labels()
        # Under the axes it hides nothing, but only a layout engine makes room for it there.
        place: dict[str, Any] = {"loc": "upper right" if self.space == "ternary" else "best"}
        if self.ax.figure.canvas.figure.get_layout_engine():
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5}
            place["ncols"] = 2
        if entries := dict(zip(labels, handles)):
            self.ax.legend(entries.values(), entries, fontsize="small", edgecolor="none", **place)
        return self.ax

    def _label_corners(self, names: Sequence[str] | None) -> None:
        labels = list(map(style.literal, names)) if names else ["$q_0$", "$q_1$", "$q_2$"]
        for axis, label in zip((self.ax.taxis, self.ax.laxis, self.ax.raxis), labels):
            axis.set_label_text(label)
            axis.set_label_rotation_mode("horizontal")
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
            axis.set_tick_params(labelsize="small", labelcolor=style.GREY)


def side_by_side(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Let a picture take space="both", which draws θ and η on a pair of axes, and returns it."""

    @wraps(draw)
    def either(*arguments: Any, **options: Any) -> Any:
        if options.get("space") != "both":
            return draw(*arguments, **options)
        pair = options.get("ax")
        if pair is None:
            from matplotlib import pyplot

            pair = pyplot.subplots(1, 2, figsize=(10, 4.4), layout="constrained")[1]
        for ax, space in zip(pair, ("theta", "ternary" if pair[1].name == "ternary" else "eta")):
            draw(*arguments, **{**options, "space": space, "ax": ax})
        return pair

    return either


def _chord(module: Any, point: Array, direction: Array, dual: bool, reach: float) -> Array:
    """The part of a line in the domain, up to `reach` directions each way, densest at its ends."""
    inside = module.in_dual_domain if dual else module.in_domain
    ends = []
    for sign in -1.0, 1.0:
        low, high = 0.0, reach
        for _ in range(3):
            steps = np.linspace(low, high, 65)
            count = int(np.cumprod(inside(point + sign * steps[:, None] * direction)).sum())
            low, high = steps[max(count - 1, 0)], steps[min(count, 64)]
        near = np.geomspace(1e-5 * low or 1e-12, low / 2 or 1e-12, 300)
        ends.append(sign * np.concatenate([near, low - near[::-1] + near[0]]))
    return point + np.concatenate([ends[0][::-1], [0.0], ends[1]])[:, None] * direction
