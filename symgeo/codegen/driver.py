"""The stages from a geometry to the text of its module.

potential → kernels (stable formulas) → functions (statements and loops) → fragments → one file
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symgeo import __version__
from symgeo.codegen.conditioning import keeps_its_digits
from symgeo.codegen.decimals import in_decimals
from symgeo.codegen.describe import conditions_text, describe
from symgeo.codegen.fragments import LIBRARIES, fragment, plan
from symgeo.codegen.functions import Function
from symgeo.codegen.kernels import Kernel, Kernels, surface_kernel
from symgeo.codegen.rendering import render
from symgeo.codegen.shapes import shape_of
from symgeo.codegen.stitching import public_names, stitch
from symgeo.proofs.soundness import Ceiling, require_sound
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE
from symgeo.symbolic.algebra.vectors import Entry
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.conjugate import conjugate_by_structure
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.geometry.rolling import rolled
from symgeo.symbolic.time_limits import or_refuse

_COMPILED = ("inside", "value", "extended", "map", "divergence", "close_divergence")
_KERNELS = (*_COMPILED, "local", "barrier", "connection", "guess")
# Those whose formulas differ on lanes.
_POOLING = ("divergence", "local")
# The arguments of public functions, which a parameter's keyword must not hide.
_ARGUMENTS = re.compile(
    r"theta(_[pq])?|eta|origin|basis|dual|[tuv]|weights|max_(steps|iter)|on_failure|n_(components|init)"
    r"|subspace|tol|seed|callback|matrix|bound|foot|leaf|other|surface|scores|fit|eta_q"
)


@dataclass(frozen=True)
class _Side:
    name: str
    kernels: Kernels
    functions: dict[str, Function]
    on_lanes: dict[str, Function]
    in_decimals: str | None


def keyword(symbol: sp.Symbol) -> str:
    """The keyword argument by which a generated module takes a parameter."""
    return symbol.name + "_" * bool(_ARGUMENTS.fullmatch(symbol.name))


def module_source(geometry: Manifold, backend: str) -> str:
    """The whole text of a standalone module."""
    parts = plan(backend)
    ceiling, source = require_sound(geometry), rolled(geometry.source) or geometry.source
    potentials = _closed_sides(source, geometry.swapped)
    return or_refuse(
        lambda: _module(geometry, source, backend, parts, potentials, ceiling),
        "generating the module",
        len(source.coords),
    )


def _module(
    geometry: Manifold,
    source: Potential,
    backend: str,
    parts: Sequence[str],
    potentials: dict[str, Potential],
    ceiling: Ceiling | None,
) -> str:
    compiled = _COMPILED if backend == "numba" else ()
    sides = [_side(name, potential, bool(compiled)) for name, potential in potentials.items()]
    generated = {
        "formulas": [_formulas(side) for side in sides] + [_settings(source)],
        "compiled formulas": [text for side in sides if compiled for text in _compiled(side)],
        "tables": [_tables(geometry, source, sides, compiled, ceiling)],
    }
    texts = [text for part in parts for text in generated.get(part) or [fragment(part)]]
    exported = public_names(texts)
    imports, body = stitch(texts, exported)
    return render(
        "module.py.jinja",
        library=LIBRARIES[backend],
        version=__version__,
        description=describe(geometry, potentials),
        keywords=", ".join(re.sub(r"\W", "?", keyword(s)) for s in geometry.source.parameters),
        imports=imports,
        exported=exported,
        body=body,
    )


def surface_source(formulas: Sequence[sp.Expr], domain: Domain) -> str:
    """The text of a module whose `jet` evaluates a parametrisation and its derivatives."""
    function = Function(surface_kernel(formulas, domain), {}, dict(domain.constants))
    jet = _section("The surface.", [render("array_kernel.py.jinja", name="jet", function=function)])
    runtime = ("results", "serial", "numpy_backend", "primitives", "special")
    imports, body = stitch([*map(fragment, runtime), jet], ["jet"])
    return render("surface.py.jinja", imports=imports, body=body)


def _closed_sides(source: Potential, swapped: bool) -> dict[str, Potential]:
    """The sides that get formulas. The other, if any, is computed by inverting the first's map."""
    conjugate = conjugate_by_structure(source)
    names = ("dual", "primal") if swapped else ("primal", "dual")
    usable = conjugate is not None and keeps_its_digits(source, conjugate)
    return dict(
        sorted(zip(names, [source, conjugate] if usable and conjugate else [source]), reverse=True)
    )


def as_function(kernel: Kernel, potential: Potential) -> Function:
    """Lower a kernel, with internal names for the parameters."""
    constants = {s: v for s, v in potential.domain.constants if not isinstance(s, Entry)}
    names = {
        symbol: f"p_{symbol.name}"
        if re.fullmatch("[A-Za-z]{2,12}|[a-hj-z]", symbol.name)
        else f"p{place}"
        for place, symbol in enumerate(_parameters(potential))
    }
    return Function(kernel, names, constants)


def _parameters(potential: Potential) -> dict[sp.Symbol, list[float] | None]:
    known = {s: list(map(float, v)) for s, v in potential.domain.constants if isinstance(s, Entry)}
    return {**dict.fromkeys(potential.parameters), **known}


def _side(name: str, potential: Potential, compiled: bool) -> _Side:
    kernels, lanes = Kernels(potential), Kernels(potential, on_lanes=True)
    names = (*_KERNELS, "corner") if shape_of(potential) == "orthant" else _KERNELS
    functions = {k: as_function(getattr(kernels, k)(), potential) for k in names}
    pooling = {k: as_function(getattr(lanes, k)(), potential) for k in _POOLING if compiled}
    places = {symbol: f"parameters[{i}]" for i, symbol in enumerate(_parameters(potential))}
    return _Side(name, kernels, functions, functions | pooling, in_decimals(potential, places))


def _section(heading: str, functions: list[str]) -> str:
    return "\n\n".join([f'"""{heading}"""\n', *functions])


def _formulas(side: _Side) -> str:
    functions = [
        render("array_kernel.py.jinja", name=f"_{side.name}_{name}", function=function)
        for name, function in side.functions.items()
    ]
    if side.in_decimals:
        name = f"_{side.name}_in_decimals"
        functions.append(render("decimal_potential.py.jinja", name=name, text=side.in_decimals))
    subject = "φ on θ" if side.name == "primal" else "ψ on η"
    return _section(f"The formulas of {subject}. Points have shape (d, n).", functions)


def _settings(source: Potential) -> str:
    function = as_function(Kernels(source).settings(), source)
    return _section(
        "The parameters.", [render("array_kernel.py.jinja", name="_settings", function=function)]
    )


def _compiled(side: _Side) -> list[str]:
    local = side.on_lanes["local"]
    functions = [
        f"_{side.name}_RANK, _{side.name}_SCRATCH = {_rank(side)}, {len(local.slots)}\n",
        render(
            "lane_kernel.py.jinja",
            name=f"_{side.name}_local_lanes",
            function=local,
            on_tile=True,
        ),
        *(
            render(
                "lane_kernel.py.jinja",
                name=f"_{side.name}_{k}_rows",
                function=side.on_lanes[k],
                on_tile=False,
            )
            for k in _COMPILED
        ),
    ]
    heading = f"The formulas of the {side.name} side again, fused into loops over lanes of rows."
    return [_section(heading, functions), fragment("lane_searches").replace("SIDE", side.name)]


def _rank(side: _Side) -> int:
    return len(side.functions["local"].results["factors"])


def _tables(
    geometry: Manifold,
    source: Potential,
    sides: list[_Side],
    compiled: tuple[str, ...],
    ceiling: Ceiling | None,
) -> str:
    potentials = {side.name: side.kernels.potential for side in sides}
    return render(
        "tables.py.jinja",
        dimension=geometry.dimension,
        ceiling=ceiling and tuple(ceiling),
        alpha_sign={POSITIVE: 1, NEGATIVE: -1}.get(source.domain.sign(source.alpha), 0),
        parameters={keyword(s): (isinstance(s, Entry), v) for s, v in _parameters(source).items()},
        requirements=conditions_text(source, Kernels(source).requirements),
        conditions={name: conditions_text(potentials.get(name)) for name in ("primal", "dual")},
        shapes={name: shape_of(potentials.get(name)) for name in ("primal", "dual")},
        raises_connection={side.name: side.kernels.raises_connection for side in sides},
        entrywise=[(s.name, k) for s in sides for k in _COMPILED if s.functions[k].entrywise],
        ranks={side.name: _rank(side) for side in sides},
        sides=sides,
        compiled=compiled,
    )
