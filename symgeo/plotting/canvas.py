"""Axes that show a two-dimensional geometry in θ, in η, or as compositions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Literal

import numpy as np
from matplotlib.ticker import MultipleLocator

from symgeo.analysis.blocks import Array
from symgeo.analysis.columns import Parts, composition_chart
from symgeo.errors import InputError
from symgeo.geometry import Geometry
from symgeo.plotting import style
from symgeo.symbolic.printing import latex

Space = Literal["theta", "eta", "both", "ternary"]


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

    def place(self, points: Any, given: str = "theta") -> Array:
        """Coordinates on the axes, one row for each. A point outside the domain becomes NaN."""
        rows = np.array(points, dtype=float).reshape(-1, 2)
        if (given == "theta") != (self.space == "theta"):
            module, forward = self.module, given == "theta"
            inside = module.in_domain(rows) if forward else module.in_dual_domain(rows)
            rows[inside] = (module.to_dual if forward else module.to_primal)(rows[inside])
            rows[~inside] = np.nan
        return (self.parts.from_eta(rows) if self.space == "ternary" else rows).T

    def line(self, points: Any, given: str = "theta", **look: Any) -> None:
        """A curve, broken where it leaves the domain."""
        rows = np.array(points, dtype=float).reshape(-1, 2)
        rows[~(self.module.in_domain if given == "theta" else self.module.in_dual_domain)(rows)] = (
            np.nan
        )
        self.ax.plot(*self.place(rows, given), **look)

    def dots(
        self, points: Any, given: str = "theta", names: Sequence[str] = (), **look: Any
    ) -> None:
        """Points, with their names beside them."""
        placed = self.place(points, given)
        self.ax.scatter(*placed, **{"color": style.INK, "s": 22, "zorder": 3, **look})
        for name, point in zip(names, placed.T):
            self.ax.text(*point, f"  {name}", va="bottom", zorder=4)

    def legend(self) -> None:
        """A legend with each label once."""
        handles, labels = self.ax.get_legend_handles_labels()
        entries = dict(zip(labels, handles))
        place = (
            {"loc": "upper left", "bbox_to_anchor": (-0.12, 1.08)}
            if self.space == "ternary"
            else {}
        )
        if entries:
            self.ax.legend(
                entries.values(),
                entries.keys(),
                fontsize="small",
                framealpha=0.9,
                edgecolor="none",
                **place,
            )

    def _label_corners(self, names: Sequence[str] | None) -> None:
        labels = list(map(style.literal, names)) if names else ["$q_0$", "$q_1$", "$q_2$"]
        for axis, label in zip((self.ax.taxis, self.ax.laxis, self.ax.raxis), labels):
            axis.set_label_text(label)
            axis.set_major_locator(MultipleLocator(0.2))
            axis.set_tick_params(labelsize="small", labelcolor=style.GREY)


def side_by_side(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Let a picture take space="both", which draws θ and η on a pair of axes and returns the pair."""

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


def chord(module: Any, point: Array, direction: Array, dual: bool, reach: float) -> Array:
    """The part of a line in the domain, up to `reach` directions each way, densest at its ends."""
    inside = module.in_dual_domain if dual else module.in_domain
    ends = []
    for sign in -1.0, 1.0:
        low, high = 0.0, reach
        for _ in range(3):
            steps = np.linspace(low, high, 65)
            count = int(np.cumprod(inside(point + sign * steps[:, None] * direction)).sum())
            low, high = steps[max(count - 1, 0)], steps[min(count, 64)]
        near = np.geomspace(min(1e-2, low / 2) or 1e-12, low / 2 or 1e-12, 120)
        ends.append(sign * np.concatenate([near, low - near[::-1] + near[0]]))
    return point + np.concatenate([ends[0][::-1], [0.0], ends[1]])[:, None] * direction
