"""`Geometry`: a potential, with its derivation, its proofs and its generated code."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import Self

import sympy as sp

from symgeo.codegen import cache, forks
from symgeo.divergence import Divergence
from symgeo.errors import InputError
from symgeo.files import StrPath, write_text
from symgeo.proofs import suite
from symgeo.proofs.verdicts import Report
from symgeo.symbolic.geometry.general import Unspecified
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.geometry.statements import Statements
from symgeo.symbolic.reading.declarations import Conditions, Expression, Names, Parameters
from symgeo.symbolic.reading.definition import define_potential


class Geometry(Statements):
    """The geometry of the logarithmic divergence of a concave potential φ.

    Everything is derived on first use.

    Args:
        formula: φ, as text or a sympy expression. Text is parsed and never evaluated.
        coords: The coordinates, as in "x y". Without them, `theta` is a vector of any length `d`,
            functions act on each entry, and `sum(...)` adds over the entries.
        alpha: A number of either sign, zero, or a symbol, which is taken as positive.
        domain: Inequalities, as in "x > 0, y > 0". The domain is where they hold and the formula
            is real.
        parameters: Other symbols: "r w[]" declares a scalar and a per-coordinate vector, and
            {"r": 0.5, "w": [0.2, 0.3]} gives them values.
    """

    def __init__(
        self,
        formula: Expression,
        coords: Names | None = None,
        *,
        alpha: Expression,
        domain: Conditions = None,
        parameters: Parameters = None,
    ) -> None:
        self.source = define_potential(formula, coords, alpha, domain, parameters)

    @classmethod
    def of(cls, potential: Potential) -> Self:
        """The geometry of a potential that has already been read."""
        geometry = object.__new__(cls)
        geometry.source = potential
        return geometry

    @staticmethod
    def general() -> GeneralGeometry:
        """The geometry of an unspecified potential, whose verdicts are the theorems themselves."""
        return GeneralGeometry()

    def verify(self, *names: str) -> Report:
        """Give a verdict on each named statement, or on all that apply."""
        return suite.verify(self, names)

    def as_divergence(self) -> Divergence:
        """The divergence written out, which also has the Levi-Civita connection."""
        if self.dimension is None or self.domain is None:
            raise InputError("this needs a formula with explicit coordinates; use geometry.at(d)")
        explicit = self.at(self.dimension)
        return Divergence(
            explicit.divergence,
            explicit.coords,
            explicit.primed_coords,
            explicit.domain,
            explicit.parameters,
        )

    def compile(self, backend: str = "auto") -> ModuleType:
        """Generate the module, or find it in the cache, and import it.

        Args:
            backend: "numpy", "numba", "jax", or "auto", which picks one of the first two for each
                call by the size of its input.
        """
        modules = vars(self).setdefault("_modules", {})
        if backend not in modules:
            with forks.LOADING:  # Both branches may import libraries, which a fork must not cut.
                if backend == "auto":
                    from symgeo.codegen import auto

                    modules[backend] = auto.AutoModule(self.compile)
                else:
                    request = repr((backend, self.length, self.swapped, _fingerprint(self)))
                    modules[backend] = cache.load(request, lambda: self._source_text(backend))
        return modules[backend]

    def generate(self, path: StrPath, backend: str = "numpy") -> Path:
        """Write the module as one file that needs only the back end's libraries."""
        return write_text(path, self._source_text(backend))

    def _source_text(self, backend: str) -> str:
        from symgeo.codegen.driver import module_source

        return module_source(self, backend)


class GeneralGeometry(Unspecified):
    """Every φ, every α and every d at once."""

    def verify(self, *names: str) -> Report:
        """Give a verdict on each named theorem, or on all of them."""
        return suite.verify_in_general(names)


def _fingerprint(geometry: Manifold) -> str:
    source, domain = geometry.source, geometry.source.domain
    parts = source.phi, source.alpha, source.coords, domain.symbols, domain.conditions
    return sp.srepr(sp.Tuple(*parts, *domain.constants))
