"""What module.py.jinja defines for the fragments. SIDE stands for `primal` or `dual`."""

from collections.abc import Callable
from typing import Any

_CEILING: tuple[int, str] | None
_DIMENSION: int | None
_ALPHA_SIGN: int
_PARAMETERS: dict[str, tuple[bool, Any]]
_REQUIREMENTS: str
_CONDITIONS: dict[str, str]
_SHAPES: dict[str, str]
_KERNELS: dict[str, dict[str, Callable[..., Any]]]
_IN_DECIMALS: dict[str, Callable[..., Any]]
_ENTRYWISE: set[tuple[str, str]]
_RAISES_CONNECTION: dict[str, bool]
_COMPILED: dict[tuple[str, str], tuple[Callable[..., Any], str, int]]
_WIDTH: int
_RANK: dict[str, int]
_SIDE_RANK: int
_SIDE_SCRATCH: int

def _settings(sizes: Any, parameters: Any) -> tuple[Any, Any]: ...
def _SIDE_local_lanes(*tiles: Any) -> tuple[Any, Any]: ...

_ClosedSide: Any
