"""All pairs, from the self-dual form D[P : Q] = c(θ_P, η_Q) − φ(θ_P) − ψ(η_Q)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import _bind, _checked, _points, _require_not_negative, _rows
from .maps import _divergence
from .numpy_backend import _concrete, _in_blocks, _quietly, xp
from .parallel import _portable
from .primitives import _absolute
from .results import _INF, Array
from .special import _if_resolved, _pairing


@_portable
def _self_dual(alpha: Array, product: Array, reach: Array, values: Array, sizes: Array) -> Array:
    """The divergence, or NaN where it cancels. `reach` bounds the terms of the product."""
    cost = _pairing(alpha, product)
    magnitude = sizes + _absolute(cost) + reach / _absolute(1.0 + alpha * product)
    return _if_resolved(cost - values, magnitude, cost < _INF)


def _pairwise_block(
    alpha: Array, p: Array, p_terms: Array, eta: Array, q_terms: Array
) -> tuple[Array, Array]:
    def block(rows: Array, terms: Array) -> tuple[Array, Array]:
        value, size, norm = terms.T[:, :, None]
        result = _self_dual(
            alpha, rows @ eta, norm * q_terms[2], value + q_terms[0], size + q_terms[1]
        )
        return result, xp.isnan(result).any(axis=1)

    result, cancels = _in_blocks(block, p, p_terms, weight=1 + eta.shape[1] // len(eta))
    return result, cancels


def pairwise_divergence(theta_p: ArrayLike, theta_q: ArrayLike, **parameters: Any) -> Array:
    """D[P : Q] for every P and every Q: shapes (n, d) and (m, d) give (n, m)."""
    p_shape, p = _rows(theta_p=theta_p)
    q_shape, q = _rows(theta_q=_points("theta_q", theta_q, p.shape[1]))
    shape = (*p_shape, *q_shape)
    with _quietly():
        side = _bind(p.shape[1], parameters)
        p, q = _checked(side, "theta_p", p, p_shape), _checked(side, "theta_q", q, q_shape)
        if _concrete(p) is None or _concrete(q) is None or not p.size * q.size:
            result = _divergence(side, xp.repeat(p, len(q), axis=0), xp.tile(q, (len(p), 1)))
            return _require_not_negative(result, shape).reshape(shape)
        eta = side.apply("map", q)[0]
        (p_value, p_size, _), (q_value, q_size, _) = (side.apply("extended", x) for x in (p, q))
        cost = _pairing(side.alpha, (q * eta).sum(axis=1))
        balance = xp.sqrt((xp.abs(p).mean(axis=0) + 1e-30) / (xp.abs(eta).mean(axis=0) + 1e-30))
        p_norm, q_norm = (xp.linalg.norm(x, axis=1) for x in (p / balance, eta * balance))
        q_size = (
            q_size
            + xp.abs(cost)
            + xp.abs(q * eta).sum(axis=1) / (1.0 + side.alpha * (q * eta).sum(axis=1))
        )
        p_terms, q_terms = (
            xp.stack([p_value, p_size, p_norm], axis=1),
            xp.stack([cost - q_value, q_size, q_norm]),
        )
        result, cancels = side.pairwise(p, p_terms, eta.T, q_terms)
        result = result if xp is np else np.array(result)
        flagged, step = np.flatnonzero(cancels), 1 + (1 << 22) // q.size
        for start in range(0, len(flagged), step):
            chosen = flagged[start : start + step]
            i, j = np.nonzero(np.isnan(result[chosen]))
            result[chosen[i], j] = _divergence(side, p[chosen[i]], q[j])
            if np.any(result[chosen[i], j] < 0.0):
                _require_not_negative(result, shape)
    return xp.asarray(result).reshape(shape)[()]
