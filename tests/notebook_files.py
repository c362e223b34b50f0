"""Running the notebooks. Run as a module, this saves their outputs."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).resolve().parent.parent / "notebooks").glob("*.ipynb"))
SETTINGS = ["--matplotlib=inline"]


def execute(path):
    """The notebook with fresh outputs. A slider has none, since a page could not show it."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        timeout=300,
        record_timing=False,
        extra_arguments=SETTINGS,
    ).execute()
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.source.startswith("interact("):
            cell.outputs = []
    return notebook


if __name__ == "__main__":
    for file in NOTEBOOKS:
        nbformat.write(execute(file), file)
