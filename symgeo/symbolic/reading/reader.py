"""From the tree of a formula to sympy, noting on the way what the formula needs to be real."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, NoReturn

import sympy as sp
from flint import arb

from symgeo.audit.balls import NoValue, precision
from symgeo.audit.evaluation import TreeEvaluator
from symgeo.errors import FormulaError
from symgeo.symbolic.algebra.rewriting import absolute
from symgeo.symbolic.algebra.stand_ins import MAX_EXPONENT, is_awkward, stand_in
from symgeo.symbolic.algebra.vectors import Entry, total
from symgeo.symbolic.domains.needs import Need, needs_of, needs_of_call
from symgeo.symbolic.domains.transcription import transcribe
from symgeo.syntax import tree
from symgeo.syntax.parser import MAX_DIGITS, parse_expression, point_at
from symgeo.syntax.tree import Name, Node, Number, Operation, walk

_SYMPY_NAMES = (
    *("log", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("asinh", "atanh", "erf", "erfc", "loggamma", "Abs", "Min", "Max"),
)
_FUNCTIONS = {name: getattr(sp, name) for name in _SYMPY_NAMES}
_FUNCTIONS |= {"ln": sp.log, "abs": sp.Abs, "min": sp.Min, "max": sp.Max, "lgamma": sp.loggamma}
# Each of these is spelled out in the functions above, which `call` applies.
_ABBREVIATIONS: dict[str, Callable[..., sp.Expr]] = {
    "sqrt": lambda call, x: call(sp.Pow, x, sp.S.Half),
    "log1p": lambda call, x: call(sp.log, 1 + x),
    "expm1": lambda call, x: call(sp.exp, x) - 1,
    "log2": lambda call, x: call(sp.log, x) / sp.log(2),
    "log10": lambda call, x: call(sp.log, x) / sp.log(10),
}
_NOT_REAL = "this is not a finite real number"
_LARGEST_NUMBER = 10**MAX_DIGITS
# sympy forms powers of numbers exactly, in one step that nothing can interrupt.
_MOST_BITS_IN_A_POWER = 200_000


class Reading(NamedTuple):
    """A formula, as written and in sympy.

    Attributes:
        needs: What makes it real, innermost first. sympy's form may have lost some of these.
        denominators: What it divides by.
    """

    tree: Node
    value: sp.Expr
    needs: tuple[Need, ...] = ()
    denominators: tuple[sp.Expr, ...] = ()


class Vocabulary(NamedTuple):
    """What a formula may use.

    Attributes:
        symbols: The meaning of each name.
        vectors: The names that were declared as vectors. None if `sum` is not allowed.
        constants: Receives each symbol that stands in for a number, with that number.
        any_function: Whether a sympy expression may hold functions that text may not.
    """

    symbols: Mapping[str, sp.Expr]
    vectors: set[str] | None = None
    constants: dict[sp.Symbol, sp.Expr] | None = None
    any_function: bool = False


def read_text(text: str, symbols: Mapping[str, sp.Expr]) -> sp.Expr:
    """One formula, with all its numbers left as they are."""
    vectors = {name for name, symbol in symbols.items() if isinstance(symbol, Entry)}
    root = parse_expression(text)
    return Reader(Vocabulary(symbols, vectors or None), [root], text).read(root).value


class Reader:
    """Reads the trees of one text, or of one sympy object, which errors then call `what`."""

    def __init__(
        self, vocabulary: Vocabulary, roots: Iterable[Node], text: str | None, what: str = ""
    ) -> None:
        self._vocabulary, self._text, self._what = vocabulary, text, what
        self._needs: dict[Need, None] = {}
        self._denominators: dict[sp.Expr, None] = {}
        self._built: dict[Node, sp.Expr] = {}
        # A number that is in some exponent gets its symbol everywhere, so that x^c/c stays that.
        powers = (n for n in walk(roots) if isinstance(n, Operation) and n.operator == tree.POWER)
        exponents = walk(power.operands[1] for power in powers)
        self._raised = {abs(node.value) for node in exponents if isinstance(node, Number)}

    def read(self, root: Node) -> Reading:
        """Build one tree."""
        self._needs, self._denominators, self._built = {}, {}, {}
        value = self._build(root)
        return Reading(root, value, tuple(self._needs), tuple(self._denominators))

    def _build(self, node: Node) -> sp.Expr:
        if isinstance(node, Name):
            return self._symbol(node)
        if isinstance(node, Number):
            value = sp.Rational(node.value)
            self._check_size(value, node)
            return self._held(value) if abs(node.value) in self._raised else value
        if node not in self._built:
            value = self._built[node] = self._operate(node)
            self._check_size(value, node)
        return self._built[node]

    def _operate(self, node: Operation) -> sp.Expr:
        if node.operator == tree.SUM:
            return self._sum(node)
        if node.operator == tree.ENTRY:
            return self._foreign(node)
        operands = list(map(self._build, node.operands))

        def call(function: type[sp.Expr], *arguments: sp.Expr) -> sp.Expr:
            return self._call(function, arguments, node)

        match node.operator:
            case tree.ADD:
                return sp.Add(*operands)
            case tree.MULTIPLY:
                return sp.Mul(*operands)
            case tree.NEGATE:
                return -operands[0]
            case tree.RECIPROCAL:
                return call(sp.Pow, operands[0], sp.S.NegativeOne)
            case tree.POWER:
                return call(sp.Pow, *operands)
        function = _FUNCTIONS.get(node.operator)
        if function is None and node.operator not in _ABBREVIATIONS:
            return self._foreign(node)
        if len(operands) > 1 and function not in (sp.Min, sp.Max):
            self._fail(f"{node.operator} takes one argument", node)
        if function is None:
            return _ABBREVIATIONS[node.operator](call, *operands)
        return call(function, *operands)

    def _call(self, function: type[sp.Expr], given: Iterable[sp.Expr], node: Node) -> sp.Expr:
        arguments = list(given)
        if function is sp.Pow:
            arguments[1] = self._exponent(arguments[1], arguments[0], node)
            if arguments[1].is_integer and not arguments[1].is_nonnegative:
                self._denominators[arguments[0]] = None
        elif function in (sp.exp, sp.loggamma):
            arguments[0] = self._expanding_argument(arguments[0], function, node)
        for need in needs_of_call(function, arguments):
            if not need.margin.is_number:
                self._needs[need] = None
            elif need.margin.is_negative and not need.is_branch:
                self._fail(_NOT_REAL, node)
        try:
            return absolute(*arguments) if function is sp.Abs else function(*arguments)
        except ValueError:
            self._fail(_NOT_REAL, node)

    def _exponent(self, exponent: sp.Expr, base: sp.Expr, node: Node) -> sp.Expr:
        inner = [abs(power.exp) for power in base.atoms(sp.Pow) if power.exp.is_Rational]
        numbers = exponent.atoms(sp.Rational)
        largest = max(map(abs, numbers), default=0)
        bits = max((max(abs(n.p), n.q).bit_length() for n in base.atoms(sp.Rational)), default=0)
        if largest * max([1, *inner]) > MAX_EXPONENT or largest * bits > _MOST_BITS_IN_A_POWER:
            self._fail(f"this power is too large: the limit is {MAX_EXPONENT}", node)
        return self._with_held_coefficients(exponent, lambda term: True)

    def _expanding_argument(self, argument: sp.Expr, function: type, node: Node) -> sp.Expr:
        """sympy turns exp(c·log(x)) into a power, and loggamma(n) into the log of a factorial."""
        if argument.is_number or (function is sp.exp and argument.has(sp.log)):
            terms = sp.Add.make_args(argument)
            if max(abs(term.as_coeff_Mul()[0]) for term in terms) > MAX_EXPONENT:
                self._fail(f"this argument is too large: the limit is {MAX_EXPONENT}", node)
        if function is not sp.exp:
            return argument
        return self._with_held_coefficients(argument, lambda term: term.has(sp.log))

    def _with_held_coefficients(self, expr: sp.Expr, chosen: Callable[[sp.Expr], bool]) -> sp.Expr:
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(expr)]
        return sp.Add(*((self._held(c) if chosen(rest) else c) * rest for c, rest in terms))

    def _held(self, number: sp.Rational) -> sp.Expr:
        constants = self._vocabulary.constants
        if constants is None or not is_awkward(number):
            return number
        constants[symbol := stand_in(abs(number))] = abs(number)
        return sp.sign(number) * symbol

    def _sum(self, node: Operation) -> sp.Expr:
        vectors = self._vocabulary.vectors
        if vectors is None:
            self._fail("sum(...) needs the vector theta, so leave out coords", node)
        if len(node.operands) > 1:
            self._fail("sum takes one argument", node)
        summand = self._build(node.operands[0])
        if not _mentions(node.operands[0], vectors):
            self._fail(
                "there is no vector in this sum. Write d times the term, or declare a vector, as "
                'in parameters="w[]"',
                node,
            )
        return total(summand)

    def _foreign(self, node: Operation) -> sp.Expr:
        """A function that text cannot name, or one entry of a vector."""
        source, symbols = node.source, self._vocabulary.symbols
        if not isinstance(source, sp.Expr):
            if node.operator in symbols:
                self._fail(f"write * between {node.operator} and the bracket", node)
            known = [*_FUNCTIONS, *_ABBREVIATIONS, tree.SUM]
            self._fail(
                f"unknown function {node.operator!r}{_suggestion(node.operator, known)}", node
            )
        if isinstance(source, sp.Indexed) and not self._vocabulary.any_function:
            self._fail(f"to single out {source}, name the coordinates in coords", node)
        if not self._vocabulary.any_function:
            self._fail(f"{source} cannot be used", node)
        if node.operands and node.operator != tree.ENTRY:
            return self._call(source.func, map(self._build, node.operands), node)
        bases = {entry.base: entry.base for entry in source.atoms(sp.Indexed)}
        named = {s: symbols[s.name] for s in source.atoms(sp.Symbol) if s.name in symbols}
        value = source.xreplace(named | bases)
        self._needs |= dict.fromkeys(needs_of(value))
        return value

    def _symbol(self, node: Name) -> sp.Expr:
        symbols = self._vocabulary.symbols
        if node.name not in symbols and node.name not in ("pi", tree.PI):
            has_vector = self._vocabulary.vectors is not None
            unnamed = "; without coords, the coordinates are the vector theta" * has_vector
            hint = _suggestion(node.name, list(symbols)) or unnamed
            self._fail(f"{node.name!r} is not declared as a coordinate or a parameter{hint}", node)
        return symbols.get(node.name, sp.pi)

    def _check_size(self, value: sp.Expr, node: Node) -> None:
        """Refuse a number that is not real, or so large that sympy could not even find its sign."""
        if value.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I):
            self._fail(_NOT_REAL, node)
        if any(max(abs(n.p), n.q) > _LARGEST_NUMBER for n in value.atoms(sp.Rational)):
            self._fail(f"a number may have {MAX_DIGITS} digits", node)
        known = self._vocabulary.constants or {}
        scalars = {s.name: transcribe(x) for s, x in known.items() if not isinstance(s, Entry)}
        if value.is_Atom or any(str(s) not in scalars for s in value.free_symbols):
            return
        with precision():
            try:
                size = abs(arb(TreeEvaluator({}, scalars).real(transcribe(value))))
            except NoValue as error:
                # A function that only sympy has may be one that balls cannot evaluate.
                if type(error) is NoValue and self._text is None and self._vocabulary.any_function:
                    return
                self._fail(_NOT_REAL, node)
            if size > arb(MAX_EXPONENT + 1).exp() or 0 < size < arb(-MAX_EXPONENT - 1).exp():
                self._fail(f"the size of a constant must lie within exp(±{MAX_EXPONENT})", node)

    def _fail(self, message: str, node: Node) -> NoReturn:
        if self._text is not None:
            point_at(self._text, node.column, message)
        raise FormulaError(f"in {self._what}: {message}")


def _mentions(node: Node, vectors: set[str]) -> bool:
    """Whether a vector stands in a formula, outside the sums in it."""
    if isinstance(node, Operation):
        is_scalar = node.operator in (tree.SUM, tree.ENTRY)
        return not is_scalar and any(_mentions(operand, vectors) for operand in node.operands)
    return isinstance(node, Name) and node.name in vectors


def _suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
