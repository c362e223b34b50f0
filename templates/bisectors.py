"""Bisectors and centroids."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _points
from .centre import _centre
from .foliation import _null_space, _on_side
from .formulas import _ALPHA_SIGN
from .maps import to_dual
from .numpy_backend import _on_host, _quietly, xp
from .results import Array, DomainError, Flat
from .survey import _as_rows, _survey_rows


def bisector(theta_p: ArrayLike, theta_q: ArrayLike, dual: bool = False, **parameters: Any) -> Flat:
    """The θ-flat where D[X : P] = D[X : Q], or with `dual` the η-flat where D[P : X] = D[Q : X]."""
    with _quietly():
        side = _bind(_points("theta_p", theta_p).shape[-1], parameters, dual)
        named = ("theta_p", theta_p), ("theta_q", theta_q)
        p, q = (_on_side(side, *point) for point in named)
        gap = side.apply("close_divergence", xp.stack([p, q]), xp.stack([q, p]))[0]
        if not gap.min() > 0:
            raise DomainError("theta_p and theta_q are the same point, so they have no bisector")
        # exp(α D[X : P]) is an affine function of X, up to a factor that P does not affect.
        values, slopes = (
            side.apply("value", xp.stack([p, q]))[0],
            side.local(xp.stack([p, q], axis=1)).gradient,
        )
        ratio = xp.exp(side.alpha * (values[0] - values[1]))
        normal = ratio * slopes[:, 0] - slopes[:, 1]
        offset = (
            xp.expm1(side.alpha * (values[0] - values[1])) / side.alpha
            if _ALPHA_SIGN
            else values[0] - values[1]
        ) + slopes[:, 1] @ (q - p)
        return Flat(p - offset / (normal @ (q - p)) * (q - p), _null_space(normal[None]))


def centroid(
    theta: ArrayLike, weights: ArrayLike | None = None, dual: bool = False, **parameters: Any
) -> Array:
    """θ of the C that minimises Σ w D[C : P] over rows P of θ, or with `dual`, Σ w D[P : C]."""
    with _on_host():
        rows = _as_rows(np.asarray(to_dual(theta, **parameters)), weights)
        side = _bind(rows.shape[1], parameters, dual)
        survey = _survey_rows(side, rows)
        centre = _centre(side, rows, survey.weight, survey.conjugates, survey.total / survey.weight)
        return np.asarray(side.apply("map", centre[None])[0][0] if dual else centre)
