"""What differs in the text of the formulas from one back end to another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from symgeo.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the templates inside the package; a checkout holds them beside it.
TEMPLATES = next(p for p in (_PACKAGE / "_templates", _PACKAGE.parent / "templates") if p.is_dir())

BackendName = Literal["numpy", "numba", "jax"]
BackendChoice = Literal["auto", BackendName]

# What the text of formulas may name, by the module of the runtime that defines it.
_FOR_ARRAYS = {
    "core.arrays": "INF NAN Array Arrays like stack",
    "core.formulas": "Formulas Kernels",
    "core.many_digits": "decimal_log with_decimals",
    "core.parameters": "admitted require_shorter take_parameter",
    "core.side": "Side",
    "core.special": "either_remainder exp_remainder if_certain log_or_zero log_remainder loggamma "
    "polygamma remainder_size snap steadier",
    "solvers.implicit": "ImplicitSide",
}
_FOR_NUMPY = {**_FOR_ARRAYS, "backends.on_numpy": "NumpyBackend erf_of_array erfc_of_array every"}
_FOR_NUMBA = {
    **_FOR_NUMPY,
    "core.arrays": _FOR_ARRAYS["core.arrays"] + " log log1p maximum minimum power where",
    "backends.on_numba": "compiler_lock shared",
    "backends.on_numba.algebra": "LaneLayout Workspace",
    "backends.on_numba.transcendental": "acos asin atan cos erf erfc exp expm1 sin tan",
    "backends.on_numba.lanes": "LANES LARGEST spread sqrt square",
    "backends.on_numba.loops": "LaneKernel NumbaBackend lane_loops",
    "backends.on_numba.machine_code": "entry_point inlined",
    "backends.on_numba.memory": "as_tile cells put_rows skip store take_rows",
    "backends.on_numba.log_products": "as_factor log_product multiplied rescaled",
    "backends.on_numba.searches": "search_flat_on_lanes search_inverse_on_lanes",
}
_FOR_JAX = {**_FOR_ARRAYS, "backends.on_jax": "JaxBackend"}
RUNTIME_NAMES = frozenset(" ".join(_FOR_NUMBA.values()).split())


@dataclass(frozen=True)
class Dialect:
    """How straight-line code is written.

    Attributes:
        functions: The callable for each operation, where that is not the operation's own name.
        reductions: For each reduction, its text around an operand. Without them, it is a loop.
        width: The most characters of an expression, before a part of it gets a name.
        finite_bound: What follows a value to say that it is below infinity.
    """

    functions: Mapping[str, str]
    reductions: Mapping[str, str]
    width: int
    finite_bound: str


@dataclass(frozen=True)
class Target:
    """A back end. `on_lanes` is the dialect of its compiled loops, if it has any."""

    libraries: str
    backend_class: str
    array_module: str
    imports: Mapping[str, str]
    on_arrays: Dialect
    on_lanes: Dialect | None = None


def _array_dialect(module: str, every: str, **special: str) -> Dialect:
    alike = "exp expm1 log log1p sqrt square power sin cos tan maximum minimum where"
    functions = {name: f"{module}.{name}" for name in alike.split()}
    functions |= {f"a{name}": f"{module}.arc{name}" for name in ("sin", "cos", "tan")}
    reductions = {"total": "{}.sum(axis=0)", "peak": "{}.max(axis=0)", "every": every}
    return Dialect({**functions, "absolute": "abs", **special}, reductions, 72, "< INF")


_ON_NUMPY = _array_dialect("np", "every({})", erf="erf_of_array", erfc="erfc_of_array")
_ON_JAX = _array_dialect("jnp", "{}.all(axis=0)", erf="jax.lax.erf", erfc="jax.lax.erfc")
# LLVM turns `0 < x < inf` into a slow test of the bits.
_ON_LANES = Dialect({"absolute": "abs"}, {}, 56, "<= LARGEST")

TARGETS = {
    "numpy": Target("NumPy", "NumpyBackend", "np", _FOR_NUMPY, _ON_NUMPY),
    "numba": Target("NumPy and Numba", "NumbaBackend", "np", _FOR_NUMBA, _ON_NUMPY, _ON_LANES),
    "jax": Target("JAX", "JaxBackend", "jnp", _FOR_JAX, _ON_JAX),
}


def target_named(backend: str) -> Target:
    """The record of a back end, or an error that lists them."""
    if backend not in TARGETS:
        raise InputError(f"unknown back end {backend!r}; choose one of {', '.join(TARGETS)}")
    return TARGETS[backend]
