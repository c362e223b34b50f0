"""Pointwise maps, projections and all pairs."""

import jax
import jax.numpy as jnp
import numpy as np
import sympy as sp

import symgeo as sg
from benchmarks import baselines
from benchmarks.timing import COLUMNS, best, compare, heading

jax.config.update("jax_enable_x64", True)


def potentials(d):
    """For each: its name, its geometry, and φ for JAX. All have θ > 0 in their domain."""
    names = [f"x{i}" for i in range(d)]
    slopes = 1 + np.arange(d) % 2
    coupling = "+".join(f"{a}*{x}" for a, x in zip(slopes, names))
    explicit = f"({'+'.join(f'log({x})' for x in names)})/{2 * d} - exp(-({coupling})/{d})/10"
    vector = "sum(log(theta))/(2*d) + log(1 + sum(sqrt(theta)))/2"
    yield "dirichlet", sg.catalog.dirichlet(), lambda t: jnp.log(t).sum() / (d + 1)
    yield "renyi", sg.catalog.renyi(0.75), lambda t: -jnp.log1p(((1 + 0.75 * t) ** (-4 / 3)).sum())
    yield (
        "vector",
        sg.Geometry(vector, alpha=1),
        lambda t: jnp.log(t).sum() / (2 * d) + jnp.log1p(jnp.sqrt(t).sum()) / 2,
    )
    yield (
        "explicit",
        sg.Geometry(explicit, names, alpha=1),
        lambda t: jnp.log(t).sum() / (2 * d) - jnp.exp(-(slopes @ t) / d) / 10,
    )


def sizes(scale):
    return (int(1_000_000 * scale), 3, 1), (int(200_000 * scale), 20, 3)


def points(n, d, seed):
    return np.exp(np.random.default_rng(seed).normal(size=(n, d)) / 2)


def rivals(geometry, phi, p, q):
    """For each map: its arguments, and calls to JAX and to lambdify on columns and on rows."""
    alpha, explicit = float(geometry.alpha), geometry.at(p.shape[1])
    divergence = baselines.lambdified_divergence(explicit.phi, explicit.coords, explicit.alpha)
    to_dual = sp.lambdify(explicit.coords, list(explicit.eta), cse=True)
    jitted = baselines.jax_divergence(phi, alpha)
    mapped = jax.jit(jax.vmap(lambda t: jax.grad(phi)(t) / (1 - alpha * jax.grad(phi)(t) @ t)))
    a, b, first, second = jnp.asarray(p), jnp.asarray(q), p.T.copy(), q.T.copy()
    return {
        "divergence": (
            (p, q),
            lambda: jitted(a, b).block_until_ready(),
            lambda: divergence(*first, *second),
            lambda: divergence(*p.T, *q.T),
        ),
        "to_dual": (
            (p,),
            lambda: mapped(a).block_until_ready(),
            lambda: to_dual(*first),
            lambda: np.stack(to_dual(*p.T), axis=1),
        ),
    }


def pointwise(scale):
    plain = []
    heading(
        "Pointwise maps on Numba, against the faster of JAX and lambdify",
        *COLUMNS,
        "Time over a copy's",
    )
    for n, d, _ in sizes(scale):
        p, q = points(n, d, 0), points(n, d, 1)
        for name, geometry, phi in potentials(d):
            for function, (arrays, jitted, on_columns, on_rows) in rivals(
                geometry, phi, p, q
            ).items():
                fast, slow = (getattr(geometry.compile(b), function) for b in ("numba", "numpy"))
                np.testing.assert_allclose(fast(*arrays), jitted(), rtol=1e-6, atol=1e-13)
                ours, copy = best(lambda: fast(*arrays)), best(lambda: [a.copy() for a in arrays])
                work = f"`{function}`, {name}, {n:,} × {d}"
                compare(
                    work,
                    ours,
                    min(best(jitted, 0.2), best(on_columns, 0.1)),
                    2,
                    f"{ours / copy:.1f}×",
                    excused=ours <= 1.5 * copy,
                )
                plain.append((work, best(lambda: slow(*arrays), 0.2), best(on_rows, 0.2), 1))
    heading("Pointwise maps on NumPy, against lambdify on the same arrays", *COLUMNS)
    for result in plain:
        compare(*result)


def projections(scale):
    heading("`dual_projection` on Numba, against JAX", *COLUMNS)
    for n, d, k in sizes(scale):
        origin, basis = np.ones(d), np.random.default_rng(2).normal(size=(k, d))
        for name, geometry, phi in potentials(d):
            module = geometry.compile("numba")
            eta = module.to_dual(points(n, d, 0))
            lower = -4 / 3 if name == "renyi" else 0.0
            rival, given = (
                baselines.jax_dual_projection(phi, float(geometry.alpha), origin, basis, lower),
                jnp.asarray(eta),
            )
            np.testing.assert_allclose(
                module.dual_projection(eta, origin, basis).coordinates, rival(given), atol=1e-6
            )
            ours = best(lambda: module.dual_projection(eta, origin, basis))
            compare(
                f"{name}, {n:,} × {d}, k = {k}",
                ours,
                best(lambda: rival(given).block_until_ready()),
                5,
            )


def pairs(scale):
    n, d = int(5000 * scale**0.5), 20
    p, q, module = points(n, d, 0), points(n, d, 1), sg.catalog.dirichlet().compile("numba")

    def self_dual(xp, p, q):
        result = xp.log1p(p @ (1 / q).T)
        result -= xp.log(p).sum(1)[:, None] / (d + 1)
        result -= np.log(d + 1) - xp.log(q).sum(1) / (d + 1)
        return result

    jitted, a, b = jax.jit(lambda p, q: self_dual(jnp, p, q)), jnp.asarray(p), jnp.asarray(q)
    np.testing.assert_allclose(module.pairwise_divergence(p, q), jitted(a, b), rtol=1e-9)
    heading(f"`pairwise_divergence`, dirichlet, {n:,} × {n:,} × {d}", *COLUMNS)
    ours = best(lambda: module.pairwise_divergence(p, q))
    compare("against JAX", ours, best(lambda: jitted(a, b).block_until_ready()), 1)
    compare("against NumPy", ours, best(lambda: self_dual(np, p, q)), 1)
