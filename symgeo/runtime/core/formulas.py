"""The record of one geometry's generated formulas. Fields are always given by name.

`Kernels` has the formulas of φ on θ, or of ψ on η. Each takes columns, and the parameters.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from symgeo.runtime.core.backend import Backend


class Kernels(NamedTuple):
    side: Callable[..., Any]  # The class that runs them.
    domain: str
    domain_shape: str = "other"
    inside: Any = None
    value: Any = None
    extended: Any = None
    map: Any = None
    divergence: Any = None
    close_divergence: Any = None
    in_decimals: Callable[..., Any] | None = None
    local: Any = None
    barrier: Any = None
    connection: Any = None
    connection_is_lowered: bool = False
    guess: Any = None
    corner: Any = None
    fused_loops: Any = None  # Makes the `FusedLoops` of a side, on a back end that has them.


class Formulas(NamedTuple):
    backend: Backend
    settings: Callable[..., Any]  # From d and the keyword arguments to α and the parameters.
    dimension: int | None
    alpha_sign: int
    primal: Kernels
    dual: Kernels
