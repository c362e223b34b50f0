"""From lowered expressions to short Python assignments, each value computed once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import sympy as sp

from symgeo.codegen.nodes import Call, Every, Group, Less, Peak, Product, Test
from symgeo.symbolic.algebra.vectors import Reduction, Total, varies

_WIDTH = 72
_MOST_TERMS = 6
_ATOM, _PRODUCT, _SUM, _TEST = range(4)
_REDUCTIONS = {Total: "total", Peak: "peak", Product: "product", Every: "every"}
_COSTLY = ("_exp", "_log", "_pow", "_sqrt", "_recip", "_poly", "_erf", "_sin", "_cos", "_tan", "_a")


@dataclass(frozen=True)
class Value:
    """Python text, the names in it, and how tightly it binds."""

    code: str
    uses: frozenset[str] = frozenset()
    binding: int = _ATOM

    def bracketed(self, loosest: int) -> str:
        """The text, in brackets if it binds more loosely than is allowed."""
        return self.code if self.binding <= loosest else f"({self.code})"


@dataclass(frozen=True)
class Statement:
    """`target = value`, or with a `reduction`, that of the value over the coordinates."""

    target: str
    value: Value
    varies: bool
    reduction: str | None = None

    @property
    def costly(self) -> bool:
        """Whether storing the result is cheaper than computing it again."""
        return any(name in self.value.code.replace("_absolute", "") for name in _COSTLY)


class Program:
    """The assignments that some expressions need, in an order in which they can run."""

    def __init__(self, exprs: Iterable[sp.Expr], names: Mapping[sp.Symbol, str]) -> None:
        self.statements: list[Statement] = []
        self._values = {s: Value(name, frozenset({name})) for s, name in names.items()}
        self._uses: Counter[sp.Expr] = Counter()
        for expr in exprs:
            self._count(expr)

    def named(self, expr: sp.Expr) -> Value:
        """The value of an expression, as a name or a number."""
        value = self.value(expr)
        return value if value.code in value.uses or not value.uses else self._assign(value, expr)

    def value(self, expr: sp.Expr) -> Value:
        """The text of an expression, after any assignments that it needs."""
        if expr not in self._values:
            value = self._write(expr)
            if self._uses[expr] > 1 and value.uses and value.code not in value.uses:
                value = self._assign(value, expr)
            self._values[expr] = value
        return self._values[expr]

    def _count(self, expr: sp.Expr) -> None:
        self._uses[expr] += 1
        if self._uses[expr] == 1:
            for argument in expr.args:
                self._count(argument)

    def _assign(self, value: Value, expr: sp.Expr, reduction: str | None = None) -> Value:
        target = f"t{len(self.statements)}"
        self.statements.append(Statement(target, value, varies(expr), reduction))
        return Value(target, frozenset({target}))

    def _write(self, expr: sp.Expr) -> Value:
        if expr.is_Rational:
            return Value(repr(float(expr)), binding=_PRODUCT if expr < 0 else _ATOM)
        if expr.is_Symbol:
            return Value(expr.name)
        if isinstance(expr, Group):
            value = self.value(expr.args[0])
            return Value(value.code, value.uses, value.binding and max(value.binding, _SUM))
        if isinstance(expr, Reduction):
            return self._assign(self.value(expr.args[0]), expr, _REDUCTIONS[type(expr)])
        if isinstance(expr, Call):
            values = self._fitted(list(expr.args), _WIDTH - len(type(expr).__name__))
            return _joined(
                f"{type(expr).__name__}({', '.join(v.code for v in values)})", values, _ATOM
            )
        if len(expr.args) > _MOST_TERMS:
            half = len(expr.args) // 2
            parts = (expr.func(*args) for args in (expr.args[:half], expr.args[half:]))
            operator = {sp.Add: "+", sp.Mul: "*"}.get(expr.func, "&")
            values = [self.named(part) for part in parts]
            return _joined(
                f" {operator} ".join(v.code for v in values),
                values,
                _TEST if operator == "&" else _SUM,
            )
        if isinstance(expr, Test):
            return self._test(expr)
        if expr.is_Pow:
            value = self.named(expr.base)
            return _joined(" * ".join([value.code] * expr.exp), [value], _PRODUCT)
        return self._sum(expr) if expr.is_Add else self._product(expr)

    def _fitted(self, exprs: list[sp.Expr], width: int = _WIDTH) -> list[Value]:
        """Write some operands, naming the longest until all fit on one line."""
        values = list(map(self.value, exprs))
        while sum(len(value.code) + 4 for value in values) > width:
            unnamed = [i for i, v in enumerate(values) if v.uses and v.code not in v.uses]
            if not unnamed:
                break
            longest = max(unnamed, key=lambda i: len(values[i].code))
            values[longest] = self._assign(values[longest], exprs[longest])
        return values

    def _test(self, expr: Test) -> Value:
        operands, operator = list(expr.args), expr.operator
        if operands[0].is_Number:
            operands, operator = operands[::-1], ">" if isinstance(expr, Less) else ">="
        values = self._fitted(operands)
        return _joined(f" {operator} ".join(v.bracketed(_SUM) for v in values), values, _TEST)

    def _sum(self, expr: sp.Add) -> Value:
        terms = sorted(expr.args, key=lambda term: bool(term.as_coeff_Mul()[0] < 0))
        negative = [term.as_coeff_Mul()[0] < 0 and term not in self._values for term in terms]
        values = self._fitted([-term if minus else term for term, minus in zip(terms, negative)])
        code = "".join(
            f" {'-' if minus else '+'} {value.bracketed(_PRODUCT)}"
            for value, minus in zip(values, negative)
        )
        return _joined(code[3:] if code[1] == "+" else _negated(code[3:]), values, _SUM)

    def _product(self, expr: sp.Mul) -> Value:
        coefficient, factors = expr.as_coeff_mul()
        values = self._fitted([*factors] if abs(coefficient) == 1 else [coefficient, *factors])
        code = " * ".join(value.bracketed(_PRODUCT) for value in values)
        return _joined(_negated(code) if coefficient == -1 else code, values, _PRODUCT)


def _negated(product: str) -> str:
    return product[1:] if product.startswith("-") else f"-{product}"


def _joined(code: str, parts: list[Value], binding: int) -> Value:
    return Value(code, frozenset().union(*(part.uses for part in parts)), binding)
