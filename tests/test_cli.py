import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import symgeo as sg
from symgeo.cli import main, outputs

CLEAN = "site,sand,silt,clay\nÉa,1.5,2,3.25\nb,4,5.5,6\nc,7.5,1,9\nd,2,8.5,1\ne,3,3,4.5\n"
VALUES = [[1.5, 2, 3.25], [4, 5.5, 6], [7.5, 1, 9], [2, 8.5, 1], [3, 3, 4.5]]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return stop.value.code, "".join(capsys.readouterr())

    return call


def test_demo(run):
    status, text = run("demo")
    assert (status, "proved" in text) == (0, True)
    assert Path("symgeo-demo/iowa.png").read_bytes().startswith(b"\x89PNG")


def test_derive_and_generate(run):
    assert (
        json.loads(run("derive", "ball", "--alpha", "a", "--format", "json")[1])[
            "sectional_curvature"
        ]
        == "-a"
    )
    assert "g[0, 1] = -1/(9*theta_1*theta_2)" in run("derive", "dirichlet", "--dim", "2")[1]
    assert run("derive", "renyi", "--format", "latex")[1].startswith(r"\documentclass")
    assert run("generate", "-log(1 + sum(exp(-theta)))", "--alpha", "0", "-o", "m.py")[0] == 0
    assert runpy.run_path("m.py")["to_dual"]([0.0]) == 0.5
    Path("mine.py").write_text("precious")
    assert run("generate", "gamma", "-o", "mine.py")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["cobb_douglas"], 0),
        (["x^2", "--coords", "x", "--alpha", "0"], 1),
        (["loggamma(x + 1/3) - loggamma(x)", "concavity", "--coords", "x", "--alpha", "0"], 3),
        (["lgo(x)", "--coords", "x", "--alpha", "0"], 2),
        (["gaussian", "--alpha", "1"], 2),
    ],
)
def test_verify_exit_status(run, arguments, status):
    assert run("verify", *arguments)[0] == status


def test_pca_then_transform(run):
    Path("t.csv").write_text(CLEAN.replace("b,", "=1+1<script>$,"), encoding="utf-8")
    status, text = run("pca", "t.csv", "-k", "1", "-o", "out", "--json", "--color", "site")
    summary = json.loads(text)
    assert (status, summary["rows"], summary["columns"]) == (0, 5, ["sand", "silt", "clay"])
    assert summary["loss"] == pytest.approx(sg.CompositionalPCA(1).fit(VALUES).loss_)
    scores, page = (
        pd.read_csv("out/scores.csv"),
        Path("out/report.html").read_text(encoding="utf-8"),
    )
    assert scores["site"][1] == "'=1+1<script>$"
    assert ("<script>" in page, page.count("data:image/png")) == (False, 3)
    assert "--force" in run("pca", "t.csv", "-o", "out")[1]
    pd.read_csv("t.csv").iloc[:, ::-1].to_excel("new.xlsx", index=False)
    assert run("transform", "out/model.json", "new.xlsx", "-o", "new.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("new.csv")["PC1"], scores["PC1"], atol=1e-9)


def test_a_zero_is_reported_in_the_files_terms(run):
    Path("t.csv").write_text(CLEAN.replace("5.5", "0"), encoding="utf-8")
    status, text = run("pca", "t.csv", "-o", "out")
    assert (status, Path("out").exists()) == (2, False)
    assert "line 3, column 'silt'" in text
    assert "--zeros replace" in text


def test_an_interruption_leaves_no_file(tmp_path):
    class Interrupting(str):
        def encode(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        outputs.write_all({tmp_path / "a": "whole", tmp_path / "b": Interrupting()})
    assert not list(tmp_path.iterdir())
