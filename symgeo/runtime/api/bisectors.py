"""Bisectors and centroids."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symgeo.errors import DomainError
from symgeo.runtime.api.foliation import null_space, on_side
from symgeo.runtime.api.maps import to_dual
from symgeo.runtime.core.arguments import as_points
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.results import Flat
from symgeo.runtime.core.side import bind_side
from symgeo.runtime.pca.centre import centre_of_rows
from symgeo.runtime.pca.survey import as_table, survey_rows


def bisector(
    formulas: Formulas,
    theta_p: ArrayLike,
    theta_q: ArrayLike,
    dual: bool = False,
    **parameters: Any,
) -> Flat:
    """The θ-flat where D[X : P] = D[X : Q], or with `dual` the η-flat where D[P : X] = D[Q : X]."""
    xp = formulas.backend.xp
    with formulas.backend.quietly():
        side = bind_side(
            formulas, as_points(formulas, "theta_p", theta_p).shape[-1], parameters, dual
        )
        named = ("theta_p", theta_p), ("theta_q", theta_q)
        p, q = (on_side(side, *point) for point in named)
        gap = side.close_divergence(xp.stack([p, q]), xp.stack([q, p]))[0]
        if not gap.min() > 0:
            raise DomainError("theta_p and theta_q are the same point, so they have no bisector")
        # exp(α D[X : P]) is an affine function of X, up to a factor that P does not affect.
        values, slopes = (
            side.value(xp.stack([p, q]))[0],
            side.local(xp.stack([p, q], axis=1)).gradient,
        )
        ratio = xp.exp(side.alpha * (values[0] - values[1]))
        normal = ratio * slopes[:, 0] - slopes[:, 1]
        offset = (
            xp.expm1(side.alpha * (values[0] - values[1])) / side.alpha
            if side.formulas.alpha_sign
            else values[0] - values[1]
        ) + slopes[:, 1] @ (q - p)
        return Flat(p - offset / (normal @ (q - p)) * (q - p), null_space(normal[None]))


def centroid(
    formulas: Formulas,
    theta: ArrayLike,
    weights: ArrayLike | None = None,
    dual: bool = False,
    **parameters: Any,
) -> Array:
    """θ of the C that minimises Σ w D[C : P] over rows P of θ, or with `dual`, Σ w D[P : C]."""
    with formulas.backend.on_host():
        rows = as_table(formulas, np.asarray(to_dual(formulas, theta, **parameters)), weights)
        side = bind_side(formulas, rows.shape[1], parameters, dual)
        survey = survey_rows(side, rows)
        centre = centre_of_rows(
            side, rows, survey.weight, survey.conjugates, survey.total / survey.weight
        )
        return np.asarray(side.image(centre[None])[0] if dual else centre)
