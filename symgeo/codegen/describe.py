"""The words at the top of a generated file, in which users' text can only be text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.printing.notation import inequality, text

_ENTRIES_SHOWN = 12


def conditions_text(potential: Potential | None, conditions: Any = None) -> str:
    """Inequalities in the syntax of formulas."""
    if potential is None:
        return "the image of the other domain under its map"
    listed = potential.domain.conditions if conditions is None else conditions
    shown = (text(inequality(reveal(c, dict(potential.domain.constants)))) for c in listed)
    return ", ".join(shown) or "all finite values"


def describe(geometry: Manifold, sides: dict[str, Potential]) -> list[str]:
    """The potential, the domain and what was derived, as lines that are safe in a docstring."""
    lines = []
    for label, value in _facts(geometry, sides):
        safe = re.sub(r'[\\"]|[^\S ]', " ", "".join(c if c.isprintable() else " " for c in value))
        wrapped = textwrap.wrap(safe, 80, max_lines=30, placeholder=" ...", break_on_hyphens=False)
        lines += [f"    {'' if i else label:<14}{line}" for i, line in enumerate(wrapped)]
    return lines


def _facts(geometry: Manifold, sides: dict[str, Potential]) -> Iterator[tuple[str, str]]:
    yield "alpha", text(geometry.alpha)
    yield "dimension", str(geometry.dimension or "any; sum adds over the coordinates")
    labels = {
        "primal": ("theta", "phi", "eta", "domain"),
        "dual": ("eta", "psi", "theta", "dual domain"),
    }
    for name, (point, value, image, domain) in labels.items():
        potential = sides.get(name)
        if potential is None:
            yield f"{value}({point})", "by numeric inversion"
            continue
        constants = dict(potential.domain.constants)
        if not potential.space.any_length or potential.coords[0].name != point:
            yield point, ", ".join(map(text, potential.coords))
        yield f"{value}({point})", text(reveal(potential.phi, constants))
        yield domain, conditions_text(potential)
        shown = [text(reveal(x, constants)) for x in potential.eta[:_ENTRIES_SHOWN]]
        yield f"{image}({point})", ", ".join(shown) + ", ..." * (len(potential.eta) > len(shown))
