"""`symgeo demo`."""

from pathlib import Path

from matplotlib.figure import Figure

import symgeo as sg
from symgeo.files import atomic
from symgeo.symbolic.printing.notation import text


def run(folder: Path) -> None:
    """Do the whole job on a small real table, saying what each stage found."""
    geometry = sg.catalog.dirichlet()
    print("1. The Dirichlet geometry, derived for every dimension d")
    for name in "phi", "eta", "psi", "sectional_curvature":
        print(f"   {name} = {text(getattr(geometry, name))}")
    print(f"2. The curvature is -alpha: {geometry.verify('curvature')['curvature'].status}")
    print(f"3. A standalone module: {geometry.generate(folder / 'dirichlet.py')}")
    data = sg.datasets.iowa_electricity()
    model = sg.CompositionalPCA(n_components=1).fit(data)
    print(f"4. Iowa's electricity by source, {data.index[0]} to {data.index[-1]} (US EIA)")
    print(f"   one component explains {model.explained_divergence_:.1%} of the divergence")
    figure = Figure(figsize=(7, 6), layout="constrained")
    sg.plotting.fit(model, data, ax=figure.add_subplot(projection="ternary"), log_ratio=True)
    with atomic(folder / "iowa.png") as draft:
        figure.savefig(draft, dpi=150)
    print(f"5. The picture: {folder / 'iowa.png'}")
