"""From lowered expressions to short Python assignments, each value computed once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from symgeo.codegen import naming
from symgeo.codegen.naming import Meaning, Namer
from symgeo.codegen.nodes import INFINITY, Call, Every, Group, Less, Peak, Product, Test
from symgeo.codegen.targets import Dialect
from symgeo.symbolic.algebra.vectors import Reduction, Total, varies

_MOST_TERMS = 6
_LOOP_OVERHEAD = 24  # In a loop, a reduction names its target a second time.
_ATOM, _PRODUCT, _SUM, _TEST = range(4)  # How loosely a text binds.
_REDUCTIONS = {Total: "total", Peak: "peak", Product: "product", Every: "every"}
# These take a few cycles, so that computing them again is cheaper than storing their results.
_CHEAP = frozenset({"absolute", "square", "where", "maximum", "minimum", "steadier", "as_factor"})


@dataclass(frozen=True)
class Value:
    """Python text.

    Attributes:
        uses: The variables in it.
        label: The name to give it, if it needs one. A number has none.
        is_costly: Whether storing it is cheaper than computing it again from those variables.
    """

    code: str
    uses: frozenset[str] = frozenset()
    binding: int = _ATOM
    label: str = ""
    is_costly: bool = False

    @classmethod
    def variable(cls, name: str, label: str) -> Value:
        """A name that stands for itself."""
        return cls(name, frozenset({name}), label=label)

    @property
    def is_compound(self) -> bool:
        """Whether it is more than a variable or a constant."""
        return bool(self.uses) and self.code not in self.uses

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
    comment: str = ""


class Program:
    """The assignments that some expressions need, in an order in which they can run."""

    def __init__(
        self,
        exprs: Iterable[sp.Expr],
        variables: Mapping[sp.Symbol, Value],
        meanings: Mapping[sp.Expr, Meaning],
        dialect: Dialect,
        reserved: Iterable[str],
    ) -> None:
        self.statements: list[Statement] = []
        self._values, self._meanings, self._dialect = dict(variables), meanings, dialect
        self._namer = Namer([*reserved, *(value.code for value in variables.values())])
        self._uses: Counter[sp.Expr] = Counter()
        for expr in exprs:
            self._count(expr)

    def named(self, expr: sp.Expr) -> Value:
        """The value of an expression, as a name or a number."""
        if self.value(expr).is_compound:
            self._values[expr] = self._assign(self._values[expr], expr)
        return self._values[expr]

    def value(self, expr: sp.Expr) -> Value:
        """The text of an expression, after any assignments that it needs."""
        if expr not in self._values:
            value, meaning = self._write(expr), self._meanings.get(expr)
            if meaning and value.is_compound:
                value = replace(value, label=meaning.name)
            if value.is_compound and (self._uses[expr] > 1 or (meaning and meaning.comment)):
                value = self._assign(value, expr)
            self._values[expr] = value
        return self._values[expr]

    def _count(self, expr: sp.Expr) -> None:
        self._uses[expr] += 1
        if self._uses[expr] == 1:
            for argument in expr.args:
                self._count(argument)

    def _assign(self, value: Value, expr: sp.Expr, reduction: str | None = None) -> Value:
        label, comment = self._meanings.get(expr) or Meaning(value.label or "value")
        target = self._namer(label)
        self.statements.append(Statement(target, value, varies(expr), reduction, comment))
        return Value.variable(target, label)

    def _write(self, expr: sp.Expr) -> Value:
        if expr.is_Rational:
            return Value(repr(float(expr)), binding=_PRODUCT if expr < 0 else _ATOM)
        if expr.is_Symbol:
            return Value(expr.name)
        if isinstance(expr, Group):
            value = self.value(expr.args[0])
            return replace(value, binding=value.binding and max(value.binding, _SUM))
        if isinstance(expr, Reduction):
            return self._reduction(expr, _REDUCTIONS[type(expr)])
        if isinstance(expr, Call):
            return self._call(expr.operation, list(expr.args))
        if len(expr.args) <= _MOST_TERMS:
            value = self._infix(expr)
            if len(expr.args) <= 2 or len(value.code) <= self._dialect.width:
                return value
        return self._by_halves(expr)

    def _infix(self, expr: sp.Expr) -> Value:
        if isinstance(expr, Test):
            return self._test(expr)
        if expr.is_Pow:
            value = self.named(expr.base)
            label = naming.of_operation("power", value.label)
            return _joined(" * ".join([value.code] * expr.exp), [value], _PRODUCT, label)
        return self._sum(expr) if expr.is_Add else self._product(expr)

    def _reduction(self, expr: sp.Expr, kind: str) -> Value:
        form = self._dialect.reductions.get(kind)
        (operand,) = self._fitted([expr.args[0]], len(form) if form else _LOOP_OVERHEAD)
        label = naming.of_operation(kind, operand.label)
        if form is None:
            return self._assign(replace(operand, label=label), expr, kind)
        code = form.format(operand.bracketed(_ATOM) if form.startswith("{") else operand.code)
        return _joined(code, [operand], _ATOM, label)

    def _call(self, operation: str, arguments: list[sp.Expr]) -> Value:
        function = self._dialect.functions.get(operation, operation)
        values = self._fitted(arguments, len(function))
        subject = next((v.label for v in values[operation == "where" :] if v.label), "")
        label = naming.of_operation(operation, subject)
        if operation == "reciprocal":
            value = _joined(f"1.0 / {values[0].bracketed(_ATOM)}", values, _SUM, label)
        else:
            value = _joined(
                f"{function}({', '.join(v.code for v in values)})", values, _ATOM, label
            )
        return replace(value, is_costly=value.is_costly or operation not in _CHEAP)

    def _by_halves(self, expr: sp.Expr) -> Value:
        half = len(expr.args) // 2
        halves = expr.args[:half], expr.args[half:]
        values = [self.named(expr.func(*args) if len(args) > 1 else args[0]) for args in halves]
        operator, label = {sp.Add: ("+", "terms"), sp.Mul: ("*", "factors")}.get(
            expr.func, ("&", "holds")
        )
        binding = _TEST if operator == "&" else _SUM
        return _joined(f" {operator} ".join(v.code for v in values), values, binding, label)

    def _fitted(self, exprs: list[sp.Expr], overhead: int = 0) -> list[Value]:
        """Write some operands, naming the longest until all fit on one line."""
        values = list(map(self.value, exprs))
        while overhead + sum(len(value.code) + 4 for value in values) > self._dialect.width:
            compound = [i for i, value in enumerate(values) if value.is_compound]
            if not compound:
                break
            longest = max(compound, key=lambda i: len(values[i].code))
            values[longest] = self.named(exprs[longest])
        return values

    def _test(self, expr: Test) -> Value:
        operands, operator = list(expr.args), expr.operator
        if operands[-1] == INFINITY:
            (value,) = self._fitted(operands[:1], len(self._dialect.finite_bound))
            code = f"{value.bracketed(_SUM)} {self._dialect.finite_bound}"
            return _joined(code, [value], _TEST, naming.of_operation("finite", value.label))
        if operands[0].is_Number:
            operands, operator = operands[::-1], ">" if isinstance(expr, Less) else ">="
        values = self._fitted(operands)
        word = {"&": "holds", "<": "below", "<=": "below"}.get(operator, "above")
        label = word if operator == "&" else naming.of_combination([values[0].label, word], word)
        return _joined(
            f" {operator} ".join(v.bracketed(_SUM) for v in values), values, _TEST, label
        )

    def _sum(self, expr: sp.Add) -> Value:
        terms = sorted(expr.args, key=lambda term: bool(term.as_coeff_Mul()[0] < 0))
        negative = [term.as_coeff_Mul()[0] < 0 and term not in self._values for term in terms]
        sizes = [-term if minus else term for term, minus in zip(terms, negative)]
        values = self._fitted(sizes)
        code = "".join(
            f" {'-' if minus else '+'} {value.bracketed(_PRODUCT)}"
            for value, minus in zip(values, negative)
        )
        words = [
            word
            for size, value, minus in zip(sizes, values, negative)
            for word in ("minus" if minus else "plus", "one" if size == 1 else value.label)
        ]
        label = naming.of_combination(
            words[not negative[0] :], "difference" if any(negative) else "terms"
        )
        return _joined(code[3:] if code[1] == "+" else _negated(code[3:]), values, _SUM, label)

    def _product(self, expr: sp.Mul) -> Value:
        coefficient, factors = expr.as_coeff_mul()
        values = self._fitted([*factors] if abs(coefficient) == 1 else [coefficient, *factors])
        code = " * ".join(value.bracketed(_PRODUCT) for value in values)
        labels = [value.label for value in values if value.label]
        if len(labels) == 1:
            label = naming.of_operation("minus" if coefficient == -1 else "scaled", labels[0])
        else:
            label = naming.of_combination(
                [word for x in labels for word in ("times", x)][1:], "product"
            )
        return _joined(_negated(code) if coefficient == -1 else code, values, _PRODUCT, label)


def _negated(product: str) -> str:
    return product[1:] if product.startswith("-") else f"-{product}"


def _joined(code: str, parts: list[Value], binding: int, label: str) -> Value:
    uses = frozenset().union(*(part.uses for part in parts))
    return Value(code, uses, binding, label, any(part.is_costly for part in parts))
