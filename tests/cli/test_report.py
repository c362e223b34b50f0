"""The page about a fit."""

import base64
import re
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import symgeo as sg
from symgeo.cli import fitting, report
from symgeo.tables import Table
from tests.analysis.samples import FIRMS
from tests.tables.samples import with_column


@pytest.mark.parametrize(("k", "factor"), [(1, 1e6), (2, 1e6), (2, 1e-6), (2, 1.0)])
def test_the_report_flags_a_slip_of_unit_and_names_its_column(k, factor, tmp_path):
    X = FIRMS.reset_index(drop=True)
    X.loc[7, "IBM"] *= factor
    table = Table(X, pd.DataFrame(index=X.index), [f"line {n}" for n in X.index])
    settings = {"title": "", "geometry": "dirichlet", "colour": None, "as_json": True}
    fitting.analyse(sg.CompositionalPCA(k, n_init=3), table, tmp_path, **settings)
    lines = (tmp_path / "report.html").read_text().splitlines()
    flags = [line for line in lines if "Outlier:" in line]
    assert ["line 7 " in flag and "IBM" in flag for flag in flags] == [True] * (factor != 1)


def test_labels_that_the_font_lacks_are_left_to_the_browser():
    def picture(label):
        return report._picture(lambda ax: ax.set_title(label)).split(";base64,")

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kind, encoded = picture("東京 <b>")
    assert kind == "data:image/svg+xml"
    assert "東京 <b>" in ElementTree.fromstring(base64.b64decode(encoded)).itertext()
    assert picture("Zürich")[0] == "data:image/png"


def test_a_legend_in_another_script_keeps_its_markers(run):
    Path("t.csv").write_text(with_column("地区", ["北", "南", "北", "南", "北"]), encoding="utf-8")
    assert run("pca", "t.csv", "-o", "out", "--color", "地区")[0] == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    picture = ElementTree.fromstring(
        base64.b64decode(re.search(r'svg\+xml;base64,(.*?)"', page)[1])
    )
    legend = picture.find(".//*[@id='legend_1']")
    assert [text.text for text in legend.iterfind(".//{*}text")] == ["地区", "北", "南"]
    assert len(legend.findall(".//{*}use")) == 2
