"""The `symgeo` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from symgeo.cli import analyse, symbolic
from symgeo.errors import SymgeoError

app = typer.Typer(
    help="The geometry of logarithmic divergences: derive, verify, generate code, and run PCA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# A formula may start with a minus sign, which must not be read as an option.
for _command in symbolic.derive, symbolic.verify, symbolic.generate:
    app.command(context_settings={"ignore_unknown_options": True})(_command)
for _analysis in analyse.pca, analyse.transform, analyse.demo:
    app.command()(_analysis)


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input ends with a message and exit status 2."""
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8")
    given = sys.argv[1:] if arguments is None else arguments
    try:
        words = [f" {word}" if _is_formula(word) else word for word in given]
        app(words, prog_name="symgeo", obj=given)  # A message may repeat the command as given.
    except (SymgeoError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def _is_formula(word: str) -> bool:
    """-log(x) holds an o, which would otherwise be taken for the option -o."""
    return word.startswith("-") and not word.startswith("--") and any(c in word for c in "(^*")
