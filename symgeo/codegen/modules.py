"""A geometry's module: the runtime's public functions, bound to its generated formulas."""

from __future__ import annotations

import copyreg
import math
from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from types import ModuleType
from typing import Any, cast

import numpy as np
import sympy as sp

from symgeo.codegen import cache
from symgeo.codegen.targets import BackendName
from symgeo.runtime import api
from symgeo.runtime.core.formulas import Formulas
from symgeo.runtime.core.side import Side
from symgeo.runtime.protocol import GeometryModule
from symgeo.runtime.solvers.implicit import ImplicitSide
from symgeo.symbolic.geometry.manifold import Manifold

# The entries of the largest argument from which compiling pays, by the work done on each.
_ENTRIES_FOR_A_FORMULA, _ENTRIES_FOR_A_SEARCH = 200_000, 100_000
_SEARCHES = frozenset(
    function.__name__
    for function in (
        *(api.dual_projection, api.dual_projection_on_polytope, api.dual_projection_on_surface),
        *(
            api.primal_projection,
            api.primal_projection_on_polytope,
            api.primal_projection_on_surface,
        ),
        *(api.to_mixed, api.from_mixed, api.pythagorean_split),
        *(api.fit_pca, api.pca_scores, api.pca_points),
    )
)
# All pairs are mostly a matrix product, so their work counts as this power of their number.
_PAIRWISE_POWER = 0.85

_TEXTS: dict[Formulas, str] = {}


def module_of(geometry: Manifold, backend: BackendName) -> GeometryModule:
    """Generate the formulas, or find them in the cache, and bind them."""
    generated = _formulas_module(geometry, backend)
    _TEXTS[generated.FORMULAS] = cache.text_of(generated)
    return _assembled(generated, lambda function: partial(function, generated.FORMULAS))


def choosing_module(compile_with: Callable[[BackendName], Any]) -> GeometryModule:
    """The "auto" back end: NumPy for a call that would end before a compiler did, or else Numba."""

    def choosing(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            sizes = [_entries(value) for value in (*arguments, *keywords.values())]
            is_pairwise = function is api.pairwise_divergence
            work = math.prod(sizes) ** _PAIRWISE_POWER if is_pairwise else max(sizes, default=0)
            module = compile_with(choose_backend(work, function.__name__))
            return getattr(module, function.__name__)(*arguments, **keywords)

        return call

    return _assembled(compile_with("numpy"), choosing)


def choose_backend(entries: float, function: str) -> BackendName:
    """The back end for one call of a public function."""
    threshold = _ENTRIES_FOR_A_SEARCH if function in _SEARCHES else _ENTRIES_FOR_A_FORMULA
    return "numba" if entries >= threshold else "numpy"


def standalone_text(
    geometry: Manifold, backend: BackendName, functions: Iterable[str] | None
) -> str:
    """One file with these public functions, or all, that needs only its numeric libraries."""
    from symgeo.codegen.linker import link, requested

    chosen = requested(functions)
    return link(cache.text_of(_formulas_module(geometry, backend)), chosen)


def _formulas_module(geometry: Manifold, backend: BackendName) -> ModuleType:
    def write() -> str:
        from symgeo.codegen.driver import formulas_source

        return formulas_source(geometry, backend)

    source, domain = geometry.source, geometry.source.domain
    parts = source.phi, source.alpha, source.coords, domain.symbols, domain.conditions
    fingerprint = sp.srepr(sp.Tuple(*parts, *domain.constants))
    return cache.load(repr((backend, geometry.length, geometry.swapped, fingerprint)), write)


def _assembled(model: ModuleType, bound: Callable[[Any], Any]) -> GeometryModule:
    """A module with the name, text and file of a model, and with each function bound."""
    module = ModuleType(model.__name__, model.__doc__)
    members: dict[str, Any] = {kind.__name__: kind for kind in api.CLASSES}
    for function in api.FUNCTIONS:
        member = members[function.__name__] = bound(function)
        member.__name__, member.__doc__ = function.__name__, function.__doc__
        member.__signature__ = _SIGNATURES[function]
    vars(module).update(members, __file__=model.__file__, __all__=sorted(members))
    return cast(GeometryModule, module)


_SIGNATURES = {function: signature(partial(function, None)) for function in api.FUNCTIONS}


def _entries(value: Any) -> int:
    if isinstance(value, list) and value:
        return len(value) * _entries(value[0])
    return int(np.prod(getattr(value, "shape", ())))


def _formulas_from_text(text: str) -> Formulas:
    formulas = cache.import_text(text).FORMULAS
    _TEXTS[formulas] = text
    return formulas


def _reduce_side(side: Side) -> Any:
    return type(side), (side.formulas, side.is_dual, side.size, (side.alpha, side.parameters))


# Another process may not have the generated module, so formulas travel as their text.
copyreg.pickle(Formulas, lambda formulas: (_formulas_from_text, (_TEXTS[formulas],)))
copyreg.pickle(Side, _reduce_side)
copyreg.pickle(ImplicitSide, _reduce_side)
