"""The tree of a formula.

sympy simplifies as it builds: exp(log(x)) becomes x, and forgets that x must be positive. This tree
keeps what was written. The prover and the audit each start from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple


@dataclass(frozen=True, eq=False)
class Number:
    """A number, which is exact unless it has an `error`. `column` is its place in the text."""

    value: Fraction
    column: int = 0
    error: Fraction = Fraction(0)


@dataclass(frozen=True, eq=False)
class Name:
    """A symbol, or `pi`."""

    name: str
    column: int = 0


@dataclass(frozen=True, eq=False)
class Operation:
    """A function by its name, or one of the operators below.

    If the formula was not text, `source` is the object that this node was transcribed from.
    """

    operator: str
    operands: tuple[Node, ...]
    column: int = 0
    source: object = None


Node = Number | Name | Operation

ADD, MULTIPLY = "+", "*"  # These two take any number of operands.
NEGATE, RECIPROCAL, POWER = "-", "/", "^"
SUM = "sum"  # over the entries of a vector
ENTRY = "[]"  # of a vector, at an index that counts from 0
PI = "<pi>"  # A constant that no symbol named pi can hide.


class Inequality(NamedTuple):
    """`left relation right`."""

    left: Node
    relation: Literal[">", ">=", "!="]
    right: Node = Number(Fraction(0))


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    """Every node once, in the order of the text."""
    seen: set[Node] = set()
    stack = list(roots)[::-1]
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            if isinstance(node, Operation):
                stack += node.operands[::-1]


def names_of(roots: Iterable[Node]) -> list[str]:
    """The names that are used, in order of appearance."""
    return list(dict.fromkeys(node.name for node in walk(roots) if isinstance(node, Name)))


def renamed(node: Node, names: Mapping[str, str]) -> Node:
    """The same formula in other names."""
    if isinstance(node, Operation):
        return replace(node, operands=tuple(renamed(operand, names) for operand in node.operands))
    return replace(node, name=names.get(node.name, node.name)) if isinstance(node, Name) else node


def sides_of(inequalities: Iterable[Inequality]) -> list[Node]:
    """The formulas that some inequalities compare."""
    return [side for inequality in inequalities for side in (inequality.left, inequality.right)]
