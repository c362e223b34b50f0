"""The compiled divergence of all pairs, with lanes across the second points."""

from .lane_algebra import _products
from .lane_memory import _at, _load, _skip, _store, _tiles
from .lanes import _LANES, _any, _spread
from .machine_code import _entry
from .pairwise import _self_dual
from .results import Array

_PANEL = 32  # Tiles of Q that stay in the cache while every P goes by.


@_entry
def _all_pairs(
    alpha: float,
    p: Array,
    p_terms: Array,
    eta: Array,
    q_terms: Array,
    result: Array,
    cancels: Array,
    work: Array,
) -> None:
    (d, count), products = eta.shape, _tiles(work)
    panel = _skip(products, 4)
    for first in range(0, count, _PANEL * _LANES):
        tiles = min(_PANEL, (count - first + _LANES - 1) // _LANES)
        for t in range(tiles):
            column = min(first + t * _LANES, count - _LANES)
            for i in range(d + 3):
                panel[t * (d + 3) + i] = _load(eta[i] if i < d else q_terms[i - d], column)
        for top in range(0, len(p), 4):
            height = min(4, len(p) - top)
            for t in range(tiles):
                q, column = _skip(panel, t * (d + 3)), min(first + t * _LANES, count - _LANES)
                _products(_at(p, top * d), (height, d), q, products, False)
                for row in range(top, top + height):
                    value, size = q[d] + p_terms[row, 0], q[d + 1] + p_terms[row, 1]
                    reach = q[d + 2] * p_terms[row, 2]
                    entry = _self_dual(_spread(alpha), products[row - top], reach, value, size)
                    _store(result, row * count + column, entry)
                    cancels[row] |= _any(~(entry >= 0.0))
