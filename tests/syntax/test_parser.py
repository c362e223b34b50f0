"""Text to a tree that keeps what was written."""

import pytest

import symgeo as sg
from symgeo.syntax import tree
from symgeo.syntax.parser import parse_expression


@pytest.mark.parametrize(
    "formula",
    [
        "x+" * 20_000 + "x",
        "log(" * 60 + "x" + ")" * 60,
        "(" * 3000 + "x" + ")" * 3000,
        "-" * 5000 + "x",
    ],
    ids=len,
)
def test_text_that_is_too_long_or_too_deep_is_refused(formula):
    with pytest.raises(sg.FormulaError):
        parse_expression(formula)


def outline(node):
    if isinstance(node, tree.Operation):
        return (node.operator, *map(outline, node.operands))
    return node.name if isinstance(node, tree.Name) else node.value


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("exp(log(x))", ("exp", ("log", "x"))),
        ("x/x", (tree.MULTIPLY, "x", (tree.RECIPROCAL, "x"))),
        ("-x^2", (tree.NEGATE, (tree.POWER, "x", 2))),
        ("x^y**z", (tree.POWER, "x", (tree.POWER, "y", "z"))),
        ("x + y + z", (tree.ADD, "x", "y", "z")),
    ],
)
def test_nothing_is_simplified(formula, expected):
    assert outline(parse_expression(formula)) == expected
