"""Pictures. Each function draws on `ax`, or on new axes, and returns the axes."""

from symgeo.plotting.components import biplot, explained, scores
from symgeo.plotting.fits import fit

__all__ = ["biplot", "explained", "fit", "scores"]
