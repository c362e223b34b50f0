"""The stages from a geometry to the text of its formulas: a module that imports the runtime.

1. `_closed_sides` takes the potential, and gives those of φ and ψ that have a usable closed form.
2. `KernelBuilder` takes each of them, and gives kernels: stable formulas, still in sympy.
3. `Function` takes a kernel, and gives assignments and loops in the back end's dialect.
4. The templates take those, and give the text.

`modules` binds that text to the runtime, and `linker` makes a standalone file of it.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symgeo import __version__
from symgeo.codegen.cache import generator_digest
from symgeo.codegen.cancellation import may_cancel
from symgeo.codegen.conditioning import keeps_its_digits
from symgeo.codegen.decimals import in_decimals
from symgeo.codegen.describe import conditions_text, describe
from symgeo.codegen.functions import Function
from symgeo.codegen.kernels import Kernel, KernelBuilder, surface_kernel
from symgeo.codegen.rendering import render
from symgeo.codegen.shapes import shape_of
from symgeo.codegen.targets import TARGETS, Dialect, Target, target_named
from symgeo.proofs.soundness import Ceiling, require_sound
from symgeo.runtime import api
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE
from symgeo.symbolic.algebra.vectors import Entry
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.conjugate import conjugate_by_structure
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.geometry.rolling import rolled
from symgeo.symbolic.time_limits import or_refuse

# The kernels that run on rows, and so are compiled; and those that only array code calls.
_ON_ROWS = ("inside", "value", "extended", "map", "divergence", "close_divergence")
_ON_COLUMNS = ("local", "barrier", "connection", "guess")
_POOLING = ("divergence", "local")  # On lanes these take one logarithm of a product.
_ARGUMENTS = {name for function in api.FUNCTIONS for name in inspect.signature(function).parameters}


@dataclass(frozen=True)
class _SideText:
    """What the templates write for one side. One with no closed form has no functions."""

    name: str
    domain: str
    shape: str
    on_arrays: dict[str, Function] = field(default_factory=dict)
    on_lanes: dict[str, Function] = field(default_factory=dict)
    in_decimals: str | None = None
    connection_is_lowered: bool = False


def keyword(symbol: sp.Symbol) -> str:
    """The keyword argument for a parameter. It must not hide an argument of a public function."""
    return symbol.name + "_" * (symbol.name in _ARGUMENTS)


def formulas_source(geometry: Manifold, backend: str) -> str:
    """The text of a module that defines `FORMULAS`."""
    target = target_named(backend)
    ceiling, source = require_sound(geometry), rolled(geometry.source) or geometry.source
    potentials = _closed_sides(source, geometry.swapped)
    return or_refuse(
        lambda: _rendered(geometry, source, target, potentials, ceiling),
        "generating the module",
        len(source.coords),
    )


def _rendered(
    geometry: Manifold,
    source: Potential,
    target: Target,
    potentials: dict[str, Potential],
    ceiling: Ceiling | None,
) -> str:
    builder, parameters = KernelBuilder(source), _parameters(source)
    return render(
        "formulas.py.jinja",
        target=target,
        version=__version__,
        runtime_digest=generator_digest(),
        description=describe(geometry, potentials),
        keywords=", ".join(re.sub(r"\W", "?", keyword(s)) for s in geometry.source.parameters),
        sides=[_side_text(name, potentials.get(name), target) for name in ("primal", "dual")],
        on_rows=_ON_ROWS,
        dimension=geometry.dimension,
        alpha=float(source.alpha) if source.alpha.is_Rational else None,
        alpha_sign={POSITIVE: 1, NEGATIVE: -1}.get(source.domain.sign(source.alpha), 0),
        settings=_as_function(builder.settings(), source, target.on_arrays),
        vectors={keyword(symbol): isinstance(symbol, Entry) for symbol in parameters},
        defaults={keyword(symbol): value for symbol, value in parameters.items() if value},
        requirements=bool(builder.requirements),
        complaint=_complaint(conditions_text(source, builder.requirements), bool(parameters)),
        ceiling=ceiling and tuple(ceiling),
    )


def _complaint(requirements: str, has_parameters: bool) -> str:
    """The message for inadmissible settings, up to the number d."""
    if has_parameters:
        return f"the parameters must be finite and satisfy {requirements}; here d = "
    return f"this geometry needs {requirements}, but the points have d = "


def surface_source(formulas: Sequence[sp.Expr], domain: Domain) -> str:
    """The text of a module whose `jet` evaluates a parametrisation and its derivatives."""
    target, kernel = TARGETS["numpy"], surface_kernel(formulas, domain)
    function = Function(kernel, {}, dict(domain.constants), target.on_arrays)
    return render("surface.py.jinja", target=target, jet=function)


def _closed_sides(source: Potential, swapped: bool) -> dict[str, Potential]:
    """The sides that get formulas. The other, if any, is computed by inverting the first's map."""
    conjugate = conjugate_by_structure(source)
    names = ("dual", "primal") if swapped else ("primal", "dual")
    usable = conjugate is not None and keeps_its_digits(source, conjugate)
    return dict(
        sorted(zip(names, [source, conjugate] if usable and conjugate else [source]), reverse=True)
    )


def _as_function(kernel: Kernel, potential: Potential, dialect: Dialect) -> Function:
    """Lower a kernel. A user's name for a parameter shows only if it is plain letters."""
    constants = {s: v for s, v in potential.domain.constants if not isinstance(s, Entry)}
    names = {
        symbol: f"given_{symbol.name if re.fullmatch('[A-Za-z]{1,8}', symbol.name) else place}"
        for place, symbol in enumerate(_parameters(potential))
    }
    return Function(kernel, names, constants, dialect)


def _parameters(potential: Potential) -> dict[sp.Symbol, list[float] | None]:
    known = {s: list(map(float, v)) for s, v in potential.domain.constants if isinstance(s, Entry)}
    return {**dict.fromkeys(potential.parameters), **known}


def _side_text(name: str, potential: Potential | None, target: Target) -> _SideText:
    text = _SideText(name, conditions_text(potential), shape_of(potential))
    if potential is None:
        return text
    builder, names = KernelBuilder(potential), (*_ON_ROWS, *_ON_COLUMNS)
    kernels = {k: getattr(builder, k)() for k in names + ("corner",) * (text.shape == "orthant")}
    on_lanes = {}
    if target.on_lanes:
        pooling = KernelBuilder(potential, on_lanes=True)
        for k in (*_ON_ROWS, "local"):
            kernel = getattr(pooling, k)() if k in _POOLING else kernels[k]
            on_lanes[k] = _as_function(kernel, potential, target.on_lanes)
    places = {symbol: f"parameters[{i}]" for i, symbol in enumerate(_parameters(potential))}
    return replace(
        text,
        on_arrays={
            k: _as_function(kernel, potential, target.on_arrays) for k, kernel in kernels.items()
        },
        on_lanes=on_lanes,
        in_decimals=in_decimals(potential, places) if may_cancel(potential) else None,
        connection_is_lowered=not builder.raises_connection,
    )
