"""Colours that stay apart without colour vision (Okabe and Ito), each with a line or a marker."""

from typing import Any

import mpltern  # noqa: F401  (registers the "ternary" projection)
from matplotlib.patheffects import withStroke

BLUE, ORANGE, GREEN, GREY, INK = "#0072B2", "#D55E00", "#009E73", "#8C8C8C", "#1B1F24"
COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9", INK, GREY)
PALE = "#CFE5F2"
MARKERS = "os^Dv<>P*X"

PRIMAL: dict[str, Any] = {"color": BLUE, "linestyle": "-", "linewidth": 2}
DUAL: dict[str, Any] = {"color": ORANGE, "linestyle": "--", "linewidth": 1.6}
THIRD: dict[str, Any] = {"color": GREEN, "linestyle": "-.", "linewidth": 1.6}
# Text that may fall on a line.
HALO: dict[str, Any] = {"path_effects": [withStroke(linewidth=3, foreground="white")], "zorder": 4}


def axes(ax: Any, projection: str | None = None) -> Any:
    """The axes given, or new ones."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot(projection=projection)
    if ax.name != "ternary":
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: Any, longest: int = 32) -> str:
    """A user's text, which matplotlib must not read as mathematics or hide for its underscore."""
    words = str(text) if len(str(text)) <= longest else f"…{str(text)[-longest:]}"
    return " " * words.startswith("_") + words.replace("$", r"\$")
