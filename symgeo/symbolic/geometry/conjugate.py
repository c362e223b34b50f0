"""The inverse of the α-Legendre map, the conjugate ψ and its domain, in closed form."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import sympy as sp

from symgeo.audit.conjugates import WrittenConjugate, audit_conjugate
from symgeo.errors import SoundnessWarning
from symgeo.symbolic.algebra.approximation import UNDEFINED, Evaluator
from symgeo.symbolic.algebra.equations import Equation, Solver
from symgeo.symbolic.algebra.rewriting import size
from symgeo.symbolic.algebra.sign_sets import NEGATIVE, POSITIVE
from symgeo.symbolic.algebra.traversal import distinct_nodes, symbols_of
from symgeo.symbolic.algebra.vectors import Space, Vector, outer_totals, varies
from symgeo.symbolic.domains import sampling
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import natural_conditions
from symgeo.symbolic.domains.transcription import Transcriber
from symgeo.symbolic.geometry.potential import Potential, log_pairing
from symgeo.symbolic.time_limits import current_limit, own_limit, remembered_search

_LONGEST_FOR_THE_SOLVER, _LONGEST_FOR_A_CHANGE = 120, 400
_MOST_COUPLED = 100  # Eliminating n unknowns that are coupled takes n² steps.
_MOST_ROOTS = 8  # by Bézout: three quadratic equations


@lru_cache(maxsize=256)
def dual_space(potential: Potential) -> Space:
    """The coordinates η, marked positive where they are sure to be."""
    symbols = potential.fresh_vector("eta")
    return Space(
        tuple(
            type(symbol)(symbol.name, positive=True) if potential.domain.is_positive(x) else symbol
            for symbol, x in zip(symbols, potential.eta)
        )
    )


@remembered_search(own_limit)
def conjugate_by_structure(potential: Potential) -> Potential | None:
    """ψ, where T is separable up to shared scalars, after a linear change, or triangular."""
    inversion = _Inversion(potential)
    return next(filter(None, map(inversion.confirm, inversion.by_structure())), None)


@remembered_search(current_limit)
def conjugate_by_search(potential: Potential) -> Potential | None:
    """ψ from sympy's general solver, if that ends within the time limit."""
    if not _is_within_reach(potential):
        return None
    inversion = _Inversion(potential)
    return next(filter(None, map(inversion.confirm, inversion.search())), None)


def _is_within_reach(potential: Potential) -> bool:
    """Whether the general solver has any hope. Otherwise it would only use up the time limit."""
    equations, space = sp.Tuple(*potential.eta), potential.space
    if outer_totals(equations) or size(equations) > _LONGEST_FOR_THE_SOLVER:
        return False
    if any(not power.exp.is_Rational for power in equations.atoms(sp.Pow)):
        return False
    if all(len(symbols_of(entry) & space.symbols) == 1 for entry in equations):
        return True
    if not all(entry.is_rational_function(*space.coords) for entry in equations):
        return False
    parts = (sp.fraction(sp.together(entry)) for entry in equations)
    degrees = (max(sp.total_degree(part, *space.coords) for part in pair) for pair in parts)
    return math.prod(degrees) <= _MOST_ROOTS


def implicit_inverse(potential: Potential) -> Vector:
    """T⁻¹ as unevaluated functions of η."""
    eta = dual_space(potential).coords
    return tuple(sp.Function(x.name, real=True)(*eta) for x in potential.coords)


def conjugate_value(potential: Potential, eta: Vector, theta: Vector) -> sp.Expr:
    """c(θ, η) − φ(θ), which is ψ(η) at θ = T⁻¹(η)."""
    pairing = log_pairing(potential.alpha, potential.space.dot(theta, eta))
    return pairing - potential.space.at(potential.phi, theta)


def _passes_audit(potential: Potential, conjugate: Potential) -> bool:
    written = conjugate.written
    inverse = tuple(map(Transcriber(), conjugate.eta))
    shown = WrittenConjugate(written.coords, written.phi, inverse, written.region)
    mismatch = audit_conjugate(potential.written, shown)
    # A pole at one value of a parameter, or a map that is not one-to-one, is no slip of algebra.
    if mismatch is not None and not (mismatch.is_pole or mismatch.is_other_preimage):
        message = f"a closed conjugate of {potential.phi} was dropped: its {mismatch.part} is wrong"
        warnings.warn(message, SoundnessWarning, stacklevel=1)
    return mismatch is None


class _Inversion:
    def __init__(self, potential: Potential) -> None:
        self._potential = potential
        self._space, self._dual = potential.space, dual_space(potential)
        self._on_image = self._dual.moved_to(potential.eta)
        domain = potential.domain
        regular = domain.is_positive(potential.regularity)
        self._domain = domain if regular else domain.restricted([potential.regularity])
        self._samples: list[Evaluator] = []
        for point in [*domain.samples, *itertools.islice(sampling.points(domain, spread=1.2), 10)]:
            sample = Evaluator(point)
            try:
                sample.define(dict(zip(self._dual.coords, potential.eta)))
            except UNDEFINED:
                continue
            self._samples.append(sample)

    def by_structure(self) -> Iterator[Vector]:
        theta, eta = sp.Matrix(self._space.coords), sp.Matrix(self._dual.coords)
        mapped = sp.Matrix(self._potential.eta)
        if not self._samples:
            return
        if (change := self._linear_change()) is not None:
            # With ξ = Aθ, the map keeps its form: its values are A⁻ᵀη.
            xi = sp.Matrix(self._space.vector("<xi>"))
            self._define(dict(zip(xi, change * theta)))
            back = dict(zip(theta, change.inv() * xi))
            left, right = change.inv().T * mapped.xreplace(back), change.inv().T * eta
            examples = [self._potential.phi.xreplace(back), *(sp.log(x) for x in right)]
            if solution := self._solve(list(zip(left, right)), list(xi), examples):
                yield tuple(back[x].xreplace(solution) for x in theta)
        if solution := self._solve(list(zip(mapped, eta)), list(theta), [self._potential.phi]):
            yield tuple(solution[x] for x in theta)

    def search(self) -> Iterator[Vector]:
        mapped, coords = self._potential.eta, self._space.coords
        if not self._samples:
            return
        solver = Solver(self._samples, [])
        try:
            equations = [x - y for x, y in zip(mapped, self._dual.coords)]
            solutions = sp.solve(equations, coords, dict=True, simplify=False, check=False)
        except Exception:  # sympy's solver has no error of its own for "I cannot".
            return
        for solution in solutions:
            if all(x in solution and solver.agree(x, solution[x]) for x in coords):
                yield tuple(solution[x] for x in coords)

    def confirm(self, inverse: Vector) -> Potential | None:
        """Derive the dual domain, check by substitution that `inverse` inverts T on it, and have
        the audit agree. What is not confirmed in both ways is dropped.
        """
        potential, space = self._potential, self._space
        domain = self._dual_domain(inverse)
        if domain is None:
            return None
        inverse = tuple(map(domain.simplify, inverse))
        domain = replace(domain, examples=inverse)
        mapped = map(space.moved_to(inverse), potential.eta)
        if not all(domain.algebra.is_zero(x - y) for x, y in zip(mapped, self._dual.coords)):
            return None
        psi = domain.simplify(
            domain.algebra.normal(conjugate_value(potential, self._dual.coords, inverse))
        )
        conjugate = Potential(
            self._dual, psi, potential.alpha, replace(domain, examples=(psi,)), inverse
        )
        return conjugate if _passes_audit(potential, conjugate) else None

    def _dual_domain(self, inverse: Vector) -> Domain | None:
        """Conditions that hold on the image of T, and under which `inverse` lands in Θ."""
        potential, solver = self._potential, Solver(self._samples, [])
        inherited = [c for c in potential.domain.conditions if not self._space.involves(c)]
        own = list(filter(self._space.involves, self._domain.conditions))
        needed = [c for entry in inverse for c in natural_conditions(entry)]
        # A pole in the image, even a removable one, would leave a hole in the domain.
        powers = (node for node in distinct_nodes(inverse) if node.is_Pow)
        bases = (p.base for p in powers if p.exp.is_negative and self._dual.involves(p.base))
        poles = sorted(set(bases), key=sp.default_sort_key)
        needed += [-base if solver.sign(base) == NEGATIVE else base for base in poles]
        if not all(map(self._holds_on_image, needed)):
            return None
        landing = list(map(self._space.moved_to(inverse), own))
        sums = (
            base
            for expr in (*inverse, *landing)
            for base in solver.algebra.factors(solver.algebra.normal(expr))[1]
        )
        guesses = [
            base if sign == POSITIVE else -base
            for base in dict.fromkeys([*self._dual.coords, *sums])
            if self._dual.involves(base) and (sign := solver.sign(base)) in (POSITIVE, NEGATIVE)
        ]
        domain = Domain(
            (*potential.parameters, *self._dual.coords),
            tuple(dict.fromkeys([*inherited, *filter(self._holds_on_image, guesses), *needed])),
            potential.domain.constants,
            dimension=potential.domain.dimension,
        )
        unproved = [domain.simplify(c) for c in landing if not domain.is_positive(c)]
        if unproved and not all(
            self._domain.algebra.is_zero(self._on_image(entry) - x)
            for entry, x in zip(inverse, potential.coords)
        ):
            return None
        return domain.restricted(unproved).pruned()

    def _holds_on_image(self, condition: sp.Expr) -> bool:
        return self._domain.is_positive(self._on_image(condition))

    def _define(self, definitions: dict[sp.Expr, sp.Expr]) -> None:
        for sample in self._samples:
            sample.define(definitions)

    def _solve(
        self, equations: list[Equation], unknowns: list[sp.Symbol], examples: list[sp.Expr]
    ) -> dict[sp.Symbol, sp.Expr] | None:
        """Name the scalars that couple the equations, which leaves each with one coordinate."""
        solver = Solver(self._samples, examples)
        lefts = [solver.algebra.factor(left) for left, _ in equations]
        shared = sp.Mul(
            *(
                factor
                for factor in sp.Mul.make_args(lefts[0])
                if self._couples(factor, unknowns)
                and all(factor in sp.Mul.make_args(left) for left in lefts)
            )
        )
        is_coupled = shared != 1 or any(self._couples(left, unknowns) for left in lefts[:1])
        if is_coupled and len(unknowns) > _MOST_COUPLED:
            return None
        lefts = [left / shared for left in lefts]
        totals = [node for node in outer_totals(lefts[0]) if node.has(*unknowns)]
        scalars = [*totals, shared] if shared != 1 else totals
        names = {node: sp.Symbol(f"<s{i}>", real=True) for i, node in enumerate(scalars)}
        self._define({symbol: node for node, symbol in names.items()})
        solver = Solver(self._samples, examples)
        separated = [
            (left.xreplace(names) * names.get(shared, 1), right)
            for left, (_, right) in zip(lefts, equations)
        ]
        if self._space.any_length:
            entry = solver.eliminate(separated, unknowns)
            closing = [(node.xreplace(entry or {}), symbol) for node, symbol in names.items()]
            rest = solver.eliminate(closing, list(names.values())) if entry else None
            if entry is None or rest is None:
                return None
            return {x: solver.algebra.factor(value.xreplace(rest)) for x, value in entry.items()}
        return solver.eliminate([*separated, *names.items()], [*unknowns, *names.values()])

    def _couples(self, factor: sp.Expr, unknowns: list[sp.Symbol]) -> bool:
        count = len(symbols_of(factor).intersection(unknowns))
        return count > 0 and not varies(factor) if self._space.any_length else count > 1

    def _linear_change(self) -> sp.Matrix | None:
        """A matrix whose rows are the only linear forms through which φ depends on θ."""
        if self._space.any_length or size(self._potential.phi) > _LONGEST_FOR_A_CHANGE:
            return None
        forms: dict[tuple[sp.Expr, ...], None] = {}

        def collect(expr: sp.Expr) -> None:
            slopes = self._space.gradient(expr)
            if not self._space.is_affine(expr):
                for argument in expr.args:
                    collect(argument)
            elif leading := next((slope for slope in slopes if slope != 0), None):
                forms[tuple(sp.cancel(slope / leading) for slope in slopes)] = None

        for term in sp.Add.make_args(self._potential.phi):
            if term.is_Function or not self._space.is_affine(term):
                collect(term)
        change = sp.Matrix(list(forms))
        mixes = any(sum(entry != 0 for entry in form) > 1 for form in forms)
        return change if mixes and change.is_square and change.det() != 0 else None
