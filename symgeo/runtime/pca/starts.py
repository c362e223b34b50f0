"""Flats to start from: ordinary PCA in the tangent space at the centre.

To second order, the divergence is half the squared distance in the metric at the centre. So the
principal axes of the rows' whitened residuals solve the problem for data that lie close together.
Further starts reweight the rows, and never the columns, so none depends on the coordinates.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.side import Side
from symgeo.runtime.pca.sample import Sample
from symgeo.runtime.pca.tangent import Tangent

_SPARE_AXES = 10  # Starts mix 2k leading axes and this many more, as a randomised SVD oversamples.
_MOST_EXACT_SIZE, _POWER_ITERATIONS = 64, 3  # Wider rows get rough axes, and no d × d matrix.
_UNPICKED_WEIGHT = 1e-6  # Completes the axes if the picked rows span too few.
_LEAST_LENGTH = 1e-300  # A row at the centre has no direction.


def tangent_frames(side: Side, centre: Array, sample: Sample, k: int, seed: int) -> Iterator[Array]:
    """The axes of the rows; of their directions; and then of k, 2k or 3k random directions."""
    targets, rng, tangent = sample.targets, np.random.default_rng(seed), Tangent(side, centre)
    residuals = targets / (1.0 + float(side.alpha) * targets @ centre)[:, None] - tangent.gradient
    vectors = tangent.whiten_covectors(residuals) * np.sqrt(sample.weights)[:, None]
    axes = _leading_axes(vectors, min(2 * k + _SPARE_AXES, side.size), rng)
    scores = vectors @ axes.T
    lengths = np.linalg.norm(scores, axis=1) + _LEAST_LENGTH
    for attempt in count():
        if attempt < 2:
            shares = lengths**-attempt
        else:
            shares = np.zeros(len(scores))
            picked = rng.choice(len(scores), min(len(scores), k * (1 + attempt % 3)), replace=False)
            shares[picked] = 1.0 / lengths[picked]
            shares += _UNPICKED_WEIGHT / lengths.max()
        weighted = scores * shares[:, None]
        mix = np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1][:, :k]
        yield np.vstack([centre, tangent.unwhiten(mix.T @ axes)])


def grown_frame(side: Side, smaller: Array, larger: Array) -> Array:
    """The smaller frame, with those directions of the larger that lie furthest from it."""
    tangent = Tangent(side, larger[0])
    spanned = np.linalg.qr(tangent.whiten(smaller[1:]).T)[0]
    offered = tangent.whiten(larger[1:])
    across = np.linalg.svd(offered - offered @ spanned @ spanned.T, full_matrices=False)[2]
    added = tangent.unwhiten(across[: len(larger) - len(smaller)])
    # The column that the first direction moves most may be an outlier's, and is left to it alone.
    if len(smaller) > 1:
        direction = smaller[1]
        column = np.abs(direction * tangent.scale).argmax()
        added -= np.outer(added[:, column] / direction[column], direction)
        added[:, column] = 0.0
    return np.vstack([smaller, added])


def _leading_axes(vectors: Array, number: int, rng: np.random.Generator) -> Array:
    """Orthonormal rows that span the leading right singular vectors, by subspace iteration."""
    size = vectors.shape[1]
    if size <= _MOST_EXACT_SIZE:
        return np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1].T[:number]
    axes = vectors.T @ rng.normal(size=(len(vectors), number))
    for _ in range(_POWER_ITERATIONS):
        axes = vectors.T @ (vectors @ np.linalg.qr(axes)[0])
    return np.linalg.qr(axes)[0].T
