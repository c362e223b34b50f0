"""Text, as users write it or sympy prints it, read with `ast` and evaluated at a point.

A point maps each name to a number, or to a tuple of numbers for a vector. `d` is the length.
"""

import ast
import operator
from fractions import Fraction
from functools import reduce
from itertools import pairwise

from tests.differential.arithmetic import Undefined

LENGTH = "d"

_CONSTANTS = {"pi": "pi", "E": "e"}
_OPERATIONS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply"}
_RELATIONS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}


def entries(value):
    """The entries of a vector, or a scalar as its only entry."""
    return value if type(value) is tuple else (value,)


class Formula:
    """One expression. The names in `fixed` stand for known numbers, and not for variables."""

    def __init__(self, text, fixed=()):
        self._source = text.replace("^", "**").strip().encode()
        self._fixed = {*fixed, LENGTH}
        tree = ast.parse(self._source, mode="eval").body
        self.names = _names(tree)
        self._parts = []
        self._evaluate = self._read(tree)

    def __call__(self, point, arithmetic):
        return self._evaluate(point, arithmetic)

    def parts(self, point, arithmetic):
        """The value of every entry of every subexpression, always in the same order."""
        return [value for part in self._parts for value in entries(part(point, arithmetic))]

    def _read(self, node):
        part = self._function_of(node)
        self._parts.append(part)
        return part

    def _function_of(self, node):
        match node:
            case ast.Constant():
                # The digits come from the text, as Python has already rounded 0.1.
                number = Fraction(self._source[node.col_offset : node.end_col_offset].decode())
                return lambda point, arithmetic: number
            case ast.Name(id=name) if name in _CONSTANTS:
                return lambda point, arithmetic: +getattr(arithmetic.mp, _CONSTANTS[name])
            case ast.Name(id=name):
                return lambda point, arithmetic: point[name]
            case ast.UnaryOp(op=ast.USub()):
                return _entrywise("negate", self._read(node.operand))
            case ast.BinOp(op=ast.Div()):
                reciprocal = _entrywise("power", self._read(node.right), lambda *_: Fraction(-1))
                return _entrywise("multiply", self._read(node.left), reciprocal)
            case ast.BinOp(op=ast.Pow()):
                name = "real_power" if _names(node.right) - self._fixed else "power"
                return _entrywise(name, self._read(node.left), self._read(node.right))
            case ast.BinOp(op=op) if type(op) in _OPERATIONS:
                operands = self._read(node.left), self._read(node.right)
                return _entrywise(_OPERATIONS[type(op)], *operands)
            case ast.Call(func=ast.Name(id="sum"), args=[summand]):
                return _total(self._read(summand))
            case ast.Call(func=ast.Name(id=name)):
                return _entrywise(name, *map(self._read, node.args))
        raise NotImplementedError(f"the judge cannot read {ast.unparse(node)}")


class Inequality:
    """One comparison of two expressions, which must hold in every entry."""

    def __init__(self, left, relation, right, fixed):
        self.margin = Formula(f"({left}) - ({right})", fixed)
        self._relation = relation

    def holds(self, point, arithmetic):
        values = entries(self.margin(point, arithmetic))
        return all(type(x) is not Undefined and self._relation(x, 0) for x in values)


def inequalities(text, fixed=()):
    """Read a domain such as "0 < x < 1, d >= 2"."""
    source = f"[{text.replace('^', '**')}]"
    found = []
    for chain in ast.parse(source, mode="eval").body.elts:
        sides = [ast.get_source_segment(source, side) for side in (chain.left, *chain.comparators)]
        for relation, (left, right) in zip(chain.ops, pairwise(sides)):
            found.append(Inequality(left, _RELATIONS[type(relation)], right, fixed))
    return found


def _names(tree):
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    used = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called)
    return {node.id for node in used} - set(_CONSTANTS)


def _entrywise(name, *operands):
    def evaluate(point, arithmetic):
        values = [operand(point, arithmetic) for operand in operands]
        length = next((len(value) for value in values if type(value) is tuple), None)
        if length is None:
            return arithmetic.apply(name, *values)
        columns = (value if type(value) is tuple else (value,) * length for value in values)
        return tuple(arithmetic.apply(name, *row) for row in zip(*columns, strict=True))

    return evaluate


def _total(summand):
    def evaluate(point, arithmetic):
        values = summand(point, arithmetic)
        if type(values) is not tuple:
            values = (values,) * int(point[LENGTH])
        return reduce(lambda a, b: arithmetic.apply("add", a, b), values)

    return evaluate
