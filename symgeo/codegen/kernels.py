"""The formulas that a generated module needs of one potential."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import sympy as sp

from symgeo.codegen.cancellation import may_cancel
from symgeo.codegen.increments import close_divergence
from symgeo.codegen.naming import Meaning
from symgeo.codegen.nodes import (
    INFINITY,
    AtMost,
    Every,
    Less,
    both,
    call,
    fold,
    group,
    if_inside,
    if_paired,
)
from symgeo.codegen.pooling import pooled
from symgeo.codegen.rounding import magnitude
from symgeo.codegen.shapes import corner_of
from symgeo.codegen.stability import Stabiliser
from symgeo.symbolic.algebra.rewriting import distribute, rebuild
from symgeo.symbolic.algebra.traversal import contains, substitution
from symgeo.symbolic.algebra.vectors import Vector, varies
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.geometry.potential_jets import PotentialJets
from symgeo.symbolic.geometry.structure import Structure, derive_structure

Kind = Literal["scalar", "test", "vector", "vectors", "scalars"]


@dataclass(frozen=True)
class Output:
    """One result of a kernel. `values` has a vector, or a 1-tuple, for each of its items."""

    name: str
    kind: Kind
    values: tuple[Vector, ...]


@dataclass(frozen=True)
class Kernel:
    """A straight-line function of some vectors."""

    name: str
    summary: str
    inputs: dict[str, Vector]
    outputs: tuple[Output, ...]
    meanings: dict[sp.Expr, Meaning] = field(default_factory=dict)
    is_for_rows: bool = True  # If not, it runs once, and its results may have any shape.


def _scalar(name: str, value: sp.Expr, kind: Kind = "scalar") -> Output:
    return Output(name, kind, ((value,),))


def _vector(name: str, value: Vector) -> Output:
    return Output(name, "vector", (value,))


class KernelBuilder:
    """Builds each kernel of a potential when it is asked for, for arrays or for lanes."""

    def __init__(self, potential: Potential, on_lanes: bool = False) -> None:
        self.potential, self._on_lanes = potential, on_lanes
        self._space, self._domain = potential.space, potential.domain
        self._stable = Stabiliser(potential)
        self._point = {"point": potential.coords}

    @cached_property
    def raises_connection(self) -> bool:
        """Whether g⁻¹ is short enough to be cancelled against Γ* before any rounding."""
        structure = self.potential.structure
        few = self._space.any_length or len(self._space.coords) <= 4
        return few and len(structure.factors) == 1

    def inside(self) -> Kernel:
        """The test for the domain."""
        return Kernel("inside", "Whether a point is in the domain.", self._point, (self._inside(),))

    def value(self) -> Kernel:
        """The potential."""
        outputs = _scalar("value", self._stable(self.potential.phi)), self._inside()
        return Kernel("value", "The potential.", self._point, outputs)

    def extended(self) -> Kernel:
        """The potential on the closure of the domain, where data may lie."""
        snapped = {
            c: call("snap", group(self._stable(c)), magnitude(self._stable(c), True))
            for c in self._conditions
            if c.is_Add and not varies(c)
        }
        value = self._stable(self._with_zero_log_zero(self.potential.phi).xreplace(snapped))
        margins = [snapped.get(c) or self._stable(c) for c in self._conditions]
        finite = [*self._finite(), Less(call("absolute", value), INFINITY)]
        strict, closed = (
            both([*finite, *(_every(test(0, margin)) for margin in margins)])
            for test in (Less, AtMost)
        )
        outputs = (
            _scalar("value", value),
            _scalar("magnitude", magnitude(value, True)),
            _scalar("place", call("where", strict, 1, call("where", closed, 0, -1))),
        )
        summary = "The potential, its magnitude, and 1 inside, 0 on the boundary or -1 outside."
        return Kernel("extended", summary, self._point, outputs)

    def map(self) -> Kernel:
        """The α-Legendre map."""
        outputs = _vector("image", tuple(map(self._stable, self.potential.eta))), self._inside()
        return Kernel("map", "The α-Legendre map Dφ/(1 − α Dφ·point).", self._point, outputs)

    def local(self) -> Kernel:
        """What a Newton step needs."""
        summary = "The potential; g = diag(diagonal) + factorsᵀ·core·factors; Dφ = weights·factors."
        return self._second_order("local", summary, self.potential.phi, self.potential.structure)

    def barrier(self) -> Kernel:
        """The same for the logarithmic barrier of the domain."""
        logs = (sp.log(condition) for condition in self._stated)
        value = sp.Add(*(self._space.sum([log]) if varies(log) else log for log in logs))
        structure = derive_structure(self._space, value, sp.S.Zero, self._domain, is_solved=False)
        summary = "The same for the sum of the logarithms of the domain's conditions."
        return self._second_order("barrier", summary, value, structure)

    def divergence(self) -> Kernel:
        """The defining formula, which is fast, with the bound that tells when it will not do."""
        p, q = self._pair
        at, alpha = self._space.at, self.potential.alpha
        slopes = [self._space.moved_to(q)(group(self._stable(x))) for x in self.potential.gradient]
        terms = [group(slope * group(a - b)) for slope, a, b in zip(slopes, p, q)]
        cost = tangent = group(self._space.sum(terms))
        spread = self._space.sum(call("absolute", term) for term in terms)
        meanings = {term: Meaning("tangent_terms") for term in terms}
        meanings |= {slope: Meaning("slope") for slope in slopes}
        meanings[tangent] = Meaning("tangent", "Dφ(q)·(p − q)")
        if alpha != 0:
            scaled = group(alpha * tangent)
            cost = if_paired(scaled, call("log1p", scaled) / alpha)
            spread = call("absolute", cost) + call("absolute", spread / (1 + scaled))
            meanings[cost] = Meaning("cost", "log(1 + α·tangent)/α")
        phi = group(self._fast(self.potential.phi))
        bound = group(sp.Add(group(spread), *(group(at(magnitude(phi), x)) for x in (p, q))))
        for name, point in ("p", p), ("q", q):
            meanings[at(phi, point)] = Meaning(f"phi_{name}", f"φ({name})")
            meanings[group(at(magnitude(phi), point))] = Meaning(f"phi_{name}_magnitude")
        meanings[group(spread)] = Meaning("cost_magnitude")
        meanings[bound] = Meaning("magnitude", "The rounding error is a few ε times this.")
        meanings[self._both_inside] = Meaning("inside")
        value = call("if_certain", cost - group(at(phi, p) - at(phi, q)), bound, self._both_inside)
        summary = "The divergence by its definition; NaN outside the domain or where it cancels."
        return Kernel(
            "divergence", summary, {"p": p, "q": q}, (_scalar("result", value),), meanings
        )

    def close_divergence(self) -> Kernel:
        """The formula for close points."""
        p, q = self._pair
        value, size, meanings = close_divergence(self.potential, self._stable, p, q)
        value = if_inside(self._both_inside, value)
        size = size if may_cancel(self.potential) else value
        outputs = _scalar("result", value), _scalar("magnitude", size)
        summary = (
            "The divergence from remainders, which close points leave exact, and its magnitude."
        )
        meanings[self._both_inside] = Meaning("inside")
        return Kernel("close_divergence", summary, {"p": p, "q": q}, outputs, meanings)

    def connection(self) -> Kernel:
        """The dual connection."""
        u, v = self._space.vector("<u>"), self._space.vector("<v>")
        chart = PotentialJets(self.potential)
        if self.raises_connection:
            value = tuple(self._by_direction(x, (*u, *v)) for x in chart.dual_connection(u, v))
            summary = "The dual connection on two vectors."
        else:
            value = chart.lowered_dual_connection(u, v)
            summary = "The dual connection on two vectors, with its index lowered."
        outputs = (_vector("result", tuple(map(self._stable, value))),)
        return Kernel("connection", summary, {**self._point, "u": u, "v": v}, outputs)

    def guess(self) -> Kernel:
        """Candidates for a point inside the domain."""
        sizes = self._space.vector("<size>")
        point: dict[sp.Expr, sp.Expr] = {}
        for x, size in zip(self._space.coords, sizes):
            lower, upper = (list(map(substitution(point), side)) for side in self._domain.bounds[x])
            low, high = fold("maximum", lower), fold("minimum", upper)
            step = call("absolute", size)
            if low is not None and high is not None:
                point[x] = group(low + (high - low) * step / (1 + step))
            else:
                point[x] = (
                    low + step if low is not None else high - step if high is not None else size
                )
        if not self.potential.parameters and not self._space.any_length:
            # Bounds miss a domain that is tilted or far away. A known point stands in.
            inside = self._space.at(self._test, point.values())
            sample = self._domain.samples[0]
            point = {x: call("where", inside, guess, sample[x]) for x, guess in point.items()}
        summary = "A point within the simple bounds of the domain, for any sizes."
        return Kernel(
            "guess", summary, {"sizes": sizes}, (_vector("point", tuple(point.values())),)
        )

    def corner(self) -> Kernel:
        """The corner of a domain that is an orthant."""
        corner = _vector("corner", corner_of(self.potential) or ())
        return Kernel("corner", "The corner of the domain.", self._point, (corner,))

    def settings(self) -> Kernel:
        """α, and the test of the parameters."""
        sizes = self._space.vector("<size>")
        given = self.potential.parameters or sizes[:1]
        finite = [Less(call("absolute", value), INFINITY) for value in given]
        tests = [*finite, *(Less(0, condition) for condition in self.requirements)]
        admissible = _scalar("admissible", both(list(map(_every, tests))), "test")
        outputs = _scalar("alpha", self.potential.alpha), admissible
        summary = "α, and whether the parameters are allowed."
        return Kernel("settings", summary, {"sizes": sizes}, outputs, is_for_rows=False)

    @property
    def requirements(self) -> list[sp.Expr]:
        """The conditions on the parameters alone."""
        return [c for c in self._domain.conditions if not self._space.involves(c)]

    @cached_property
    def _pair(self) -> tuple[Vector, Vector]:
        """Two more points, whose symbols have the signs of the coordinates."""
        first, second = (
            tuple(
                type(x)(f"<{name}>_{i}", **x.assumptions0) for i, x in enumerate(self._space.coords)
            )
            for name in "pq"
        )
        return first, second

    @cached_property
    def _stated(self) -> list[sp.Expr]:
        return [c for c in self._domain.conditions if self._space.involves(c)]

    @cached_property
    def _conditions(self) -> list[sp.Expr]:
        """The domain, cut down to where T exists unless that is known to be all of it."""
        regularity = self.potential.regularity
        known = self.potential.known_map is not None or self._domain.is_positive(regularity)
        return self._stated if known else [*self._stated, regularity]

    def _finite(self) -> list[sp.Expr]:
        bounded_below = {x for x in self._space.coords if self._domain.bounds[x][0]}
        sizes = (x if x in bounded_below else call("absolute", x) for x in self._space.coords)
        return [_every(Less(size, INFINITY)) for size in sizes]

    @cached_property
    def _test(self) -> sp.Expr:
        return both(
            [*self._finite(), *(_every(Less(0, self._stable(c))) for c in self._conditions)]
        )

    @property
    def _both_inside(self) -> sp.Expr:
        return both([self._space.at(self._test, point) for point in self._pair])

    def _fast(self, expr: sp.Expr) -> sp.Expr:
        """A formula for a kernel that knows its rounding error, and so can trade it for speed."""
        stable = self._stable(expr)
        return pooled(stable, self._space) if self._on_lanes else stable

    def _inside(self) -> Output:
        return _scalar("inside", self._test, "test")

    def _second_order(self, name: str, summary: str, value: sp.Expr, form: Structure) -> Kernel:
        stable = self._stable
        if not form.factors:
            zero = (sp.S.Zero,)
            form = replace(form, factors=(zero * len(form.diagonal),), weights=zero, core=(zero,))
        outputs = (
            _scalar("value", if_inside(self._test, self._fast(value))),
            _scalar("magnitude", magnitude(self._fast(value))),
            _vector("diagonal", tuple(map(stable, form.diagonal))),
            Output("factors", "vectors", tuple(tuple(map(stable, f)) for f in form.factors)),
            Output("weights", "scalars", tuple((stable(weight),) for weight in form.weights)),
            Output("core", "scalars", tuple((stable(x),) for row in form.core for x in row)),
        )
        return Kernel(name, summary, self._point, outputs, {self._test: Meaning("inside")})

    def _by_direction(self, entry: sp.Expr, directions: Vector) -> sp.Expr:
        """Cancel the coefficient of each product of the two vectors on its own."""
        algebra = self._domain.algebra
        groups = distribute(algebra.normal(entry), lambda expr: expr.has(*directions))
        return sp.Add(*(part * algebra.factor(weight) for part, weight in groups.items()))

    def _with_zero_log_zero(self, expr: sp.Expr) -> sp.Expr:
        """Let x·log(x) be 0 at x = 0."""
        expr = rebuild(expr, self._with_zero_log_zero) if contains(expr, sp.log) else expr
        if not expr.is_Mul:
            return expr
        for log in (f for f in expr.args if isinstance(f, sp.log) and self._space.involves(f)):
            if not self._space.involves(self._domain.algebra.factor(expr / log / log.args[0])):
                return expr / log * call("log_or_zero", log.args[0])
        return expr


def surface_kernel(formulas: Sequence[sp.Expr], domain: Domain) -> Kernel:
    """A parametrisation θ(u), with its first and second derivatives."""
    coords = domain.symbols
    first = [formula.diff(u) for u in coords for formula in formulas]
    second = [entry.diff(u) for u in coords for entry in first]
    tests = [
        *(Less(call("absolute", u), INFINITY) for u in coords),
        *(Less(0, c) for c in domain.conditions),
    ]
    named = {"theta": formulas, "first": first, "second": second}
    outputs = (
        *(_vector(name, tuple(values)) for name, values in named.items()),
        _scalar("inside", both(tests), "test"),
    )
    return Kernel("jet", "θ(u), its derivatives, and whether u is allowed.", {"u": coords}, outputs)


def _every(test: sp.Expr) -> sp.Expr:
    return Every(test) if varies(test) else test
