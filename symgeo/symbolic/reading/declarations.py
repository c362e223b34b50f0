"""The one scope through which potentials, claims, families and surfaces are read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import sympy as sp

from symgeo.audit import evaluation
from symgeo.audit.region import WrittenRegion
from symgeo.errors import FormulaError
from symgeo.symbolic.algebra.stand_ins import is_awkward, is_long, stand_in
from symgeo.symbolic.algebra.vectors import LENGTH, Entry
from symgeo.symbolic.domains.transcription import (
    as_variable,
    assumed_signs,
    exact,
    fraction,
    transcribe,
)
from symgeo.symbolic.reading.reader import Reader, Reading, Vocabulary, read_text
from symgeo.syntax import tree
from symgeo.syntax.parser import NAME, parse_expression, parse_inequalities
from symgeo.syntax.tree import Inequality, Name, Node, Operation, names_of, sides_of, walk

Expression: TypeAlias = str | sp.Expr | float
Names: TypeAlias = str | Iterable[str | sp.Symbol]
Parameters: TypeAlias = Names | Mapping[Any, Any] | None
Conditions: TypeAlias = str | sp.Basic | Iterable[str | sp.Basic] | None

MAX_COORDINATES = 500
_GREEK = {"theta": "θ", "eta": "η"}


class Condition(NamedTuple):
    """An inequality as written, and its reading as a margin that is positive where it holds."""

    written: Inequality
    reading: Reading

    @property
    def allows_zero(self) -> bool:
        """Whether it also holds where the margin is zero."""
        return self.written.relation == ">="

    def renamed(self, symbols: Mapping[sp.Symbol, sp.Symbol]) -> Condition:
        """The same condition on other symbols."""
        names = {old.name: new.name for old, new in symbols.items()}
        left, relation, right = self.written
        root, value, needs, denominators = self.reading
        return Condition(
            Inequality(tree.renamed(left, names), relation, tree.renamed(right, names)),
            Reading(
                tree.renamed(root, names),
                value.xreplace(symbols),
                tuple(need._replace(margin=need.margin.xreplace(symbols)) for need in needs),
                tuple(base.xreplace(symbols) for base in denominators),
            ),
        )


class Scope:
    """The declared symbols, by name.

    Attributes:
        constants: Symbols that stand for known numbers, and known vectors.
        typed: The names that were declared as text, and so carry no assumption of the user's.
    """

    def __init__(self, coords: Names | None, parameters: Parameters, vectors: bool = False) -> None:
        self.symbols: dict[str, sp.Expr] = {}
        self.parameters: list[sp.Symbol] = []
        self.constants: dict[sp.Symbol, Any] = {}
        self.typed: set[str] = set()
        self.any_length = vectors or coords is None
        self._vectors: set[str] = set()
        self._definitions: dict[str, Node] = {}
        self._is_for_claim = False
        if self.any_length:
            self.symbols["d"], self._definitions["d"] = LENGTH, Name(evaluation.LENGTH)
        if coords is None:
            self.coords = [self._declare("theta", Entry)]
            self._alias("θ", "theta")
        else:
            listed = names_in(coords)
            if len(listed) > MAX_COORDINATES:
                raise FormulaError(
                    f"at most {MAX_COORDINATES} coordinates can be named; use the vector theta"
                )
            self.coords = [self._declare(name, sp.Symbol) for name in listed]
        for name, value in _declarations(parameters):
            self._parameter(name, value)

    @classmethod
    def for_claim(cls, sides: list[Any], domain: Conditions, parameters: Parameters) -> Scope:
        """A scope in which each name that is used, and not declared, is a real coordinate.

        Where there is a sum or a vector, `theta` and `eta` are vectors and `d` is their length.
        """
        pieces = _pieces(domain)
        roots = [_tree(side, "each side") for side in sides]
        roots += sides_of(found for piece in pieces for found in _inequalities(piece))
        given = sp.Tuple(*(x for x in (*sides, *pieces) if isinstance(x, sp.Basic)))
        vectors = {entry.base.name for entry in given.atoms(sp.Indexed) if entry.rank == 1}
        vectors |= {entry.name for entry in given.atoms(Entry)}
        any_length = bool(vectors) or any(
            [_is_vector(*declaration) for declaration in _declarations(parameters)]
            + [isinstance(node, Operation) and node.operator == tree.SUM for node in walk(roots)]
        )
        scope = cls([], parameters, any_length)
        scope._is_for_claim = True
        uses: dict[str, list[sp.Symbol]] = {name: [] for name in names_of(roots)}
        for symbol in sorted(given.atoms(sp.Symbol), key=sp.default_sort_key):
            uses.setdefault(symbol.name, []).append(symbol)
        for latin, greek in _GREEK.items() if any_length else ():
            if {latin, greek} & set(uses) and not {latin, greek} & set(scope.symbols):
                spellings = [*uses.get(latin, ()), *uses.get(greek, ())]
                scope.coords.append(scope._declare(_real_symbol(latin, spellings, Entry), Entry))
                scope._alias(greek, latin)
        for name, symbols in uses.items():
            if name not in scope.symbols and (symbols or name not in ("pi", tree.PI)):
                kind = Entry if name in vectors else sp.Symbol
                scope.coords.append(scope._declare(_real_symbol(name, symbols, kind), kind))
        return scope

    def alpha(self, value: Expression) -> Reading:
        """Read α, declaring it if it is a new symbol, and let formulas call it `alpha`."""
        given = {s.name: s for s in value.atoms(sp.Symbol)} if isinstance(value, sp.Expr) else {}
        for name in names_of([_tree(value, "alpha")]):
            if name not in self.symbols and (name in given or name not in ("pi", tree.PI)):
                symbol = given.get(name)
                signed = symbol is not None and (symbol.is_positive or symbol.is_negative)
                declared = self._declare(symbol if signed else name, sp.Symbol, positive=True)
                self.parameters.append(declared)
        reading = self.read(value, "alpha")
        alpha = reading.value
        if alpha.has(*self.coords, LENGTH, Entry):
            raise FormulaError(f"alpha is a constant, so it cannot be {alpha}")
        if alpha.is_Rational and is_long(alpha):
            alpha = self._hold(alpha)
        for name in {"alpha", "α"} - set(self.symbols):
            self.symbols[name], self._definitions[name] = alpha, reading.tree
        return reading._replace(value=alpha)

    def read(self, value: Expression, what: str) -> Reading:
        """Read a formula given as text, as a number or as a sympy expression."""
        root = _tree(value, what, entrywise=not self._is_for_claim)
        return self._reader(value, [root], what).read(root)

    def conditions(self, domain: Conditions) -> list[Condition]:
        """Read inequalities."""
        conditions = []
        for piece in _pieces(domain):
            inequalities = _inequalities(piece, entrywise=not self._is_for_claim)
            reader = self._reader(piece, sides_of(inequalities), "the domain")
            for written in inequalities:
                negated = Operation(tree.NEGATE, (written.right,), written.right.column)
                margin = reader.read(Operation(tree.ADD, (written.left, negated)))
                if written.relation == "!=":
                    margin = margin._replace(value=margin.value**2)
                conditions.append(Condition(written, margin))
        return conditions

    def assumed(self) -> list[Condition]:
        """What the assumptions of the symbols say of their signs."""
        conditions = []
        for symbol in (*self.parameters, *self.coords):
            for written in assumed_signs(symbol):
                margin = symbol if isinstance(written.left, Name) else -symbol
                margin = margin**2 if written.relation == "!=" else margin
                conditions.append(Condition(written, Reading(written.left, margin)))
        return conditions

    def region(self, formulas: Iterable[Node], conditions: Iterable[Inequality]) -> WrittenRegion:
        """The declarations and some conditions, as they were written, for the audit."""
        known = {s.name: v for s, v in self.constants.items() if isinstance(s, Entry)}
        return WrittenRegion(
            variables=tuple(map(as_variable, (*self.parameters, *self.coords))),
            conditions=tuple(conditions),
            definitions=self._definitions
            | {s.name: transcribe(v) for s, v in self.constants.items() if s.name not in known},
            known_vectors={name: tuple(map(fraction, values)) for name, values in known.items()},
            formulas=tuple(formulas),
            any_length=self.any_length,
            length=next(map(len, known.values()), None),
        )

    def release(self, formulas: Iterable[sp.Expr]) -> dict[sp.Symbol, sp.Rational]:
        """Give back their values to the known numbers that are in no exponent."""
        exponents = sp.Tuple(
            *(
                node.exp
                for formula in formulas
                for node in formula.atoms(sp.Pow, sp.exp)
                if node.is_Pow or node.has(sp.log)
            )
        )
        plain = [s for s in self.constants if not (isinstance(s, Entry) or exponents.has(s))]
        return {symbol: self.constants.pop(symbol) for symbol in plain}

    def _reader(self, given: Any, roots: list[Node], what: str) -> Reader:
        vectors = self._vectors if self.any_length else None
        vocabulary = Vocabulary(self.symbols, vectors, self.constants, self._is_for_claim)
        return Reader(vocabulary, roots, given if isinstance(given, str) else None, what)

    def _declare(self, given: str | sp.Symbol, kind: type, **assumptions: bool) -> sp.Symbol:
        name = given if isinstance(given, str) else given.name
        if name in self.symbols:
            raise FormulaError(f"the name {name!r} is declared twice")
        if isinstance(given, str):
            if not NAME.fullmatch(name):
                raise FormulaError(f"{name!r} is not a name: use letters, digits and underscores")
            self.typed.add(name)
            given = kind(name, real=True, **assumptions)
        self.symbols[name] = given
        if kind is Entry:
            self._vectors.add(name)
        return given

    def _alias(self, alias: str, vector: str) -> None:
        self.symbols[alias], self._definitions[alias] = self.symbols[vector], Name(vector)
        self._vectors.add(alias)

    def _parameter(self, name: str | sp.Symbol, value: Any) -> None:
        is_vector = _is_vector(name, value)
        if is_vector and not self.any_length:
            raise FormulaError(f"the parameter {name} is a vector, so leave out coords")
        given = str(name).removesuffix("[]") if is_vector else name
        symbol = self._declare(given, Entry if is_vector else sp.Symbol)
        if value is None or (isinstance(value, str) and value in ("scalar", "vector")):
            self.parameters.append(symbol)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            numbers = (read_text(x, {}) if isinstance(x, str) else x for x in value)
            values = tuple(exact(entry, f"each entry of {symbol}") for entry in numbers)
            lengths = {len(v) for v in self.constants.values() if isinstance(v, tuple)}
            if not values or lengths - {len(values)}:
                raise FormulaError(f"the parameter {symbol} needs one entry for each coordinate")
            self.constants[symbol] = values
        else:
            what = f"the parameter {symbol}"
            root = self._definitions[symbol.name] = _tree(value, what)
            text = value if isinstance(value, str) else None
            number = Reader(Vocabulary({}), [root], text, what).read(root).value
            awkward = number.is_Rational and is_awkward(number)
            self.symbols[symbol.name] = self._hold(number) if awkward else number

    def _hold(self, number: sp.Rational) -> sp.Expr:
        self.constants[symbol := stand_in(abs(number))] = abs(number)
        return sp.sign(number) * symbol


def names_in(names: Names) -> list[Any]:
    """List the names in a string, or the names and symbols in a sequence."""
    if isinstance(names, str):
        return re.split(r"[\s,]+", names.strip()) if names.strip() else []
    listed = [names] if isinstance(names, sp.Symbol | sp.IndexedBase) else list(names)
    for name in listed:
        if not isinstance(name, str | sp.Symbol | sp.IndexedBase):
            raise FormulaError(f"expected a name or a sympy symbol, not {name!r}")
    return listed


def _declarations(parameters: Parameters) -> list[tuple[Any, Any]]:
    if isinstance(parameters, Mapping):
        return list(parameters.items())
    return [(name, None) for name in names_in(parameters or ())]


def _is_vector(name: Any, value: Any) -> bool:
    if isinstance(name, Entry | sp.IndexedBase) or str(name).endswith("[]"):
        return True
    return value == "vector" if isinstance(value, str) else isinstance(value, Iterable)


def _real_symbol(name: str, uses: list[sp.Symbol], kind: type) -> sp.Symbol:
    """One symbol for a name, with all that any of its uses assumes."""
    assumptions = {key: True for use in uses for key, holds in use.assumptions0.items() if holds}
    try:
        return kind(name, **(assumptions | {"real": True}))
    except ValueError:
        raise FormulaError(f"no real number meets all that is assumed of {name}") from None


def _tree(value: Expression, what: str, entrywise: bool = False) -> Node:
    if isinstance(value, str):
        return parse_expression(value)
    is_formula = isinstance(value, sp.Expr) and not value.is_Number
    return transcribe(value if is_formula else exact(value, what), entrywise)


def _pieces(domain: Conditions) -> list[Any]:
    """A domain as a flat list of texts and relations."""
    if domain is None or domain is sp.true or domain is True:
        return []
    if isinstance(domain, str):
        return [domain] if domain.strip() else []
    if isinstance(domain, sp.StrictGreaterThan | sp.StrictLessThan | sp.Ge | sp.Le | sp.Ne):
        return [domain]
    if isinstance(domain, sp.And):
        domain = domain.args
    if isinstance(domain, Iterable) and not isinstance(domain, sp.Basic):
        return [piece for part in domain for piece in _pieces(part)]
    raise FormulaError(f"a domain is a list of inequalities, and {domain} is not one")


def _inequalities(piece: Any, entrywise: bool = False) -> list[Inequality]:
    if isinstance(piece, str):
        return parse_inequalities(piece)
    if isinstance(piece, sp.Ne):
        return [Inequality(transcribe(piece.lhs - piece.rhs, entrywise), "!=")]
    left, right = (transcribe(side, entrywise) for side in (piece.gts, piece.lts))
    return [Inequality(left, ">=" if isinstance(piece, sp.Ge | sp.Le) else ">", right)]
