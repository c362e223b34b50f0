"""The subcommands that take a table: pca, transform and demo."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from symgeo.cli.symbolic import Alpha, Coords, Domain, Parameters, read_geometry

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV or Excel file.")]
Columns = Annotated[
    list[str] | None, typer.Option(help="The columns to use: names and ranges, as in Al:Zr,LOI.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(help="Columns to leave out, written the same way.")
]
DropRows = Annotated[
    list[str] | None,
    typer.Option(help="Rows to leave out: labels, numbers from 1, or ranges of them."),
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
    table: TablePath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write in.")],
    k: Annotated[
        int, typer.Option("-k", "--components", min=1, help="The number of components.")
    ] = 2,
    geometry: Annotated[str, typer.Option(help="A catalogue name, or a formula.")] = "dirichlet",
    coords: Coords = None,
    alpha: Alpha = None,
    domain: Domain = None,
    parameter: Parameters = None,
    columns: Columns = None,
    exclude: Exclude = None,
    drop_rows: DropRows = None,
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
    from symgeo.cli import fitting
    from symgeo.cli.tables import Layout, Selection, read_table

    chosen = read_geometry(geometry, coords, alpha, domain, parameter)
    model = fitting.estimator(
        chosen, geometry, zeros, n_components=k, subspace=subspace, backend=backend
    )
    layout = Layout(transpose, header_line, decimal, sheet, encoding)
    data = read_table(
        table, layout, Selection(columns, exclude, drop_rows), hasattr(model, "zeros")
    )
    fitting.analyse(
        model, data, output, title=table.name, geometry=geometry, colour=colour, as_json=as_json
    )


def transform(
    model: Annotated[Path, typer.Argument(help="A model.json.")],
    table: TablePath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The CSV file to write.")],
    drop_rows: DropRows = None,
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
    from symgeo.analysis.storage import load
    from symgeo.cli import fitting
    from symgeo.cli.tables import Layout, Selection, read_table

    fitted = load(model)
    names = list(getattr(fitted, "feature_names_in_", ())) or None
    layout = Layout(transpose, header_line, decimal, sheet, encoding)
    fitting.score(
        fitted, read_table(table, layout, Selection(names, None, drop_rows), False), output
    )


def demo(
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write in.")] = Path(
        "symgeo-demo"
    ),
) -> None:
    """Go from the Dirichlet potential to a proof, a module, a fit on real data and a picture."""
    from symgeo.cli.tour import run

    run(output)
