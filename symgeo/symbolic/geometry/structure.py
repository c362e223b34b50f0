"""The metric as a diagonal plus a term of low rank.

A potential is F(t₁ … t_m), where each feature t adds up functions of one coordinate. Its Hessian
is then diagonal but for the m gradients of the features, so a solve with it is linear in d.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import sympy as sp

from symgeo.symbolic.algebra.rewriting import rebuild
from symgeo.symbolic.algebra.sign_sets import NONNEGATIVE, POSITIVE, ZERO
from symgeo.symbolic.algebra.traversal import symbols_of
from symgeo.symbolic.algebra.vectors import Space, Total, Vector, derivative_by, outer_totals, total
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.linear_systems import solve_linear


@dataclass(frozen=True)
class Structure:
    """g = diag(diagonal) + Σ core[a][b] factors[a] factors[b]ᵀ; Dφ = Σ weights[a] factors[a]."""

    space: Space
    diagonal: Vector
    factors: tuple[Vector, ...]
    weights: Vector
    core: tuple[Vector, ...]
    dense: bool = False

    def coupling(self) -> list[list[sp.Expr]]:
        """The matrix I + core·U·D⁻¹·Uᵀ. Its eigenvalues are those of D⁻¹g other than 1."""
        gram = sp.Matrix([self._dots(self._over_diagonal(factor)) for factor in self.factors])
        return (sp.eye(len(self.factors)) + sp.Matrix(self.core) * gram).tolist()

    def matrix(self) -> list[list[sp.Expr]]:
        """All of g, for explicit coordinates."""
        factors = sp.Matrix(self.factors)
        return (sp.diag(*self.diagonal) + factors.T * sp.Matrix(self.core) * factors).tolist()

    def solve(self, covector: Vector, domain: Domain) -> Vector:
        """Raise an index: g⁻¹·covector, by Woodbury's identity."""
        if self.dense:
            return solve_linear(self.matrix(), covector, domain)
        plain = self._over_diagonal(covector)
        pushed = sp.Matrix(self.core) * sp.Matrix(self._dots(plain))
        amounts = solve_linear(self.coupling(), tuple(pushed), domain)
        corrections = [self._over_diagonal(factor) for factor in self.factors]
        return tuple(
            entry - sum(amount * correction[i] for amount, correction in zip(amounts, corrections))
            for i, entry in enumerate(plain)
        )

    def _over_diagonal(self, vector: Vector) -> Vector:
        return tuple(entry / scale for entry, scale in zip(vector, self.diagonal))

    def _dots(self, vector: Vector) -> list[sp.Expr]:
        return [self.space.dot(factor, vector) for factor in self.factors]


def derive_structure(
    space: Space, phi: sp.Expr, alpha: sp.Expr, domain: Domain, is_solved: bool = True
) -> Structure:
    """The metric −D²φ − α DφDφᵀ: by the features of φ if they are few, and otherwise in full."""
    return low_rank_structure(space, phi, alpha, domain, is_solved) or _dense(
        space, phi, alpha, domain
    )


def low_rank_structure(
    space: Space, phi: sp.Expr, alpha: sp.Expr, domain: Domain, is_solved: bool = True
) -> Structure | None:
    """The metric in terms of the features of φ. For a vector there always is such a form."""
    features = _Features(space)
    outer = features.abstract(phi)
    symbols = list(features.definitions)
    if not space.any_length and len(symbols) > len(space.coords):
        return None

    def actual(expr: sp.Expr) -> sp.Expr:
        return domain.simplify(features.restore(expr))

    diagonal, factors, hessian = _second_derivative(space, outer, features.definitions)
    diagonal = tuple(actual(-entry) for entry in diagonal)
    # Solving divides by the diagonal. A form that is only ever added to another need not be solved.
    usable = (NONNEGATIVE, POSITIVE) if is_solved else (NONNEGATIVE, POSITIVE, ZERO)
    if not space.any_length and any(domain.sign(entry) not in usable for entry in diagonal):
        return None
    weights = [outer.diff(symbol) for symbol in symbols] + [0] * (len(factors) - len(symbols))
    # A weight's denominator moves into its factor: e^θ/Σe^θ stays finite where e^θ does not.
    scales = [_denominator(actual(sp.S(weight)), space) for weight in weights]
    pairs = range(len(factors))
    return Structure(
        space,
        diagonal,
        tuple(tuple(actual(scale * x) for x in factor) for scale, factor in zip(scales, factors)),
        tuple(actual(weight / scale) for weight, scale in zip(weights, scales)),
        tuple(
            tuple(
                actual(-(hessian[a, b] + alpha * weights[a] * weights[b]) / scales[a] / scales[b])
                for b in pairs
            )
            for a in pairs
        ),
    )


def _second_derivative(
    space: Space, outer: sp.Expr, definitions: dict[sp.Symbol, sp.Expr]
) -> tuple[Vector, list[Vector], sp.Matrix]:
    """D²φ as a diagonal, factors and core. A feature may itself depend on earlier ones."""
    symbols = list(definitions)
    adjoints: dict[sp.Symbol, sp.Expr] = {}
    for t in reversed(symbols):
        adjoints[t] = outer.diff(t) + sum(w * definitions[s].diff(t) for s, w in adjoints.items())
    slopes = {t: sp.Matrix(space.gradient(definitions[t])) for t in symbols}
    gradients: dict[sp.Symbol, sp.Matrix] = {}
    for t in symbols:
        gradients[t] = sum((definitions[t].diff(s) * g for s, g in gradients.items()), slopes[t])
    zero = sp.zeros(len(space.coords), 1)
    diagonal = tuple(
        sp.Add(*(adjoints[t] * derivative_by(slopes[t][i], x) for t in symbols))
        for i, x in enumerate(space.coords)
    )
    inner = [t for t in symbols if any(definition.has(t) for definition in definitions.values())]
    mixed = [sum((adjoints[s] * slopes[s].diff(t) for s in symbols), zero) for t in inner]
    core = sp.zeros(len(symbols) + len(inner))
    for (a, s), (b, t) in product(enumerate(symbols), repeat=2):
        nested = (w * definitions[r].diff(s, t) for r, w in adjoints.items() if inner)
        core[a, b] = outer.diff(s, t) + sum(nested)
    for b, t in enumerate(inner, start=len(symbols)):
        core[symbols.index(t), b] = core[b, symbols.index(t)] = 1
    return diagonal, [tuple(vector) for vector in (*gradients.values(), *mixed)], core


def _dense(space: Space, phi: sp.Expr, alpha: sp.Expr, domain: Domain) -> Structure:
    gradient = tuple(map(domain.simplify, space.gradient(phi)))
    axes = range(len(gradient))
    metric = {
        (i, j): domain.simplify(
            -derivative_by(gradient[i], space.coords[j]) - alpha * gradient[i] * gradient[j]
        )
        for i in axes
        for j in axes[i:]
    }
    return Structure(
        space,
        tuple(metric[i, i] for i in axes),
        tuple(tuple(sp.Integer(i == j) for j in axes) for i in axes),
        gradient,
        tuple(
            tuple(sp.S.Zero if i == j else metric[min(i, j), max(i, j)] for j in axes) for i in axes
        ),
        dense=True,
    )


def _denominator(weight: sp.Expr, space: Space) -> sp.Expr:
    powers = (factor for factor in sp.Mul.make_args(weight) if factor.is_Pow)
    return sp.Mul(*(p for p in powers if p.exp.is_negative and space.involves(p.base)))


class _Features:
    """Replaces the separable parts of an expression by symbols."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._symbols: dict[sp.Expr, sp.Symbol] = {}
        self.definitions: dict[sp.Symbol, sp.Expr] = {}

    def abstract(self, expr: sp.Expr) -> sp.Expr:
        if not self._space.involves(expr):
            return expr
        terms = sp.Add.make_args(expr)
        separable = sp.Add(*filter(self._is_separable, terms))
        others = [self._inside(term) for term in terms if not self._is_separable(term)]
        return sp.Add(self._name(separable) if separable != 0 else 0, *others)

    def restore(self, expr: sp.Expr) -> sp.Expr:
        for symbol, definition in reversed(self.definitions.items()):
            expr = expr.xreplace({symbol: definition})
        return expr

    def _inside(self, term: sp.Expr) -> sp.Expr:
        if isinstance(term, Total):
            inner = {node: self.abstract(node) for node in outer_totals(term.args[0])}
            return self._name(total(term.args[0].xreplace(inner)))
        return rebuild(term, self.abstract)

    def _is_separable(self, term: sp.Expr) -> bool:
        space = self._space
        _, part = space.split_off_constant(term)
        if part.is_Add:
            return all(self._is_separable(t) or not space.involves(t) for t in part.args)
        if space.any_length:
            nested = (space.involves(node) for arg in part.args for node in outer_totals(arg))
            return isinstance(part, Total) and not any(nested)
        return len(symbols_of(term) & space.symbols) == 1

    def _name(self, definition: sp.Expr) -> sp.Symbol:
        if definition not in self._symbols:
            symbol = self._symbols[definition] = sp.Symbol(f"<t{len(self._symbols)}>", real=True)
            self.definitions[symbol] = definition
        return self._symbols[definition]
