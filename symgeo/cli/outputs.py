"""Writing results, so that nothing is lost and nothing is half written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from symgeo.errors import InputError
from symgeo.files import write_together

if TYPE_CHECKING:
    import pandas as pd

PCA_FILES = ("scores.csv", "axes.csv", "reconstructions.csv", "model.json", "report.html")

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def require_free(paths: list[Path], force: bool, *inputs: Path) -> None:
    """Refuse, before any work, to replace a file unasked, or to replace an input at all."""
    for path in filter(Path.exists, paths):
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is the input; choose another output")
        if path.is_dir():
            raise InputError(f"{path} is a folder, but a file is needed")
        if not force:
            raise InputError(f"{path} exists; add --force to replace it")
    if (folder := paths[0].parent).is_file():
        raise InputError(f"{folder} is a file, but a folder is needed")


def write_all(contents: Mapping[Path, str]) -> None:
    """Write all the results of a command, or none."""
    write_together(contents)


def csv_text(labels: pd.DataFrame, numbers: pd.DataFrame) -> str:
    """A table whose text a spreadsheet will not run as a formula."""
    names = [f"{name} (label)" if name in numbers.columns else name for name in labels.columns]
    table = labels.map(_inert).set_axis(names, axis=1).join(numbers)
    return table.to_csv(index=False, header=list(map(_inert, table.columns)), lineterminator="\n")


def _inert(cell: str) -> str:
    runs = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
