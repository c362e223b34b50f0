"""The subcommands that take a potential."""

import json
import runpy
from pathlib import Path

import pytest


def test_derive_and_generate(run):
    assert (
        json.loads(run("derive", "ball", "--alpha", "a", "--format", "json")[1].out)[
            "sectional_curvature"
        ]
        == "-a"
    )
    assert "g[0, 1] = -1/(9*theta_1*theta_2)" in run("derive", "dirichlet", "--dim", "2")[1].out
    assert run("derive", "renyi", "--format", "latex")[1].out.startswith(r"\documentclass")
    assert run("generate", "-log(1 + sum(exp(-theta)))", "--alpha", "0", "-o", "m.py")[0] == 0
    assert runpy.run_path("m.py")["to_dual"]([0.0]) == 0.5
    Path("mine.py").write_text("precious")
    assert run("generate", "gamma", "-o", "mine.py")[0] == 2
    assert run("generate", "gamma", "-o", "two.py", "--only", "divergence, to_dual")[0] == 0
    assert "def potential" not in Path("two.py").read_text(encoding="utf-8")
    assert run("generate", "gamma", "-o", "two.py", "--only", "divergense")[0] == 2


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
