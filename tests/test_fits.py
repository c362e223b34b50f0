"""A fit is of the user's rows, and of nothing else."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info

import symgeo as sg
from symgeo import plotting
from symgeo.analysis.threads import one_blas_thread

FIRMS = sg.datasets.grunfeld()
FIXTURES = Path(__file__).parent / "fixtures"
SPARSE = np.array(
    [[0, 3, 1, 1], [900, 0, 40, 60], [0, 900, 30, 70], [850, 0, 100, 50], [0, 950, 35, 15]]
)


def symgeo(*arguments):
    command = [sys.executable, "-m", "symgeo", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def restored(model, X):
    return model.inverse_transform(model.fit_transform(X))


def test_small_counts_beside_a_zero_come_back():
    X = np.array([[1e3, 5, 200], [3, 0, 300], [2e6, 4, 100], [1.5e6, 9, 0], [0, 8, 150]])
    model = sg.PCA(3, geometry="poisson")
    fitted = restored(model, X)
    assert_allclose(fitted[X > 0], X[X > 0], rtol=1e-9)
    assert fitted[X == 0].max() < 0.01
    assert model.divergences_.max() < 0.01


@pytest.mark.parametrize("name", ["renyi", "categorical"])
def test_the_ratios_of_observed_parts_come_back(name):
    """The first column is the largest, so it is the one that η leaves out, and it has zeros."""
    X = SPARSE * [3, 1, 1, 1]
    fitted = restored(sg.CompositionalPCA(3, geometry=name), X)
    counts = fitted * X[:, -1:] / fitted[:, -1:]
    assert_allclose(counts[X > 0], X[X > 0], rtol=1e-7)
    assert fitted[X == 0].max() < 0.002 * fitted[X > 0].min()


def test_both_ends_of_a_range_are_lifted_and_nothing_between():
    X = np.array([[0, 0.3], [1, 0.001], [0.5, 1], [0.2, 0.9]])
    fitted, between = restored(sg.PCA(2, geometry="bernoulli"), X), X % 1 > 0
    assert_allclose(fitted[between], X[between], rtol=1e-9)
    assert_allclose(fitted, X, atol=2e-6)


def test_a_zero_in_a_new_row_is_lifted_as_little():
    model = sg.PCA(2, geometry="poisson").fit([[1e6, 2], [3e6, 5], [4, 9e5]])
    assert_allclose(model.inverse_transform(model.transform([[0, 3]])), [[0, 3]], atol=0.01)


def without_decimal_points(text):
    """What jq makes of a file."""
    return json.dumps(
        json.loads(text, parse_float=lambda x: float(x) if float(x) % 1 else int(float(x)))
    )


def test_a_saved_model_is_strict_json_and_may_be_reformatted(tmp_path):
    model, X = sg.PCA(1, tol=np.inf), np.array([[1.0, 2], [3, 6], [5, 10]])
    path = model.fit(X).save(tmp_path / "model.json")
    json.loads(path.read_text(), parse_constant=pytest.fail)
    path.write_text(without_decimal_points(path.read_text()))
    assert sg.load(path).tol == np.inf
    assert_array_equal(sg.load(path).transform(X), model.transform(X))


def test_a_reformatted_model_of_format_1_keeps_its_reconstructions(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(without_decimal_points((FIXTURES / "model_v1_replaced.json").read_text()))
    from_release = [
        [0.20088895239478, 0.45519852994732, 0.14965662674473, 0.19425589091317],
        [0.66966524364724, 0.25652843686171, 0.03861642996840, 0.03518988952265],
    ]
    model = sg.load(path)
    for opened in model, sg.load(model.save(tmp_path / "again.json")):
        assert_allclose(opened.inverse_transform(opened.transform(SPARSE[:2])), from_release)


def test_a_zero_count_is_replaced_by_less_than_one_count():
    model = sg.CompositionalPCA(3, zeros="replace")
    fitted = restored(model, SPARSE)
    assert_allclose(fitted * SPARSE[:, -1:] / fitted[:, -1:], np.maximum(SPARSE, 0.65))
    assert model.n_zeros_replaced_ == 5
    # Given as shares, the same rows must not have 0.65 of the whole put in.
    from_shares = model.inverse_transform(model.transform(SPARSE / SPARSE.sum(1, keepdims=True)))
    assert_allclose(from_shares[0], fitted[0])


def test_replaced_measurements_do_not_depend_on_the_unit_of_a_part(rng):
    X = rng.lognormal(size=(30, 5)) * (rng.random((30, 5)) > 0.15)
    first, second = (
        sg.CompositionalPCA(zeros="replace").fit(table) for table in (X, X * [1, 1e3, 1, 1e-4, 1])
    )
    assert first.loss_ == pytest.approx(second.loss_, rel=1e-9)
    assert_allclose(first.replacements_, 0.65 * np.where(X > 0, X, np.inf).min(axis=0))


def test_the_command_says_how_many_zeros_it_replaced(tmp_path):
    table = tmp_path / "counts.csv"
    pd.DataFrame(SPARSE, columns=list("abcd")).to_csv(table, index=False)
    summary = symgeo("pca", table, "-o", tmp_path, "--zeros", "replace", "--json")
    assert json.loads(summary)["zeros_replaced"] == 5
    assert "Zeros replaced: 5 of 20" in (tmp_path / "report.html").read_text()
    assert sg.load(tmp_path / "model.json").n_zeros_replaced_ == 5


VALUES = FIRMS.to_numpy()[:8, :3]
MASKED = np.ma.array(VALUES, mask=np.arange(24).reshape(8, 3) == 2)
DAYS = np.arange("2024-03-01", "2024-03-09", dtype="datetime64[D]")
NOT_DATA = {
    "masked": lambda: MASKED,
    "masked rows": lambda: list(MASKED),
    "masked in Dask": lambda: da.from_array(MASKED, 4),
    "digits as text": lambda: [[a, b, str(c)] for a, b, c in VALUES],
    **{
        f"{library.__name__} {kind}": lambda library=library, column=column: library.DataFrame(
            {"a": VALUES[:, 0], "b": VALUES[:, 1], "2": column}
        )
        for library in (pd, pl)
        for kind, column in {
            "dates": DAYS.astype("datetime64[ms]"),
            "durations": (DAYS - DAYS[0] + 1).astype("timedelta64[ms]"),
            "digits as text": list("12345678"),
        }.items()
    },
}


@pytest.mark.parametrize("kind", NOT_DATA)
def test_what_is_not_data_is_never_fitted(kind):
    with pytest.raises(sg.DataError, match=r"row 0, column '?2"):
        sg.PCA(1).fit(NOT_DATA[kind]())


def test_a_module_refuses_masked_cells():
    module = sg.catalog.by_name("gaussian").compile("numpy")
    for call in module.to_dual, lambda rows: module.fit_pca(rows, 1):
        with pytest.raises(sg.DomainError, match="masked"):
            call(MASKED)


@pytest.mark.parametrize(
    "labels",
    [[2, 0, 1], [0.5, "b", 7], pd.MultiIndex.from_product([["a"], range(3)]), DAYS[:3]],
    ids=["integers", "mixed", "tuples", "dates"],
)
def test_labels_of_any_type_match_by_name(labels, tmp_path):
    frame = pd.DataFrame(VALUES, columns=labels)
    model = sg.CompositionalPCA(1)
    scores = model.fit_transform(frame)
    for fitted in model, sg.load(model.save(tmp_path / "model.json")):
        assert_allclose(fitted.transform(frame.iloc[:, ::-1]), scores)
        assert_allclose(fitted.transform(VALUES), scores)
        with pytest.raises(sg.DataError, match="lacks columns"):
            fitted.transform(frame.set_axis([10, 11, 12], axis=1))


@pytest.mark.parametrize("scale", [1e-100, 1e-20, 1e20])
def test_a_fit_of_counts_does_not_depend_on_their_scale(scale, rng):
    X = rng.poisson(np.exp(rng.normal(size=(40, 3)) @ rng.normal(size=(3, 6)) / 2))
    model = sg.PCA(2, geometry="poisson")
    assert model.fit(X * scale).explained_divergence_ == pytest.approx(
        model.fit(X).explained_divergence_, rel=1e-9
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["dirichlet", "renyi", "bernoulli"])
def test_the_order_of_rows_and_columns_changes_nothing(name, rng):
    X = rng.dirichlet([0.2] * 8, 40)
    X = X > 0.05 if name == "bernoulli" else X
    rows, columns = rng.permutation(40), rng.permutation(8)
    kind = sg.PCA if name == "bernoulli" else sg.CompositionalPCA
    first, second = (kind(geometry=name, n_init=3, max_iter=25) for _ in range(2))
    scores = first.fit_transform(X)
    assert_array_equal(second.fit_transform(X[rows][:, columns]), scores[rows])
    assert first.loss_ == second.loss_
    assert_allclose(second.components_, first.components_[:, columns], atol=1e-9)


def test_a_module_starts_alike_from_any_order(rng):
    module, X = sg.catalog.by_name("gamma").compile("numpy"), rng.gamma(1, size=(30, 5))
    first, second = (module.fit_pca(Y, 2, max_iter=2) for Y in (X, X[::-1, ::-1]))
    assert first.loss == pytest.approx(second.loss, rel=1e-6)


@pytest.mark.parametrize(
    "X", [FIRMS[:3], FIRMS.iloc[[0] * 9], FIRMS.iloc[[0, 1, 2] * 3] * np.c_[1:10]]
)
def test_a_k_that_the_rows_cannot_support_is_refused(X):
    with pytest.raises(sg.InputError, match="needs 4 distinct rows"):
        sg.CompositionalPCA(3).fit(X)


def test_a_fit_that_is_grown_from_a_smaller_one_is_no_worse(rng):
    module, X = sg.catalog.by_name("gamma").compile("numpy"), rng.gamma(0.3, size=(30, 5))
    smaller = module.fit_pca(X, 2)
    grown = module.fit_pca(X, 3, start=[smaller.origin, *smaller.basis], max_iter=1)
    assert grown.loss <= smaller.loss


def test_the_loss_by_k_never_rises(monkeypatch):
    def unlucky_at_3(model, X, weights, callback, containing=None):
        scores = fit(model, X, weights, callback, containing)
        model.loss_ *= 1 + 9 * (model.n_components == 3 and containing is None)
        return scores

    fit = sg.PCA._fit
    monkeypatch.setattr(sg.PCA, "_fit", unlucky_at_3)
    assert sg.choose_components(FIRMS, 3).loc[3, "loss"] == pytest.approx(0.06942528)


def test_log_ratio_pca_is_projected_by_the_divergence_that_judges_it(rng):
    logs = np.log(rng.dirichlet([0.7] * 5, 12))
    centred = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True) + logs.mean()
    axes = np.linalg.svd(centred)[2][:2]

    def divergence(scores, row):
        log_ratios = row - scores @ axes
        return special.logsumexp(log_ratios, b=1 / 5) - log_ratios.mean()

    expected = sum(optimize.minimize(divergence, [0, 0], row).fun for row in centred)
    table = sg.choose_components(np.exp(logs), 2, sg.CompositionalPCA(n_init=1))
    assert table.loc[2, "log_ratio_loss"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", ["poisson", "categorical"])
def test_a_biplot_names_the_columns_that_separate_the_samples(name, rng):
    a, b = rng.normal(size=(2, 80))
    means = {"abundant": 1e5 * np.exp(rng.normal(size=80) / 300), "rare": 0.05, "plain": 3e4}
    means |= {"first": 50 * np.exp(a), "second": 50 * np.exp(b)}
    X = pd.DataFrame({column: rng.poisson(mean, 80) for column, mean in means.items()})
    model = (sg.PCA if name == "poisson" else sg.CompositionalPCA)(geometry=name, n_init=1).fit(X)
    ax = plotting.biplot(model, X, arrows=2, ax=Figure().add_subplot())
    assert {text.get_text() for text in ax.texts} - {""} == {"first", "second"}


def test_fits_that_overlap_leave_blas_as_it_was():
    before, first, second = threadpool_info(), one_blas_thread(True), one_blas_thread(True)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert threadpool_info() == before


@pytest.mark.parametrize("parts", [2, 335, 1201])
def test_zeros_in_every_part_of_a_wide_table(parts, rng):
    X = rng.poisson(0.7, (12, parts)) * 3.0
    X[:2, :2], X[2:, 0] = [[0, 5], [5, 0]], 900
    model = sg.CompositionalPCA(1, geometry="renyi", n_init=1, tol=1e-4).fit(X)
    assert 0 < model.explained_divergence_ <= 1


def test_rows_on_a_curved_wall_are_fitted():
    hemisphere = sg.Geometry("-sqrt(1 + sum(theta^2))", alpha=0)
    X = np.array([[0.6, 0.8], [0.1, 0.2], [-0.3, 0.1], [0.0, -1.0]])
    assert_allclose(restored(sg.PCA(2, geometry=hemisphere), X), X, atol=2e-4)


def test_a_survey_can_be_sent_to_a_process_that_lacks_the_module():
    module = sg.catalog.by_name("poisson").compile("numpy")
    rows, side = module.Rows(SPARSE), module._bind(4, {})
    surveys = module._run(rows, "survey", side, True)
    module._run(rows, "lift_zeros", side, (SPARSE.mean(axis=0), 1.0))
    assert module.__name__.encode() not in pickle.dumps((surveys, rows.state))


def with_cell(value):
    """Two factors and noise in 60 rows and 4 columns, with one cell replaced unless it is None."""
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 4)) * 0.5 + rng.normal(size=(60, 4)) * 0.2
    X = np.exp(logs + 3)
    X[7, 2] = value or X[7, 2]
    return X


def fitted_counting_steps(name, k, X):
    kind = sg.CompositionalPCA if name in ("dirichlet", "renyi", "categorical") else sg.PCA
    steps = []
    model = kind(k, geometry=name, backend="numpy").fit(
        X, callback=lambda *step: steps.append(step)
    )
    return model, len(steps)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize(
    "name", ["dirichlet", "renyi", "categorical", "poisson", "gamma", "gaussian"]
)
def test_a_gross_cell_takes_the_usual_work_and_convergence_is_true(name, k):
    _, usual = fitted_counting_steps(name, k, with_cell(None))
    for cell in 1e9, 1e15, 9.97e36, 1e-30:
        model, steps = fitted_counting_steps(name, k, X := with_cell(cell))
        assert steps <= 4 * usual
        assert model.loss_ < model.null_loss_
        if model.converged_:
            assert model.divergence(X).sum() == pytest.approx(model.loss_, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "k", "cell", "loss"),
    [
        ("dirichlet", 1, 1e9, 3.1410684),
        ("dirichlet", 2, 1e9, 0.21962498),
        ("dirichlet", 1, 1e-30, 5.8080192),
        ("gamma", 1, 9.97e36, 17.858211),
        ("gamma", 1, 1e-30, 27.635831),
        ("poisson", 2, 1e15, 75.128386),
    ],
)
def test_the_flat_reaches_a_gross_cell(name, k, cell, loss):
    model, _ = fitted_counting_steps(name, k, with_cell(cell))
    assert model.converged_
    assert model.loss_ <= loss * (1 + 1e-6)


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("name", ["poisson", "gaussian"])
def test_a_fit_that_rounding_hides_has_not_converged(name, k):
    with pytest.warns(ConvergenceWarning, match="float64"):
        model, _ = fitted_counting_steps(name, k, with_cell(1e37))
    assert not model.converged_


def test_rows_that_repeat_with_a_period_are_fitted_like_one_period():
    period = np.array([[1.0, 2, 3], [3, 2, 1], [2, 2, 2]])
    model = sg.CompositionalPCA(1, backend="numpy", n_init=1)
    once = model.fit(period).loss_
    model.fit(np.tile(period, (450, 1)))
    assert model.converged_
    assert model.n_iter_ < 20
    assert model.loss_ == pytest.approx(450 * once, rel=1e-9)
