"""`Family`: the F^(α) family of a statistic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from symgeo.errors import InputError
from symgeo.geometry import Geometry
from symgeo.proofs.arguments import Identity, Line, conclude
from symgeo.proofs.suite import check_names
from symgeo.proofs.verdicts import Prose, Report, argued
from symgeo.symbolic.declarations import Conditions, Expression, Scope, exact
from symgeo.symbolic.definition import settle
from symgeo.symbolic.integration import Integral, integrate_power
from symgeo.symbolic.potential import Potential
from symgeo.symbolic.printing import Typeset, latex, text
from symgeo.symbolic.rewriting import product_of, size
from symgeo.symbolic.vectors import Space

_STATEMENTS = {
    "normalised": Prose("The density has total mass 1."),
    "escort_mean": Prose(
        "η is the mean of h under the escort density, which is proportional to p^(1 + α)."
    ),
    "renyi_identity": Prose("L_φ[θ : θ′] is the Rényi divergence of order 1 + α of p_θ′ from p_θ."),
}


class Family(Typeset):
    """The densities p(x, θ) = (1 + α θ·h(x))^(−1/α) e^φ(θ).

    Args:
        statistic: h, as one formula in `x` or a list of them.
        points: The values of `x`, for a finite set.
        interval: The ends, for a density on an interval. They may be infinite.
        alpha: A number other than zero, or a symbol, which is taken as positive.
        domain: Further conditions on α, and on `theta` or `theta_1`, `theta_2`, … Those that the
            integrals are seen to need are added.

    Attributes:
        geometry: The geometry of φ.
        x: The symbol of the sample space.
    """

    def __init__(
        self,
        statistic: Expression | Sequence[Expression],
        *,
        points: Sequence[Any] | None = None,
        interval: tuple[Any, Any] | None = None,
        alpha: Expression,
        domain: Conditions = None,
    ) -> None:
        if (points is None) == (interval is None):
            raise InputError("give either points, for a finite set, or interval")
        formulas = list(statistic) if isinstance(statistic, list | tuple) else [statistic]
        self._points = None if points is None else [_number(point) for point in points]
        self._ends = None if interval is None else (_number(interval[0]), _number(interval[1]))
        if not (self._points or (self._ends and self._ends[0] < self._ends[1])):
            raise InputError("the sample space is empty")
        sample = Scope("x", None)
        self.x, self._statistic = sample.coords[0], [sample.expression(h, "h") for h in formulas]
        scope = Scope(
            ["theta"] if len(formulas) == 1 else [f"theta_{i + 1}" for i in range(len(formulas))],
            None,
        )
        constant = scope.alpha(alpha)
        if constant == 0:
            raise InputError("alpha must not be 0: that limit is the ordinary exponential family")
        stated = scope.conditions(domain)
        # Signs that are stated help sympy to integrate.
        signed = {s: sp.Symbol(s.name, positive=True) for s in scope.coords if s in stated}
        self._alpha, self._coords = constant, [s.xreplace(signed) for s in scope.coords]
        mass, needed = self._integrate(sp.S.One, -1 / constant)
        unsigned = {new: old for old, new in signed.items()}
        conditions = [*stated, *(_essential(c.xreplace(unsigned)) for c in needed)]
        mass = mass.xreplace(unsigned)
        phi = -sp.log(mass) if self._points else sp.log(_oriented(product_of(1 / mass)))
        (phi, self._alpha), region = settle(scope, [phi, constant], conditions)
        self._coords = list(region.symbols[-len(formulas) :])
        region = region.pruned()
        phi = min(phi, region.simplify(phi), key=size)
        self.geometry = Geometry.of(
            Potential(
                Space(tuple(self._coords)), phi, self._alpha, replace(region, examples=(phi,))
            )
        )

    @property
    def phi(self) -> sp.Expr:
        """The normaliser φ(θ)."""
        return self.geometry.phi

    @property
    def density(self) -> sp.Expr:
        """p(x, θ)."""
        source = self.geometry.source
        return self.geometry.show(
            self._base ** (-1 / self._alpha) * source.domain.simplify(sp.exp(source.phi))
        )

    @property
    def escort_mean(self) -> sp.Matrix:
        """The mean of h under the density proportional to p^(1 + α), from its own integrals."""
        mass, *moments = self._escort
        simplify = self.geometry.source.domain.simplify
        return sp.ImmutableMatrix(
            [self.geometry.show(simplify(moment / mass)) for moment in moments]
        )

    def verify(self, *names: str) -> Report:
        """Decide "normalised", "escort_mean" and "renyi_identity", or those named."""
        check_names(names, list(_STATEMENTS))
        source, alpha = self.geometry.source, self._alpha
        (mass, *moments), domain = self._escort, source.domain
        theta, primed = source.coords, self.geometry.primed_coords

        def there(expr: sp.Expr) -> sp.Expr:
            return source.space.at(expr, primed)

        pair = replace(domain, symbols=(*domain.symbols, *primed)).restricted(
            map(there, domain.conditions)
        )
        overlap = there(mass) + alpha * source.space.dot(theta, map(there, moments))
        tangent = source.space.dot(
            map(there, source.gradient), (a - b for a, b in zip(theta, primed))
        )
        lines: dict[str, list[Line]] = {
            "normalised": [
                argued("the density is (1 + α θ·h) times the integrand of the escort mass."),
                Identity(
                    Prose("its integral is 1."),
                    [(mass + alpha * source.space.dot(theta, moments)) * sp.exp(source.phi) - 1],
                    domain,
                ),
            ],
            "escort_mean": [
                Identity(
                    Prose("the escort mean {} equals T(θ).", list(self.escort_mean)),
                    [m / mass - y for m, y in zip(moments, source.eta)],
                    domain,
                )
            ],
            "renyi_identity": [
                argued(
                    "p_θ′^(1 + α) p_θ^(−α) is exp(αφ(θ′) − αφ(θ)) times exp(φ(θ′)) (1 + α θ·h)(1 "
                    "+ α θ′·h)^(−1 − 1/α)."
                ),
                Identity(
                    Prose("the second factor integrates to 1 + α Dφ(θ′)·(θ − θ′)."),
                    [overlap * sp.exp(there(source.phi)) - 1 - alpha * tangent],
                    pair,
                ),
                argued("take logarithms, and divide by α."),
            ],
        }
        return Report(
            {
                name: replace(conclude(_STATEMENTS[name], lines[name]), name=name)
                for name in names or _STATEMENTS
            }
        )

    @property
    def _base(self) -> sp.Expr:
        return 1 + self._alpha * sum(theta * h for theta, h in zip(self._coords, self._statistic))

    @cached_property
    def _escort(self) -> list[sp.Expr]:
        """The integrals of 1 and of each h against (1 + α θ·h)^(−1 − 1/α)."""
        return [self._integrate(h, -1 - 1 / self._alpha)[0] for h in (sp.S.One, *self._statistic)]

    def _integrate(self, weight: sp.Expr, exponent: sp.Expr) -> Integral:
        if self._ends is not None:
            return integrate_power(weight, self._base, exponent, self.x, self._ends)
        values = [
            (weight.xreplace({self.x: x}), self._base.xreplace({self.x: x}))
            for x in self._points or ()
        ]
        return sp.Add(*(w * base**exponent for w, base in values)), [base for _, base in values]

    def _equations(self, typeset: bool) -> list[tuple[str, str]]:
        show = latex if typeset else text
        return [("p", show(self.density)), *self.geometry._equations(typeset)]


def _essential(condition: sp.Expr) -> sp.Expr:
    """Drop the factors that are positive anyway."""
    factors = (
        sp.Mul.make_args(product_of(condition))
        if not condition.is_Add or condition.has(sp.Pow)
        else [condition]
    )
    return sp.Mul(*(factor for factor in factors if not factor.is_positive))


def _oriented(product: sp.Expr) -> sp.Expr:
    """Write −θ(α − 1) as θ(1 − α)."""
    coefficient, factors = product.as_coeff_mul()
    first_sum = next((factor for factor in factors if factor.is_Add), None)
    if coefficient > 0 or first_sum is None:
        return product
    return sp.Mul(-coefficient, *(-factor if factor == first_sum else factor for factor in factors))


def _number(value: Any) -> sp.Expr:
    if value in (float("inf"), -float("inf"), sp.oo, -sp.oo):
        return sp.oo if value > 0 else -sp.oo
    return (
        value
        if isinstance(value, sp.Expr) and not value.is_Float
        else exact(value, "a point of the sample space")
    )
