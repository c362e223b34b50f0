"""Text to a tree, by recursive descent. Nothing is evaluated.

list        = comparison {"," comparison}
comparison  = sum {("<" | "<=" | ">" | ">=" | "!=") sum}
sum         = product {("+" | "-") product}
product     = factor {("*" | "/") factor}
factor      = ("+" | "-") factor | atom ["^" factor]
atom        = number | name | name "(" list ")" | "(" list ")"
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, NoReturn

from symgeo.errors import FormulaError
from symgeo.syntax.tree import (
    ADD,
    MULTIPLY,
    NEGATE,
    POWER,
    RECIPROCAL,
    Inequality,
    Name,
    Node,
    Number,
    Operation,
    sides_of,
    walk,
)

MAX_CHARACTERS = 20_000
MAX_NESTING = 40
MAX_DIGITS = 310  # Every float64 of ordinary size can be written.

NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME.pattern})"
    r"|\*\*|[<>!=]=|\S"
)
_SPELLINGS = {"**": "^", "−": "-", "·": "*", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_SPELLINGS |= {"&": ",", "and": ","}
_RELATIONS = ("<", "<=", ">", ">=", "!=", "==", "=")
_PUNCTUATION = (*"+-*/^(),", *_RELATIONS)
_LIST = ","


class _Token(NamedTuple):
    kind: str  # "number", "name", "end", or the punctuation itself
    text: str
    column: int


def parse_expression(text: str) -> Node:
    """The tree of one formula."""
    tree = _Parser(text).parse()
    _require_arithmetic(text, [tree])
    return tree


def parse_inequalities(text: str) -> list[Inequality]:
    """Inequalities that are separated by commas, or chained as in 0 < x < 1."""
    found = list(_inequalities(text, _Parser(text).parse()))
    _require_arithmetic(text, sides_of(found))
    return found


def split_comparison(text: str) -> tuple[list[str], list[str]]:
    """The text of each side of a comparison such as a < b <= c, and the relations between them."""
    _Parser(text).parse()  # An error of syntax is shown in the whole text.
    sides, relations, start, depth = [], [], 0, 0
    for token in _tokens(text):
        depth += (token.kind == "(") - (token.kind == ")")
        if depth == 0 and token.kind == _LIST:
            point_at(text, token.column, "give one claim at a time, and its conditions as domain=")
        if depth == 0 and token.kind in _RELATIONS:
            sides.append(text[start : token.column].strip())
            relations.append("==" if token.kind == "=" else token.kind)
            # ≤ is one character, although its spelling is two.
            start = token.column + (len(token.text) if text[token.column].isascii() else 1)
    return [*sides, text[start:].strip()], relations


def point_at(text: str, column: int, message: str) -> NoReturn:
    """Raise an error that shows a place in a formula."""
    start = max(column - 40, 0)
    excerpt = re.sub(r"\s", " ", text[start : column + 40])
    pointer = " " * (column - start) + "^"
    raise FormulaError(f"{message} (column {column + 1})\n  {excerpt}\n  {pointer}") from None


def _require_arithmetic(text: str, trees: list[Node]) -> None:
    for node in walk(trees):
        if isinstance(node, Operation) and node.operator in (_LIST, *_RELATIONS):
            point_at(text, node.column, "only arithmetic and functions may stand here")


def _inequalities(text: str, node: Node) -> Iterator[Inequality]:
    match node:
        case Operation(",", items):
            for item in items:
                yield from _inequalities(text, item)
        case Operation(">" | ">=" | "!=" as relation, (left, right)):
            yield Inequality(left, relation, right)
        case Operation("<" | "<=" as relation, (left, right)):
            yield Inequality(right, ">" if relation == "<" else ">=", left)
        case Operation("==" | "="):
            point_at(text, node.column, "a domain is an open set, so it cannot hold an equation")
        case _:
            point_at(text, node.column, "expected an inequality, such as x > 0")


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        spelling = _SPELLINGS.get(match.group(), match.group())
        kind = spelling if spelling in _PUNCTUATION else match.lastgroup
        if kind is None:
            point_at(text, match.start(), f"{spelling!r} has no meaning in a formula")
        if kind == "number" and NAME.match(text, match.end()):
            point_at(text, match.end(), "write * between a number and a name")
        yield _Token(kind, spelling, match.start())
    yield _Token("end", "", len(text))


class _Parser:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise FormulaError(f"a formula may have {MAX_CHARACTERS} characters, not {len(text)}")
        self._text = text
        self._unread = list(_tokens(text))[::-1]
        self._depth = 0

    def parse(self) -> Node:
        items = self._items_before("end")
        return items[0] if len(items) == 1 else Operation(_LIST, items)

    @property
    def _next(self) -> _Token:
        return self._unread[-1]

    def _take(self, *kinds: str) -> _Token | None:
        return self._unread.pop() if self._next.kind in kinds else None

    def _items_before(self, closing: str) -> tuple[Node, ...]:
        items = [self._comparison()]
        while self._take(",") and self._next.kind != closing:
            items.append(self._comparison())
        if self._next.kind in ("number", "name", "("):
            self._fail("an operator is missing here")
        if not self._take(closing):
            self._fail()
        return tuple(items)

    def _comparison(self) -> Node:
        left, links = self._sum(), []
        while relation := self._take(*_RELATIONS):
            right = self._sum()
            links.append(Operation(relation.kind, (left, right), left.column))
            left = right
        return Operation(_LIST, tuple(links), links[0].column) if links else left

    def _sum(self) -> Node:
        return self._chain(self._product, ADD, NEGATE)

    def _product(self) -> Node:
        return self._chain(self._factor, MULTIPLY, RECIPROCAL)

    def _chain(self, operand: Callable[[], Node], operator: str, inverse: str) -> Node:
        """Read a + b - c … in a loop, so that length does not count as nesting."""
        column, operands = self._next.column, [operand()]
        while token := self._take(operator, inverse):
            node = operand()
            operands.append(node if token.kind == operator else Operation(inverse, (node,), column))
        return Operation(operator, tuple(operands), column) if operands[1:] else operands[0]

    def _factor(self) -> Node:
        """Every bracket, sign and exponent passes through here, so nesting is counted here."""
        if self._depth > MAX_NESTING:
            self._fail(f"a formula may be nested {MAX_NESTING} deep")
        self._depth += 1
        column = self._next.column
        if sign := self._take("+", "-"):
            node = self._factor()
            node = Operation(NEGATE, (node,), column) if sign.kind == "-" else node
        else:
            node = self._atom()
            node = Operation(POWER, (node, self._factor()), column) if self._take("^") else node
        self._depth -= 1
        return node

    def _atom(self) -> Node:
        if token := self._take("number"):
            return Number(self._value(token), token.column)
        if token := self._take("name"):
            if self._take("("):
                return Operation(token.text, self._items_before(")"), token.column)
            return Name(token.text, token.column)
        if not (token := self._take("(")):
            self._fail()
        items = self._items_before(")")
        return items[0] if len(items) == 1 else Operation(_LIST, items, token.column)

    def _value(self, token: _Token) -> Fraction:
        exponent = token.text.lower().partition("e")[2]
        if len(token.text) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
            point_at(self._text, token.column, f"a number may have {MAX_DIGITS} digits")
        return Fraction(Decimal(token.text))

    def _fail(
        self, message: str = "this is not a formula; check the brackets and operators"
    ) -> NoReturn:
        point_at(self._text, self._next.column, message)
