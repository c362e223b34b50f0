"""The linear algebra of one Newton step, on lanes."""

from typing import Any, NamedTuple

from symgeo.runtime.backends.on_numba.lanes import LANES, spread
from symgeo.runtime.backends.on_numba.machine_code import inlined
from symgeo.runtime.backends.on_numba.memory import as_tile, cells, skip
from symgeo.runtime.core.arrays import Array, maximum
from symgeo.runtime.core.linear import positive_pivot
from symgeo.runtime.solvers.newton import step_size

OVERRUN = 3  # `multiply` works in fours, and so may write this many lane values past its result.
_CACHED_COLUMNS = 128  # So many lane values stay in the nearest cache.


class LaneLayout(NamedTuple):
    """What the searches need to know of a potential's `local` formula."""

    dimension: int  # Loops over a known number of coordinates are unrolled. It is 0 for any number.
    rank: int  # The number m of the metric's factors.
    scratch: int  # It works in this many times d lane values.


class FlatTables(NamedTuple):
    frame: Array  # (k + 1, d): the origin and the basis
    columns: Array  # (d, k + 1): its transpose
    pairs: Array  # the products of two rows a <= b of the basis


class Workspace(NamedTuple):
    """Working memory, for d coordinates, k unknowns and a metric of rank m."""

    target: Any  # d
    point: Any  # d
    diagonal: Any  # d
    factors: Any  # m·d
    weights: Any  # m
    core: Any  # m·m
    scratch: Any  # For the potential's formula.
    current: Any  # k: the last coordinates accepted
    step: Any  # k: the step from them
    moved: Any  # k: the coordinates on trial, after a 1
    fresh: Any  # k: the step from those
    pull: Any  # k: basis·target, after origin·target
    rest: Any  # What is left, for the linear algebra of one step.


@inlined
def divide_memory(work: Array, d: int, k: int, layout: LaneLayout) -> Workspace:
    target, m, slots = as_tile(work), layout.rank, layout.scratch
    weights = skip(target, (3 + m) * d)
    current = skip(weights, m + m * m + slots * d)
    return Workspace(
        target,
        skip(target, d),
        skip(target, 2 * d),
        skip(target, 3 * d),
        weights,
        skip(weights, m),
        skip(weights, m + m * m),
        current,
        skip(current, k),
        skip(current, 2 * k + 1),
        skip(current, 3 * k + 1),
        skip(current, 4 * k + 2),
        skip(current, 5 * k + 2),
    )


def room_for_search(d: int, k: int, layout: LaneLayout, on_flat: bool) -> int:
    """The lane values that `divide_memory` lays out, and enough more for a step."""
    m, slots = layout.rank, layout.scratch
    # These bound a `FlatSystem` or the sums of a sweep; and Woodbury's four m·m matrices.
    step = 2 * (k + m + 2) ** 2 + 2 * LANES if on_flat else d + 4 * (m + 1) ** 2
    return (3 + m + slots) * d + m + m * m + 5 * k + 2 + step


@inlined
def multiply(matrix: Any, shape: tuple[int, int], tile: Any, result: Any, adding: bool) -> None:
    """Set `result` to matrix·tile, or add that. Four sums at a time keep the multipliers busy."""
    height, width = shape
    for first in range(0, width, _CACHED_COLUMNS):
        for a in range(0, height, 4):
            w = x = y = z = spread(0.0)
            if adding or first:
                w, x, y, z = result[a], result[a + 1], result[a + 2], result[a + 3]
            b, c, e = min(a + 1, height - 1), min(a + 2, height - 1), min(a + 3, height - 1)
            for i in range(first, min(first + _CACHED_COLUMNS, width)):
                entry = tile[i]
                w += entry * matrix[a * width + i]
                x += entry * matrix[b * width + i]
                y += entry * matrix[c * width + i]
                z += entry * matrix[e * width + i]
            result[a], result[a + 1], result[a + 2], result[a + 3] = w, x, y, z


@inlined
def dot_tiles(first: Any, second: Any, count: int) -> Any:
    total = spread(0.0)
    for i in range(count):
        total += first[i] * second[i]
    return total


@inlined
def _solve_lanes(form: Any, right: Any, k: int) -> None:
    """Solve in place. The upper triangle of `form` is read, and k more values after it are used."""
    diagonal = skip(form, k * k)
    for a in range(k):
        diagonal[a] = form[a * k + a]
    for a in range(k):
        inverse = 1.0 / positive_pivot(form[a * k + a], diagonal[a])
        for b in range(a + 1, k):
            ratio = form[a * k + b] * inverse
            for c in range(b, k):
                form[b * k + c] -= ratio * form[a * k + c]
            right[b] -= ratio * right[a]
            form[b * k + a] = ratio
        right[a] *= inverse
    for a in range(k - 1, 0, -1):
        for b in range(a):
            right[b] -= form[a * k + b] * right[a]


class FlatSystem(NamedTuple):
    """The Newton system on a flat with basis B, as it lies in `Workspace.rest`."""

    slope: Any  # k: B Dφ
    across: Any  # m·k: B times each of the metric's factors
    packed: Any  # k(k + 1)/2: the upper triangle of B D Bᵀ, with D the metric's diagonal part
    form: Any  # k·k: B g Bᵀ. Once it is solved, its diagonal holds the pivots,
    first_diagonal: Any  # k: and this holds the diagonal as it was.


@inlined
def flat_system(space: Workspace, k: int, m: int) -> FlatSystem:
    packed = skip(space.rest, k + k * m)
    form = skip(packed, k * (k + 1) // 2)
    return FlatSystem(space.rest, skip(space.rest, k), packed, form, skip(form, k * k))


@inlined
def step_on_flat_lanes(
    space: Workspace, flat: FlatTables, d: int, m: int, scale: Any
) -> tuple[Any, ...]:
    """As `solvers.flat.step_on_flat`, with `scale` for 1/Π.

    It fills `fresh` with the step, and returns the decrement, the step's size and Dφ·step.
    """
    k = len(flat.frame) - 1
    slope, across, packed, form, first_diagonal = flat_system(space, k, m)
    for c in range(m):
        factor = skip(space.factors, c * d)
        multiply(cells(flat.frame, d), (k, d), factor, skip(across, c * k), False)
    multiply(cells(flat.pairs, 0), (len(flat.pairs), d), space.diagonal, packed, False)
    pair = 0
    for a in range(k):  # Row a of form = B D Bᵀ + acrossᵀ·core·across, and of the gradient.
        for b in range(a, k):
            form[a * k + b] = packed[pair]
            pair += 1
        total = spread(0.0)
        for c in range(m):
            total += space.weights[c] * across[c * k + a]
            through_core = spread(0.0)
            for e in range(m):
                through_core += space.core[c * m + e] * across[e * k + a]
            for b in range(a, k):
                form[a * k + b] += through_core * across[c * k + b]
        slope[a], space.fresh[a] = total, total - space.pull[a] * scale
    _solve_lanes(form, space.fresh, k)
    decrement = size = rise = spread(0.0)
    for a in range(k):
        decrement += (slope[a] - space.pull[a] * scale) * space.fresh[a]
        rise += slope[a] * space.fresh[a]
        size = maximum(size, step_size(space.fresh[a], slope[a], first_diagonal[a]))
    return decrement, size, rise


@inlined
def step_in_space_lanes(space: Workspace, d: int, m: int, scale: Any) -> tuple[Any, ...]:
    """The same over all the coordinates, as `Local.solve` does it.

    With F the factors, C the core, r the descent and G = F D⁻¹Fᵀ, Woodbury's identity gives the
    step D⁻¹(r − Fᵀx), where (G + G C G)x = G C F D⁻¹r. Here `seen` is F D⁻¹r, and `mixed` is G C.
    """
    slope, softness = space.pull, space.rest
    seen, gram = skip(softness, d), skip(softness, d + m)
    mixed, right = skip(gram, m * m), skip(gram, 2 * m * m)
    form = skip(right, m)
    for a in range(m + m * m):
        seen[a] = spread(0.0)
    for i in range(d):
        total = spread(0.0)
        for a in range(m):
            total += space.weights[a] * space.factors[a * d + i]
        slope[i], softness[i] = total, 1.0 / space.diagonal[i]
        space.fresh[i] = total - space.target[i] * scale
        for a in range(m):
            direction = space.factors[a * d + i] * softness[i]
            seen[a] += direction * space.fresh[i]
            for b in range(m):
                gram[a * m + b] += direction * space.factors[b * d + i]
    for a in range(m):
        for b in range(m):
            mixed[a * m + b] = dot_tiles(skip(gram, a * m), skip(space.core, b * m), m)
        right[a] = dot_tiles(skip(mixed, a * m), seen, m)
        for b in range(a, m):
            form[a * m + b] = gram[a * m + b] + dot_tiles(skip(mixed, a * m), skip(gram, b * m), m)
    _solve_lanes(form, right, m)
    decrement = size = rise = spread(0.0)
    for i in range(d):
        descent = total = space.fresh[i]
        for a in range(m):
            total -= right[a] * space.factors[a * d + i]
        space.fresh[i] = step = total * softness[i]
        decrement += descent * step
        rise += slope[i] * step
        size = maximum(size, step_size(step, slope[i], space.diagonal[i]))
    return abs(decrement), size, rise
