"""What is timed in a new process with an empty cache: proofs, the command line and compiling."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import COLUMNS, compare, heading, process, row, shown

CLOCKED = """
import time, sympy as sp, numpy as np, symgeo as sg, symgeo.geometry
{setup}
start = time.perf_counter()
{work}
print(time.perf_counter() - start)
"""
TYPED = {
    "dirichlet": "x = sp.symbols('x1:{d}', positive=True); phi = sum(map(sp.log, x))/{d}",
    "ball": "x = sp.symbols('x1:{d}', real=True); phi = sp.log(1 - sum(t*t for t in x))/2",
}


def clocked(setup, work):
    return float(process("-c", CLOCKED.format(setup=setup, work=work))[1])


def sympy_route(name, d):
    setup = "from benchmarks.baselines import sympy_curvature; import einsteinpy.symbolic\n"
    return clocked(setup + TYPED[name].format(d=d + 1), "assert sympy_curvature(phi, x, 1)")


def proofs(quick):
    import symgeo as sg

    heading("Proofs, against sympy and einsteinpy", *COLUMNS)
    work = "g = {}; g.metric.explicit(); g.christoffel.explicit(); assert g.verify('curvature').ok"
    for name, d in (("dirichlet", 4), ("ball", 3)) if quick else (("dirichlet", 8), ("ball", 5)):
        theirs, typed = sympy_route(name, d), TYPED[name].format(d=d + 1)
        for how, geometry in (
            ("catalogue", f"sg.catalog.{name}().at({d})"),
            ("typed out", "sg.Geometry(phi, x, alpha=1)"),
        ):
            compare(
                f"g, Γ and curvature: {name}, d = {d}, {how}",
                clocked(typed, work.format(geometry)),
                theirs,
                20,
            )
    names = ["student"] if quick else sg.catalog.ENTRIES
    ours, name = max(
        (clocked("", f"assert sg.catalog.{name}().verify().ok"), name) for name in names
    )
    compare(
        f"slowest full `verify()` ({name}), against dirichlet at d = 6",
        ours,
        sympy_route("dirichlet", 6),
        1,
    )


def commands():
    def fastest(*arguments):
        return min(process(*arguments)[0] for _ in range(3))

    heading("Whole processes, nothing cached", *COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "t.csv")
        np.savetxt(
            table,
            np.random.default_rng(0).dirichlet([3, 4, 2], 39),
            delimiter=",",
            header="a,b,c",
            comments="",
        )
        ours = fastest("-m", "symgeo", "pca", str(table), "-k", "1", "-o", "{folder}/out")
    imports = fastest("-c", "import sympy, sklearn.decomposition, pandas, matplotlib.pyplot")
    compare("`symgeo pca` on 39 rows, against importing its libraries", ours, imports, 0.4)
    compare(
        "`symgeo --help`, against importing sympy",
        fastest("-m", "symgeo", "--help"),
        fastest("-c", "import sympy"),
        1,
    )
    heading(
        "First use of a new potential: deriving, generating and compiling", "Call", "NumPy", "Numba"
    )
    setup = "import numba; p = np.random.default_rng(0).uniform(1, 2, (50, 2))"
    geometry = "sg.Geometry('log(x)/4 + log(y)/4 - exp(-x - 2*y)/10', 'x y', alpha=1)"
    for call in "divergence(p, p[::-1])", "dual_projection(p, [1, 1], [[1, -1]])", "fit_pca(p, 1)":
        times = (
            clocked(setup, f"{geometry}.compile('{backend}').{call}")
            for backend in ("numpy", "numba")
        )
        row(f"`{call.partition('(')[0]}`", *map(shown, times))
