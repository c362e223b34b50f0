"""What a geometry's module offers, for editors and type checkers. A test holds it to `api`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import ArrayLike

from symgeo.runtime import api
from symgeo.runtime.api.pca import ScoringFlat
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.pca.rows import RowSource


class GeometryModule(Protocol):
    """What `Geometry.compile` returns. On JAX, the arrays of the results are JAX's."""

    Projection: type[api.Projection]
    LocalProjection: type[api.LocalProjection]
    Status: type[api.Status]
    Flat: type[api.Flat]
    MixedCoordinates: type[api.MixedCoordinates]
    Split: type[api.Split]
    PCAFit: type[api.PCAFit]
    ZeroScale: type[api.ZeroScale]
    Rows: type[api.Rows]
    DomainError: type[api.DomainError]
    ConvergenceError: type[api.ConvergenceError]
    HypothesisError: type[api.HypothesisError]

    def potential(self, theta: ArrayLike, **parameters: Any) -> Array:
        """φ(θ), shape (...)."""

    def conjugate(self, eta: ArrayLike, **parameters: Any) -> Array:
        """The α-conjugate ψ(η), shape (...)."""

    def gradient(self, theta: ArrayLike, **parameters: Any) -> Array:
        """Dφ(θ), shape (..., d)."""

    def to_dual(self, theta: ArrayLike, **parameters: Any) -> Array:
        """η = T(θ), shape (..., d)."""

    def to_primal(self, eta: ArrayLike, **parameters: Any) -> Array:
        """θ = T⁻¹(η), shape (..., d)."""

    def in_domain(self, theta: ArrayLike, **parameters: Any) -> Array:
        """Whether each θ is in the domain, shape (...)."""

    def in_dual_domain(self, eta: ArrayLike, **parameters: Any) -> Array:
        """Whether each η is T of a point in the domain, shape (...)."""

    def divergence(self, theta_p: ArrayLike, theta_q: ArrayLike, **parameters: Any) -> Array:
        """D[P : Q] = L_φ[θ_P : θ_Q], shape (...). For α < 0 it may be infinite."""

    def mixed_divergence(self, theta_p: ArrayLike, eta_q: ArrayLike, **parameters: Any) -> Array:
        """D[P : Q] with Q given by η, which may lie on the boundary if ψ is finite there."""

    def pairwise_divergence(
        self, theta_p: ArrayLike, theta_q: ArrayLike, **parameters: Any
    ) -> Array:
        """D[P : Q] for every P and every Q: shapes (n, d) and (m, d) give (n, m)."""

    def metric(self, theta: ArrayLike, **parameters: Any) -> Array:
        """g_ij, shape (..., d, d)."""

    def christoffel(self, theta: ArrayLike, **parameters: Any) -> Array:
        """Γ^k_ij of the primal connection, shape (..., k, i, j)."""

    def dual_christoffel(self, theta: ArrayLike, **parameters: Any) -> Array:
        """Γ*^k_ij of the dual connection, shape (..., k, i, j)."""

    def inner_product(
        self, theta: ArrayLike, u: ArrayLike, v: ArrayLike, **parameters: Any
    ) -> Array:
        """g_θ(u, v) for two vectors in θ components, shape (...). The cost is linear in d."""

    def geodesic(
        self,
        theta_p: ArrayLike,
        theta_q: ArrayLike,
        t: ArrayLike,
        dual: bool = False,
        **parameters: Any,
    ) -> Array:
        """θ at affine time t, from P at t = 0 to Q at t = 1. `t` broadcasts with the
        leading axes.
        """

    def exp_map(
        self, theta: ArrayLike, v: ArrayLike, dual: bool = False, **parameters: Any
    ) -> Array:
        """θ at time 1 on the geodesic that leaves θ with velocity v, in θ components."""

    def log_map(
        self, theta: ArrayLike, other: ArrayLike, dual: bool = False, **parameters: Any
    ) -> Array:
        """The velocity, in θ components, with which the geodesic from θ reaches `other` at
        time 1.
        """

    def dual_projection(
        self,
        eta: ArrayLike,
        origin: ArrayLike,
        basis: ArrayLike,
        *,
        max_steps: int = ...,
        on_failure: str = "raise",
        **parameters: Any,
    ) -> api.Projection:
        """For each P, given by η, the Q with θ_Q = origin + u @ basis that minimises D[Q : P]."""

    def primal_projection(
        self,
        theta: ArrayLike,
        origin: ArrayLike,
        basis: ArrayLike,
        *,
        max_steps: int = ...,
        on_failure: str = "raise",
        **parameters: Any,
    ) -> api.Projection:
        """For each P, given by θ, the Q with η_Q = origin + u @ basis that minimises D[P : Q]."""

    def dual_projection_on_polytope(
        self,
        eta: ArrayLike,
        matrix: ArrayLike,
        bound: ArrayLike,
        *,
        max_steps: int = ...,
        on_failure: str = "raise",
        **parameters: Any,
    ) -> api.Projection:
        """The Q with matrix @ θ_Q <= bound that minimises D[Q : P]. `coordinates` holds
        the slacks.
        """

    def primal_projection_on_polytope(
        self,
        theta: ArrayLike,
        matrix: ArrayLike,
        bound: ArrayLike,
        *,
        max_steps: int = ...,
        on_failure: str = "raise",
        **parameters: Any,
    ) -> api.Projection:
        """The Q with matrix @ η_Q <= bound that minimises D[P : Q]. `coordinates` holds
        the slacks.
        """

    def dual_projection_on_surface(
        self,
        eta: ArrayLike,
        surface: Any,
        *,
        max_steps: int = ...,
        on_failure: str = "raise",
        **parameters: Any,
    ) -> api.LocalProjection:
        """A Q on a surface that minimises D[Q : P], at least locally."""

    def primal_projection_on_surface(
        self,
        theta: ArrayLike,
        surface: Any,
        *,
        max_steps: int = ...,
        on_failure: str = "raise",
        **parameters: Any,
    ) -> api.LocalProjection:
        """A Q on a surface that minimises D[P : Q], at least locally."""

    def dual_complement(self, theta: ArrayLike, basis: ArrayLike, **parameters: Any) -> api.Flat:
        """The η-flat of the points whose dual projection is θ, on the θ-flat through it with this
        basis.
        """

    def primal_complement(self, theta: ArrayLike, basis: ArrayLike, **parameters: Any) -> api.Flat:
        """The θ-flat of the points whose primal projection is θ, on the η-flat through it with this
        basis.
        """

    def to_mixed(
        self,
        theta: ArrayLike,
        origin: ArrayLike,
        basis: ArrayLike,
        dual: bool = False,
        **parameters: Any,
    ) -> api.MixedCoordinates:
        """Coordinates adapted to the foliation around a θ-flat, or with `dual` around an η-flat."""

    def from_mixed(
        self,
        foot: ArrayLike,
        leaf: ArrayLike,
        origin: ArrayLike,
        basis: ArrayLike,
        dual: bool = False,
        **parameters: Any,
    ) -> Array:
        """The θ with these mixed coordinates: the inverse of `to_mixed`."""

    def pythagorean_split(
        self,
        theta_q: ArrayLike,
        theta_p: ArrayLike,
        origin: ArrayLike,
        basis: ArrayLike,
        dual: bool = False,
        **parameters: Any,
    ) -> api.Split:
        """For Q on a θ-flat, D[Q : P] = D[Q : P*] + D[P* : P], with P* the dual projection of P."""

    def centroid(
        self,
        theta: ArrayLike,
        weights: ArrayLike | None = None,
        dual: bool = False,
        **parameters: Any,
    ) -> Array:
        """θ of the C that minimises Σ w D[C : P] over rows P of θ, or with `dual`, Σ w D[P : C]."""

    def bisector(
        self, theta_p: ArrayLike, theta_q: ArrayLike, dual: bool = False, **parameters: Any
    ) -> api.Flat:
        """The θ-flat where D[X : P] = D[X : Q], or with `dual` the η-flat where D[P : X] = D[Q :
        X].
        """

    def fit_pca(
        self,
        eta: ArrayLike | RowSource,
        n_components: int,
        *,
        subspace: str = "primal",
        weights: ArrayLike | None = None,
        n_init: int = 10,
        tol: float | None = None,
        max_iter: int = ...,
        seed: int = 0,
        start: ArrayLike | None = None,
        callback: Callable[[int, float], None] | None = None,
        **parameters: Any,
    ) -> api.PCAFit:
        """Fit a flat of dimension `n_components` to rows of η."""

    def pca_scores(
        self, eta: ArrayLike | RowSource, fit: ScoringFlat, **parameters: Any
    ) -> tuple[Array, Array]:
        """The scores (n, k) and divergences (n,) of rows of η."""

    def pca_points(self, scores: ArrayLike, fit: ScoringFlat, **parameters: Any) -> Array:
        """The rows of η that have these scores: the inverse of `pca_scores` on the fitted flat."""
