"""The text that generated/ should hold. Run as a module, this writes it."""

from pathlib import Path

import symgeo as sg

FOLDER = Path(__file__).resolve().parent.parent / "generated"
FILES = [(name, "numpy") for name in sg.catalog.ENTRIES] + [
    ("dirichlet", "numba"),
    ("dirichlet", "jax"),
]


def write(name, backend, folder=FOLDER):
    return sg.catalog.by_name(name).generate(folder / f"{name}_{backend}.py", backend)


if __name__ == "__main__":
    for entry in FILES:
        print(write(*entry))
