"""The subcommands that take a potential: derive, verify and generate."""

import inspect
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import symgeo
from symgeo.errors import InputError

if TYPE_CHECKING:
    from symgeo.geometry import Geometry

PotentialArgument = Annotated[
    str, typer.Argument(metavar="NAME|FORMULA", help="A catalogue name, or a formula for φ.")
]
Coords = Annotated[
    str | None, typer.Option(help='Coordinates, as in "x y". Default: the vector theta.')
]
Alpha = Annotated[str | None, typer.Option(help="A number or a symbol. A formula needs it.")]
DomainOption = Annotated[str | None, typer.Option(help='Inequalities, as in "x > 0, y > 0".')]
Dim = Annotated[int | None, typer.Option(help="Spell out this many coordinates.")]
Parameters = Annotated[
    list[str] | None,
    typer.Option(
        "--parameter", help="Another symbol: r, w[] for a vector, r=0.5 or w=0.2,0.3. Repeatable."
    ),
]
Format = Annotated[Literal["text", "latex", "json"], typer.Option("--format")]
Seconds = Annotated[float, typer.Option("--time-limit", help="Seconds for each open-ended step.")]


def read_geometry(
    potential: str,
    coords: str | None,
    alpha: str | None,
    domain: str | None,
    parameters: list[str] | None,
    dim: int | None = None,
) -> "Geometry":
    """A geometry from the options that describe one."""
    values: dict[str, Any] = {}
    for name, _, value in (item.partition("=") for item in parameters or ()):
        values[name.strip()] = (value.split(",") if "," in value else value) or None
    if coords is None and re.fullmatch(r"\w+", potential):
        geometry = _catalogue_entry(potential, alpha, domain, values)
    elif alpha is None:
        raise InputError("a formula needs --alpha")
    else:
        geometry = symgeo.Geometry(
            potential.strip(), coords, alpha=alpha, domain=domain, parameters=values
        )
    return geometry if dim is None else geometry.at(dim)


def _catalogue_entry(
    name: str, alpha: str | None, domain: str | None, values: dict[str, Any]
) -> "Geometry":
    default = symgeo.catalog.by_name(name)
    entry = symgeo.catalog.ENTRIES[name]
    accepted = inspect.signature(entry).parameters
    arguments = {
        key.removesuffix("[]"): value or key
        for key, value in values.items()
        if value or "[]" not in key
    }
    if alpha is not None and ("alpha" in accepted or alpha.strip() != str(default.alpha)):
        arguments["alpha"] = alpha.strip()
    if unknown := [*(key for key in arguments if key not in accepted), *["domain"] * bool(domain)]:
        raise InputError(
            f"{name} has a fixed {unknown[0]}, or none; write its formula out to change that"
        )
    return entry(**arguments) if arguments else default


def derive(
    potential: PotentialArgument,
    coords: Coords = None,
    alpha: Alpha = None,
    domain: DomainOption = None,
    dim: Dim = None,
    parameter: Parameters = None,
    output_format: Format = "text",
    seconds: Seconds = 5.0,
) -> None:
    """Print the dual coordinates, conjugate, metric, connections and curvature."""
    from symgeo.cli import documents
    from symgeo.geometry import manifold_of
    from symgeo.proofs.soundness import require_sound

    geometry = read_geometry(potential, coords, alpha, domain, parameter, dim)
    require_sound(manifold_of(geometry))
    with symgeo.time_limit(seconds):
        print(documents.derivation(geometry, output_format))


def verify(
    potential: PotentialArgument,
    names: Annotated[
        list[str] | None, typer.Argument(help="Statements to decide. Default: all.")
    ] = None,
    coords: Coords = None,
    alpha: Alpha = None,
    domain: DomainOption = None,
    dim: Dim = None,
    parameter: Parameters = None,
    output_format: Format = "text",
    seconds: Seconds = 5.0,
) -> None:
    """Prove or refute the theorems.

    Exits with 0 if all are proved, with all that they assume; 1 if refuted, 3 if undecided.
    """
    from symgeo.cli import documents

    geometry = read_geometry(potential, coords, alpha, domain, parameter, dim)
    with symgeo.time_limit(seconds):
        report = geometry.verify(*(names or ()))
        assumed = sorted({name for verdict in report.values() for name in verdict.rests_on})
        hypotheses = geometry.verify(*assumed) if assumed else report
    if output_format == "json":
        print(json.dumps({name: verdict.as_dict() for name, verdict in report.items()}, indent=2))
    elif output_format == "latex":
        print(documents.latex_document(f"{geometry._repr_latex_()}\n\n{report.latex()}"))
    else:
        print(
            report,
            "",
            *(f"{name:<22}{verdict.summary}" for name, verdict in report.items()),
            sep="\n",
        )
    statuses = {verdict.status for verdict in (*report.values(), *hypotheses.values())}
    raise typer.Exit(0 if report.ok else 1 if "refuted" in statuses else 3)


def generate(
    potential: PotentialArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The file to write.")],
    coords: Coords = None,
    alpha: Alpha = None,
    domain: DomainOption = None,
    dim: Dim = None,
    parameter: Parameters = None,
    backend: Literal["numpy", "numba", "jax"] = "numpy",
    only: Annotated[
        str | None, typer.Option(help="The functions to keep, as in divergence,to_dual.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that symgeo did not write.")
    ] = False,
) -> None:
    """Write a standalone Python module for a geometry."""
    if (
        output.exists()
        and not force
        and b"Generated by symgeo" not in output.read_bytes()[:300]
        and output.stat().st_size
    ):
        raise InputError(
            f"{output} exists and was not generated by symgeo; add --force to replace it"
        )
    geometry = read_geometry(potential, coords, alpha, domain, parameter, dim)
    functions = None if only is None else only.replace(",", " ").split()
    print(f"Wrote {geometry.generate(output, backend, functions)}")
