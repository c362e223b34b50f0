"""Only numbers are fitted, columns match by label, and a bad cell is named."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import symgeo as sg
from tests.analysis.samples import FIRMS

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


@pytest.mark.parametrize("kind", NOT_DATA)
def test_what_is_not_data_is_never_fitted(kind):
    with pytest.raises(sg.DataError, match=r"row 0, column '?2"):
        sg.PCA(1).fit(NOT_DATA[kind]())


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


def test_an_error_keeps_its_place_in_another_process():
    with pytest.raises(sg.DataError) as stop:
        sg.PCA(1).fit([[1, 2], [3, np.nan]])
    copy = pickle.loads(pickle.dumps(stop.value))
    assert (copy.row, copy.detail) == (1, ", column 1: nan is missing (NaN) or infinite.")
    assert str(copy) == str(stop.value) == f"row 1{copy.detail}"
