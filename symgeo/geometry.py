"""`Geometry`: a potential, with its derivation, its proofs and its generated code."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import sympy as sp

from symgeo.codegen import forks
from symgeo.codegen.targets import BackendChoice, BackendName
from symgeo.divergence import Divergence
from symgeo.errors import InputError
from symgeo.files import StrPath, write_text
from symgeo.proofs import suite
from symgeo.proofs.subject import Subject
from symgeo.proofs.verdicts import Report
from symgeo.symbolic.algebra.vectors import LENGTH, Entry
from symgeo.symbolic.domains.transcription import exact
from symgeo.symbolic.geometry.general import general_tensor
from symgeo.symbolic.geometry.jets import ALPHA, jets_for
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.tensor_components import tensor_of
from symgeo.symbolic.geometry.tensor_kinds import (
    CHRISTOFFEL,
    DUAL_CHRISTOFFEL,
    METRIC,
    RICCI,
    RIEMANN,
)
from symgeo.symbolic.geometry.tensors import Tensor
from symgeo.symbolic.printing.notation import Typeset, inequality, latex, text
from symgeo.symbolic.reading.declarations import Conditions, Expression, Names, Parameters
from symgeo.symbolic.reading.definition import define_potential

if TYPE_CHECKING:
    from symgeo.runtime.protocol import GeometryModule


class Geometry(Typeset):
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
        self._manifold = Manifold(define_potential(formula, coords, alpha, domain, parameters))

    @staticmethod
    def general() -> GeneralGeometry:
        """The geometry of an unspecified potential, whose verdicts are the theorems themselves."""
        return GeneralGeometry()

    def at(self, d: int) -> Self:
        """The geometry with `d` explicit coordinates."""
        if isinstance(d, bool) or not hasattr(d, "__index__") or d < 1:
            raise InputError(f"the dimension must be a positive integer, not {d!r}")
        manifold = self._manifold.at(int(d))
        return self if manifold is self._manifold else self._of(manifold)

    def allows(self, d: int) -> bool:
        """Whether the geometry exists with `d` coordinates, by the conditions on d alone."""
        return self._manifold.allows(d)

    @cached_property
    def dual(self) -> Self:
        """The geometry with θ and η, and φ and ψ, swapped."""
        dual = self._of(self._manifold.dual)
        dual.dual = self
        return dual

    @property
    def dimension(self) -> int | None:
        """The number of coordinates, or None if it may be any."""
        return self._manifold.dimension

    @property
    def alpha(self) -> sp.Expr:
        """The constant α."""
        return self._manifold.alpha

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that were left without a value."""
        return self._manifold.show_all(self._manifold.source.parameters)

    @property
    def coords(self) -> tuple[sp.Symbol, ...]:
        """The symbols of θ. For any dimension this is one symbol, the generic entry."""
        return self._manifold.show_all(self._manifold.space.coords)

    @property
    def dual_coords(self) -> tuple[sp.Symbol, ...]:
        """The symbols of η."""
        return self.dual.coords

    @cached_property
    def primed_coords(self) -> tuple[sp.Symbol, ...]:
        """The symbols of θ′, the second point of `divergence`."""
        return self._manifold.show_all(self._manifold.primed)

    @property
    def has_closed_form(self) -> bool:
        """Whether formulas for T⁻¹ and the conjugate were found."""
        return self._manifold.conjugate is not None

    @property
    def phi(self) -> sp.Expr:
        """The potential φ(θ)."""
        return self._manifold.show(self._manifold.phi)

    @property
    def eta(self) -> Any:
        """T(θ): a column, or for any dimension its generic entry."""
        entries = self._manifold.show_all(self._manifold.eta)
        return entries[0] if isinstance(self.coords[0], Entry) else sp.ImmutableMatrix(entries)

    @property
    def psi(self) -> sp.Expr:
        """The conjugate ψ(η), in terms of unevaluated functions θ(η) if it has no closed form."""
        return self.dual.phi

    @property
    def theta(self) -> Any:
        """T⁻¹(η), as unevaluated functions if it has no closed form."""
        return self.dual.eta

    @property
    def domain(self) -> tuple[sp.Basic, ...] | None:
        """The inequalities that define Θ, or None if it is known only as the image of a map."""
        if (potential := self._manifold.potential) is None:
            return None
        conditions = self._manifold.show_all(potential.domain.conditions)
        return tuple(inequality(c) for c in conditions if not c.is_number)

    @property
    def dual_domain(self) -> tuple[sp.Basic, ...] | None:
        """The inequalities that define Ω = T(Θ), or None if there is no closed form."""
        return self.dual.domain

    @cached_property
    def divergence(self) -> sp.Expr:
        """L_φ[θ : θ′], in `coords` and `primed_coords`."""
        return self._manifold.show(self._manifold.divergence)

    @cached_property
    def metric(self) -> Tensor:
        """g[i, j]."""
        return tensor_of(self._manifold, METRIC)

    @cached_property
    def christoffel(self) -> Tensor:
        """Γ^k_ij of the primal connection, as [k, i, j]."""
        return tensor_of(self._manifold, CHRISTOFFEL)

    @cached_property
    def dual_christoffel(self) -> Tensor:
        """Γ*^k_ij of the dual connection in the coordinates θ, as [k, i, j]."""
        return tensor_of(self._manifold, DUAL_CHRISTOFFEL)

    @cached_property
    def riemann(self) -> Tensor:
        """R^l_ijk of the primal connection, as [l, i, j, k]."""
        return tensor_of(self._manifold, RIEMANN)

    @cached_property
    def ricci(self) -> Tensor:
        """R^l_lij, summed over l."""
        return tensor_of(self._manifold, RICCI)

    @cached_property
    def scalar_curvature(self) -> sp.Expr:
        """The trace of the Ricci tensor by the metric."""
        return self._manifold.show_constant(self._manifold.chart.jets.scalar_curvature())

    @cached_property
    def sectional_curvature(self) -> sp.Expr | None:
        """The curvature that every 2-plane has, or None at d = 1, where there is no plane."""
        if self.dimension == 1:
            return None
        return self._manifold.show_constant(self._manifold.chart.jets.sectional_curvature())

    def inner_product(
        self, u: Iterable[Any], v: Iterable[Any], at: Iterable[Any] | None = None
    ) -> sp.Expr:
        """g(u, v) for two vectors in θ components, at the point `at` or at `coords`."""
        product = self._column("u", u).dot(self.metric.explicit() * self._column("v", v))
        return product if at is None else self._evaluated_at(product, self._column("at", at))

    def geodesic_equation(
        self, curve: Iterable[Any], t: sp.Symbol, dual: bool = False
    ) -> sp.Matrix:
        """θ″ + Γ(θ′, θ′) for a curve θ(t): zero just when it is a geodesic in affine time."""
        path = self._column("curve", curve)
        symbols = self.dual_christoffel if dual else self.christoffel
        velocity, axes = path.diff(t), range(len(path))
        turning = (
            sum(
                self._evaluated_at(symbols[k, i, j], path) * velocity[i] * velocity[j]
                for i in axes
                for j in axes
            )
            for k in axes
        )
        return sp.ImmutableMatrix(velocity.diff(t) + sp.Matrix(list(turning)))

    def complement(self, point: Iterable[Any], basis: Iterable[Iterable[Any]]) -> sp.Matrix:
        """The dual complement of the θ-flat through `point` that the rows of `basis` span.

        Returns one expression for each row, affine in `dual_coords`. All are zero on the
        complement.
        """
        theta, eta = self._column("point", point), sp.Matrix(self.dual_coords)
        listed = basis.tolist() if hasattr(basis, "tolist") else basis
        rows = sp.Matrix([self._column("each row of basis", row).T for row in listed])
        image = self._evaluated_at(self.eta, theta)
        gradient = image / (1 + self.alpha * theta.dot(image))
        return sp.ImmutableMatrix(rows * (eta - (1 + self.alpha * theta.dot(eta)) * gradient))

    def verify(self, *names: str) -> Report:
        """Give a verdict on each named statement, or on all that apply."""
        return suite.verify(Subject(self._manifold, self), names)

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

    def compile(self, backend: BackendChoice = "auto") -> GeometryModule:
        """Generate the module, or find it in the cache, and import it.

        Args:
            backend: "numpy", "numba", "jax", or "auto", which picks one of the first two for each
                call by the size of its input.
        """
        compiled = vars(self).setdefault("_modules", {})
        if backend not in compiled:
            with forks.LOADING:  # This imports libraries, which a fork must not cut short.
                from symgeo.codegen import modules

                if backend == "auto":
                    compiled[backend] = modules.choosing_module(self.compile)
                else:
                    compiled[backend] = modules.module_of(self._manifold, backend)
        return compiled[backend]

    def generate(
        self, path: StrPath, backend: BackendName = "numpy", functions: Iterable[str] | None = None
    ) -> Path:
        """Write the module as one file that needs only the back end's libraries.

        Args:
            path: Where to write it.
            backend: "numpy", "numba" or "jax".
            functions: The names of the functions that are wanted. The file then holds only what
                these reach. By default it has all.
        """
        with forks.LOADING:
            from symgeo.codegen.modules import standalone_text

            return write_text(path, standalone_text(self._manifold, backend, functions))

    @classmethod
    def _of(cls, manifold: Manifold) -> Self:
        geometry = object.__new__(cls)
        geometry._manifold = manifold
        return geometry

    def _column(self, name: str, values: Iterable[Any]) -> sp.Matrix:
        if isinstance(self.coords[0], Entry):
            raise InputError(
                "this needs explicit coordinates; fix the dimension with geometry.at(d)"
            )
        entries = [x if isinstance(x, sp.Expr) else exact(x, f"an entry of {name}") for x in values]
        if len(entries) != len(self.coords):
            raise InputError(f"{name} must have {len(self.coords)} entries, not {len(entries)}")
        return sp.Matrix(entries)

    def _evaluated_at(self, expr: Any, point: sp.Matrix) -> Any:
        return expr.xreplace(dict(zip(self.coords, point)))

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        show = latex if typeset else text
        names = (r"\varphi", r"\alpha") if typeset else ("phi", "alpha")
        lines = list(zip(names, (show(self.phi), show(self.alpha))))
        if self.domain:
            lines.append(((r",\ " if typeset else ", ").join(map(show, self.domain)), ""))
        return lines

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Geometry) and self._manifold == other._manifold

    def __hash__(self) -> int:
        return hash(self._manifold)

    def __getstate__(self) -> dict[str, Any]:
        # What was derived or compiled holds functions and modules, and is found again on use.
        return {"_manifold": self._manifold}


class GeneralGeometry(Typeset):
    """Every φ, every α and every d at once. `phi[i, j]` stands for a derivative of φ."""

    alpha = ALPHA

    def __init__(self, dimension: int | None = None) -> None:
        self.dimension = dimension
        self.coords = (
            sp.symbols(f"theta_1:{dimension + 1}", real=True)
            if dimension
            else (sp.Symbol("theta"),)
        )
        self.phi = sp.Function("phi")(*self.coords)
        self.metric = general_tensor(METRIC, self.phi, dimension)
        self.christoffel = general_tensor(CHRISTOFFEL, self.phi, dimension)
        self.riemann = general_tensor(RIEMANN, self.phi, dimension)
        self.ricci = general_tensor(RICCI, self.phi, dimension)
        jets = jets_for(flat=False)
        self.sectional_curvature = None if dimension == 1 else jets.sectional_curvature()
        self.scalar_curvature = jets.scalar_curvature().xreplace({LENGTH: dimension or LENGTH})

    def at(self, d: int) -> Self:
        """The same with `d` explicit coordinates, and φ an undefined function of them."""
        return type(self)(d)

    def verify(self, *names: str) -> Report:
        """Give a verdict on each named theorem, or on all of them."""
        return suite.verify_in_general(names)

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        tensors = self.metric, self.christoffel, self.riemann
        return [line for tensor in tensors for line in tensor.lines(typeset)]

    def __reduce__(self) -> tuple[type[Self], tuple[int | None]]:
        return type(self), (self.dimension,)


def manifold_of(geometry: Geometry) -> Manifold:
    """The record behind a geometry, for the package's other layers."""
    return geometry._manifold


def geometry_of(manifold: Manifold) -> Geometry:
    """The geometry of a potential that has already been read."""
    return Geometry._of(manifold)
