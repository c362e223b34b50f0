"""A fit is of the user's rows, and of nothing else."""

import json
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symgeo as sg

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
