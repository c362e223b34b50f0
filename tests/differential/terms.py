"""The terms that potentials are made of, by the region on which they are concave.

S[...] is a sum over the coordinates, each of which is written t. L is a linear form with positive
coefficients, and n the number of coordinates. r lies in (0, 1), p above 1, and c is positive.
"""

from typing import NamedTuple


class Term(NamedTuple):
    """A concave function.

    Attributes:
        mass: If the term is 1/mass-exponentially concave, that mass. Masses add up in a sum.
    """

    text: str
    mass: str | None = None


class Setting(NamedTuple):
    """A convex region, with terms that are strictly concave on it and terms that are concave.

    Attributes:
        bounded: Whether a smooth term with a small weight is exponentially concave here.
    """

    conditions: tuple[str, ...]
    strict: tuple[Term, ...]
    weak: tuple[Term, ...]
    bounded: bool = False


_STRICT_EVERYWHERE = (
    Term("-S[t^2]"),
    Term("-S[(t - {c})^2]/2"),
    Term("-S[t^2 + t^4]"),
    Term("-S[exp(-t)]"),
    Term("-S[exp({c}*t)]"),
    Term("-S[cosh(t)]"),
    Term("-S[log(cosh(t))]"),
    Term("-S[log(1 + exp(-t))]"),
    Term("-S[sqrt(1 + t^2)]"),
    Term("-sqrt(1 + S[t^2])"),
    Term("-log(1 + S[exp(-t)])"),
    Term("-exp(S[t^2]/2)"),
)
_WEAK_EVERYWHERE = (
    Term("L"),
    Term("-(L)^2"),
    Term("-(L - 1)^4"),
    Term("-exp(-(L))"),
    Term("-log(1 + exp(L))"),
    Term("-log(S[exp(t)])"),
    Term("-S[t^2]^2"),
)
_STRICT_IF_POSITIVE = (
    *[Term("S[log(t)]", mass="n")] * 3,
    Term("S[log({c} + t)]", mass="n"),
    Term("S[log(t/(1 + t))]", mass="n"),
    Term("S[log(1 - exp(-t))]", mass="n"),
    Term("log(1 + S[t^{r}])", mass="1"),
    Term("log(S[sqrt(t)])", mass="1"),
    Term("-log(1 + S[1/t])", mass="1"),
    Term("-log(1 + S[t^(-{p})])", mass="{p}"),
    Term("S[t^{r}]"),
    Term("S[sqrt(t)]"),
    Term("-S[t^{p}]"),
    Term("-S[1/t]"),
    Term("-S[t*log(t)]"),
    Term("S[t - t*log(t)]"),
    Term("S[atan(t)]"),
    Term("-S[loggamma(t)]"),
)
_WEAK_IF_POSITIVE = (
    Term("log(L)", mass="1"),
    Term("log({c} + L)", mass="1"),
    Term("log(1 + sqrt(L))", mass="1"),
    Term("log(S[t^{r}])/{r}", mass="1/{r}"),
    Term("-log(S[1/t])", mass="1"),
    Term("sqrt(L)"),
    Term("-1/(L)"),
    Term("-(L)*log(L)"),
    Term("S[t^{r}]^(1/{r})"),
    Term("-S[t^{p}]^(1/{p})"),
    Term("-sqrt(S[t^2])"),
    Term("exp(S[log(t)]/n)"),
)

EVERYWHERE = Setting((), _STRICT_EVERYWHERE, _WEAK_EVERYWHERE)
ORTHANT = Setting(("t > 0",), _STRICT_IF_POSITIVE, (*_WEAK_IF_POSITIVE, *_WEAK_EVERYWHERE[:4]))
SIMPLEX = Setting(
    ("t > 0", "S[t] < 1"),
    (
        *[Term("S[log(t)] + log(1 - S[t])", mass="(n + 1)")] * 2,
        Term("log(S[sqrt(t)] + sqrt(1 - S[t]))", mass="1"),
        Term("log(1 - (S[t^2] + (1 - S[t])^2)/2)", mass="1"),
        Term("-S[t*log(t)] - (1 - S[t])*log(1 - S[t])"),
        *_STRICT_IF_POSITIVE[:3],
        Term("-S[t^2]"),
    ),
    (Term("log(1 - S[t])", mass="1"), Term("sqrt(1 - S[t])"), *_WEAK_IF_POSITIVE[:3]),
    bounded=True,
)
CUBE = Setting(
    ("0 < t < 1",),
    (
        Term("S[log(t) + log(1 - t)]", mass="(2*n)"),
        Term("S[log(t*(1 - t))]", mass="(2*n)"),
        Term("S[log(sin(t))]", mass="n"),
        Term("S[log(cos(t))]", mass="n"),
        Term("-S[t*log(t) + (1 - t)*log(1 - t)]"),
        Term("S[sqrt(t*(1 - t))]"),
        Term("S[sin(t)]"),
        Term("S[erf(t)]"),
    ),
    (Term("log(n - S[t])", mass="1"), *_WEAK_IF_POSITIVE[:3], *_WEAK_EVERYWHERE[:2]),
    bounded=True,
)
BALL = Setting(
    ("S[t^2] < 1",),
    (
        *[Term("log(1 - S[t^2])", mass="1")] * 2,
        Term("log(2 - S[t^2])", mass="1"),
        Term("S[log(1 - t^2)]", mass="n"),
        Term("S[log(1 + t)]", mass="n"),
        Term("sqrt(1 - S[t^2])"),
        Term("-1/(1 - S[t^2])"),
        *_STRICT_EVERYWHERE[:3],
    ),
    (Term("log(n + S[t])", mass="1"), Term("log(1 - S[t^4])", mass="1"), *_WEAK_EVERYWHERE[:2]),
    bounded=True,
)
BEYOND_ONE = Setting(
    ("t > 1",),
    (
        Term("S[log(t - 1)]", mass="n"),
        Term("S[log(log(t))]", mass="n"),
        Term("S[log(t^2 - 1)]", mass="(2*n)"),
        Term("S[log(1 + t^2)]"),
        Term("-S[exp(-t^2)]"),
        *_STRICT_IF_POSITIVE[:3],
    ),
    _WEAK_IF_POSITIVE,
)
SETTINGS = (*[ORTHANT] * 5, *[EVERYWHERE] * 3, *[SIMPLEX] * 2, CUBE, BALL, BALL, BEYOND_ONE)

# Each is concave as a function of one number, on the given region, but not of a vector.
CONCAVE_ONLY_ON_A_LINE = (
    ("-exp(-S[t^2])", "t > 1"),
    ("-exp(2*S[log(t)])", "t > 0"),
    ("log(S[t^2])", "t > 0"),
    ("S[t^2]^(1/4)", "t > 0"),
    ("-1/S[t^2]", "t > 0"),
    ("exp(S[log(t)]/2)", "t > 0"),
    ("-S[t]*S[t^2]", "t > 0"),
    ("-S[t]*S[log(t)]", "t > 0"),
    ("log(1 + S[t^3])", "t > 2"),
)
# The domain of each has a hole, or two pieces.
NOT_CONVEX = (
    ("S[log(t^2)]", ""),
    ("S[log(abs(t))]", ""),
    ("S[log(t^2 - 1)]", ""),
    ("-S[1/t^2]", ""),
    ("log((L - 1)^2) - S[t^2]", ""),
    ("log(S[t^2] - 1) - S[t^2]", ""),
    ("S[log(t*(t - 1)*(t - 2))]", ""),
    ("-S[t^2]", "S[t^2] > 1/100"),
    ("-S[exp(t)]", "S[(t - 2)^2] > 1/4"),
    ("S[log(t)]", "S[sqrt(t)] < 2"),
)
