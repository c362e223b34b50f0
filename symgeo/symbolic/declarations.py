"""The symbols of a formula: coordinates, parameters and α, from text, numbers or sympy objects."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import sympy as sp

from symgeo.errors import FormulaError
from symgeo.symbolic.parser import FUNCTIONS, MAX_DIGITS, NAME, Formula, is_awkward
from symgeo.symbolic.vectors import LENGTH, Entry, Total, total

Expression: TypeAlias = str | sp.Expr | float
Names: TypeAlias = str | Iterable[str | sp.Symbol]
Parameters: TypeAlias = Names | Mapping[Any, Any] | None
Conditions: TypeAlias = str | sp.Basic | Iterable[str | sp.Basic] | None

MAX_COORDINATES = 500
_ALLOWED: Any = (
    sp.Add,
    sp.Mul,
    sp.Pow,
    *(f for f in FUNCTIONS.values() if isinstance(f, type)),
    Total,
)


def exact(value: Any, what: str) -> sp.Rational:
    """The number that was meant: 0.1 + 0.2 is 3/10, and the float nearest to 1/3 is 1/3."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal | sp.Float):
        raise FormulaError(f"{what} must be a real number, not {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise FormulaError(f"{what} must be finite, not {number}")
    near = Fraction(number).limit_denominator(10_000)
    close = abs(near - Fraction(number)) <= 4 * math.ulp(number)
    return sp.Rational(*(near if close else Decimal(repr(number))).as_integer_ratio())


class Scope:
    """The declared symbols, by name."""

    def __init__(self, coords: Names | None, parameters: Parameters) -> None:
        self.symbols: dict[str, sp.Expr] = {}
        self.parameters: list[sp.Symbol] = []
        self.constants: dict[sp.Symbol, Any] = {}
        self.written: set[str] = set()
        self._held: dict[sp.Rational, sp.Symbol] = {}
        self.any_length = coords is None
        if coords is None:
            self.coords = [self._declare("theta", Entry)]
            self.symbols |= {"d": LENGTH, "θ": self.coords[0]}
        else:
            self.coords = [self._declare(name, sp.Symbol) for name in names_in(coords)]
            if len(self.coords) > MAX_COORDINATES:
                raise FormulaError(
                    f"at most {MAX_COORDINATES} coordinates can be named; use the vector theta"
                )
        if isinstance(parameters, Mapping):
            for name, value in parameters.items():
                self._parameter(name, value)
        else:
            for name in names_in(parameters or ()):
                self._parameter(name, None)

    def alpha(self, value: Expression) -> sp.Expr:
        """Read α, declaring it if it is a new symbol, and let formulas call it `alpha`."""
        if isinstance(value, str):
            for name in Formula(value).names():
                if name not in self.symbols and name != "pi":
                    self.parameters.append(self._declare(name, sp.Symbol, positive=True))
        elif isinstance(value, sp.Expr):
            for symbol in sorted(value.free_symbols, key=str):
                if symbol.name not in self.symbols:
                    signed = symbol.is_positive or symbol.is_negative
                    given = symbol if signed else symbol.name
                    self.parameters.append(self._declare(given, sp.Symbol, positive=True))
        alpha = self.expression(value, "alpha")
        if alpha.has(*self.coords, LENGTH, Entry):
            raise FormulaError(f"alpha is a constant, so it cannot be {alpha}")
        if alpha.is_Rational and is_awkward(alpha):
            alpha = self._hold(alpha)
        for name in ("alpha", "α"):
            self.symbols.setdefault(name, alpha)
        return alpha

    def expression(self, value: Expression, what: str) -> sp.Expr:
        """Read a formula given as text, as a number or as a sympy expression."""
        if isinstance(value, str):
            formula = Formula(value)
            held = {number: self._hold(number) for number in formula.awkward_exponents()}
            return formula.expression(self.symbols, sums=self.any_length, held=held)
        return self._adopt(value, what) if isinstance(value, sp.Expr) else exact(value, what)

    def conditions(self, domain: Conditions) -> list[sp.Expr]:
        """Read inequalities, as expressions that are positive inside."""
        if domain is None or domain is sp.true or domain is True:
            return []
        if isinstance(domain, str):
            if not domain.strip():
                return []
            formula = Formula(domain)
            held = {number: self._hold(number) for number in formula.awkward_exponents()}
            return formula.conditions(self.symbols, sums=self.any_length, held=held)
        if isinstance(domain, sp.core.relational._Inequality):
            return [self._adopt(domain.gts - domain.lts, "the domain")]
        if isinstance(domain, sp.Ne):
            return [self._adopt(domain.lhs - domain.rhs, "the domain") ** 2]
        if isinstance(domain, sp.And) or (
            isinstance(domain, Iterable) and not isinstance(domain, sp.Basic)
        ):
            parts = domain.args if isinstance(domain, sp.And) else domain
            return [condition for part in parts for condition in self.conditions(part)]
        raise FormulaError(f"a domain is a list of inequalities, and {domain} is not one")

    def release(self, formulas: Iterable[sp.Expr]) -> dict[sp.Symbol, sp.Rational]:
        """Give back their values to the known numbers that are in no exponent."""
        exponents = [
            node.exp
            for formula in formulas
            for node in formula.atoms(sp.Pow, sp.exp)
            if node.is_Pow or node.has(sp.log)
        ]
        plain = [s for s in self._held.values() if not sp.Tuple(*exponents).has(s)]
        return {symbol: self.constants.pop(symbol) for symbol in plain}

    def _declare(self, given: str | sp.Symbol, kind: type, **assumptions: bool) -> sp.Symbol:
        name = given if isinstance(given, str) else given.name
        if name in self.symbols:
            raise FormulaError(f"the name {name!r} is declared twice")
        if isinstance(given, str):
            if not NAME.fullmatch(name):
                raise FormulaError(f"{name!r} is not a name: use letters, digits and underscores")
            self.written.add(name)
            given = kind(name, real=True, **assumptions)
        self.symbols[name] = given
        return given

    def _parameter(self, name: str | sp.Symbol, value: Any) -> None:
        if isinstance(name, sp.IndexedBase):
            name, value = name.name, "vector" if value is None else value
        if isinstance(name, str) and name.endswith("[]"):
            name, value = name[:-2], "vector" if value is None else value
        kind = value if isinstance(value, str) and value in ("scalar", "vector") else None
        listed = isinstance(value, Iterable) and not isinstance(value, str)
        vector = listed or kind == "vector" or isinstance(name, Entry)
        if vector and not self.any_length:
            raise FormulaError(f"the parameter {name} is a vector, so leave out coords")
        symbol = self._declare(str(name) if vector else name, Entry if vector else sp.Symbol)
        if listed:
            numbers_given = (Formula(x).expression({}) if isinstance(x, str) else x for x in value)
            values = tuple(exact(entry, f"each entry of {name}") for entry in numbers_given)
            lengths = {len(v) for v in self.constants.values() if isinstance(v, tuple)}
            if not values or lengths - {len(values)}:
                raise FormulaError(f"the parameter {name} needs one entry for each coordinate")
            self.constants[symbol] = values
        elif value is None or kind:
            self.parameters.append(symbol)
        else:
            number = Formula(value).expression({}) if isinstance(value, str) else value
            if not (isinstance(number, sp.Expr) and number.is_number and not number.is_Float):
                number = exact(number, f"the parameter {name}")
            awkward = number.is_Rational and is_awkward(number)
            self.symbols[symbol.name] = self._hold(number) if awkward else number

    def _hold(self, number: sp.Rational) -> sp.Expr:
        """Stand a symbol in for a number that sympy would try to raise other numbers to."""
        if abs(number) not in self._held:
            name = f"c{len(self._held) + 1}"
            while name in self.symbols:
                name += "_"
            self._held[abs(number)] = symbol = sp.Symbol(name, positive=True)
            self.constants[symbol] = abs(number)
        return sp.sign(number) * self._held[abs(number)]

    def _adopt(self, expr: sp.Expr, what: str) -> sp.Expr:
        """Match a user's symbols to ours by name, and make its floats exact."""
        if expr.is_Number:
            number = exact(expr, f"a number in {what}")
            if max(abs(number.p), number.q) > 10**MAX_DIGITS:
                raise FormulaError(f"a number in {what} may have {MAX_DIGITS} digits")
            return number
        if expr.is_Symbol or isinstance(expr, sp.Indexed):
            name = expr.name if expr.is_Symbol and not expr.is_Indexed else expr.base.name
            if name not in self.symbols:
                raise FormulaError(f"{name!r} in {what} is not a declared coordinate or parameter")
            if expr.is_Indexed and not (self.any_length and expr.indices[0].is_symbol):
                raise FormulaError(
                    f"to single out {expr} in {what}, name the coordinates in coords"
                )
            return self.symbols[name]
        if isinstance(expr, sp.Sum) and self.any_length and len(expr.limits) == 1:
            _, first, last = expr.limits[0]
            if str(last - first + 1) == "d":
                return total(self._adopt(expr.function, what))
        if expr in (sp.pi, sp.E):
            return expr
        if not isinstance(expr, _ALLOWED):
            raise FormulaError(f"{expr} cannot be used in {what}")
        arguments = [self._adopt(argument, what) for argument in expr.args]
        if expr.is_Pow and arguments[1].is_Rational and is_awkward(arguments[1]):
            arguments[1] = self._hold(arguments[1])
        return total(*arguments) if isinstance(expr, Total) else expr.func(*arguments)


def names_in(names: Names) -> list[Any]:
    """List the names in a string, or the names and symbols in a sequence."""
    if isinstance(names, str):
        return re.split(r"[\s,]+", names.strip()) if names.strip() else []
    listed = [names] if isinstance(names, sp.Symbol | sp.IndexedBase) else list(names)
    for name in listed:
        if not isinstance(name, str | sp.Symbol | sp.IndexedBase):
            raise FormulaError(f"expected a name or a sympy symbol, not {name!r}")
    return listed
