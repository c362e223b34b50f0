"""The linear algebra of one Newton step, on lanes."""

from typing import Any, NamedTuple

from .lane_memory import _at, _skip, _tiles
from .lanes import _LANES, _spread
from .newton import _pivot, _stride
from .parallel import _portable
from .primitives import _absolute, _maximum
from .results import Array


class _Flat(NamedTuple):
    frame: Array  # (k + 1, d): the origin and the basis
    columns: Array  # (d, k + 1): its transpose
    pairs: Array  # the products of two rows a <= b of the basis


class _Space(NamedTuple):
    """Working memory, for d coordinates, k unknowns and a metric of rank m."""

    target: Any  # d
    point: Any  # d
    diagonal: Any  # d
    factors: Any  # m·d
    weights: Any  # m
    core: Any  # m·m
    scratch: Any
    current: Any  # k: the last coordinates accepted
    step: Any  # k: the step from them
    moved: Any  # k: the coordinates on trial, after a 1
    fresh: Any  # k: the step from those
    pull: Any  # k: basis·target, after origin·target
    rest: Any


@_portable
def _divide(work: Array, d: int, k: int, m: int, slots: int) -> _Space:
    target = _tiles(work)
    weights = _skip(target, (3 + m) * d)
    current = _skip(weights, m + m * m + slots * d)
    return _Space(
        target,
        _skip(target, d),
        _skip(target, 2 * d),
        _skip(target, 3 * d),
        weights,
        _skip(weights, m),
        _skip(weights, m + m * m),
        current,
        _skip(current, k),
        _skip(current, 2 * k + 1),
        _skip(current, 3 * k + 1),
        _skip(current, 4 * k + 2),
        _skip(current, 5 * k + 2),
    )


def _room(d: int, k: int, m: int, slots: int, on_flat: bool) -> int:
    """The lane values that `_divide` lays out, and enough more for a step."""
    step = 2 * (k + m + 2) ** 2 + 2 * _LANES if on_flat else d + 4 * (m + 1) ** 2
    return (3 + m + slots) * d + m + m * m + 5 * k + 2 + step


@_portable
def _products(matrix: Any, shape: tuple[int, int], tile: Any, result: Any, adding: bool) -> None:
    """Set `result` to matrix·tile, or add that. Up to 3 lane values after it are overwritten.

    Four sums at a time keep the multipliers busy, and 128 columns stay in the nearest cache.
    """
    height, width = shape
    for first in range(0, width, 128):
        for a in range(0, height, 4):
            w = x = y = z = _spread(0.0)
            if adding or first:
                w, x, y, z = result[a], result[a + 1], result[a + 2], result[a + 3]
            b, c, e = min(a + 1, height - 1), min(a + 2, height - 1), min(a + 3, height - 1)
            for i in range(first, min(first + 128, width)):
                entry = tile[i]
                w += entry * matrix[a * width + i]
                x += entry * matrix[b * width + i]
                y += entry * matrix[c * width + i]
                z += entry * matrix[e * width + i]
            result[a], result[a + 1], result[a + 2], result[a + 3] = w, x, y, z


@_portable
def _inner(first: Any, second: Any, count: int) -> Any:
    total = _spread(0.0)
    for i in range(count):
        total += first[i] * second[i]
    return total


@_portable
def _solve_lanes(form: Any, right: Any, k: int) -> None:
    """Solve in place. The upper triangle of `form` is read, and k more values after it are used."""
    diagonal = _skip(form, k * k)
    for a in range(k):
        diagonal[a] = form[a * k + a]
    for a in range(k):
        inverse = 1.0 / _pivot(form[a * k + a], diagonal[a])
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


@_portable
def _step_on_flat(space: _Space, flat: _Flat, d: int, m: int, scale: Any) -> tuple[Any, ...]:
    """Fill `fresh`; return the decrement, the stride and Dφ·step. `scale` is 1/Π."""
    k = len(flat.frame) - 1
    slope, across = space.rest, _skip(space.rest, k)
    packed = _skip(across, k * m)
    form = _skip(packed, len(flat.pairs))
    for c in range(m):
        factor = _skip(space.factors, c * d)
        _products(_at(flat.frame, d), (k, d), factor, _skip(across, c * k), False)
    _products(_at(flat.pairs, 0), (len(flat.pairs), d), space.diagonal, packed, False)
    pair = 0
    for a in range(k):
        for b in range(a, k):
            form[a * k + b] = packed[pair]
            pair += 1
        total = _spread(0.0)
        for c in range(m):
            total += space.weights[c] * across[c * k + a]
            pushed = _spread(0.0)
            for e in range(m):
                pushed += space.core[c * m + e] * across[e * k + a]
            for b in range(a, k):
                form[a * k + b] += pushed * across[c * k + b]
        slope[a], space.fresh[a] = total, total - space.pull[a] * scale
    _solve_lanes(form, space.fresh, k)
    decrement = stride = rise = _spread(0.0)
    for a in range(k):
        decrement += (slope[a] - space.pull[a] * scale) * space.fresh[a]
        rise += slope[a] * space.fresh[a]
        stride = _maximum(stride, _stride(space.fresh[a], slope[a], form[k * k + a]))
    return decrement, stride, rise


@_portable
def _step_in_space(space: _Space, d: int, m: int, scale: Any) -> tuple[Any, ...]:
    """The same over all the coordinates, by Woodbury's identity."""
    slope, softness = space.pull, space.rest
    seen, gram = _skip(softness, d), _skip(softness, d + m)
    mixed, right = _skip(gram, m * m), _skip(gram, 2 * m * m)
    form = _skip(right, m)
    for a in range(m + m * m):
        seen[a] = _spread(0.0)
    for i in range(d):
        total = _spread(0.0)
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
            mixed[a * m + b] = _inner(_skip(gram, a * m), _skip(space.core, b * m), m)
        right[a] = _inner(_skip(mixed, a * m), seen, m)
        for b in range(a, m):
            form[a * m + b] = gram[a * m + b] + _inner(_skip(mixed, a * m), _skip(gram, b * m), m)
    _solve_lanes(form, right, m)
    decrement = stride = rise = _spread(0.0)
    for i in range(d):
        descent = total = space.fresh[i]
        for a in range(m):
            total -= right[a] * space.factors[a * d + i]
        space.fresh[i] = step = total * softness[i]
        decrement += descent * step
        rise += slope[i] * step
        stride = _maximum(stride, _stride(step, slope[i], space.diagonal[i]))
    return _absolute(decrement), stride, rise
