"""The JAX back end. The precision is the one that the caller has set."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from symgeo.runtime.core.arrays import Array, Arrays
from symgeo.runtime.core.backend import Function, Item
from symgeo.runtime.core.results import RUNNING
from symgeo.runtime.core.side import Side
from symgeo.runtime.solvers.implicit import ImplicitSide


class JaxBackend:
    xp = jnp

    @property
    def dtype(self) -> Any:
        return jnp.result_type(float)

    def quietly(self) -> Any:
        return _at_full_precision()

    @contextlib.contextmanager
    def on_host(self) -> Iterator[None]:
        with jax.enable_x64(True), self.quietly():
            yield

    def eagerly(self) -> Any:
        return jax.disable_jit()

    def is_tracing(self, *values: Any) -> bool:
        return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))

    def staged(self, function: Any) -> Any:
        return _jitted(function)

    def constant(self, values: Item) -> Item:
        return jax.lax.stop_gradient(values)

    def differentiated(self, solve: Function, newton_step: Callable[..., Any]) -> Function:
        return _with_implicit_derivative(solve, newton_step)

    def run_kernel(self, kernel: Any, parameters: Arrays, *rows: Array) -> Arrays:
        return tuple(result.T for result in kernel(*(jnp.asarray(x).T for x in rows), parameters))

    def in_blocks(self, compute: Callable[..., Any], *rows: Array, weight: int = 1) -> Arrays:
        return tuple(compute(*rows))

    def where_needed(self, needed: Array, compute: Any, rows: Arrays, current: Arrays) -> Arrays:
        def choose(new: Array, old: Array) -> Array:
            return jnp.where(needed.reshape(-1, *[1] * (old.ndim - 1)), new, old).astype(old.dtype)

        def recompute() -> Arrays:
            # An overflow in a row that is not needed must not reach that row's gradient.
            shielded = (choose(array, jax.lax.stop_gradient(array)) for array in rows)
            return tuple(map(choose, compute(*shielded), current))

        return jax.lax.cond(jnp.any(needed), recompute, lambda: tuple(current))

    def iterate(self, advance: Callable[[Any], Any], state: Any) -> Any:
        def as_floats(arrays: Any) -> Any:
            return jax.tree.map(lambda array: jnp.asarray(array, dtype=self.dtype), arrays)

        return jax.lax.while_loop(
            lambda now: jnp.any(now.status == RUNNING),
            lambda now: as_floats(advance(now)),
            as_floats(state),
        )

    def columns(self, rows: Array) -> Array:
        return rows.T

    def each(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return list(map(function, items))


@contextlib.contextmanager
def _at_full_precision() -> Iterator[None]:
    """By default, GPUs and TPUs round the factors of a float32 product to 11 bits or fewer.

    No tolerance here allows for that. The setting holds for this thread, until the block ends.
    """
    with jax.default_matmul_precision("highest"), np.errstate(all="ignore"):
        yield


_jitted = cache(jax.jit)


@cache
def _with_implicit_derivative(solve: Callable[..., Any], newton_step: Callable[..., Any]) -> Any:
    """Differentiate by the implicit function theorem, and not through the iterations."""
    solution = jax.custom_jvp(solve)

    @solution.defjvp
    def with_tangent(arguments: Any, tangents: Any) -> tuple[Any, Any]:
        with (
            _at_full_precision()
        ):  # JAX may trace this rule after the public function has returned.
            found = solution(*arguments)
            _, change = jax.jvp(lambda *moved: newton_step(found, *moved), arguments, tangents)
        return found, change

    return jax.jit(solution)


def _register_side(kind: Any) -> None:
    """Let a side pass through JAX's transformations, with α and the parameters as its arrays."""
    jax.tree_util.register_pytree_node(
        kind,
        lambda side: ((side.alpha, side.parameters), (side.formulas, side.is_dual, side.size)),
        lambda fixed, settings: kind(*fixed, settings),
    )


_register_side(Side)
_register_side(ImplicitSide)
