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
    SymgeoError,
)

if TYPE_CHECKING:
    from symgeo import catalog
    from symgeo.geometry import Geometry

__version__ = "0.1.0"

# Each name is imported on first use, so that `import symgeo` costs almost nothing.
_HOMES = {
    "Geometry": "geometry",
}
_MODULES = ("catalog", "plotting")

__all__ = [
    "ConvergenceError",
    "Geometry",
]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"symgeo.{name}")
    if name in _HOMES:
        return getattr(import_module(f"symgeo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'symgeo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
