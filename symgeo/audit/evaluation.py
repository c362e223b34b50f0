"""The value of a formula's tree at a point."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import repeat
from typing import TypeAlias

from flint import arb, fmpq

from symgeo.audit.balls import ONE, ZERO, NoValue, rational, sign
from symgeo.audit.dual_numbers import Real, add, power, scalar
from symgeo.audit.elementary_functions import apply, extreme, polygamma, real_power
from symgeo.syntax import tree
from symgeo.syntax.tree import Name, Node, Number, Operation

Value: TypeAlias = Real | list[Real]
"""A scalar, or the entries of a vector."""

LENGTH = "<d>"
"""The name under which a point holds the length of its vectors."""


def entries(value: Value) -> list[Real]:
    """A scalar or a vector, as a list."""
    return value if isinstance(value, list) else [value]


class TreeEvaluator:
    """Evaluates trees at one point, each node once. Raises `NoValue` where it cannot.

    Args:
        values: The value of each variable.
        definitions: Names that stand for other formulas, such as a parameter that has a value.
        integers: The variables that take only whole values.
        smooth: Whether to leave out points at which a root's argument is zero, and the like.
    """

    def __init__(
        self,
        values: Mapping[str, Value],
        definitions: Mapping[str, Node] = {},
        integers: frozenset[str] = frozenset(),
        smooth: bool = False,
    ) -> None:
        self._values, self._definitions = values, definitions
        self._integers, self._smooth = integers, smooth
        self.computed: dict[Node, Value] = {}

    def __call__(self, node: Node) -> Value:
        value = self.computed.get(node)
        if value is None:
            value = self.computed[node] = self._compute(node)
        return value

    def real(self, node: Node) -> Real:
        """The value of a formula that is not a vector."""
        (value,) = entries(self(node))
        return value

    def _compute(self, node: Node) -> Value:
        if isinstance(node, Number):
            value = rational(node.value)
            return arb(value, rational(node.error)) if node.error else value
        if isinstance(node, Name):
            return self._lookup(node.name)
        operands = [self(operand) for operand in node.operands]
        if node.operator == tree.SUM:
            (summand,) = operands
            return add(summand) if isinstance(summand, list) else summand * self._lookup(LENGTH)
        if node.operator == tree.ENTRY:
            vector, (index,) = map(entries, operands)
            if _whole(index) not in range(len(vector)):
                raise NoValue
            return vector[_whole(index)]
        vectors = [operand for operand in operands if isinstance(operand, list)]
        if not vectors:
            return self._operate(node, operands)
        columns = (x if isinstance(x, list) else repeat(x) for x in operands)
        return [self._operate(node, list(row)) for row in zip(*columns)]

    def _lookup(self, name: str) -> Value:
        if name in self._values:
            return self._values[name]
        if name in self._definitions:
            return self(self._definitions[name])
        if name in ("pi", tree.PI):
            return arb.pi()
        raise NoValue

    def _operate(self, node: Operation, operands: list[Real]) -> Real:
        match node.operator, operands:
            case tree.ADD, _:
                return add(operands)
            case tree.MULTIPLY, [first, *others]:
                return math.prod(others, start=first)
            case tree.NEGATE, [x]:
                return -x
            case tree.RECIPROCAL, [x]:
                return power(x, -1)
            case tree.POWER, [base, exponent]:
                return self._power(base, exponent, node.operands[1])
            case "abs" | "Abs", [x]:
                return extreme([x, -x], largest=True)
            case "max" | "Max" | "min" | "Min", _:
                return extreme(operands, largest=node.operator.lower() == "max")
            case "polygamma", [order, x] if _whole(order) >= 0:
                return polygamma(_whole(order), x)
            case "KroneckerDelta", [i, j]:
                return ONE if _whole(i) == _whole(j) else ZERO
            case name, [x]:
                return apply(name, x, self._smooth)
        raise NoValue

    def _power(self, base: Real, exponent: Real, written: Node) -> Real:
        """Any number has whole powers. An exponent that may be fractional needs a positive base."""
        is_whole = isinstance(exponent, fmpq) and exponent.q == 1
        is_fixed = self._is_constant(written)
        if is_whole and (is_fixed or self._is_integer(written)):
            return power(base, _whole(exponent))
        if is_whole and sign(scalar(base)) == 1:
            return power(base, _whole(exponent))  # the same value, and exact
        return real_power(base, exponent, closed=is_fixed and not self._smooth)

    def _is_constant(self, node: Node) -> bool:
        if isinstance(node, Name):
            definition = self._definitions.get(node.name)
            return node.name not in self._values and (
                not definition or self._is_constant(definition)
            )
        return isinstance(node, Number) or all(map(self._is_constant, node.operands))

    def _is_integer(self, node: Node) -> bool:
        """Whether a formula is whole by its form, as 2*d + 1 is."""
        if self._is_constant(node):
            value = self(node)
            return isinstance(value, fmpq) and value.q == 1
        if isinstance(node, Operation):
            in_ring = node.operator in (tree.ADD, tree.MULTIPLY, tree.NEGATE)
            return in_ring and all(map(self._is_integer, node.operands))
        assert isinstance(node, Name)
        if node.name not in self._values:
            return self._is_integer(self._definitions[node.name])
        return node.name == LENGTH or node.name in self._integers


def _whole(number: Real) -> int:
    if not (isinstance(number, fmpq) and number.q == 1):
        raise NoValue
    return int(number.p)
