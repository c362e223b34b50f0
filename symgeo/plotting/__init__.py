"""Pictures. Each function draws on `ax`, or on new axes, and returns the axes."""

from symgeo.plotting.components import biplot, explained, scores
from symgeo.plotting.constructions import (
    balls,
    bisectors,
    foliation,
    geodesics,
    projection,
    triangle,
)
from symgeo.plotting.fields import domain, ellipses, grid, potential
from symgeo.plotting.fits import fit

__all__ = [
    "balls",
    "biplot",
    "bisectors",
    "domain",
    "ellipses",
    "explained",
    "fit",
    "foliation",
    "geodesics",
    "grid",
    "potential",
    "projection",
    "scores",
    "triangle",
]
