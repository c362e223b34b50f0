"""The subcommands that take a table."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import symgeo as sg
from tests.analysis.samples import SPARSE
from tests.tables.samples import (
    CLEAN,
    VALUES,
)


def test_the_package_runs_as_a_command():
    command = [sys.executable, "-m", "symgeo", "--help"]
    assert "Usage: symgeo" in subprocess.check_output(command, text=True)


def test_demo(run):
    status, printed = run("demo")
    assert (status, "proved" in printed.out) == (0, True)
    assert Path("symgeo-demo/iowa.png").read_bytes().startswith(b"\x89PNG")


def test_pca_then_transform(run):
    Path("t.csv").write_text(CLEAN.replace("b,", "=1+1<script>$,"), encoding="utf-8")
    status, printed = run("pca", "t.csv", "-k", "1", "-o", "out", "--json", "--color", "site")
    summary = json.loads(printed.out)
    assert (status, summary["rows"], summary["columns"]) == (0, 5, ["sand", "silt", "clay"])
    assert summary["loss"] == pytest.approx(sg.CompositionalPCA(1).fit(VALUES).loss_)
    scores, page = (
        pd.read_csv("out/scores.csv"),
        Path("out/report.html").read_text(encoding="utf-8"),
    )
    assert scores["site"][1] == "'=1+1<script>$"
    assert ("<script>" in page, page.count("data:image/png")) == (False, 3)
    assert "--force" in run("pca", "t.csv", "-o", "out")[1].err
    pd.read_csv("t.csv").iloc[:, ::-1].to_excel("new.xlsx", index=False)
    assert run("transform", "out/model.json", "new.xlsx", "-o", "new.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("new.csv")["PC1"], scores["PC1"], atol=1e-9)


def test_a_zero_is_reported_in_the_files_terms(run):
    Path("t.csv").write_text(CLEAN.replace("5.5", "0"), encoding="utf-8")
    status, printed = run("pca", "t.csv", "-o", "out")
    assert (status, Path("out").exists()) == (2, False)
    assert "line 3, column 'silt'" in printed.err
    assert "--zeros replace" in printed.err


def test_the_command_says_how_many_zeros_it_replaced(run, tmp_path):
    table = tmp_path / "counts.csv"
    pd.DataFrame(SPARSE, columns=list("abcd")).to_csv(table, index=False)
    _, printed = run("pca", table.name, "-o", ".", "--zeros", "replace", "--json")
    assert json.loads(printed.out)["zeros_replaced"] == 5
    assert "Zeros replaced: 5 of 20" in (tmp_path / "report.html").read_text()
    assert sg.load(tmp_path / "model.json").n_zeros_replaced_ == 5
