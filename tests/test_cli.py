import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import symgeo as sg
from symgeo.cli import main, outputs
from symgeo.cli.tables import Layout, Selection, numbers, read_table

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


@pytest.fixture
def read(tmp_path):
    def call(content, layout=None, **selection):
        (tmp_path / "t.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return read_table(tmp_path / "t.csv", layout or Layout(), Selection(**selection), True)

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


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\t\r\n").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        "Lake, 2020\nSource: us,,,\n\n" + CLEAN.replace("\nc", "\n,,,\n\nc"),
        CLEAN.replace(",", ", ").replace("\n", "\r"),
    ],
    ids=range(6),
)
def test_files_as_people_save_them(read, content):
    table = read(content)
    assert table.values.to_numpy().tolist() == VALUES
    assert (list(table.values), table.labels["site"][0]) == (["sand", "silt", "clay"], "Éa")


def test_options(read):
    turned = "\n".join(map(",".join, zip(*(line.split(",") for line in CLEAN.split()))))
    assert read(turned, Layout(transpose=True)).values.to_numpy().tolist() == VALUES
    assert read(CLEAN, columns=["sand:silt"], drop_rows=["b,4:5"]).values.to_numpy().tolist() == [
        [1.5, 2],
        [7.5, 1],
    ]
    assert read("a;b\n1.234;5\n2;7\n", Layout(decimal=",")).values["a"][0] == 1234


def with_column(name, values):
    return "".join(f"{line},{value}\n" for line, value in zip(CLEAN.split(), [name, *values]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_column("n", range(1, 6)), "counts the rows.*--exclude n"),
        (with_column("all", np.sum(VALUES, axis=1)), "total of other columns.*--exclude all"),
        (CLEAN + "f,18,20,23.75\n", "--drop-rows 6"),
        ("a,b,c,depth\n20,30,50,7\n10,10,80,9\n60,25,15,30\n", "add up to 100.*--exclude depth"),
        (CLEAN.replace("5.5", "<0.01"), "line 3, column 'silt': '<0.01'"),
        (with_column("Cd", ["n.d."] * 4 + [1]), "line 2, column 'Cd': 'n.d.'"),
        (CLEAN.replace("5.5", ""), "line 3, column 'silt': the cell is empty"),
        ("a;b\n1,234;5\n2;7\n", "--decimal"),
        ("1,2,3\n4,5,7\n2,2,9\n", "--header-line 0"),
        (CLEAN.replace("silt", "sand"), "two columns are named"),
    ],
    ids=range(10),
)
def test_doubt_stops_with_the_option_to_add(read, content, message):
    with pytest.raises(sg.DataError, match=message):
        read(content)


def test_a_numbered_group_is_not_taken_for_a_part(read):
    content = "Site,sand,silt\n3,1.5,2\n3,4,5.5\n7,7.5,1\n7,2,8.5\n1,3,3\n"
    with pytest.raises(sg.DataError, match="'Site' is an identifier"):
        read(content)
    assert read(content, columns=["Site,sand,silt"]).values.shape == (5, 3)


@pytest.mark.parametrize("mark", ".,")
def test_the_quick_reading_of_numbers_agrees_with_the_full_one(mark, rng):
    cells = ["".join(rng.choice(list("0123.,e-+_ "), rng.integers(6))) for _ in range(5000)]
    quick = {cell: numbers.parse_plain([cell], mark) for cell in cells}
    accepted = {cell: value[0] for cell, value in quick.items() if value is not None}
    assert len(accepted) > 100
    assert accepted == {cell: numbers.parse(cell, mark) for cell in accepted}
