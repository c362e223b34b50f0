"""`prove`: a verdict on a user's own identity."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from symgeo.errors import FormulaError, InputError
from symgeo.proofs.search import candidates, exact_signs, find_nonzero, is_inside, shown_point
from symgeo.proofs.verdicts import Prose, Verdict, computed, noted, observed
from symgeo.symbolic.declarations import Conditions, exact
from symgeo.symbolic.definition import resolve_corners, without_corners
from symgeo.symbolic.domain import Domain, natural_conditions
from symgeo.symbolic.evaluation import Point
from symgeo.symbolic.limits import current_limit, within_limit
from symgeo.symbolic.parser import Formula
from symgeo.symbolic.printing import inequality
from symgeo.symbolic.tensors import Tensor
from symgeo.symbolic.vectors import LENGTH, Entry


def prove(lhs: Any, rhs: Any, domain: Conditions = None) -> Verdict:
    """Decide whether two scalars, or two tensors, are equal on a domain.

    Args:
        lhs: Text, a number, a sympy expression, matrix or array, a tensor, or nested lists.
        rhs: The same, with the same shape. A zero stands for a tensor of zeros.
        domain: Inequalities, as text or sympy objects. All symbols are real, and symbols with
            the same name are the same.
    """
    (shape, lefts), (other, rights) = _entries(lhs), _entries(rhs)
    if other == () and rights in ([0], ["0"]):
        other, rights = shape, rights * len(lefts)
    if [n for n in shape if n != 1] != [n for n in other if n != 1]:
        raise InputError(f"the two sides have different shapes: {shape} and {other}")
    reader = _Reader([*lefts, *rights, *_listed(domain)])
    pairs = [(reader.expression(a), reader.expression(b)) for a, b in zip(lefts, rights)]
    region = reader.domain(domain)
    statement = (
        Prose("{} = {}.", *pairs[0])
        if len(pairs) == 1
        else Prose(f"Two tensors of shape {shape} are equal.")
    )
    natural = [c for pair in pairs for side in pair for c in natural_conditions(side)]
    real = region.restricted(c for c in natural if not region.is_positive(c))
    assumed = (Prose("{}", list(map(inequality, real.conditions))),) if real.conditions else ()
    undecided = None
    for index, pair in zip(itertools.product(*map(range, shape)), pairs):
        verdict = _decide(*pair, region, real, statement)
        if not verdict and shape:
            verdict = replace(
                verdict, steps=(noted(f"this concerns the entry {list(index)}."), *verdict.steps)
            )
        if verdict.status == "refuted":
            return verdict
        undecided = verdict if undecided is None and not verdict else undecided
    if undecided is not None:
        return replace(undecided, hypotheses=assumed)
    every = computed(f"for each of the {len(pairs)} entries, the difference reduces to 0.")
    return Verdict(
        "proved", statement, verdict.steps if len(pairs) == 1 else (every,), hypotheses=assumed
    )


def _decide(
    left: sp.Expr, right: sp.Expr, stated: Domain, real: Domain, statement: Prose
) -> Verdict:
    if (point := _real_on_one_side(left, right, stated)) is not None:
        step = computed(
            "at the point given, one side is a real number and the other is not. If that is not "
            "meant, state a domain."
        )
        return Verdict("refuted", statement, (step,), shown_point(point, stated))
    if not real.samples:
        return Verdict(
            "undecided", statement, (noted("no point was found at which both sides are real."),)
        )
    cases = [
        real.algebra.factor(case)
        for case in _by_cases(resolve_corners(left - right, real, strict=False))
    ]
    difference = next((case for case in cases if case != 0), None)
    if difference is None:
        step = computed(
            "with logarithms and powers split into irreducible factors, the difference reduces "
            "to 0."
        )
        return Verdict("proved", statement, (step,))
    remains = computed("the difference reduces to {}.", difference)
    point, tried = find_nonzero(difference, real)
    if point is not None:
        step = computed("at the point given, exact or interval arithmetic shows that it is not 0.")
        return Verdict("refuted", statement, (remains, step), shown_point(point, real))
    simplified = within_limit(lambda: [sp.simplify(case) for case in cases])
    if simplified is not None and all(case == 0 for case in simplified):
        return Verdict("proved", statement, (remains, computed("sympy simplifies that to 0.")))
    reason = (
        "sympy does not simplify that to 0."
        if simplified
        else f"simplifying it took more than the time limit of {current_limit():g} s."
    )
    evidence = [observed(f"the sides agree at all {tried} points that were tried.")] * bool(tried)
    return Verdict("undecided", statement, (remains, noted(reason), *evidence))


def _real_on_one_side(left: sp.Expr, right: sp.Expr, domain: Domain) -> Point | None:
    needs = [
        [c for c in natural_conditions(side) if not domain.is_positive(c)] for side in (left, right)
    ]
    if set(needs[0]) == set(needs[1]):
        return None
    for point in candidates(domain, 40):
        signs = [[s for c in side for s in exact_signs(c, point, domain)] for side in needs]
        for good, bad in (signs, signs[::-1]):
            if set(good) <= {1} and -1 in bad and is_inside(point, domain):
                return point
    return None


def _by_cases(expr: sp.Expr) -> list[sp.Expr]:
    """One expression for each way in which the indices of Kronecker deltas can coincide."""
    indices = sorted(
        {s for delta in expr.atoms(sp.KroneckerDelta) for s in delta.free_symbols}, key=str
    )
    if not indices or any(
        n.is_Integer for delta in expr.atoms(sp.KroneckerDelta) for n in delta.args
    ):
        return [expr]
    return [
        expr.xreplace({s: sp.Integer(n) for n, block in enumerate(blocks) for s in block})
        for blocks in multiset_partitions(indices)
    ]


def _entries(side: Any) -> tuple[tuple[int, ...], list[Any]]:
    if isinstance(side, Tensor):
        side = side.explicit()
    if isinstance(side, str | sp.Expr) and not getattr(side, "is_Matrix", False):
        return (), [side]
    listed = side.tolist() if hasattr(side, "tolist") else side
    if not isinstance(listed, list | tuple | sp.Tuple):
        return (), [listed]
    parts = list(map(_entries, listed))
    if len({shape for shape, _ in parts}) != 1:
        raise InputError("a tensor must be rectangular, and not empty")
    return (len(parts), *parts[0][0]), [entry for _, entries in parts for entry in entries]


def _listed(domain: Conditions) -> list[Any]:
    if isinstance(domain, sp.And):
        return list(domain.args)
    if isinstance(domain, str | sp.Basic | bool):
        return [domain] if domain not in ("", True, sp.true) else []
    return [item for part in domain or () for item in _listed(part)]


class _Reader:
    """Gives each name one real symbol, with all the signs that any use of it assumes."""

    def __init__(self, pieces: Iterable[Any]) -> None:
        self._symbols: dict[str, sp.Expr] = {}
        self._held: dict[sp.Rational, sp.Symbol] = {}
        pieces = list(pieces)
        given = sp.Tuple(*(piece for piece in pieces if isinstance(piece, sp.Basic)))
        for symbol in sorted(given.atoms(sp.Symbol), key=lambda s: (-len(s.assumptions0), s.name)):
            real = symbol if symbol.is_real else type(symbol)(symbol.name, real=True)
            self._symbols.setdefault(symbol.name, real)
        texts = [Formula(piece) for piece in pieces if isinstance(piece, str)]
        self._sums = any(isinstance(s, Entry) for s in self._symbols.values()) or any(
            "sum(" in f.text for f in texts
        )
        if self._sums:
            vectors = {
                name: Entry(name, real=True)
                for name in ("theta", "eta")
                if any(name in f.names() for f in texts)
            }
            self._symbols = {**vectors, **self._symbols, "d": LENGTH}
        for formula in texts:
            for name in formula.names():
                if name != "pi":
                    self._symbols.setdefault(name, sp.Symbol(name, real=True))
            self._held |= {n: sp.Symbol(str(n), positive=True) for n in formula.awkward_exponents()}

    def expression(self, piece: Any) -> sp.Expr:
        if isinstance(piece, str):
            return Formula(piece).expression(self._symbols, sums=self._sums, held=self._held)
        if not isinstance(piece, sp.Expr):
            return exact(piece, "each side")
        if piece.has(sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan):
            raise FormulaError(f"{piece} is not a finite real expression")
        floats = {number: exact(number, "each side") for number in piece.atoms(sp.Float)}
        kept = {entry: entry for entry in piece.atoms(sp.Indexed)}
        return piece.xreplace(
            {**floats, **{s: self._symbols[s.name] for s in piece.atoms(sp.Symbol)}, **kept}
        )

    def domain(self, domain: Conditions) -> Domain:
        symbols = [s for s in self._symbols.values() if s != LENGTH]
        conditions = [s if s.is_positive else -s for s in symbols if s.is_positive or s.is_negative]
        for piece in _listed(domain):
            if isinstance(piece, str):
                conditions += Formula(piece).conditions(
                    self._symbols, sums=self._sums, held=self._held
                )
            elif hasattr(piece, "gts"):
                conditions.append(self.expression(piece.gts) - self.expression(piece.lts))
            else:
                raise FormulaError(f"a domain is a list of inequalities, and {piece} is not one")
        smooth = [
            c
            for condition in conditions
            for c in without_corners(condition)
            if not (c.is_number and c > 0)
        ]
        region = Domain(
            tuple(symbols),
            tuple(dict.fromkeys(smooth)),
            tuple((s, n) for n, s in self._held.items()),
        )
        if not region.samples:
            raise FormulaError("no point was found in the domain; it seems to be empty")
        return region
