"""All pairs, from the self-dual form D[P : Q] = c(θ_P, η_Q) − φ(θ_P) − ψ(η_Q)."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symgeo.runtime.core.arguments import as_points, as_rows
from symgeo.runtime.core.arrays import Array, Arrays
from symgeo.runtime.core.checks import checked, not_negative
from symgeo.runtime.core.divergences import divergence_of_rows
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.side import Side, bind
from symgeo.runtime.core.special import self_dual_form
from symgeo.runtime.solvers.fused import fused_loops

_PAIRS_REDONE_AT_ONCE = 1 << 22  # In entries. It bounds the memory for the pairs that cancel.


def _all_pairs(side: Side, p: Array, p_terms: Array, eta: Array, q_terms: Array) -> Arrays:
    """The self-dual form for all pairs, and which rows have a NaN.

    The terms of each point are its potential, the magnitude of that, and a norm.
    """
    xp = side.xp
    loops = fused_loops(side)
    if fused := loops and loops.all_pairs(p, p_terms, eta, q_terms):
        return fused
    q_value, q_size, q_norm = q_terms

    def block(rows: Array, terms: Array) -> Arrays:
        (value, size, norm), product = terms.T[:, :, None], rows @ eta
        cost, pairing = side.pairing(product), 1.0 + side.alpha * product
        result = self_dual_form(cost, pairing, norm * q_norm, value + q_value, size + q_size)
        return result, xp.isnan(result).any(axis=1)

    return side.backend.in_blocks(block, p, p_terms, weight=1 + eta.shape[1] // len(eta))


def pairwise_divergence(
    formulas: Formulas, theta_p: ArrayLike, theta_q: ArrayLike, **parameters: Any
) -> Array:
    """D[P : Q] for every P and every Q: shapes (n, d) and (m, d) give (n, m)."""
    xp = formulas.backend.xp
    p_shape, (p,) = as_rows(formulas, theta_p=theta_p)
    q_shape, (q,) = as_rows(formulas, theta_q=as_points(formulas, "theta_q", theta_q, p.shape[1]))
    shape = (*p_shape, *q_shape)
    with formulas.backend.quietly():
        side = bind(formulas, p.shape[1], parameters)
        p, q = checked(side, "theta_p", p, p_shape), checked(side, "theta_q", q, q_shape)
        if side.backend.is_tracing(p, q) or not p.size * q.size:
            result = divergence_of_rows(side, xp.repeat(p, len(q), axis=0), xp.tile(q, (len(p), 1)))
            return not_negative(side, result, shape).reshape(shape)
        eta = side.image(q)
        (p_value, p_size, _), (q_value, q_size, _) = (side.extended(x) for x in (p, q))
        cost = side.pairing((q * eta).sum(axis=1))
        balance = xp.sqrt((abs(p).mean(axis=0) + 1e-30) / (abs(eta).mean(axis=0) + 1e-30))
        p_norm, q_norm = (xp.linalg.norm(x, axis=1) for x in (p / balance, eta * balance))
        q_size = (
            q_size
            + abs(cost)
            + abs(q * eta).sum(axis=1) / (1.0 + side.alpha * (q * eta).sum(axis=1))
        )
        p_terms, q_terms = (
            xp.stack([p_value, p_size, p_norm], axis=1),
            xp.stack([cost - q_value, q_size, q_norm]),
        )
        result, cancels = _all_pairs(side, p, p_terms, eta.T, q_terms)
        result = result if xp is np else np.array(result)
        flagged, step = np.flatnonzero(cancels), 1 + _PAIRS_REDONE_AT_ONCE // q.size
        for start in range(0, len(flagged), step):
            chosen = flagged[start : start + step]
            i, j = np.nonzero(np.isnan(result[chosen]))
            result[chosen[i], j] = divergence_of_rows(side, p[chosen[i]], q[j])
            if np.any(result[chosen[i], j] < 0.0):
                not_negative(side, result, shape)
    return xp.asarray(result).reshape(shape)[()]
