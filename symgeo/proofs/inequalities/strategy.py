"""The rules that prove a gap positive or not negative, and the order in which they are tried."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.inequalities.continuity import has_no_pole, is_analytic, limit_at, value_at
from symgeo.proofs.inequalities.guidance import cuts, seems_negative
from symgeo.proofs.inequalities.intervals import Interval, interval_around
from symgeo.proofs.inequalities.simpler_gaps import reductions
from symgeo.proofs.inequalities.subdivision import boxes_to_cover
from symgeo.proofs.verdicts import Step, argued, computed
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.vectors import LENGTH, Entry, Total, varies
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.reading.conditions import CORNERS, branches, resolve_corners

Proof = tuple[Step, ...]

# Six derivatives reach the Taylor bounds of textbooks. The goals bound the work by a count.
# A shallow pass comes first, since a wrong variable can be followed a long way down.
_DEPTHS, _MOST_GOALS = (2, 6), 120
# Derivatives that have swollen beyond this many nodes seldom come to a plain sign.
_LARGEST_DERIVED_GAP = 100


class _Goal(NamedTuple):
    """That `gap` is positive, or if not `strict` not negative, wherever it is real and finite."""

    gap: sp.Expr
    domain: Domain
    strict: bool
    depth: int

    def claim(self) -> sp.Basic:
        return sp.Rel(self.gap, 0, ">" if self.strict else ">=", evaluate=False)


def find_proof(gap: sp.Expr, domain: Domain, strict: bool) -> Proof | None:
    """The steps which show that a gap is positive, or if not `strict`, nowhere negative."""
    for depth in _DEPTHS:
        if (proof := _ProofSearch().prove(gap, domain, strict, depth)) is not None:
            return proof or (computed("the gap between the sides is {}.", gap),)
    return None


class _ProofSearch:
    """One depth-first search for a proof. A rule that does not apply gives None."""

    def __init__(self) -> None:
        self._goals_left = _MOST_GOALS

    def prove(self, gap: sp.Expr, domain: Domain, strict: bool, depth: int) -> Proof | None:
        """By the sign search, or else by the first rule that applies."""
        if gap.is_infinite:  # a limit
            return () if gap == sp.oo else None
        if self._goals_left <= 0 or seems_negative(gap, domain):
            return None
        goal = _Goal(resolve_corners(gap, domain, strict=False), domain, strict, depth)
        if (domain.is_positive if strict else domain.is_nonnegative)(goal.gap):
            shown = computed("by its sign, {}.", goal.claim())
            return () if gap.is_Rational else (shown,)
        self._goals_left -= 1
        return next((proof for proof in self._attempts(goal) if proof is not None), None)

    def _attempts(self, goal: _Goal) -> Iterator[Proof | None]:
        if goal.gap.has(Entry):
            yield self._by_entries(goal)
            return
        if count := boxes_to_cover(goal.gap, goal.domain):
            covered = f"in ball arithmetic, {{}} is positive on a cover by boxes ({count} in all)."
            yield (computed(covered, goal.gap),)
        for simpler in reductions(goal.gap, goal.domain):
            proof = self.prove(simpler.gap, simpler.domain, goal.strict, goal.depth)
            yield None if proof is None else (simpler.reason, *proof)
        if goal.gap.has(*CORNERS):
            yield self._by_cases(goal)
        elif goal.depth > 0:
            forms = dict.fromkeys([goal.gap, _without_signed_factors(goal.gap, goal.domain)])
            for gap in sorted(forms, key=size):
                scaled = [computed("{} has the sign of {}.", goal.gap, gap)] * (gap != goal.gap)
                for proof in self._by_calculus(goal._replace(gap=gap)):
                    yield None if proof is None else (*scaled, *proof)

    def _by_entries(self, goal: _Goal) -> Proof | None:
        """a Σf + c has the sign of its entries a f + c/d, if they all have one.

        Side condition: only the conditions on single entries are used.
        """
        entry = goal.gap
        if not varies(entry):
            terms = []
            for term in sp.Add.make_args(entry):
                node = next((x for x in sp.Mul.make_args(term) if isinstance(x, Total)), None)
                terms.append(term / LENGTH if node is None else term / node * node.args[0])
            entry = sp.Add(*terms)
        domain = goal.domain
        vectors = [s for s in domain.symbols if isinstance(s, Entry)]
        if entry.has(Total, LENGTH) or not entry.atoms(Entry) <= set(vectors):
            return None
        scalars = {s: sp.Symbol(f"{s.name}[i]", real=True) for s in vectors}
        if {s.name for s in scalars.values()} & {s.name for s in domain.symbols}:
            return None

        def on_entries(margins: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
            plain = (m.xreplace(scalars) for m in margins if not m.has(Total, LENGTH))
            return tuple(m for m in plain if not m.has(Entry))

        single = replace(
            domain,
            symbols=tuple(scalars.get(s, s) for s in domain.symbols),
            conditions=on_entries(domain.conditions),
            nonnegative=on_entries(domain.nonnegative),
        )
        entry = entry.xreplace(scalars)
        proof = self.prove(entry, single, goal.strict, goal.depth)
        each = argued("it is enough that each entry, {}, has that sign.", entry)
        return None if proof is None else (each, *proof)

    def _by_cases(self, goal: _Goal) -> Proof | None:
        """Each branch of a corner, on the closed part of the domain where it is the one taken."""
        corner = min(goal.gap.atoms(*CORNERS), key=lambda c: (size(c), sp.default_sort_key(c)))
        side, steps = -1 if isinstance(corner, sp.Min) else 1, []
        for branch in branches(corner):
            margins = [side * (branch - other) for other in branches(corner) if other != branch]
            part = goal.domain.restricted(nonnegative=margins)
            proof = self.prove(goal.gap.xreplace({corner: branch}), part, goal.strict, goal.depth)
            if proof is None:
                return None
            steps += [argued("take the case in which {} is {}.", corner, branch), *proof]
        return tuple(steps)

    def _by_calculus(self, goal: _Goal) -> Iterator[Proof | None]:
        """Along each variable in turn: on its whole interval, or on the two sides of a cut."""
        for symbol in (s for s in goal.domain.symbols if goal.gap.has(s)):
            interval = interval_around(goal.domain, symbol)
            along = goal._replace(gap=goal.gap.xreplace({symbol: interval.x}))
            ends = [end.value for end in (interval.lower, interval.upper) if end.is_closed]
            yield self._in_parts(along, [interval], ends)
            for cut in cuts(along.gap, interval) if self._goals_left > 0 else ():
                if interval.surrounds(cut):
                    yield self._in_parts(along, list(interval.halves(cut)), [*ends, cut])

    def _in_parts(self, goal: _Goal, parts: list[Interval], points: list[sp.Expr]) -> Proof | None:
        """On some open intervals, and at the points that complete them."""
        x, others = parts[0].x, parts[0].others
        steps: list[Step] = []
        for part in parts:
            if (proof := self._on_interior(goal, part, is_new=len(parts) > 1)) is None:
                return None
            steps += proof
        for point in points:
            # A point that the domain leaves out, as x != 0 does, needs no proof.
            if any(c.xreplace({x: point}) == 0 for c in goal.domain.conditions):
                continue
            value = value_at(goal.gap, x, point, others)
            if value is None or (proof := self._lower(goal, value, others, goal.strict)) is None:
                return None
            steps += [computed("at {}, {} is {}.", {x: point}, goal.gap, value), *proof]
        return tuple(steps)

    def _on_interior(self, goal: _Goal, interval: Interval, is_new: bool) -> Proof | None:
        """Side condition of both rules of calculus: the gap is analytic on the open interval."""
        goal = goal._replace(domain=interval.interior())
        if not is_analytic(goal.gap, goal.domain):
            return None
        # The rules that need no calculus have seen the whole interval, but not its parts.
        if is_new and (proof := self.prove(goal.gap, goal.domain, goal.strict, 0)) is not None:
            where = "take {} between {} and {}."
            return argued(where, interval.x, interval.lower.value, interval.upper.value), *proof
        return (
            self._by_monotonicity(goal, interval, 1)
            or self._by_monotonicity(goal, interval, -1)
            or self._by_concavity(goal, interval)
        )

    def _by_monotonicity(self, goal: _Goal, interval: Interval, side: int) -> Proof | None:
        """A function that rises from one end is at least its limit there.

        Applied twice, on each side of a cut, this is the tangent-line bound of a convex function.
        """
        x, end = interval.x, (interval.lower if side > 0 else interval.upper).value
        slope = side * goal.gap.diff(x)
        if seems_negative(slope, goal.domain) or not has_no_pole(slope, goal.domain):
            return None
        limit = limit_at(goal.gap, x, end, side, interval.others)
        if limit is None or (start := self._lower(goal, limit, interval.others)) is None:
            return None
        if (rise := self._lower(goal, slope, goal.domain)) is None:
            return None
        shape = "increasing" if side > 0 else "decreasing"
        conclusion = argued(
            f"for {{}} between {{}} and {{}}, {{}} is analytic and {shape}, and tends to {{}} at "
            "{}. So it is not negative.",
            *(x, interval.lower.value, interval.upper.value, goal.gap, limit, end),
        )
        return self._sharpened(goal, interval, (*rise, *start, conclusion), slope)

    def _by_concavity(self, goal: _Goal, interval: Interval) -> Proof | None:
        """A concave function is at least the lesser of its limits at the two ends."""
        x, steps = interval.x, []
        bend = -goal.gap.diff(x, 2)
        if seems_negative(bend, goal.domain) or not has_no_pole(bend, goal.domain):
            return None
        for end, side in (interval.lower, 1), (interval.upper, -1):
            limit = limit_at(goal.gap, x, end.value, side, interval.others)
            if limit is None or (proof := self._lower(goal, limit, interval.others)) is None:
                return None
            steps += [computed("at {}, {} tends to {}.", {x: end.value}, goal.gap, limit), *proof]
        if (proof := self._lower(goal, bend, goal.domain)) is None:
            return None
        conclusion = argued("between those ends {} is concave, so it is not negative.", goal.gap)
        return self._sharpened(goal, interval, (*steps, *proof, conclusion), bend)

    def _sharpened(
        self, goal: _Goal, interval: Interval, proof: Proof, derivative: sp.Expr
    ) -> Proof | None:
        """From ≥ to >, if the goal is strict, for a gap that is monotone or concave, and analytic.

        With a zero inside it would vanish on an interval, and so everywhere. One positive value
        rules that out, and so does a derivative that is nowhere zero.
        """
        if not goal.strict:
            return proof
        value = value_at(goal.gap, interval.x, interval.inner_point(), interval.others)
        for witness, domain in (value, interval.others), (derivative, goal.domain):
            if (
                witness is not None
                and (more := self._lower(goal, witness, domain, True)) is not None
            ):
                reason = "a zero inside would make it vanish throughout, so it is positive."
                return (*proof, *more, argued(reason))
        return None

    def _lower(
        self, goal: _Goal, gap: sp.Expr, domain: Domain, strict: bool = False
    ) -> Proof | None:
        """Prove what a rule needs, one level further down."""
        if size(gap) > max(_LARGEST_DERIVED_GAP, size(goal.gap)):
            return None
        return self.prove(gap, domain, strict, goal.depth - 1)


def _without_signed_factors(gap: sp.Expr, domain: Domain) -> sp.Expr:
    """A formula with the same sign: each factor that is never zero gives way to its own sign."""
    factors = sp.Mul.make_args(domain.algebra.factor(gap))
    return sp.Mul(
        *(1 if domain.is_positive(f) else -1 if domain.is_positive(-f) else f for f in factors)
    )
