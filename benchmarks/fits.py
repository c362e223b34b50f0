"""PCA: against other implementations, and at scale."""

import tracemalloc

import numpy as np
from glmpca import glmpca

import symgeo as sg
from benchmarks import baselines
from benchmarks.timing import COLUMNS, best, compare, heading, once, row, shown


def compositions(n, d, k):
    """Noisy rows around a curved surface that neither method fits exactly."""
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(n, k)) @ rng.normal(size=(k, d)) * (0.5 / k**0.5)
    return np.exp(logs + 0.2 * rng.normal(size=(n, d)))


def against_others(scale, counts):
    heading("PCA on Numba, to the baseline's loss or lower", *COLUMNS, "Loss over the baseline's")
    for n, d, k in (int(100_000 * scale), 20, 3), (int(2000 * scale), 500, 5):
        X = compositions(n, d, k)
        theirs, loss = min(once(lambda: baselines.numpy_dirichlet_pca(X, k)) for _ in range(2))
        for work, options, target in ("`n_init=1`", {"n_init": 1}, 4), ("default", {}, 1):
            model = sg.CompositionalPCA(k, backend="numba", **options)
            compare(
                f"{work}, {n:,} × {d}, k = {k}",
                best(lambda: model.fit(X), 1.5),
                theirs,
                target,
                f"{model.loss_ / loss:.7f}",
            )
    if counts is None:
        rng = np.random.default_rng(0)
        counts = rng.poisson(compositions(490, 335, 3) ** 2 * rng.gamma(0.3, 3, 335))

    def rival():
        np.random.seed(0)  # noqa: NPY002  (glmpca draws from the global state)
        return glmpca.glmpca(counts.T, 3, fam="poi", sz=np.ones(len(counts)))

    theirs, fit = best(rival), rival()
    for work, options in (
        ("`n_init=1, tol=1e-4`", {"n_init": 1, "tol": 1e-4}),
        ("`n_init=1`", {"n_init": 1}),
        ("default", {}),
    ):
        model = sg.PCA(3, geometry="poisson", backend="numba", **options)
        work += f", poisson, {counts.shape[0]} × {counts.shape[1]}, k = 3, against glmpca"
        ours = best(lambda: model.fit(counts))
        compare(work, ours, theirs, 2, f"{2 * model.loss_ / fit['dev'][-1]:.7f}")


def at_scale(scale):
    heading(
        "Scale, dirichlet on Numba",
        "Work",
        "Size",
        "Time",
        "For each entry",
        "Steps",
        "Peak memory over the input's",
    )
    module = sg.catalog.dirichlet().compile("numba")
    for n, d, k in (
        (1_000_000, 3, 1),
        (10_000_000, 3, 1),
        (200_000, 20, 3),
        (2_000_000, 20, 3),
        (200_000, 200, 3),
    ):
        p = compositions(int(n * scale), d, 1)
        q, flat = p[::-1].copy(), (np.ones(d), np.random.default_rng(2).normal(size=(k, d)))
        for work, call in (
            ("`divergence`", lambda: module.divergence(p, q)),
            ("`dual_projection`", lambda: module.dual_projection(p, *flat)),
        ):
            seconds = best(call, 2)
            row(
                work,
                f"{len(p):,} × {d}",
                shown(seconds),
                f"{1e9 * seconds / p.size:.1f} ns",
                "",
                "",
            )
    for n, d, k, copies in (
        (100_000, 20, 3, 1),
        (1_000_000, 20, 3, 1),
        (100_000, 200, 3, 1),
        (1_000_000, 50, 3, 1),
        (2000, 500, 5, 1),
        (20_000, 500, 5, 1),
        (2000, 500, 5, 10),
        (2000, 5000, 5, 1),
        (1000, 10_000, 5, 1),
    ):
        X = np.tile(compositions(int(n * scale), d, k), copies)
        model = sg.CompositionalPCA(k, n_init=1, backend="numba").fit(X[:50])
        seconds = min(once(lambda: model.fit(X))[0] for _ in range(2))
        tracemalloc.start()
        model.fit(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        memory = f"{peak / 1e6:.0f} MB over {X.nbytes / 1e6:.0f} MB"
        row(
            f"fit, k = {k}" + (f", each column {copies} times" if copies > 1 else ""),
            f"{len(X):,} × {X.shape[1]:,}",
            shown(seconds),
            f"{1e9 * seconds / X.size:.0f} ns",
            model.n_iter_,
            memory,
        )
