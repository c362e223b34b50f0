"""Which files of templates/ make up the module of each back end, and in what order."""

from pathlib import Path

from symgeo.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the templates inside the package; a checkout holds them beside it.
TEMPLATES = next(p for p in (_PACKAGE / "_templates", _PACKAGE.parent / "templates") if p.is_dir())

LIBRARIES = {"numpy": "NumPy", "numba": "NumPy and Numba", "jax": "JAX"}

_PUBLIC = (
    "maps",
    "pairwise",
    "tensors",
    "geodesics",
    "flats",
    "foliation",
    "bisectors",
    "polytopes",
    "surfaces",
    "pca",
)
_SOLVERS = (
    *("arguments", "newton", "local", "sides", "implicit", "inversion", "walls", "projection"),
    *("exact_sums", "echelon", "active_set", "refinement", "many_digits"),
    *("sweep", "zeros", "tasks", "rows", "survey", "descent", "centre", "tangent", "subspace"),
    *("starts", "charts", "axes"),
)
_LANES = (
    *("machine_code", "lanes", "lane_memory", "lane_functions", "lane_products", "lane_algebra"),
    *("lane_steps", "lane_pairs", "compiled formulas", "compiled", "forks"),
)


def plan(backend: str) -> tuple[str, ...]:
    """The fragments of a module. Those with no file are written from the geometry."""
    if backend not in LIBRARIES:
        raise InputError(f"unknown back end {backend!r}; choose one of {', '.join(LIBRARIES)}")
    runtime, extra = {
        "numpy": (("serial", "numpy_backend"), ()),
        "numba": (("parallel", "numpy_backend"), _LANES),
        "jax": (("serial", "jax_backend"), ("jax_derivatives",)),
    }[backend]
    return (
        "results",
        *runtime,
        "formulas",
        *_PUBLIC,
        "primitives",
        "special",
        *_SOLVERS,
        *extra,
        "tables",
    )


def fragment(name: str) -> str:
    """The text of one fragment."""
    return (TEMPLATES / f"{name}.py").read_text(encoding="utf-8")
