"""Saved models, of this format and of every earlier one."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symgeo as sg
from symgeo.analysis.storage import VERSION
from tests.analysis.samples import FIRMS, SPARSE

FIXTURES = Path(__file__).parent.parent / "fixtures"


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
    model = sg.load(FIXTURES / "model_v1.json")
    assert model.divergence(FIRMS).sum() == pytest.approx(0.10243759)
    assert list(model.feature_names_in_) == list(FIRMS)
    for name, value in json.loads((FIXTURES / "model_v1.json").read_text())["results"].items():
        assert_array_equal(getattr(model, name), value)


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
    (tmp_path / "model.json").write_text(spoil((FIXTURES / "model_v1.json").read_text()))
    with pytest.raises(sg.ModelFileError, match=message):
        sg.load(tmp_path / "model.json")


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


# For each file: its training rows, and the loss and first two scores at the time of saving.
OF_FORMAT_2 = {
    "model_v2.json": (
        pd.DataFrame(SPARSE, columns=list("abcd")),
        0.101227601115,
        [[-0.226650353, -0.820339022], [2.9221953898, -1.1678806405]],
    ),
    "model_v2_counts.json": (
        pd.DataFrame(SPARSE),
        86.3934562697,
        [[87.6556482479], [6474.1703522444]],
    ),
}


@pytest.mark.parametrize("name", OF_FORMAT_2)
def test_a_model_of_format_2_opens_with_its_scores(name):
    model, (rows, loss, scores) = sg.load(FIXTURES / name), OF_FORMAT_2[name]
    assert_allclose(model.transform(rows.iloc[:2, ::-1]), scores)
    assert_allclose([model.loss_, model.divergence(rows).sum()], loss)


def test_every_format_has_a_file_to_open():
    versions = {json.loads(path.read_text())["version"] for path in FIXTURES.glob("model_*.json")}
    assert versions == set(range(1, VERSION + 1))
