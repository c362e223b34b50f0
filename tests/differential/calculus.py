"""The definitions of the geometry at one point, from central differences of φ."""

from functools import cached_property
from itertools import combinations

from tests.differential.arithmetic import Arithmetic, Undefined
from tests.differential.formulas import entries


class OutOfReachError(Exception):
    """φ has no value at a point of the stencil: the edge is too near for this precision."""


class Local:
    """φ near a point. Derivatives are good to about half of the digits."""

    def __init__(self, phi, coords, point, digits):
        self._phi, self._coords, self._point = phi, coords, point
        self._arithmetic = Arithmetic(digits, smooth=True)
        self.mp = self._arithmetic.mp
        self._step = self.mp.mpf(10) ** -(digits // 4)
        self._noise = self.mp.mpf(10) ** -(digits // 3)
        self._stencils = {}
        self.alpha = self._arithmetic.real(point["alpha"])
        self.theta = [self._arithmetic.real(x) for name in coords for x in entries(point[name])]
        self._axes = [self._indicator([i]) for i in range(len(self.theta))]

    @cached_property
    def phi(self):
        return self._phi_at(self.theta)

    @cached_property
    def gradient(self):
        return list(map(self._slope, self._axes))

    @cached_property
    def regularity(self):
        return 1 - self.alpha * self._slope(tuple(self.theta))

    @cached_property
    def eta(self):
        return [x / self.regularity for x in self.gradient]

    @cached_property
    def psi(self):
        """ψ at T(θ)."""
        return self._cost(self.mp.fdot(self.theta, self.eta)) - self.phi

    @cached_property
    def metric(self):
        return self._gram(self._axes)

    def tangent_towards(self, other):
        """Dφ·(θ′ − θ), with θ′ the other point."""
        return self.mp.fdot(self.gradient, [a - b for a, b in zip(other.theta, self.theta)])

    def divergence_of(self, other):
        """L[other : self]."""
        return self._cost(self.tangent_towards(other)) - (other.phi - self.phi)

    def regularity_sign(self):
        """The sign of 1 − α Dφ·θ, or 0 if that is lost in the error."""
        return self._sign(self.regularity, abs(self.phi))

    def concavity_sign(self):
        """1 if g is positive definite, −1 if it has a negative direction, 0 if neither shows."""
        blocks = self._interchangeable_coordinates()
        # Swapping two entries of a block preserves g, so g splits over these directions.
        matrix = self._gram(list(map(self._indicator, blocks)))
        pairs = (block[:2] for block in blocks if len(block) > 1)
        pivots = [self._form(self._indicator([i], negated=[j])) for i, j in pairs]
        size = abs(self.phi) + max(abs(x) for row in matrix for x in row)
        while matrix:
            (pivot, *edge), *rest = matrix
            pivots.append(pivot)
            if self._sign(pivot, size) < 1:
                break
            matrix = [[x - row[0] * e / pivot for x, e in zip(row[1:], edge)] for row in rest]
        return self._sign(min(pivots), size)

    def _interchangeable_coordinates(self):
        if type(self._point[self._coords[0]]) is not tuple:
            return [[i] for i in range(len(self.theta))]
        vectors = [value for value in self._point.values() if type(value) is tuple]
        blocks = {}
        for index, values in enumerate(zip(*vectors)):
            blocks.setdefault(values, []).append(index)
        return list(blocks.values())

    def _sign(self, value, size):
        return 0 if abs(value) <= self._noise * (1 + size) else int(self.mp.sign(value))

    def _cost(self, pairing):
        return self.mp.log1p(self.alpha * pairing) / self.alpha if self.alpha else pairing

    def _indicator(self, indices, negated=()):
        return tuple((i in indices) - (i in negated) for i in range(len(self.theta)))

    def _gram(self, directions):
        squares = list(map(self._form, directions))
        matrix = [[square] * len(directions) for square in squares]
        for (i, u), (j, v) in combinations(enumerate(directions), 2):
            both = self._form(tuple(a + b for a, b in zip(u, v)))
            matrix[i][j] = matrix[j][i] = (both - squares[i] - squares[j]) / 2
        return matrix

    def _form(self, direction):
        """g(v, v)."""
        ahead, behind = self._stencil(direction)
        bend = (ahead - 2 * self.phi + behind) / self._step**2
        return -bend - self.alpha * self._slope(direction) ** 2

    def _slope(self, direction):
        ahead, behind = self._stencil(direction)
        return (ahead - behind) / (2 * self._step)

    def _stencil(self, direction):
        if direction not in self._stencils:
            self._stencils[direction] = [
                self._phi_at([x + step * v for x, v in zip(self.theta, direction)])
                for step in (self._step, -self._step)
            ]
        return self._stencils[direction]

    def _phi_at(self, theta):
        value = self._phi(moved(self._point, self._coords, theta), self._arithmetic)
        if type(value) is Undefined:
            raise OutOfReachError
        return self._arithmetic.real(value)


def moved(point, coords, theta):
    """The point with other coordinates, and the same parameters."""
    if type(point[coords[0]]) is tuple:
        return {**point, coords[0]: tuple(theta)}
    return {**point, **dict(zip(coords, theta, strict=True))}
