"""Tables that are read one block at a time."""

import dask.array as da
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import symgeo as sg


def test_memory_maps_and_dask_give_the_same_fit(tmp_path, rng):
    X = np.exp(
        rng.normal(size=(30_000, 2)) @ rng.normal(size=(2, 12)) / 3
        + rng.normal(size=(30_000, 12)) / 20
    )
    np.save(tmp_path / "X.npy", X)
    model = sg.CompositionalPCA(n_init=1, backend="numba")
    scores, loss = model.fit_transform(X), model.loss_
    assert model.fit(np.load(tmp_path / "X.npy", mmap_mode="r")).loss_ == loss
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        assert_allclose(
            model.fit_transform(da.from_array(X, (8000, 6))).compute(), scores, atol=1e-4
        )
    assert model.loss_ == pytest.approx(loss, rel=1e-10)


def test_dask_rows_keep_their_weights_and_their_numbers(rng):
    X, weights = rng.lognormal(size=(12, 3)), rng.uniform(size=12)
    lazy, model = da.from_array(X, ((5, 0, 7), (2, 1))), sg.CompositionalPCA(1, n_init=1)
    divergences = model.fit(X, sample_weight=weights).divergences_
    assert_allclose(model.divergence(lazy).compute(), divergences, rtol=1e-7)
    assert_allclose(model.fit(lazy, sample_weight=weights).divergences_, divergences, rtol=1e-5)
    lazy[9, 1] = -1.0
    with pytest.raises(sg.DataError, match="row 9, column 1"):
        model.transform(lazy).compute()
