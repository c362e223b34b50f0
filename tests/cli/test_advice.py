"""What the command says of a table, and the command that it advises."""

import json
import shlex
from pathlib import Path

import pytest

from tests.tables.samples import (
    CLEAN,
    COUNTS,
    text_of,
    with_column,
)


def pasted(message):
    words = shlex.split(message.splitlines()[-1])
    return words[words.index("symgeo") + 1 :]


def test_what_is_not_read_is_made_known(run):
    content = "Cores of 2020\n" + with_column("Cd", [""] * 5) + "# the end\n"
    Path("t.csv").write_text(content, encoding="utf-8")
    status, printed = run("pca", "t.csv", "-k1", "-o", "out", "--json", "--drop-rows", "b")
    assert (status, json.loads(printed.out)["labels"]) == (0, ["site", "Cd"])
    assert [line for line in printed.err.splitlines() if line.startswith("note")] == [
        "note: skipped line 1: 'Cores of 2020'",
        "note: skipped line 8: '# the end'",
        "note: dropped line 4",
    ]


def test_one_message_has_every_suspect_and_a_command_that_works(run):
    header = ["gene", "Chr", "Start", "Length", "s1", "s2", "s3", "s4"]
    genes = [[f"g{i}", "chr1", 7**i, 900 - i * i, *row] for i, row in enumerate(COUNTS)]
    genes += [["__no_feature", "", "", "", 900, 800, 700, 950]]
    genes += [["it's 1,2-$X", "chr2", 5, 80, "n.d.", 4, 5, 6], ["rare", "chr2", 9, 70, 0, 1, 0, 7]]
    Path("my counts.tsv").write_text(text_of([header, *genes], "\t"))
    status, printed = run("pca", "my counts.tsv", "--transpose", "-o", "o ut", "--json", "-k1")
    assert status == 2
    for suspect in "'Chr'", "'Start'", "'Length'", "'__no_feature'", "'n.d.'":
        assert suspect in printed.err
    status, printed = run(*pasted(printed.err))
    summary = json.loads(printed.out)
    assert (status, summary["rows"], summary["output"]) == (0, 4, "o ut")
    assert summary["columns"] == [*(f"g{i}" for i in range(12)), "rare"]


def test_the_advised_command_works_for_transform(run):
    Path("t.csv").write_text(CLEAN, encoding="utf-8")
    Path("new.csv").write_text(CLEAN.replace("5.5", "?") + "Mean,1,2,3\n", encoding="utf-8")
    assert run("pca", "t.csv", "-k1", "-o", "out")[0] == 0
    status, printed = run("transform", "-o", "scores.csv", "--", "out/model.json", "new.csv")
    assert status == 2
    status, printed = run(*pasted(printed.err))
    assert (status, printed.out) == (0, "Wrote 4 rows to scores.csv\n")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.xls", CLEAN, "rename it"),
        ("t.csv", "".join(f'"{line}"\n' for line in CLEAN.split()), "line 6 is one cell"),
        ("t.csv", "site,part,value\na,sand,1.5\na,silt,2.5\nb,sand,7\nb,silt,3.1\n", "pivot it"),
    ],
    ids=range(3),
)
def test_a_file_of_another_shape_is_refused_with_the_cause(run, name, content, cause):
    Path(name).write_text(content, encoding="utf-8")
    status, printed = run("pca", name, "-o", "out")
    assert (status, cause in printed.err) == (2, True)
