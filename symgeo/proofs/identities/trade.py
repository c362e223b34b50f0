"""What a rule makes of a difference."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import sympy as sp

from symgeo.proofs.verdicts import Step
from symgeo.symbolic.domains.domain import Domain


class Trade(NamedTuple):
    """The difference vanishes if all of `goals` vanish on `domain`, for the reason in `step`."""

    step: Step
    goals: tuple[sp.Expr, ...]
    domain: Domain


Rule = Callable[[sp.Expr, Domain], Iterator[Trade]]
