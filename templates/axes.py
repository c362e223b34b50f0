"""The origin and the principal axes of a fitted flat."""

import numpy as np

from .charts import _chart
from .local import _push_forward
from .results import Array
from .rows import Rows, _locate_rows
from .sides import _Side
from .tangent import _Tangent


def _image_of_basis(side: _Side, frame: Array) -> Array:
    origin, image = frame[:1].T, side.apply("map", frame[:1])[0].T
    return np.asarray(_push_forward(side.alpha, side.local(origin), origin, image, frame[1:].T)).T


def _canonical(
    side: _Side, frame: Array, image: Array, coordinates: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Move the origin to the centre's projection, and turn the basis to the principal axes."""
    shift = _locate_rows(side, Rows.of_targets(image[None], np.ones(1)), frame, None)[0][0]
    origin = frame[0] + shift @ frame[1:]
    coordinates -= shift
    scores = _chart(side, np.vstack([origin, frame[1:]])).scores(coordinates)
    change = _Tangent(side, origin).to_orthonormal(frame[1:])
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
