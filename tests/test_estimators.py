import json
import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import kl_div
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import symgeo as sg
from tests.oracle import CASES, geometry

FIRMS = sg.datasets.grunfeld()
FIXTURE = Path(__file__).parent / "fixtures" / "model_v1.json"


def dirichlet_loss(fitted, observed):
    ratio = np.asarray(observed) / fitted
    return np.log(ratio.mean(axis=1)) - np.log(ratio).mean(axis=1)


def ruled_out(estimator):
    if not isinstance(estimator, sg.CompositionalPCA):
        return {}
    names = (
        "estimator_sparse_array estimator_sparse_matrix estimator_sparse_tag estimators_dtypes "
        "sample_weights_pandas_series sample_weights_not_an_array"
    )
    return dict.fromkeys(
        (f"check_{name}" for name in names.split()),
        "its data has a row of zeros, which is no composition",
    )


@parametrize_with_checks(
    [
        sg.PCA(1, n_init=2),
        sg.PCA(1, geometry="poisson", n_init=2),
        sg.CompositionalPCA(1, geometry="renyi", n_init=2),
    ],
    expected_failed_checks=ruled_out,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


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


def test_more_components_are_no_worse_and_all_are_exact():
    table = sg.choose_components(FIRMS.iloc[:, :5], 4)
    assert table["loss"].is_monotonic_decreasing
    assert_allclose(table.loc[4, ["loss", "log_ratio_loss"]], 0, atol=1e-12)


def test_the_loss_never_rises():
    history = geometry("dirichlet").compile().fit_pca(FIRMS, 3, n_init=1).history
    assert len(history) > 5
    assert np.diff(history).max() < 1e-12


def test_fits_repeat_and_leave_the_global_state_alone():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert_array_equal(*(sg.CompositionalPCA(random_state=None).fit_transform(FIRMS) for _ in "12"))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_max_iter_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert not sg.CompositionalPCA(max_iter=1).fit(FIRMS).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("k", [2, 5])
def test_compositions_near_the_corners(k, rng):
    X = rng.dirichlet([0.2] * 10, 200)
    model = sg.CompositionalPCA(k, backend="numba")
    fitted = model.inverse_transform(model.fit_transform(X))
    assert fitted.min() > 0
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


@pytest.mark.parametrize("name", ["renyi", "categorical", "poisson", "bernoulli"])
def test_mostly_zeros(name, rng):
    X = (rng.random((60, 25)) < 0.05) * 1.0
    X[np.arange(60), rng.integers(0, 4, 60)], X[:, -1] = 1, 0
    kind = sg.CompositionalPCA if name in ("renyi", "categorical") else sg.PCA
    model = kind(1, geometry=name, n_init=1)
    scores = model.fit_transform(sparse.csr_array(X))
    assert model.converged_
    assert 0 < model.explained_divergence_ < 1
    assert_allclose(model.transform(X), scores, atol=1e-7)


@pytest.mark.parametrize(
    ("value", "message"),
    [(0, 'zeros="replace".*geometry="renyi"'), (-1, "negative"), (np.nan, "missing")],
)
def test_a_bad_cell_is_named(value, message):
    X = FIRMS.copy()
    X.iloc[3, 5] = value
    with pytest.raises(sg.DataError, match=f"row 3, column 'IBM'.*{message}"):
        sg.CompositionalPCA().fit(X)


def test_other_bad_data():
    with pytest.raises(sg.DataError, match="row 0, column 'note': 'x' is not a number"):
        sg.CompositionalPCA().fit(FIRMS.assign(note="x"))
    with pytest.raises(sg.DataError, match=r"row 0, column 'new'.*primal"):
        sg.CompositionalPCA(geometry="renyi", subspace="dual").fit(FIRMS.assign(new=range(20)))
    with pytest.raises(sg.DataError, match="row 1: every column is zero"):
        sg.CompositionalPCA(1, geometry="renyi").fit([[1, 2], [0, 0]])
    with pytest.raises(sg.DataError, match="row 1, column 2"):
        sg.PCA(1, geometry="bernoulli").fit([[0, 1, 0], [1, 0, 2]])
    with pytest.raises(sg.InputError, match="Use PCA"):
        sg.CompositionalPCA(geometry="poisson").fit(FIRMS)
    with pytest.raises(sg.HypothesisError, match="refuted at"):
        sg.PCA(geometry=sg.Geometry("sum(theta^2)", alpha=0)).fit(FIRMS)


@pytest.mark.parametrize("X", [FIRMS[:4], FIRMS.assign(IBM=1.0)], ids=len)
def test_degenerate_tables_have_finite_fits(X):
    assert np.isfinite(sg.CompositionalPCA(3).fit_transform(X)).all()


def test_a_zero_is_replaced_below_the_least_value():
    X = np.array([[0.001, 0.499, 0.5], [0, 0.3, 0.7], [0.2, 0.2, 0.6]])
    model = sg.CompositionalPCA(2, zeros="replace")
    restored = model.inverse_transform(model.fit_transform(X))[1]
    assert 0 < restored[0] < 0.001
    assert model.replacements_[0] == pytest.approx(0.00065)
    assert restored[1] / restored[2] == pytest.approx(3 / 7)


def test_weights_are_repetitions():
    counts = np.arange(20) % 3
    weighted, repeated = (
        sg.CompositionalPCA().fit(FIRMS, sample_weight=counts),
        sg.CompositionalPCA().fit(FIRMS.loc[FIRMS.index.repeat(counts)]),
    )
    assert_allclose(weighted.transform(FIRMS), repeated.transform(FIRMS), atol=1e-5)


def test_pipelines_and_search_in_other_processes():
    pipeline = make_pipeline(sg.CompositionalPCA(n_init=1)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"compositionalpca__n_components": [1, 3]}, cv=2, n_jobs=2).fit(
        FIRMS
    )
    assert list(search.transform(FIRMS)) == [f"compositionalpca{a}" for a in range(3)]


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


def test_the_perturbation_model(rng):
    centres = 1 / (1 + rng.uniform(-0.9, 0.9, (400, 1)) * np.linspace(-1, 1, 6))
    errors = []
    for sigma in 1e-2, 1e-3, 1e-4:
        X = sg.DirichletPerturbation(sigma).sample(centres, rng)
        model = sg.CompositionalPCA(1, n_init=1)
        fitted = model.inverse_transform(model.fit_transform(X))
        errors.append(model.divergence(centres).mean())
        assert sg.DirichletPerturbation.estimate(X, fitted, 1).sigma == pytest.approx(
            sigma, rel=0.1
        )
    assert errors[0] > 3 * errors[1] > 9 * errors[2]
    density = sg.DirichletPerturbation(0.1).log_likelihood([0.2, 0.3, 0.5], [1, 1, 1])
    assert density == pytest.approx(stats.dirichlet([10 / 3] * 3).logpdf([0.2, 0.3, 0.5]))


def test_a_saved_model_comes_back_whole(tmp_path):
    own = sg.Geometry("sum(w*log(theta)) - sum(theta^1.2345)", alpha=0, parameters={"w": [1, 2, 3]})
    for model, X in (
        (sg.PCA(1, geometry=own, n_init=1), FIRMS.iloc[:, :3] / 1e3),
        (sg.CompositionalPCA(zeros="replace"), FIRMS),
    ):
        loaded = sg.load(model.fit(X).save(tmp_path / "model.json"))
        assert loaded.get_params() == model.get_params()
        assert vars(loaded).keys() == vars(model).keys()
        assert_array_equal(
            loaded.transform(X.assign(extra="text").iloc[:, ::-1]), model.transform(X)
        )


def test_a_model_of_format_1_opens():
    assert sg.load(FIXTURE).divergence(FIRMS).sum() == pytest.approx(0.10243759)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace("IBM", "IBN"), "damaged"),
        (lambda text: "[]", "not a symgeo model"),
        (lambda text: json.dumps({**json.loads(text), "version": 99}), "newer"),
    ],
)
def test_a_damaged_or_newer_model(spoil, message, tmp_path):
    (tmp_path / "model.json").write_text(spoil(FIXTURE.read_text()))
    with pytest.raises(sg.ModelFileError, match=message):
        sg.load(tmp_path / "model.json")


def test_the_divergence_of_a_row_with_zeros_is_that_of_the_row_as_given(rng):
    counts = rng.poisson(rng.gamma(2, 2, (30, 1)) * [1, 3, 0.4, 8]).astype(float)
    counts = counts[counts.any(axis=1)]
    model = sg.PCA(1, geometry="poisson").fit(counts)
    fitted = model.inverse_transform(model.transform(counts))
    expected = kl_div(counts, fitted).sum(axis=1)
    assert (counts == 0).any()
    assert model.divergences_ == pytest.approx(expected, rel=1e-7, abs=1e-10)
    assert model.loss_ == pytest.approx(expected.sum(), rel=1e-7)
