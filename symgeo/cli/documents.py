"""A derivation as text, JSON or a LaTeX document."""

from __future__ import annotations

import json
import sys
from typing import Any

import sympy as sp

from symgeo.errors import TooLongError
from symgeo.geometry import Geometry
from symgeo.symbolic.geometry.tensors import Tensor
from symgeo.symbolic.printing.notation import latex, text

# The attribute, its heading, and its name as text and in LaTeX.
_PARTS = (
    ("alpha", "Constant", "alpha", r"\alpha"),
    ("phi", "Potential", "phi", r"\varphi"),
    ("domain", "Domain", "", ""),
    ("eta", "Dual coordinates", "eta", r"\eta"),
    ("theta", "Inverse", "theta", r"\theta"),
    ("psi", "Conjugate", "psi", r"\psi"),
    ("dual_domain", "Dual domain", "", ""),
    ("divergence", "Divergence", "D", "D"),
    ("metric", "Metric", "", ""),
    ("christoffel", "Primal connection", "", ""),
    ("dual_christoffel", "Dual connection", "", ""),
    ("riemann", "Curvature tensor", "", ""),
    ("scalar_curvature", "Scalar curvature", "R", "R"),
    ("sectional_curvature", "Sectional curvature", "K", "K"),
)


def derivation(geometry: Geometry, output_format: str) -> str:
    """Everything that is derived, in one of the three formats."""
    values = {part[0]: _derived(geometry, part[0]) for part in _PARTS}
    if output_format == "json":
        extra = {
            "coords": _data(geometry.coords),
            "dual_coords": _data(geometry.dual_coords),
            "has_closed_form": geometry.has_closed_form,
        }
        return json.dumps(
            {**extra, **{name: _data(value) for name, value in values.items()}}, indent=2
        )
    typeset, sections = output_format == "latex", []
    for attribute, heading, *names in _PARTS:
        if values[attribute] is None:
            continue
        lines = _lines(values[attribute], names[typeset], typeset)
        heading += " (no closed form was found)" * (
            attribute in ("theta", "psi") and not geometry.has_closed_form
        )
        if typeset:
            sections.append(
                "\n".join(
                    [rf"\subsection*{{{heading}}}", *(rf"\formula{{{line}}}" for line in lines)]
                )
            )
        else:
            sections.append("\n  ".join([heading, *lines]))
    return latex_document("\n\n".join(sections)) if typeset else "\n".join(sections)


def latex_document(body: str) -> str:
    """A whole document, in which a formula that is too wide is scaled to fit."""
    preamble = (
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,amssymb,graphicx}",
        r"\newcommand{\formula}[1]{\sbox0{$\displaystyle #1$}%",
        r"  \[\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\]}",
        r"\allowdisplaybreaks\sloppy",
    )
    return "\n".join([*preamble, r"\begin{document}", body, r"\end{document}"])


def _derived(geometry: Geometry, attribute: str) -> Any:
    value = getattr(geometry, attribute)
    try:
        if isinstance(value, Tensor):
            next(value.components(), None)
    except TooLongError as error:
        print(f"{attribute} is left out: {error}", file=sys.stderr)
        return None
    return value


def _lines(value: Any, name: str, typeset: bool) -> list[str]:
    show = latex if typeset else text
    if isinstance(value, Tensor):
        return [f"{label} = {entry}" if entry else label for label, entry in value.lines(typeset)]
    if isinstance(value, tuple):
        return list(map(show, value)) or [r"\text{all points}" if typeset else "all points"]
    return [f"{name} = {show(value)}"]


def _data(value: Any) -> Any:
    if isinstance(value, Tensor):
        return {",".join(map(str, index)): text(entry) for index, entry in value.components()}
    if isinstance(value, tuple | sp.MatrixBase):
        return list(map(text, value))
    return None if value is None else text(value)
