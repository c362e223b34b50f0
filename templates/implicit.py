"""A side with no formula: its map is the other side's, inverted numerically."""

from typing import Any

from .inversion import _preimage, _quick_preimage
from .local import _combine, _Local, _pull_back, _push_forward, _straight
from .newton import _limits
from .numpy_backend import _remembered, xp
from .results import _BOUNDARY, _CONVERGED, _NAN, Array
from .sides import _Side
from .special import _epsilon, _pairing


class _ImplicitSide(_Side):
    def kernel(self, name: str, *columns: Array) -> Any:
        """Compute what the generated formula of this name would."""
        if name == "divergence":  # There is no quicker formula than that for close points.
            return (xp.full(columns[0].shape[1], _NAN),)
        if name == "close_divergence":
            return self._divergence(*columns)
        found = _preimage(self.other, columns[0].T)
        inside = found.status == _CONVERGED
        # On the boundary the infimum is approached, though no point attains it.
        approached = (found.status == _BOUNDARY) & (
            found.decrement <= _limits().small * (1 + found.magnitude)
        )
        return {
            "inside": (inside,),
            "value": (found.value, inside),
            "map": (found.points.T, inside),
            "extended": (found.value, found.magnitude, xp.where(inside, 1.0, approached - 1.0)),
        }[name]

    def local(self, points: Array, name: str = "local") -> _Local:
        """With E = I − α Dφ θᵀ: Dψ = θ/Π and the metric is Eᵀg⁻¹E/Π². ψ is its own barrier."""
        found = _quick_preimage(self.other, points.T)
        theta, alpha = found.points.T, self.alpha
        near = self.other.local(theta)
        scale = 1.0 / (1.0 + alpha * (theta * points).sum(axis=0))
        directions = near.factors / near.diagonal
        amounts = near.through_core(near.weights)  # g⁻¹Dφ = amounts·directions
        length = (_combine(amounts, directions) * near.gradient).sum(axis=0)
        inner = xp.stack([-near.through_core(column) for column in near.core])
        edge = xp.concatenate([-alpha * amounts, alpha**2 * length[None]])
        core = xp.concatenate([xp.concatenate([inner, edge[:-1, None]], axis=1), edge[None]])
        return _Local(
            xp.where(found.status == _CONVERGED, found.value, _NAN),
            found.magnitude,
            scale**2 / near.diagonal,
            xp.concatenate([directions, theta[None]]) * scale,
            xp.concatenate([0.0 * amounts, xp.ones((1, len(scale)))]),
            core,
        )

    @_remembered
    def anchor(self) -> Array:
        """The image of the other side's anchor."""
        return self.other.kernel("map", self.other.anchor[:, None])[0][:, 0]

    def connection(self, points: Array, u: Array, v: Array) -> Array:
        """The two connections differ by a tensor, which is known on the other side."""
        other, alpha = self.other, self.alpha
        theta = self.kernel("map", points)[0]
        near = other.local(theta)
        a, b = (_pull_back(alpha, near, theta, points, step) for step in (u, v))
        gap = _straight(alpha, near.gradient, a, b) - other.connection(theta, a, b)
        gradient = theta / (1.0 + alpha * (theta * points).sum(axis=0))
        return _straight(alpha, gradient, u, v) + _push_forward(alpha, near, theta, points, gap)

    def _divergence(self, p: Array, q: Array) -> tuple[Array, Array]:
        """L_ψ[p : q] = L_φ[T⁻¹q : T⁻¹p], or one Gauss node where the two agree to rounding."""
        first, second = (_preimage(self.other, point.T) for point in (p, q))
        value, magnitude = self.other.kernel("close_divergence", second.points.T, first.points.T)
        gap = p - q
        node = self.local(q + gap / 3.0)
        rise = -self.alpha * (node.gradient * gap).sum(axis=0) * (2.0 / 3.0)
        close = _pairing(self.alpha, 0.5 * xp.exp(rise) * (gap * node.lower(gap)).sum(axis=0))
        is_close = xp.abs(close - value) <= _epsilon() * 1e3 * xp.sqrt(
            close * (1.0 + first.magnitude)
        )
        inside = (first.status == _CONVERGED) & (second.status == _CONVERGED)
        return xp.where(inside, xp.where(is_close, close, value), _NAN), magnitude
