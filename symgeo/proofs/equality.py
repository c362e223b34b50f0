"""The exact proof that two formulas are real at the same points, and equal there."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from symgeo.proofs.identities.monotone import with_corners_inside
from symgeo.proofs.identities.search import vanishing
from symgeo.proofs.verdicts import Step, computed, noted
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.stand_ins import reveal
from symgeo.symbolic.algebra.traversal import contains
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total, spell_out, varies
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import Need
from symgeo.symbolic.domains.trigonometry import TRIGONOMETRIC, in_sines_and_cosines
from symgeo.symbolic.reading.conditions import CORNERS, branches, resolve_corners
from symgeo.symbolic.reading.reader import Reading

_MOST_INDICES = 6
_MOST_CORNERS = 4
_MOST_ATOMS_COMPARED = 16


class Outcome(NamedTuple):
    """What the rules made of a claim. It holds if all of `remainders` vanish, if there are any."""

    proved: bool
    steps: tuple[Step, ...]
    remainders: tuple[sp.Expr, ...] = ()


def where_real(domain: Domain, needs: Iterable[Need]) -> Domain:
    """The part of a domain in which some needs are met. Every branch of tan is allowed."""
    listed = [need for need in needs if not need.is_branch]
    strict = [need.margin for need in listed if not need.allows_zero]
    known = {*strict, *domain.conditions}
    weak = [need.margin for need in listed if need.margin not in known]
    is_new = set(strict) - set(domain.conditions) or set(weak) - set(domain.nonnegative)
    return domain.restricted(strict, weak) if is_new else domain


def by_rules(left: Reading, right: Reading, domain: Domain) -> Outcome:
    """Reduce the difference to 0, and show that neither side is real without the other."""
    real = where_real(domain, [*left.needs, *right.needs])
    cases = _by_indices(left.value - right.value)
    open_cases = [found for case in cases for found in _remainders(case, real, _MOST_CORNERS)]
    unmet = _unmet_need(left, right, domain) or _unmet_need(right, left, domain)
    if unmet is not None:
        gap = "where one side is real, the other needs {} not to be negative. That was not shown."
        return Outcome(False, (noted(gap, unmet.margin),))
    if open_cases:
        return _by_identities(open_cases)
    reduced = (
        "with logarithms and powers split into irreducible factors, the difference reduces to 0."
    )
    return Outcome(True, (computed(reduced),))


def by_sympy(outcome: Outcome) -> Outcome:
    """Give what is left to sympy's `simplify`."""
    if not outcome.remainders:
        return outcome
    try:
        vanishes = all(sp.simplify(rest) == 0 for rest in outcome.remainders)
    except Exception:  # sympy has no error of its own for "I cannot".
        vanishes = False
    last = (
        computed("sympy simplifies that to 0.")
        if vanishes
        else noted("sympy does not simplify that to 0.")
    )
    return Outcome(vanishes, (*outcome.steps, last))


def _by_identities(cases: list[tuple[sp.Expr, Domain]]) -> Outcome:
    """Show that each remainder vanishes on its part of the domain, up to the first that resists."""
    steps: list[Step] = []
    for place, (rest, part) in enumerate(cases):
        where = "in one of the cases, " * (len(cases) > 1)
        steps.append(computed(where + "the difference reduces to {}.", rest))
        if (found := vanishing(rest, part, _reduced_by_cases)) is None:
            return Outcome(False, tuple(steps), tuple(rest for rest, _ in cases[place:]))
        steps += [*found, computed("what is left to show reduces to 0.")]
    return Outcome(True, tuple(steps))


def _unmet_need(given: Reading, other: Reading, domain: Domain) -> Need | None:
    """A need of one side that may fail where the other is real. At zero it is at worst a pole."""
    known = where_real(domain, given.needs)
    for need in other.needs:
        if not (need.is_branch or need in given.needs):
            if not _follows(need.margin, given.needs, known):
                return need
            known = where_real(known, [need])
    return None


def _follows(margin: sp.Expr, given: Iterable[Need], domain: Domain) -> bool:
    """Whether a margin is nowhere negative: by its sign, or because it equals one that is given."""
    if domain.is_nonnegative(margin):
        return True
    gaps = (margin - need.margin for need in given if not need.is_branch)
    if any(_reduced(gap, domain) == 0 for gap in gaps):
        return True
    if contains(margin, *TRIGONOMETRIC):
        margin = in_sines_and_cosines(margin, domain)
    return all(part.is_nonnegative(x) for x, part in _by_corners(margin, domain, _MOST_CORNERS))


def _remainders(
    difference: sp.Expr, domain: Domain, splits: int
) -> Iterator[tuple[sp.Expr, Domain]]:
    """What is left of a difference, in each part of the domain where it does not reduce to 0."""
    if _reduced(difference, domain) != 0:
        for case, part in _by_corners(with_corners_inside(difference), domain, splits):
            if (rest := _reduced(case, part)) != 0:
                yield rest, part


def _reduced_by_cases(difference: sp.Expr, domain: Domain) -> sp.Expr:
    """The normal form, or 0 if that is the normal form on each side of every corner."""
    rest = _reduced(difference, domain)
    is_zero = contains(rest, *CORNERS) and not any(_remainders(rest, domain, _MOST_CORNERS))
    return sp.S.Zero if is_zero else rest


def _reduced(difference: sp.Expr, domain: Domain) -> sp.Expr:
    """0 if any of some equal forms reduces to 0, and otherwise what the first reduces to."""
    algebra, known = domain.algebra, dict(domain.constants)
    difference = _with_known_sums(resolve_corners(difference, domain, strict=False), domain)
    if (rest := algebra.factor(difference)) == 0:
        return rest
    if not (revealed := reveal(rest, known)).has(sp.Float) and revealed != rest:
        # x^0.123·x^0.877 is x only by the values.
        difference = rest = algebra.factor(revealed)
    if contains(difference, *TRIGONOMETRIC):
        difference = in_sines_and_cosines(difference, domain)
    for form in difference, algebra.factor(difference):
        if algebra.is_zero(_with_equal_atoms_merged(form, domain)):
            return sp.S.Zero
    return rest


def _with_known_sums(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """Where vectors have values, d has one, and so has a sum over only those vectors."""
    if domain.length is None:
        return expr
    vectors = {s: values for s, values in domain.constants if isinstance(s, Entry)}
    expr = domain.algebra.normal(expr)
    sums = (node for node in expr.atoms(Total) if node.atoms(Entry) <= vectors.keys())
    values = {node: spell_out(node, vectors, domain.length)[0] for node in sums}
    return expr.xreplace(values | {LENGTH: sp.Integer(domain.length)})


def _by_corners(expr: sp.Expr, domain: Domain, splits: int) -> Iterator[tuple[sp.Expr, Domain]]:
    """The formula on each of the parts into which its corners cut the domain.

    Side condition: the corner is a scalar. The entries of a vector need not all be on one side.
    """
    expr = resolve_corners(expr, domain, strict=False)
    corners = [corner for corner in expr.atoms(*CORNERS) if not varies(corner)]
    if not (corners and splits):
        yield expr, domain
        return
    corner = min(corners, key=lambda corner: (size(corner), sp.default_sort_key(corner)))
    side = -1 if isinstance(corner, sp.Min) else 1
    for branch in branches(corner):
        margins = [side * (branch - other) for other in branches(corner) if other != branch]
        part = domain.restricted(nonnegative=margins)
        yield from _by_corners(expr.xreplace({corner: branch}), part, splits - 1)


def _by_indices(expr: sp.Expr) -> list[sp.Expr]:
    """One expression for each way in which the indices of Kronecker deltas can coincide.

    Equal indices share one symbol. They get no values, since they may stand elsewhere too.
    """
    deltas = [
        delta
        for delta in expr.atoms(sp.KroneckerDelta)
        if all(index.is_Symbol or index.is_Integer for index in delta.args) and not varies(delta)
    ]
    indices = sorted({index for delta in deltas for index in delta.args}, key=sp.default_sort_key)
    if not 0 < len(indices) <= _MOST_INDICES:
        return [expr]
    cases = []
    for blocks in multiset_partitions(indices):
        if all(sum(index.is_Integer for index in block) <= 1 for block in blocks):
            first = {index: block[0] for block in blocks for index in block}  # Numbers sort first.
            values = {d: sp.Integer(first[d.args[0]] == first[d.args[1]]) for d in deltas}
            cases.append(expr.xreplace(values).xreplace(first))
    return cases


def _with_equal_atoms_merged(expr: sp.Expr, domain: Domain) -> sp.Expr:
    """f(a) is f(b) where a − b reduces to 0, although the two have different normal forms."""
    atoms = [x for x in expr.atoms(sp.Function, sp.Pow) if not (x.is_Pow and x.exp.is_Integer)]
    atoms = sorted(atoms, key=lambda x: (size(x), sp.default_sort_key(x)))[:_MOST_ATOMS_COMPARED]
    for first, second in itertools.combinations(atoms, 2):
        if first.func == second.func and len(first.args) == len(second.args):
            gaps = (a - b for a, b in zip(first.args, second.args))
            if all(map(domain.algebra.is_zero, gaps)):
                return _with_equal_atoms_merged(expr.xreplace({second: first}), domain)
    return expr
