"""The geometry of logarithmic divergences: from a formula to proofs and compiled PCA."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symgeo.errors import (
    ConvergenceError,
    DataError,
    DomainError,
    FormulaError,
    HypothesisError,
    InputError,
    ModelFileError,
    SoundnessWarning,
    SymgeoError,
    TooLongError,
)

if TYPE_CHECKING:
    from symgeo import catalog, datasets, plotting
    from symgeo.analysis.compositional import CompositionalPCA
    from symgeo.analysis.loading import load
    from symgeo.analysis.pca import PCA
    from symgeo.analysis.perturbation import DirichletPerturbation
    from symgeo.analysis.selection import choose_components
    from symgeo.divergence import Divergence
    from symgeo.family import Family
    from symgeo.geometry import Geometry
    from symgeo.proofs.claims import prove
    from symgeo.proofs.verdicts import Report, Verdict
    from symgeo.runtime.api import PCAFit, Projection, Status
    from symgeo.runtime.protocol import GeometryModule
    from symgeo.surface import Surface
    from symgeo.symbolic.algebra.vectors import Total
    from symgeo.symbolic.time_limits import time_limit

__version__ = "0.1.0"

__all__ = [
    "PCA",
    "CompositionalPCA",
    "ConvergenceError",
    "DataError",
    "DirichletPerturbation",
    "Divergence",
    "DomainError",
    "Family",
    "FormulaError",
    "Geometry",
    "GeometryModule",
    "HypothesisError",
    "InputError",
    "ModelFileError",
    "PCAFit",
    "Projection",
    "Report",
    "SoundnessWarning",
    "Status",
    "Surface",
    "SymgeoError",
    "TooLongError",
    "Total",
    "Verdict",
    "catalog",
    "choose_components",
    "datasets",
    "load",
    "plotting",
    "prove",
    "time_limit",
]

# Each of these is imported on first use, so that `import symgeo` costs almost nothing.
_MODULES = ("catalog", "datasets", "plotting")
_HOMES = {
    "CompositionalPCA": "analysis.compositional",
    "DirichletPerturbation": "analysis.perturbation",
    "Divergence": "divergence",
    "Family": "family",
    "Geometry": "geometry",
    "GeometryModule": "runtime.protocol",
    "PCA": "analysis.pca",
    "PCAFit": "runtime.api",
    "Projection": "runtime.api",
    "Report": "proofs.verdicts",
    "Status": "runtime.api",
    "Surface": "surface",
    "Total": "symbolic.algebra.vectors",
    "Verdict": "proofs.verdicts",
    "choose_components": "analysis.selection",
    "load": "analysis.loading",
    "prove": "proofs.claims",
    "time_limit": "symbolic.time_limits",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"symgeo.{name}")
    if name in _HOMES:
        return getattr(import_module(f"symgeo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'symgeo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
