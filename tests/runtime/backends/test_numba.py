"""Compiled code at awkward sizes and on several threads, and memory as the data grows."""

import math
import tracemalloc

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import symgeo as sg
from tests.oracle import geometry
from tests.runtime.backends.test_machine_code import python

pytestmark = pytest.mark.xdist_group("dirichlet-numba")


def positive(rng, *shape):
    return np.exp(0.3 * rng.normal(size=shape))


@pytest.mark.parametrize(
    ("rows", "size", "k"),
    [(1, 1, 1), (15, 2, 1), (17, 3, 2), (33, 4, 3), (50, 7, 5), (40, 17, 9), (35, 261, 4)],
)
def test_every_shape_of_tile_agrees_with_numpy(rows, size, k, rng):
    (p, q), basis = positive(rng, 2, rows, size), rng.normal(size=(k, size))
    fast, plain = (geometry("dirichlet").compile(backend) for backend in ("numba", "numpy"))
    calls = (
        lambda m: m.to_dual(p),
        lambda m: m.divergence(p, q),
        lambda m: m.pairwise_divergence(p, q),
        lambda m: m.dual_projection(p, np.ones(size), basis).theta,
        lambda m: m.fit_pca(p, min(k, rows - 1), n_init=1).loss,
    )
    for call in calls:
        assert_allclose(call(fast), call(plain), rtol=1e-9, atol=1e-20)


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1.99, 1e300])
def test_a_product_of_many_factors_does_not_overflow(scale, rng):
    p, q = scale * rng.uniform(0.99, 1.0, (2, 5000)) * [[1.0], [0.5]]
    ratios = np.append(p / q, 1.0)
    expected = math.log(math.fsum(ratios) / 5001) - math.fsum(np.log(ratios)) / 5001
    divergence = geometry("dirichlet").compile("numba").divergence
    assert divergence(p, q) == pytest.approx(expected, rel=1e-9)


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch, rng):
    module, (p, q) = geometry("dirichlet").compile("numba"), positive(rng, 2, 30_011, 20)
    results = []
    for threads in 1, 2, 5:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        steps = []
        fit = module.fit_pca(
            p * q[:, :1] ** np.arange(0, 2, 0.1),
            1,
            callback=lambda *step, log=steps: log.append(step),
        )
        found = module.dual_projection(p, np.ones(20), q[:2] - 1)
        results.append((module.divergence(p, q), found.coordinates, fit.scores, steps))
    for result in results[1:]:
        for got, expected in zip(result, results[0]):
            assert_allclose(got, expected, rtol=1e-12, atol=1e-14)


def test_the_first_bad_row_is_named_whichever_thread_finds_it(monkeypatch, rng):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 4)
    X = positive(rng, 60_000, 20)
    X[14_999::5000, 3] = -1.0
    with pytest.raises(sg.DataError, match="14999"):
        sg.CompositionalPCA(1, backend="numba").fit(X)


def peak_bytes(work):
    work()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_no_square_matrix_is_formed_for_wide_data(rng):
    X, model = positive(rng, 20, 6000), sg.CompositionalPCA(2, n_init=1, tol=1e-3, backend="numba")
    assert peak_bytes(lambda: model.fit(X).transform(X)) < 8 * 6000**2 / 10


def test_sparse_counts_are_never_dense_all_at_once(monkeypatch, rng):
    X = sparse.csr_array(rng.poisson(0.3 * positive(rng, 20_000, 1) * positive(rng, 200)))
    model = sg.PCA(1, geometry="poisson", n_init=1, tol=1e-3, backend="numba")
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr("symgeo.runtime.pca.rows._KEPT_ENTRIES", 0)
    assert peak_bytes(lambda: model.fit(X)) < 8 * 20_000 * 200 / 2


def test_a_second_process_compiles_no_search():
    call = "dual_projection([1.0, 2.0], [1, 1], [[1, -1]])"
    geometry("dirichlet").compile("numba").dual_projection([1.0, 2.0], [1, 1], [[1, -1]])
    code = (
        "import symgeo as sg\nfrom numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        f"    sg.catalog.dirichlet().compile('numba').{call}\n"
        "print(len(compiled.buffer))"
    )
    assert python(code) == ["0"]
