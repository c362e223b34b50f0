"""The text that generated/ should hold. Run as a module, this writes it."""

from pathlib import Path

import symgeo as sg

FOLDER = Path(__file__).resolve().parent.parent / "generated"
SHORT = ["divergence", "to_dual"]
# For each file: its catalogue entry and its functions.
FILES = {f"{name}.py": (name, SHORT) for name in sg.catalog.ENTRIES}
FILES["dirichlet_full.py"] = "dirichlet", None


def write(file, folder=FOLDER):
    name, functions = FILES[file]
    return sg.catalog.by_name(name).generate(folder / file, functions=functions)


if __name__ == "__main__":
    for file in FILES:
        print(write(file))
