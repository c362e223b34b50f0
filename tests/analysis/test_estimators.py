"""The losses that fits reach, and what does not change them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import symgeo as sg
from symgeo.analysis.estimator import fit_from
from tests.analysis.samples import FIRMS
from tests.oracle import CASES, geometry


def dirichlet_loss(fitted, observed):
    ratio = np.asarray(observed) / fitted
    return np.log(ratio.mean(axis=1)) - np.log(ratio).mean(axis=1)


@pytest.mark.parametrize("backend", ["numpy", "numba"])
@pytest.mark.parametrize(("k", "best"), [(1, 0.16755341), (2, 0.10243759), (3, 0.06942528)])
def test_best_known_losses(k, best, backend):
    model = sg.CompositionalPCA(k, backend=backend)
    fitted = model.inverse_transform(model.fit_transform(FIRMS))
    assert model.loss_ == pytest.approx(best, rel=1e-6)
    assert_allclose(model.divergences_, dirichlet_loss(fitted, FIRMS), rtol=1e-8)
    assert_allclose(fitted.sum(axis=1), 1)


@pytest.mark.parametrize("size", [5, 90])
def test_gaussian_is_ordinary_pca(size, rng):
    X = rng.normal(size=(120, size)) * np.geomspace(5, 0.5, size) + 30
    ours, theirs = sg.PCA(3).fit(X), decomposition.PCA(3, svd_solver="full").fit(X)
    signs = np.sign((ours.components_ * theirs.components_).sum(axis=1))
    assert_allclose(
        ours.transform(X), theirs.transform(X) * signs, atol=1e-4 if size > 64 else 1e-9
    )
    assert ours.explained_divergence_ == pytest.approx(theirs.explained_variance_ratio_.sum())


@pytest.mark.parametrize("name", ["dirichlet", "renyi", "categorical", "diversity"])
@pytest.mark.parametrize("subspace", ["primal", "dual"])
def test_no_part_is_special(name, subspace):
    model = sg.CompositionalPCA(geometry=name, subspace=subspace, n_init=3)
    scores, loss = model.fit_transform(FIRMS), model.loss_
    assert_allclose(model.transform(FIRMS[4:5]), scores[4:5], atol=1e-9)
    assert abs(np.corrcoef(scores.T)[0, 1]) < 1e-9
    assert scores[:, 0].var() > scores[:, 1].var()
    units = np.geomspace(1e-6, 1e6, 11) if name == "dirichlet" else 7
    assert_allclose(model.fit_transform((FIRMS * units).iloc[:, ::-1]), scores, atol=1e-5)
    assert model.loss_ == pytest.approx(loss)


def test_fits_repeat_and_leave_the_global_state_alone():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert_array_equal(*(sg.CompositionalPCA(random_state=None).fit_transform(FIRMS) for _ in "12"))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_max_iter_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1") as caught:
        assert not sg.CompositionalPCA(max_iter=1).fit(FIRMS).converged_
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("k", "most"), [(2, 510), (5, 300), (8, 130)])
def test_compositions_near_the_corners(k, most, rng):
    X = rng.dirichlet([0.2] * 10, 200)
    model = sg.CompositionalPCA(k, backend="numba")
    fitted = model.inverse_transform(model.fit_transform(X))
    assert fitted.min() > 0
    assert model.loss_ < most  # The minimum that is reached varies with the processor's rounding.
    # A fit that does not converge has rows whose least part float64 resolves to a digit or two.
    tolerance = 1e-9 if model.converged_ else 1e-3
    assert model.loss_ == pytest.approx(dirichlet_loss(fitted, X).sum(), rel=tolerance)


@pytest.mark.parametrize("dual", [False, True])
@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_a_potential_with_no_closed_conjugate(backend, dual):
    case, coupled = CASES["coupled"], geometry("coupled")
    theta = case.points(30)
    X = theta if dual else coupled.compile().to_dual(theta)
    model = sg.PCA(1, geometry=coupled.dual if dual else coupled, backend=backend, n_init=1).fit(X)
    fitted = model.inverse_transform(model.transform(X))
    pairs = zip(theta, fitted) if dual else zip(coupled.compile().to_primal(fitted), theta)
    assert model.converged_
    assert model.loss_ == pytest.approx(float(sum(case.divergence(*pair) for pair in pairs)))


@pytest.mark.parametrize("X", [FIRMS[:4], FIRMS.assign(IBM=1.0)], ids=len)
def test_degenerate_tables_have_finite_fits(X):
    assert np.isfinite(sg.CompositionalPCA(3).fit_transform(X)).all()


def test_weights_are_repetitions():
    counts = np.arange(20) % 3
    weighted, repeated = (
        sg.CompositionalPCA().fit(FIRMS, sample_weight=counts),
        sg.CompositionalPCA().fit(FIRMS.loc[FIRMS.index.repeat(counts)]),
    )
    assert_allclose(weighted.transform(FIRMS), repeated.transform(FIRMS), atol=1e-5)


@pytest.mark.parametrize("scale", [1e-100, 1e-20, 1e20])
def test_a_fit_of_counts_does_not_depend_on_their_scale(scale, rng):
    X = rng.poisson(np.exp(rng.normal(size=(40, 3)) @ rng.normal(size=(3, 6)) / 2))
    model = sg.PCA(2, geometry="poisson")
    assert model.fit(X * scale).explained_divergence_ == pytest.approx(
        model.fit(X).explained_divergence_, rel=1e-9
    )


@pytest.mark.parametrize(
    "X", [FIRMS[:3], FIRMS.iloc[[0] * 9], FIRMS.iloc[[0, 1, 2] * 3] * np.c_[1:10]]
)
def test_a_k_that_the_rows_cannot_support_is_refused(X):
    with pytest.raises(sg.InputError, match="needs 4 distinct rows"):
        sg.CompositionalPCA(3).fit(X)


def test_rows_that_repeat_with_a_period_are_fitted_like_one_period():
    period = np.array([[1.0, 2, 3], [3, 2, 1], [2, 2, 2]])
    model = sg.CompositionalPCA(1, backend="numpy", n_init=1)
    once = model.fit(period).loss_
    model.fit(np.tile(period, (450, 1)))
    assert model.converged_
    assert model.n_iter_ < 20
    assert model.loss_ == pytest.approx(450 * once, rel=1e-9)


def test_a_fit_that_fails_leaves_none_of_the_last_one():
    model = sg.CompositionalPCA(1, n_init=1).fit(FIRMS)
    with pytest.raises(sg.DataError):
        model.fit(-FIRMS)
    assert not hasattr(model, "components_")
    with pytest.raises(NotFittedError):
        model.transform(FIRMS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_start_follows_the_columns_into_their_canonical_order():
    best, one_step = sg.CompositionalPCA(1).fit(FIRMS), sg.CompositionalPCA(1, max_iter=1)
    fit_from(best, one_step, FIRMS, None, None)
    assert one_step.loss_ == pytest.approx(best.loss_)
