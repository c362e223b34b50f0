"""`Family`: the F^(α) family of a statistic."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from symgeo.audit.family_integrals import WrittenFamily
from symgeo.errors import FormulaError, InputError
from symgeo.geometry import Geometry, geometry_of, manifold_of
from symgeo.proofs import families
from symgeo.proofs.second_opinion import shown_point
from symgeo.proofs.verdicts import Prose, Report
from symgeo.symbolic.algebra.integration import Integral, integrate_power
from symgeo.symbolic.algebra.rewriting import product_of, size
from symgeo.symbolic.algebra.vectors import Space
from symgeo.symbolic.domains.domain import Domain
from symgeo.symbolic.domains.needs import needs_of
from symgeo.symbolic.domains.transcription import transcribe
from symgeo.symbolic.geometry.manifold import Manifold
from symgeo.symbolic.geometry.potential import Potential
from symgeo.symbolic.printing.notation import Typeset, latex, text
from symgeo.symbolic.reading.declarations import Condition, Conditions, Expression, Scope
from symgeo.symbolic.reading.definition import settle
from symgeo.symbolic.reading.reader import Reading
from symgeo.symbolic.reading.support import over_interval, positive_base, require_continuous
from symgeo.symbolic.time_limits import or_refuse
from symgeo.syntax.tree import Inequality


class Family(Typeset):
    """The densities p(x, θ) = (1 + α θ·h(x))^(−1/α) e^φ(θ).

    Args:
        statistic: h, as one formula in `x` or a list of them.
        points: The values of `x`, for a finite set.
        interval: The ends, for a density on an interval. They may be infinite.
        alpha: A number other than zero, or a symbol, which is taken as positive.
        domain: Further conditions on α, and on `theta` or `theta_1`, `theta_2`, … Those are added
            that keep 1 + α θ·h positive on the whole sample space, and the integral finite.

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
        statistics = [sample.read(h, "h") for h in formulas]
        self.x, self._statistic = sample.coords[0], [h.value for h in statistics]
        self._written = WrittenFamily(
            tuple(h.tree for h in statistics),
            tuple(map(transcribe, self._points or ())),
            self._ends and tuple(transcribe(x) if x.is_finite else None for x in self._ends),  # type: ignore[arg-type]
        )
        names = (
            ["theta"] if len(formulas) == 1 else [f"theta_{i + 1}" for i in range(len(formulas))]
        )
        scope = Scope(names, None)
        scope.constants |= sample.constants
        constant = scope.alpha(alpha)
        if constant.value == 0:
            raise InputError("alpha must not be 0: that limit is the ordinary exponential family")
        if "x" in scope.symbols:
            raise InputError("x is the variable of the sample space, so alpha needs another name")
        if self._ends is None:
            for point, h in itertools.product(self._points or (), formulas):
                _require_real(h, point)
        else:
            line = Domain((), constants=tuple(sample.constants.items()), smooth=False)
            for reading in statistics:
                require_continuous(reading, over_interval(line, self.x, self._ends))
        stated = scope.conditions(domain)
        self.geometry = or_refuse(lambda: self._derive(scope, constant, stated), "deriving φ")

    def _derive(self, scope: Scope, alpha: Reading, stated: list[Condition]) -> Geometry:
        """Integrate, and find the domain on which the result normalises a positive density."""
        self._alpha, self._coords = alpha.value, scope.coords
        needed, is_positive = self._support()
        # Signs that are known help sympy to integrate.
        margins = [*(condition.reading.value for condition in stated), *needed]
        signed = {s: sp.Symbol(s.name, positive=True) for s in scope.coords if s in margins}
        self._coords = [s.xreplace(signed) for s in scope.coords]
        mass, convergent = self._integrate(sp.S.One, -1 / alpha.value)
        unsigned = {new: old for old, new in signed.items()}
        needed += [_essential(condition.xreplace(unsigned)) for condition in convergent]
        mass = mass.xreplace(unsigned)
        phi = -sp.log(mass) if self._points else sp.log(_oriented(product_of(1 / mass)))
        if not phi.has(*scope.coords):
            raise InputError(f"the normaliser {phi} does not depend on θ, so it has no geometry")
        derived = [Condition(Inequality(transcribe(c), ">"), _reading(c)) for c in needed]
        try:
            (phi, self._alpha), domain, _ = settle(
                scope, [_reading(phi), alpha], [*stated, *derived]
            )
        except FormulaError as error:
            if "empty" not in str(error):
                raise
            raise InputError(
                f"the integral diverges, or 1 + α θ·h is not positive everywhere: {error}"
            ) from None
        self._coords, domain = list(domain.symbols[-len(scope.coords) :]), domain.pruned()
        if not (is_positive or over_interval(domain, self.x, self._ends).is_positive(self._base)):  # type: ignore[arg-type]
            raise InputError(
                f"{self._base} must be positive on the whole interval, and that was not shown; "
                "state a domain on which it plainly is"
            )
        phi = min(phi, domain.simplify(phi), key=size)
        source = Potential(
            Space(tuple(self._coords)), phi, self._alpha, replace(domain, examples=(phi,))
        )
        if (point := families.unnormalised_at(self._written, source)) is not None:
            place = Prose("{}", shown_point(point, domain.symbols))
            raise InputError(f"the closed form {mass} of the integral is not right at {place}")
        return geometry_of(Manifold(source))

    def _support(self) -> tuple[list[sp.Expr], bool]:
        """Conditions that 1 + α θ·h > 0 needs, and whether they are known to be enough."""
        if self._ends is None:
            return [], True  # Each term of the sum brings its own.
        slopes = [self._alpha * theta for theta in self._coords]
        needed, is_enough = positive_base(slopes, self._statistic, self.x, self._ends)
        return list(map(_essential, needed)), is_enough

    @property
    def phi(self) -> sp.Expr:
        """The normaliser φ(θ)."""
        return self.geometry.phi

    @property
    def density(self) -> sp.Expr:
        """p(x, θ)."""
        source = self._manifold.source
        return self._manifold.show(
            self._base ** (-1 / self._alpha) * source.domain.simplify(sp.exp(source.phi))
        )

    @property
    def escort_mean(self) -> sp.Matrix:
        """The mean of h under the density proportional to p^(1 + α), from its own integrals."""
        mass, *moments = self._escort
        simplify = self._manifold.source.domain.simplify
        return sp.ImmutableMatrix(
            [self._manifold.show(simplify(moment / mass)) for moment in moments]
        )

    def verify(self, *names: str) -> Report:
        """Decide "normalised", "escort_mean" and "renyi_identity", or those named."""
        derived = families.Derived(
            self._manifold.source, self._escort, self.density, self.escort_mean
        )
        return families.verify(self._written, derived, names)

    @property
    def _manifold(self) -> Manifold:
        return manifold_of(self.geometry)

    @property
    def _base(self) -> sp.Expr:
        return 1 + self._alpha * sum(theta * h for theta, h in zip(self._coords, self._statistic))

    @cached_property
    def _escort(self) -> list[sp.Expr]:
        """The integrals of 1 and of each h against (1 + α θ·h)^(−1 − 1/α)."""
        return [
            self._integrate(h, -1 - 1 / self._alpha).value for h in (sp.S.One, *self._statistic)
        ]

    def _integrate(self, weight: sp.Expr, exponent: sp.Expr) -> Integral:
        if self._ends is not None:
            return integrate_power(weight, self._base, exponent, self.x, self._ends)
        values = [
            (weight.xreplace({self.x: x}), self._base.xreplace({self.x: x}))
            for x in self._points or ()
        ]
        terms = (w * base**exponent for w, base in values)
        return Integral(sp.Add(*terms), [base for _, base in values])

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
    return Scope([], None).read(value, "a point of the sample space").value


def _reading(derived: sp.Expr) -> Reading:
    return Reading(transcribe(derived), derived, needs_of(derived))


def _require_real(statistic: Expression, point: sp.Expr) -> None:
    try:
        Scope([], {"x": point}).read(statistic, "h")
    except FormulaError as error:
        raise InputError(f"h has no value at x = {point}: {error}") from None
