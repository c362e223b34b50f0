"""What the runtime needs of a numeric library, beyond the functions of its arrays."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

from symgeo.runtime.core.arrays import Array, Arrays

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")


class Backend(Protocol):
    """Control flow. A library that traces a computation cannot branch on values as Python does."""

    xp: Any  # The module of array functions.

    @property
    def dtype(self) -> Any:
        """The floating-point type now in use."""

    def quietly(self) -> AbstractContextManager[Any]:
        """Surrounds all arithmetic. Overflow and NaN are how points outside the domain show."""

    def on_host(self) -> AbstractContextManager[Any]:
        """The same for a fit, which is in float64 and never traced."""

    def eagerly(self) -> AbstractContextManager[Any]:
        """Surrounds loops that call code which cannot be traced."""

    def is_tracing(self, *values: Any) -> bool:
        """Whether results that are made from these values would be unknown for now."""

    def staged(self, function: Function) -> Function:
        """The function, compiled as a whole if the library can."""

    def constant(self, values: Item) -> Item:
        """The same values, with no derivative."""

    def differentiated(self, solve: Function, newton_step: Callable[..., Any]) -> Function:
        """`solve`, with the derivative of `newton_step(solution, *arguments)`."""

    def run_kernel(self, kernel: Any, parameters: Arrays, *rows: Array) -> Arrays:
        """Run a generated formula on any number of rows."""

    def in_blocks(
        self, compute: Callable[..., Iterable[Array]], *rows: Array, weight: int = 1
    ) -> Arrays:
        """`compute(*rows)`, in pieces if that is faster. It needs `weight` copies of a row."""

    def where_needed(
        self, needed: Array, compute: Callable[..., Iterable[Array]], rows: Arrays, current: Arrays
    ) -> Arrays:
        """Compute again, from `rows`, the rows of `current` that need it."""

    def iterate(self, advance: Callable[[Item], Item], state: Item) -> Item:
        """Advance until no `state.status` is RUNNING. Finished rows may be advanced too.

        The state is a named tuple of arrays, or of such tuples, with rows along the last axis.
        """

    def columns(self, rows: Array) -> Array:
        """The transpose, laid out for sums over the first axis."""

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Map in order, on threads if they help."""


def staged(function: Function) -> Function:
    """Let the back end compile a function as a whole. Its first argument is a `Side`."""

    @wraps(function)
    def run(side: Any, *arguments: Any) -> Any:
        return side.backend.staged(function)(side, *arguments)

    return cast(Function, run)
