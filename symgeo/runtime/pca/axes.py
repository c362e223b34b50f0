"""The origin and the principal axes of a fitted flat."""

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.local import push_forward
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.charts import chart_of
from symgeo.runtime.pca.rows import Rows, locate_rows
from symgeo.runtime.pca.tangent import Tangent


def image_of_basis(side: Side, frame: Array) -> Array:
    origin, image = frame[:1].T, side.image(frame[:1]).T
    return np.asarray(push_forward(side.alpha, side.local(origin), origin, image, frame[1:].T)).T


def canonical_frame(
    side: Side, frame: Array, image: Array, coordinates: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Move the origin to the centre's projection, and turn the basis to the principal axes."""
    shift = locate_rows(side, Rows.of_targets(image[None], np.ones(1)), frame, None)[0][0]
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
        signs[a] = np.sign(skew if abs(skew) > 1e-6 * scale else axis[np.abs(axis).argmax()])
    # The arrays that are no longer needed are written over.
    turned = np.matmul(coordinates, change @ turn * signs, out=centred)
    scores = np.matmul(scores, change @ turn * signs, out=coordinates)
    return np.vstack([origin, basis * signs[:, None]]), turned, scores
