"""Derivatives of solutions, by the implicit function theorem and not through the iterations."""

from collections.abc import Callable
from typing import Any

import jax

from .implicit import _ImplicitSide
from .inversion import _inversion_step, _preimage, _quick_preimage
from .jax_backend import _quietly
from .newton import _Found
from .projection import _flat_step, _nearest_on_flat, _working_frame
from .results import Array
from .sides import _Side, _side


def _implicitly(solve: Callable[..., _Found], refine: Callable[..., _Found]) -> Any:
    """At a minimum the metric is the Hessian, so one Newton step has the solution's derivative."""
    solution = jax.custom_jvp(solve)

    @solution.defjvp
    def derivative(arguments: Any, tangents: Any) -> tuple[_Found, _Found]:
        with _quietly():  # JAX may trace this rule after the public function has returned.
            found = solution(*arguments)
            fixed = jax.tree.map(jax.numpy.zeros_like, found)
            change = jax.jvp(
                lambda *moved: refine(found.coordinates, fixed, *moved), arguments, tangents
            )
        return found, change[1]

    return jax.jit(solution)


def _refine_on_flat(
    u: Array, fixed: _Found, side: _Side, targets: Array, frame: Array, _: Any
) -> _Found:
    origin, basis = frame[0], frame[1:]
    trial = _flat_step(side.alpha, side.local, origin, basis, u.T, targets.T)
    u = u + trial.step.T
    return fixed._replace(coordinates=u, points=origin + u @ basis, value=trial.value)


def _refine_inverse(point: Array, fixed: _Found, side: _Side, targets: Array) -> _Found:
    trial = _inversion_step(side.alpha, side.local, point.T, targets.T)
    point = point + trial.step.T
    return fixed._replace(coordinates=point, points=point, value=trial.value)


def _constant(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*jax.lax.stop_gradient(arguments))


_working_frame = _constant(_working_frame)
_nearest_on_flat = _implicitly(_nearest_on_flat, _refine_on_flat)
_preimage = _implicitly(_preimage, _refine_inverse)
_quick_preimage = _implicitly(_quick_preimage, _refine_inverse)

for _kind in (_Side, _ImplicitSide):
    jax.tree_util.register_pytree_node(
        _kind,
        lambda side: ((side.parameters, side.alpha), (side.name, side.size)),
        lambda static, values: _side(*static, *values),
    )
