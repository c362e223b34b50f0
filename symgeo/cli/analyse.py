"""The subcommands that take a table: pca, transform and demo."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from symgeo.cli.symbolic import Alpha, Coords, DomainOption, Parameters, read_geometry
from symgeo.errors import DataError

if TYPE_CHECKING:
    from symgeo.tables import SuspectTableError, Table

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV or Excel file.")]
UsedColumns = Annotated[
    list[str] | None, typer.Option(help="The columns to use: names and ranges, as in Al:Zr,LOI.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(help="Columns to leave out, written the same way.")
]
DropRows = Annotated[
    list[str] | None,
    typer.Option(help="Rows to leave out: labels, numbers from 1, or ranges of them."),
]
KeepRows = Annotated[
    list[str] | None,
    typer.Option(help="Rows that are data, though they look like totals; written the same way."),
]
Transpose = Annotated[bool, typer.Option("--transpose", help="The samples are in columns.")]
HeaderLine = Annotated[
    int | None, typer.Option(min=0, help="The line that has the names, or 0 if none has.")
]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark, if it is ambiguous.")
]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook that has several.")]
Encoding = Annotated[
    str | None, typer.Option(help="If the text is not UTF-8, UTF-16 or Windows-1252.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]


def pca(
    context: typer.Context,
    table: TablePath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write in.")],
    k: Annotated[
        int, typer.Option("-k", "--components", min=1, help="The number of components.")
    ] = 2,
    geometry: Annotated[str, typer.Option(help="A catalogue name, or a formula.")] = "dirichlet",
    coords: Coords = None,
    alpha: Alpha = None,
    domain: DomainOption = None,
    parameter: Parameters = None,
    columns: UsedColumns = None,
    exclude: Exclude = None,
    drop_rows: DropRows = None,
    keep_rows: KeepRows = None,
    transpose: Transpose = False,
    header_line: HeaderLine = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    subspace: Literal["primal", "dual"] = "primal",
    zeros: Literal["error", "replace"] = "error",
    backend: Literal["auto", "numpy", "numba", "jax"] = "auto",
    colour: Annotated[
        str | None,
        typer.Option("--color", "--colour", help="A label by which to colour the scores."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the summary as one JSON object.")
    ] = False,
    force: Force = False,
) -> None:
    """Fit L^(α)-PCA to a table. Writes scores, axes, reconstructions, the model and a report."""
    from symgeo.cli import outputs

    outputs.require_free([output / name for name in outputs.PCA_FILES], force, table)
    from symgeo.analysis.compositional import CompositionalPCA
    from symgeo.cli import fitting
    from symgeo.tables import Layout, Selection, SuspectTableError, read_table

    chosen = read_geometry(geometry, coords, alpha, domain, parameter)
    model = fitting.estimator(
        chosen, geometry, zeros, n_components=k, subspace=subspace, backend=backend
    )
    layout = Layout(transpose, header_line, decimal, sheet, encoding)
    compositional = isinstance(model, CompositionalPCA)
    selection = Selection(columns, exclude, drop_rows, keep_rows)
    try:
        data = read_table(table, layout, selection, compositional)
    except SuspectTableError as error:
        # The advised command has to get through the fit as well.
        needs = {}
        if geometry == "dirichlet" and zeros == "error" and not error.remaining.all():
            needs["--zeros=replace"] = "replaces the zeros, which this geometry cannot take"
        if k > (most := error.remaining.shape[1] - compositional):
            needs[f"--components={most}"] = "asks for no more components than the columns allow"
        raise _with_command(error, context, needs) from None
    _print_notes(data)
    fitting.analyse(
        model, data, output, title=table.name, geometry=geometry, colour=colour, as_json=as_json
    )


def transform(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="A model.json.")],
    table: TablePath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The CSV file to write.")],
    exclude: Exclude = None,
    drop_rows: DropRows = None,
    keep_rows: KeepRows = None,
    transpose: Transpose = False,
    header_line: HeaderLine = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Score the rows of a table with a saved model. Columns are matched by name."""
    from symgeo.cli import outputs

    outputs.require_free([output], force, table, model)
    from symgeo.analysis.loading import load
    from symgeo.cli import fitting
    from symgeo.tables import Layout, Selection, SuspectTableError, read_table

    fitted = load(model)
    names = list(fitted.columns_.names or ()) or None
    layout = Layout(transpose, header_line, decimal, sheet, encoding)
    try:
        data = read_table(table, layout, Selection(names, exclude, drop_rows, keep_rows), False)
    except SuspectTableError as error:
        if names and error.remaining.shape[1] < len(names):
            raise DataError(error.findings) from None  # The model needs every one of its columns.
        raise _with_command(error, context, {}) from None
    _print_notes(data)
    fitting.score(fitted, data, output)


def demo(
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write in.")] = Path(
        "symgeo-demo"
    ),
) -> None:
    """Go from the Dirichlet potential to a proof, a module, a fit on real data and a picture."""
    from symgeo.cli.tour import run

    run(output)


def _with_command(
    error: "SuspectTableError", context: typer.Context, needs: dict[str, str]
) -> DataError:
    """The error, ending with a command to paste. `needs` has more options, and what each does."""
    from symgeo.cli.command_line import command_line

    effects = " and ".join(["leaves them out", *needs.values()])
    command = command_line(context.obj or sys.argv[1:], [*error.options, *needs])
    return DataError(f"{error.findings}\nThis command {effects}:\n  {command}")


def _print_notes(table: "Table") -> None:
    for note in table.notes:
        print(f"note: {note}", file=sys.stderr)
