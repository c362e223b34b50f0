"""Formula text to sympy, by walking Python's syntax tree. Nothing is evaluated."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import NoReturn

import sympy as sp

from symgeo.errors import FormulaError
from symgeo.symbolic.vectors import total

MAX_CHARACTERS = 20_000
MAX_NESTING = 40
MAX_DIGITS = 310
MAX_EXPONENT = 10_000

FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {
    **{
        name: getattr(sp, name)
        for name in (
            *("log", "exp", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh"),
            *("tanh", "asinh", "atanh", "erf", "erfc", "loggamma", "Abs", "Min", "Max"),
        )
    },
    "ln": sp.log,
    "abs": sp.Abs,
    "min": sp.Min,
    "max": sp.Max,
    "lgamma": sp.loggamma,
    "log1p": lambda x: sp.log(1 + x),
    "expm1": lambda x: sp.exp(x) - 1,
    "log2": lambda x: sp.log(x) / sp.log(2),
    "log10": lambda x: sp.log(x) / sp.log(10),
}
_VARIADIC = (sp.Min, sp.Max)
_SPELLINGS = {"^": "**", "−": "-", "·": "*", "×": "*", "≤": "<=", "≥": ">=", "≠": "!=", "&": ","}
NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME.pattern})|.",
    re.DOTALL,
)


def is_awkward(number: sp.Rational) -> bool:
    """Tell whether a number is too long to be an exponent: sympy would expand the power."""
    return max(abs(number.p), number.q) > 100


class Formula:
    """Text whose syntax has been checked, ready to be read with a table of symbols."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise FormulaError(f"a formula may have {MAX_CHARACTERS} characters, not {len(text)}")
        self.text = text
        self._source, self._origins = self._as_python()
        self._symbols: Mapping[str, sp.Expr] = {}
        self._held: Mapping[sp.Rational, sp.Expr] = {}
        self._sums = False
        try:
            self._tree = ast.parse(self._source, mode="eval").body
        except SyntaxError as error:
            column = error.offset - 1 if error.offset else len(self._source)
            self._fail("this is not a formula; check the brackets and operators", column)
        except (RecursionError, MemoryError):
            self._fail("the formula is nested too deeply", 0)

    def names(self) -> list[str]:
        """List the names that are not called as functions, in order of appearance."""
        nodes = list(ast.walk(self._tree))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        found = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        found.sort(key=lambda node: node.col_offset)
        return list(dict.fromkeys(map(self._spelling, found)))

    def awkward_exponents(self) -> list[sp.Rational]:
        """List the long numbers that are written in exponents."""
        numbers: dict[sp.Rational, None] = {}
        stack = [(self._tree, False)]
        while stack:
            node, raised = stack.pop()
            if raised and isinstance(node, ast.Constant):
                numbers[self._number(node)] = None
            is_power = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
            exponent = getattr(node, "right", None) if is_power else None
            children = (c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr))
            stack += [(child, raised or child is exponent) for child in children]
        return list(filter(is_awkward, numbers))

    def expression(
        self,
        symbols: Mapping[str, sp.Expr],
        *,
        sums: bool = False,
        held: Mapping[sp.Rational, sp.Expr] | None = None,
    ) -> sp.Expr:
        """Read one expression. `held` gives symbols that stand in for some numbers."""
        self._symbols, self._sums, self._held = symbols, sums, held or {}
        return self._read(self._tree, 0)

    def conditions(
        self,
        symbols: Mapping[str, sp.Expr],
        *,
        sums: bool = False,
        held: Mapping[sp.Rational, sp.Expr] | None = None,
    ) -> list[sp.Expr]:
        """Read inequalities, as expressions that are positive where they hold."""
        self._symbols, self._sums, self._held = symbols, sums, held or {}
        return list(self._inequalities(self._tree))

    def _as_python(self) -> tuple[str, list[int]]:
        """Respell in ASCII, so that `θ₁` and `lambda` are names and `^` binds as a power."""
        pieces: list[str] = []
        origins: list[int] = []
        for token in _TOKEN.finditer(self.text):
            text = token.group()
            if token.lastgroup == "number":
                if NAME.match(self.text, token.end()):
                    self._point_at("write * between a number and a name", token.end())
                piece = "1"
            elif token.lastgroup == "name":
                piece = "," if text == "and" else "n"
            elif text.isspace():
                piece = " " if pieces else ""
            else:
                piece = _SPELLINGS.get(text, text)
                if not set(piece) <= set("+-*/()<>=!,"):
                    self._point_at(f"{text!r} has no meaning in a formula", token.start())
            if piece:
                pieces.append(piece)
                origins += [token.start()] * len(piece)
        return "".join(pieces), [*origins, len(self.text)]

    def _spelling(self, node: ast.expr) -> str:
        start = self._origins[node.col_offset]
        token = _TOKEN.match(self.text, start)
        if token is None or node.end_col_offset != node.col_offset + 1:
            self._fail("an operator is missing here", node)
        return token.group()

    def _inequalities(self, node: ast.expr) -> Iterator[sp.Expr]:
        if isinstance(node, ast.Tuple):
            for item in node.elts:
                yield from self._inequalities(item)
            return
        if not isinstance(node, ast.Compare):
            self._fail("expected an inequality, such as x > 0", node)
        sides = [self._read(side, 0) for side in (node.left, *node.comparators)]
        for operator, (left, right) in zip(node.ops, pairwise(sides)):
            if isinstance(operator, ast.Gt | ast.GtE):
                yield left - right
            elif isinstance(operator, ast.Lt | ast.LtE):
                yield right - left
            elif isinstance(operator, ast.NotEq):
                yield (left - right) ** 2
            else:
                self._fail("a domain is an open set, so it cannot hold an equation", node)

    def _read(self, node: ast.expr, depth: int) -> sp.Expr:
        if depth > MAX_NESTING:
            self._fail(f"a formula may be nested {MAX_NESTING} deep", node)
        match node:
            case ast.Constant():
                number = self._number(node)
                return self._held.get(number, number)
            case ast.Name():
                return self._symbol(node)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                operand = self._read(node.operand, depth + 1)
                return -operand if isinstance(node.op, ast.USub) else operand
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = self._chain(node, ast.Add, ast.Sub, depth)
                value = sp.Add(*(-term if minus else term for term, minus in terms))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                terms = self._chain(node, ast.Mult, ast.Div, depth)
                value = sp.Mul(*(1 / term if divide else term for term, divide in terms))
            case ast.BinOp(op=ast.Pow()):
                value = self._power(node, depth)
            case ast.Call(func=ast.Name(), keywords=[]):
                value = self._call(node, depth)
            case _:
                self._fail("only arithmetic and functions may stand here", node)
        if value.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I):
            self._fail("this is not a finite real number", node)
        if any(max(abs(n.p), n.q) > 10**MAX_DIGITS for n in value.atoms(sp.Rational)):
            self._fail(f"a number may have {MAX_DIGITS} digits", node)
        return value

    def _chain(
        self, node: ast.expr, plain: type, inverse: type, depth: int
    ) -> list[tuple[sp.Expr, bool]]:
        """Read a + b - c ... in a loop, so that length does not count as nesting."""
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, (plain, inverse)):
            terms.append((node.right, isinstance(node.op, inverse)))
            node = node.left
        terms.append((node, False))
        return [(self._read(term, depth + 1), flag) for term, flag in reversed(terms)]

    def _power(self, node: ast.BinOp, depth: int) -> sp.Expr:
        base, exponent = self._read(node.left, depth + 1), self._read(node.right, depth + 1)
        inner = [power.exp for power in base.atoms(sp.Pow) if power.exp.is_Rational]
        for number in exponent.atoms(sp.Rational):
            if max(abs(number.p), number.q) * max(map(abs, inner), default=1) > MAX_EXPONENT:
                self._fail(f"this power is too large: the limit is {MAX_EXPONENT}", node)
        value = base**exponent
        if base.is_number and base.is_negative and not exponent.is_integer:
            self._fail("this is not a finite real number", node)
        return value

    def _call(self, node: ast.Call, depth: int) -> sp.Expr:
        name = self._spelling(node.func)
        if name == "sum" and not self._sums:
            self._fail("sum(...) needs the vector theta, so leave out coords", node)
        function = total if name == "sum" else FUNCTIONS.get(name)
        if function is None:
            if name in self._symbols:
                self._fail(f"write * between {name} and the bracket", node)
            self._fail(f"unknown function {name!r}{_suggestion(name, [*FUNCTIONS, 'sum'])}", node)
        if not node.args or (len(node.args) > 1 and function not in _VARIADIC):
            self._fail(f"{name} takes one argument", node)
        arguments = [self._read(argument, depth + 1) for argument in node.args]
        largest = max(map(abs, arguments[0].atoms(sp.Rational)), default=0)
        # sympy turns exp(n*log(2)) and loggamma(n) into exact integers.
        expands = arguments[0].is_number or arguments[0].has(sp.log)
        if name in ("exp", "expm1", "loggamma", "lgamma") and expands and largest > MAX_EXPONENT:
            self._fail(f"this argument is too large: the limit is {MAX_EXPONENT}", node)
        try:
            return function(*arguments)
        except ValueError:
            self._fail("this is not a finite real number", node)

    def _symbol(self, node: ast.Name) -> sp.Expr:
        name = self._spelling(node)
        if name not in self._symbols and name != "pi":
            unnamed = "; without coords, the coordinates are the vector theta" * self._sums
            hint = _suggestion(name, list(self._symbols)) or unnamed
            self._fail(f"{name!r} is not declared as a coordinate or a parameter{hint}", node)
        return self._symbols.get(name, sp.pi)

    def _number(self, node: ast.Constant) -> sp.Rational:
        text = self._spelling(node)
        if len(text) > MAX_DIGITS or abs(int(text.lower().partition("e")[2] or 0)) > MAX_DIGITS:
            self._fail(f"a number may have {MAX_DIGITS} digits", node)
        return sp.Rational(*Decimal(text).as_integer_ratio())

    def _fail(self, message: str, place: ast.expr | int) -> NoReturn:
        column = place if isinstance(place, int) else place.col_offset
        self._point_at(message, self._origins[min(column, len(self._origins) - 1)])

    def _point_at(self, message: str, column: int) -> NoReturn:
        start = max(column - 40, 0)
        excerpt = re.sub(r"\s", " ", self.text[start : column + 40])
        pointer = " " * (column - start) + "^"
        raise FormulaError(f"{message} (column {column + 1})\n  {excerpt}\n  {pointer}") from None


def _suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
