"""The public functions. Each takes a geometry's `Formulas` first, which its module supplies."""

from collections.abc import Callable
from typing import Any

from symgeo.errors import ConvergenceError, DomainError, HypothesisError
from symgeo.runtime.api.bisectors import bisector, centroid
from symgeo.runtime.api.flats import dual_projection, primal_projection
from symgeo.runtime.api.foliation import (
    MixedCoordinates,
    Split,
    dual_complement,
    from_mixed,
    primal_complement,
    pythagorean_split,
    to_mixed,
)
from symgeo.runtime.api.geodesics import exp_map, geodesic, log_map
from symgeo.runtime.api.maps import (
    conjugate,
    divergence,
    gradient,
    in_domain,
    in_dual_domain,
    mixed_divergence,
    potential,
    to_dual,
    to_primal,
)
from symgeo.runtime.api.pairwise import pairwise_divergence
from symgeo.runtime.api.pca import PCAFit, fit_pca, pca_points, pca_scores
from symgeo.runtime.api.polytopes import dual_projection_on_polytope, primal_projection_on_polytope
from symgeo.runtime.api.surfaces import (
    LocalProjection,
    dual_projection_on_surface,
    primal_projection_on_surface,
)
from symgeo.runtime.api.tensors import christoffel, dual_christoffel, inner_product, metric
from symgeo.runtime.core.results import Flat, Projection, Status
from symgeo.runtime.pca.rows import Rows
from symgeo.runtime.pca.zeros import ZeroScale

# In the order in which a generated file has them.
FUNCTIONS: tuple[Callable[..., Any], ...] = (
    *(potential, conjugate, gradient, to_dual, to_primal, in_domain, in_dual_domain),
    *(divergence, mixed_divergence, pairwise_divergence),
    *(metric, christoffel, dual_christoffel, inner_product),
    *(geodesic, exp_map, log_map),
    *(dual_projection, primal_projection),
    *(dual_projection_on_polytope, primal_projection_on_polytope),
    *(dual_projection_on_surface, primal_projection_on_surface),
    *(dual_complement, primal_complement, to_mixed, from_mixed, pythagorean_split),
    *(centroid, bisector),
    *(fit_pca, pca_scores, pca_points),
)
CLASSES = (
    *(Projection, LocalProjection, Status, Flat, MixedCoordinates, Split, PCAFit, ZeroScale, Rows),
    *(DomainError, ConvergenceError, HypothesisError),
)

__all__ = [
    "CLASSES",
    "FUNCTIONS",
    "ConvergenceError",
    "DomainError",
    "Flat",
    "HypothesisError",
    "LocalProjection",
    "MixedCoordinates",
    "PCAFit",
    "Projection",
    "Rows",
    "Split",
    "Status",
    "ZeroScale",
    "bisector",
    "centroid",
    "christoffel",
    "conjugate",
    "divergence",
    "dual_christoffel",
    "dual_complement",
    "dual_projection",
    "dual_projection_on_polytope",
    "dual_projection_on_surface",
    "exp_map",
    "fit_pca",
    "from_mixed",
    "geodesic",
    "gradient",
    "in_domain",
    "in_dual_domain",
    "inner_product",
    "log_map",
    "metric",
    "mixed_divergence",
    "pairwise_divergence",
    "pca_points",
    "pca_scores",
    "potential",
    "primal_complement",
    "primal_projection",
    "primal_projection_on_polytope",
    "primal_projection_on_surface",
    "pythagorean_split",
    "to_dual",
    "to_mixed",
    "to_primal",
]
