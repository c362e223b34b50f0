"""Expressions as text that can be read back, and as LaTeX in which names stay names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.str import StrPrinter

_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "<": "{<}",
    ">": "{>}",
    " ": r"\ ",
}
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
_GREEK_COMMAND = re.compile(rf"\\({'|'.join(sorted(greek_letters_set))})(_[A-Za-z0-9]|_\{{\w+\}})?")


class _Text(StrPrinter):
    def _print_Exp1(self, expr: sp.Expr) -> str:
        return "exp(1)"

    def _print_KroneckerDelta(self, expr: sp.Expr) -> str:
        return f"delta({self.stringify(expr.args, ', ')})"


class _Latex(LatexPrinter):
    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        if _GREEK_COMMAND.fullmatch(expr.name) and expr.name.isascii():
            return f"{{{expr.name}}}"
        name = "".join(map(ascii_letter, expr.name))
        if _PLAIN.fullmatch(name):
            written = super()._print_Symbol(sp.Symbol(name), style)
            return f"{{{written}}}" if "'" in written else written  # A prime is a superscript.
        return rf"\mathit{{{''.join(_ESCAPES.get(c, c) for c in name)}}}"


def ascii_letter(character: str) -> str:
    """A character in ASCII: α is alpha, é is e, and ₁ is _1."""
    described = unicodedata.name(character, "").split()
    if described[:1] == ["GREEK"] and "LETTER" in described:
        letter = described[described.index("LETTER") + 1].lower().replace("lamda", "lambda")
        return letter.capitalize() if "CAPITAL" in described else letter
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    plain = plain if plain and plain.isprintable() else f"u{ord(character):x}"
    return f"_{plain}" if "SUBSCRIPT" in described else plain


def text(expr: Any) -> str:
    """An expression, or a vector of them, in the syntax of formulas."""
    if isinstance(expr, sp.MatrixBase) and expr.cols == 1:
        return f"({', '.join(map(text, expr))})"
    return _Text().doprint(expr)


def latex(expr: Any) -> str:
    """An expression in LaTeX."""
    return _Latex().doprint(expr)


def inequality(condition: sp.Expr, strict: bool = True) -> sp.Basic:
    """Write `condition > 0`, or `condition >= 0`, with the negative terms on the right."""
    less, greater = (sp.Lt, sp.Gt) if strict else (sp.Le, sp.Ge)
    terms = sp.Add.make_args(condition)
    negative = sp.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    if (positive := condition + negative).is_number:
        return less(negative, positive, evaluate=False)
    return greater(positive, negative, evaluate=False)


def aligned(equations: Iterable[tuple[str, str]]) -> str:
    """Equations in LaTeX, one to a line."""
    rows = (f"{name} &= {value}" if value else f"&{name}" for name, value in equations)
    return r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"


class Typeset:
    """Shows as a list of equations, in a terminal and in a notebook."""

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(f"{a} = {b}" if b else a for a, b in self._equations(typeset=False))

    def _repr_latex_(self) -> str:
        return f"$${aligned(self._equations(typeset=True))}$$"
