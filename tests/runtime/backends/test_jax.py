"""What is particular to JAX."""

import re

import numpy as np

import symgeo as sg


def test_jax_multiplies_at_full_precision():
    """Only a GPU would show the error, so this reads the precision that each product asks for."""
    import jax

    module, theta = sg.catalog.dirichlet().compile("jax"), np.array([[1.0, 2.0, 3.0]])
    flat = np.ones(3), np.eye(3)[:2]
    project = jax.jit(lambda eta: module.dual_projection(eta, *flat).theta.sum())

    def everything(rows):
        return (
            module.metric(rows),
            module.from_mixed(*module.to_mixed(rows, *flat), *flat),
            module.geodesic(rows, 2 * rows, 0.5),
            jax.grad(project)(rows),
        )

    program = str(jax.make_jaxpr(everything)(theta))
    products = re.findall(r"dot_general\[(.*?)\] ", program, re.DOTALL)
    assert {"Precision.HIGHEST" in settings for settings in products} == {True}
    assert jax.config.jax_default_matmul_precision is None


def test_constants_may_be_used_under_jit():
    import jax

    module = sg.catalog.renyi().compile("jax")
    p, q = jax.numpy.ones((2, 3)), jax.numpy.zeros((2, 3))
    assert jax.jit(lambda: module.divergence(p, q))()[0] == module.divergence(p, q)[0]
