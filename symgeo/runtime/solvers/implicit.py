"""A side with no formula: its map is the other side's, inverted numerically."""

from functools import partial

from symgeo.runtime.core.arrays import NAN, Array, Arrays, epsilon, where
from symgeo.runtime.core.linear import combine
from symgeo.runtime.core.local import Local, pull_back, push_forward, straight_connection
from symgeo.runtime.core.results import BOUNDARY, CONVERGED
from symgeo.runtime.core.side import Extended, Side
from symgeo.runtime.solvers.inversion import preimage
from symgeo.runtime.solvers.newton import Found, default_tolerances

_PREIMAGE_ROUNDINGS = 1e3  # The error of an inversion, in the metric.


class ImplicitSide(Side):
    """Its `Kernels` are empty."""

    def inside(self, rows: Array) -> Array:
        return self._preimage(rows).status == CONVERGED

    def value(self, rows: Array) -> Arrays:
        found = self._preimage(rows)
        return found.value, found.status == CONVERGED

    def extended(self, rows: Array) -> Extended:
        found, invisible = self._preimage(rows), default_tolerances(self).invisible
        # On the boundary the infimum is approached, though no point attains it.
        approached = (found.status == BOUNDARY) & (
            found.decrement <= invisible * (1 + found.magnitude)
        )
        return Extended(
            found.value, found.magnitude, where(found.status == CONVERGED, 1.0, approached - 1.0)
        )

    def map(self, rows: Array) -> Arrays:
        found = self._preimage(rows)
        return found.points, found.status == CONVERGED

    def divergence(self, p: Array, q: Array) -> Array:
        """There is no quicker formula than that for close points."""
        return self.xp.full(len(p), NAN)

    def close_divergence(self, p: Array, q: Array) -> Arrays:
        return self.backend.in_blocks(self._from_preimages, p, q)

    def barrier(self, columns: Array) -> Local:
        """ψ is its own barrier."""
        return self.local(columns)

    def _preimage(self, rows: Array) -> Found:
        return Found(*self.backend.in_blocks(partial(preimage, self.other), rows))

    def local(self, columns: Array) -> Local:
        """With E = I − α Dφ θᵀ: Dψ = θ/Π and the metric is Eᵀg⁻¹E/Π²."""
        xp, found = self.xp, preimage(self.other, columns.T, of_trial_points=True)
        theta, alpha = found.points.T, self.alpha
        near = self.other.local(theta)
        scale = 1.0 / (1.0 + alpha * (theta * columns).sum(axis=0))
        directions = near.factors / near.diagonal
        amounts = near.through_core(near.weights)  # g⁻¹Dφ = amounts·directions
        length = (combine(amounts, directions) * near.gradient).sum(axis=0)
        inner = xp.stack([-near.through_core(column) for column in near.core])
        edge = xp.concatenate([-alpha * amounts, alpha**2 * length[None]])
        core = xp.concatenate([xp.concatenate([inner, edge[:-1, None]], axis=1), edge[None]])
        return Local(
            xp.where(found.status == CONVERGED, found.value, NAN),
            found.magnitude,
            scale**2 / near.diagonal,
            xp.concatenate([directions, theta[None]]) * scale,
            xp.concatenate([0.0 * amounts, xp.ones((1, len(scale)))]),
            core,
        )

    def _find_anchor(self) -> Array:
        """The image of the other side's anchor."""
        return self.other.image(self.other.anchor[None])[0]

    def connection(self, columns: Array, u: Array, v: Array) -> Array:
        """The two connections differ by a tensor, which is known on the other side."""
        other, alpha = self.other, self.alpha
        theta = self.image(columns.T).T
        near = other.local(theta)
        a, b = (pull_back(alpha, near, theta, columns, step) for step in (u, v))
        gap = straight_connection(alpha, near.gradient, a, b) - other.connection(theta, a, b)
        gradient = theta / (1.0 + alpha * (theta * columns).sum(axis=0))
        return straight_connection(alpha, gradient, u, v) + push_forward(
            alpha, near, theta, columns, gap
        )

    def _from_preimages(self, p: Array, q: Array) -> Arrays:
        """L_ψ[p : q] = L_φ[T⁻¹q : T⁻¹p], or one Gauss node where the two agree to rounding."""
        xp, first, second = self.xp, preimage(self.other, p), preimage(self.other, q)
        value, magnitude = self.other.close_divergence(second.points, first.points)
        gap = (p - q).T
        node = self.local(q.T + gap / 3.0)
        rise = -self.alpha * (node.gradient * gap).sum(axis=0) * (2.0 / 3.0)
        close = self.pairing(0.5 * xp.exp(rise) * (gap * node.lower(gap)).sum(axis=0))
        rounding = _PREIMAGE_ROUNDINGS * epsilon(value) * xp.sqrt(close * (1.0 + first.magnitude))
        inside = (first.status == CONVERGED) & (second.status == CONVERGED)
        return where(inside, where(abs(close - value) <= rounding, close, value), NAN), magnitude
