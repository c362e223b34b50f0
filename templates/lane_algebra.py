"""The linear algebra of one Newton step, on lanes. A tile is a row of lane values."""

from typing import Any, NamedTuple

from .lanes import _skip, _spread, _tiles
from .newton import _pivot, _stride
from .parallel import _portable
from .primitives import _absolute, _maximum
from .results import Array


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
    moved: Any  # k: the coordinates on trial
    fresh: Any  # k: the step from those
    pull: Any  # k: basis·target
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
        _skip(current, 2 * k),
        _skip(current, 3 * k),
        _skip(current, 4 * k),
        _skip(current, 5 * k),
    )


def _room(d: int, k: int, m: int, slots: int) -> int:
    """The lane values that `_divide` lays out, and enough more for a step."""
    return (5 + m + slots) * d + 5 * k + 4 * (m + 2) * (m + 2)


@_portable
def _dot(tile: Any, matrix: Array, row: int) -> Any:
    even = odd = _spread(0.0)
    last = matrix.shape[1] - 1
    for i in range(0, last, 2):
        even += tile[i] * matrix[row, i]
        odd += tile[i + 1] * matrix[row, i + 1]
    return even + odd if last & 1 else even + odd + tile[last] * matrix[row, last]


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
def _step_on_flat(space: _Space, frame: Array, pairs: Array, m: int, scale: Any) -> tuple[Any, ...]:
    """Fill `fresh`; return the decrement, the stride and Dφ·step. `scale` is 1/Π."""
    k, d = frame.shape[0] - 1, frame.shape[1]
    slope, across = space.rest, _skip(space.rest, k)
    pushed, form = _skip(across, k * m), _skip(across, k * m + m)
    for a in range(k):
        for c in range(m):
            across[a * m + c] = _dot(_skip(space.factors, c * d), frame, a + 1)
        slope[a] = _inner(space.weights, _skip(across, a * m), m)
        space.fresh[a] = slope[a] - space.pull[a] * scale
    pair = 0
    for a in range(k):
        for c in range(m):
            pushed[c] = _inner(_skip(space.core, c * m), _skip(across, a * m), m)
        for b in range(a, k):
            form[a * k + b] = _dot(space.diagonal, pairs, pair) + _inner(
                pushed, _skip(across, b * m), m
            )
            pair += 1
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
