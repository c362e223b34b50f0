"""The origin and the principal axes of a fitted flat.

The loss fixes the flat but not its frame. The origin is put at the projection of the centre, and
the basis is made orthonormal in the metric there. It is then rotated to the eigenvectors of the
covariance of the scores, and each axis is signed so that its scores are skewed to the right.
"""

from typing import NamedTuple

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.local import push_forward
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.charts import chart_of
from symgeo.runtime.pca.locate import locate_rows
from symgeo.runtime.pca.rows import Rows
from symgeo.runtime.pca.tangent import Tangent

_LEAST_SKEWNESS = 1e-6  # Rounding could flip a smaller one, so the largest entry gives the sign.


class PrincipalFrame(NamedTuple):
    frame: Array
    coordinates: Array
    scores: Array


def image_of_basis(side: Side, frame: Array) -> Array:
    """The derivative of the α-Legendre map along each vector of the basis, at the origin."""
    origin, image = frame[:1].T, side.image(frame[:1]).T
    return np.asarray(push_forward(side.alpha, side.local(origin), origin, image, frame[1:].T)).T


def principal_frame(
    side: Side, frame: Array, image: Array, coordinates: Array, weights: Array
) -> PrincipalFrame:
    """`image` is the centre as a row of data. `coordinates` is written over."""
    shift = locate_rows(side, Rows.of_targets(image[None], np.ones(1)), frame).coordinates[0]
    origin = frame[0] + shift @ frame[1:]
    coordinates -= shift
    scores = chart_of(side, np.vstack([origin, frame[1:]])).scores(coordinates)
    change = Tangent(side, origin).to_orthonormal(frame[1:])
    centred, total = scores @ change, weights.sum()
    centred -= weights @ centred / total
    turn = np.linalg.eigh(np.einsum("n,na,nb->ab", weights, centred, centred))[1][:, ::-1]
    basis = np.linalg.solve(change @ turn, frame[1:])
    signs = np.ones(len(basis))
    for a, axis in enumerate(basis):
        score = centred @ turn[:, a]
        skew = np.einsum("n,n,n,n->", weights, score, score, score) / total
        scale = (np.einsum("n,n,n->", weights, score, score) / total) ** 1.5
        largest = axis[np.abs(axis).argmax()]
        signs[a] = np.sign(skew if abs(skew) > _LEAST_SKEWNESS * scale else largest)
    # The arrays that are no longer needed are written over.
    turned = np.matmul(coordinates, change @ turn * signs, out=centred)
    scores = np.matmul(scores, change @ turn * signs, out=coordinates)
    return PrincipalFrame(np.vstack([origin, basis * signs[:, None]]), turned, scores)
