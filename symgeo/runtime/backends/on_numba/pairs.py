"""The compiled divergence of all pairs, with lanes across the second points."""

from symgeo.runtime.backends.on_numba.algebra import multiply
from symgeo.runtime.backends.on_numba.lanes import LANES, any_lane
from symgeo.runtime.backends.on_numba.machine_code import entry_point
from symgeo.runtime.backends.on_numba.memory import as_tile, cells, load, skip, store
from symgeo.runtime.backends.on_numba.shared import pairing_on_lanes
from symgeo.runtime.core.arrays import Array
from symgeo.runtime.core.special import self_dual_form

_PANEL = 32  # Tiles of Q that stay in the cache while every P goes by.


def room_for_pairs(size: int) -> int:
    """The lane values that it works in: four products, and a panel of η with three terms each."""
    return 4 + _PANEL * (size + 3)


@entry_point
def all_pairs_on_lanes(
    alpha: float,
    p: Array,
    p_terms: Array,
    eta: Array,
    q_terms: Array,
    result: Array,
    cancels: Array,
    work: Array,
) -> None:
    (d, count), products = eta.shape, as_tile(work)
    panel = skip(products, 4)
    for first in range(0, count, _PANEL * LANES):
        tiles = min(_PANEL, (count - first + LANES - 1) // LANES)
        for t in range(tiles):
            column = min(first + t * LANES, count - LANES)
            for i in range(d + 3):
                panel[t * (d + 3) + i] = load(eta[i] if i < d else q_terms[i - d], column)
        for top in range(0, len(p), 4):
            height = min(4, len(p) - top)
            for t in range(tiles):
                q, column = skip(panel, t * (d + 3)), min(first + t * LANES, count - LANES)
                multiply(cells(p, top * d), (height, d), q, products, False)
                for row in range(top, top + height):
                    value, size = q[d] + p_terms[row, 0], q[d + 1] + p_terms[row, 1]
                    reach = q[d + 2] * p_terms[row, 2]
                    product = products[row - top]
                    cost, pairing = pairing_on_lanes(alpha, product), 1.0 + alpha * product
                    entry = self_dual_form(cost, pairing, reach, value, size)
                    store(result, row * count + column, entry)
                    cancels[row] |= any_lane(~(entry >= 0.0))
