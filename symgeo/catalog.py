"""Well-known potentials. Each is only a formula and a domain, like any that a user writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp

from symgeo.errors import InputError
from symgeo.geometry import Geometry
from symgeo.symbolic.reading.declarations import Expression
from symgeo.syntax.parser import NAME


def dirichlet(alpha: Expression = 1) -> Geometry:
    """Compositions with multiplicative noise. Needs α > 0."""
    return _signed("sum(log(theta))/(alpha*(d + 1))", alpha, "alpha > 0, theta > 0")


def cobb_douglas(alpha: Expression = 1, w: Sequence[float] | None = None) -> Geometry:
    """A weighted geometric mean. Needs α > 0. The weights stay symbolic unless they are given."""
    domain = "alpha > 0, theta > 0, w > 0, alpha*sum(w) < 1"
    return _signed("sum(w*log(theta))", alpha, domain, parameters={"w[]": w})


def diversity(r: Expression = 0.5) -> Geometry:
    """The power mean of order r < 1, r ≠ 0, at α = 1. `r="r"` leaves it symbolic."""
    parameters = {"r": _unless_symbolic(r)}
    domain = "theta > 0, r < 1, r != 0"
    return Geometry("log(1 + sum(theta^r))/r", alpha=1, domain=domain, parameters=parameters)


def renyi(alpha: Expression = 1) -> Geometry:
    """The Rényi divergence of order 1 + α on the simplex. Needs α > 0."""
    formula = "-log(1 + sum((1 + alpha*theta)^(-1/alpha)))"
    return _signed(formula, alpha, "alpha > 0, 1 + alpha*theta > 0")


def quadratic(alpha: Expression = 1) -> Geometry:
    """The Euclidean potential, at any α."""
    return Geometry("-sum(theta^2)/2", alpha=alpha, domain="abs(alpha)*sum(theta^2) < 1")


def ball(alpha: Expression = 1) -> Geometry:
    """Hyperbolic space in Klein's model. Needs α > 0."""
    return _signed("log(1 - sum(theta^2))/(2*alpha)", alpha, "alpha > 0, sum(theta^2) < 1")


def sphere(alpha: Expression = -1) -> Geometry:
    """A hemisphere in the gnomonic chart. Needs α < 0, so a symbol is taken as negative."""
    if isinstance(alpha, str) and NAME.fullmatch(alpha):
        alpha = sp.Symbol(alpha, negative=True)
    return _signed("log(1 + sum(theta^2))/(2*alpha)", alpha, "alpha < 0")


def student(nu: Expression | None = None, alpha: Expression | None = None) -> Geometry:
    """Student's t with location and scale, d = 2. Give ν (default 3) or α = 2/(ν + 1)."""
    if nu is not None and alpha is not None:
        raise InputError("give nu or alpha, not both: alpha is 2/(nu + 1)")
    if alpha is None:
        alpha = f"2/(({3 if nu is None else nu}) + 1)"
    formula = "(1/alpha - 1/2)*log(1 - alpha*theta_1^2/(4*theta_2)) + log(theta_2)/2"
    domain = "0 < alpha < 2, theta_2 > 0, 4*theta_2 > alpha*theta_1^2"
    return _signed(formula, alpha, domain, coords="theta_1 theta_2")


def gaussian() -> Geometry:
    """Squared Euclidean distance. Its PCA is the ordinary one."""
    return Geometry("-sum(theta^2)/2", alpha=0)


def poisson() -> Geometry:
    """Counts, with the generalised Kullback–Leibler divergence."""
    return Geometry("-sum(exp(-theta))", alpha=0)


def bernoulli() -> Geometry:
    """Independent binary outcomes."""
    return Geometry("-sum(log(1 + exp(-theta)))", alpha=0)


def negative_binomial(r: Expression = 1) -> Geometry:
    """Counts with variance μ + μ²/r. Needs r > 0. `r="r"` leaves it symbolic."""
    parameters = {"r": _unless_symbolic(r)}
    _require("r > 0", f"r is {r}", alpha=0, parameters=parameters)
    formula = "r*sum(log(1 - exp(-theta)))"
    return Geometry(formula, alpha=0, domain="theta > 0, r > 0", parameters=parameters)


def gamma() -> Geometry:
    """Positive scales, with the Itakura–Saito divergence."""
    return Geometry("sum(log(theta))", alpha=0, domain="theta > 0")


def categorical() -> Geometry:
    """The Kullback–Leibler divergence on the simplex."""
    return Geometry("-log(1 + sum(exp(-theta)))", alpha=0)


ENTRIES: dict[str, Callable[..., Geometry]] = {
    entry.__name__: entry
    for entry in (
        *(dirichlet, cobb_douglas, diversity, renyi, quadratic, ball, sphere, student),
        *(gaussian, poisson, bernoulli, negative_binomial, gamma, categorical),
    )
}


@lru_cache
def by_name(name: str) -> Geometry:
    """An entry with its default constants."""
    if name not in ENTRIES:
        raise InputError(f"{name!r} is not in the catalogue, which has {', '.join(ENTRIES)}")
    return ENTRIES[name]()


def _unless_symbolic(r: Expression) -> Expression | None:
    """The value of the parameter r, or None if it is to stay a symbol."""
    return None if r == "r" or isinstance(r, sp.Symbol) else r


def _signed(formula: str, alpha: Expression, domain: str, **options: Any) -> Geometry:
    """Define an entry that holds for only some α, which the first condition names."""
    _require(domain.partition(",")[0], f"alpha is {alpha}", alpha=alpha)
    return Geometry(formula, alpha=alpha, domain=domain, **options)


def _require(allowed: str, given: str, **constants: Any) -> None:
    """Name the condition on a constant that fails, where the entry would only be empty."""
    try:
        Geometry("-x^2", "x", domain=allowed, **constants)
    except InputError as error:
        if "empty" not in str(error):
            raise
        raise InputError(f"this potential needs {allowed}, but {given}") from None
