"""Sums of products that keep their digits however much the terms cancel."""

import numpy as np

from symgeo.runtime.core.arrays import Array, namespace, tiny

# Each pass takes nearly a mantissa's worth of leading bits off the terms, and adds them exactly.
_EXTRACTIONS = 2


def sum_of_products(left: Array, right: Array, *addends: Array) -> Array:
    """Σ left·right over the first axis, plus the addends, as if in three times the precision.

    Products of halves are exact (Dekker), and so are sums on a common grid (Rump, Ogita, Oishi).
    """
    xp = namespace(left, right)
    products = [a * b for a in _halves_of(left) for b in _halves_of(right)]
    shape = products[0].shape[1:]
    terms = xp.concatenate([*products, *(xp.broadcast_to(x, shape)[None] for x in addends)])
    total = xp.zeros(shape)
    for _ in range(_EXTRACTIONS):
        leading = _leading_bits(terms, xp.abs(terms).sum(axis=0), np.finfo(terms.dtype).nmant)
        total, terms = total + leading.sum(axis=0), terms - leading
    return total + terms.sum(axis=0)


def _halves_of(values: Array) -> tuple[Array, Array]:
    high = _leading_bits(values, values, (np.finfo(values.dtype).nmant + 1) // 2)
    return high, values - high


def _leading_bits(values: Array, bound: Array, bits: int) -> Array:
    """Round to the grid that has this many bits below a bound."""
    xp = namespace(values, bound)
    unit = xp.maximum(xp.ldexp(xp.ones((), values.dtype), xp.frexp(bound)[1] - bits), tiny(values))
    return xp.round(values / unit) * unit
