"""A potential from a seed: a weighted sum of concave terms, or a near miss of one."""

import enum
import random
import re
from fractions import Fraction

from tests.differential import terms
from tests.differential.cases import SYMBOLIC_ALPHA, Potential

SHARE_OF_VECTORS = 0.45
SHARE_MIRRORED = 0.08
SHARE_WITH_CONDITION_ON_LENGTH = 0.2
SHARE_WITH_UNSTATED_DOMAIN = 0.25

ALPHAS = (*["0"] * 7, *["1"] * 4, "1/2", "2", "0.3", "-1", "-1/2", "-0.1", *[SYMBOLIC_ALPHA] * 2)
COORDINATES = ("x", "x y", "x y", "x y", "u v", "x y z", "x1 x2 x3", "x y z u")
LENGTH_CONDITIONS = ("d >= 2", "d > 2", "d < 5", "d <= 3", "d < 3", "2 <= d <= 6")
WEIGHTS = ("1", "1", "1", "2", "3", "1/2", "1/4", "1/10", "0.7")
SMALL_WEIGHTS = ("1/10", "1/20", "1/50")
# What the masses of the terms add up to, in units of 1/α. Above 1, concavity is usually lost.
SAFE_LOADS = ("1/4", "1/2", "1/2", "2/3", "3/4", "9/10")
EXCESSIVE_LOADS = ("1", "1", "101/100", "6/5", "2", "4")
NUMBERS = {
    "r": ("(1/2)", "(1/3)", "(2/3)", "0.25", "0.7", "0.123"),
    "p": ("2", "3", "(3/2)", "2.5", "1.234"),
    "c": ("1", "2", "3", "(1/2)", "0.3"),
}
SYMBOLIC_RANGES = {"r": "0 < r < 1", "p": "p > 1", "c": "c > 0"}
EXCESSIVE_RANGES = {"r": "0 < r < 2", "p": "p > 1/2", "c": "c > -1"}
VALUES = {"r": (0.5, 0.3, 0.123), "p": (2, 1.5, 3.25), "c": (1, 0.5, 2.5)}


class Flaw(enum.Enum):
    """What is done to a sound potential. It may survive: only the judge says what is true."""

    NONE = enum.auto()
    TOO_HEAVY = enum.auto()
    WRONG_SIGN = enum.auto()
    SINGULAR = enum.auto()
    CONVEX_TERM = enum.auto()
    WIDE_RANGE = enum.auto()
    ONLY_ON_A_LINE = enum.auto()
    NOT_CONVEX = enum.auto()


class Parameters(enum.Enum):
    NONE = enum.auto()
    SYMBOLS = enum.auto()
    VALUES = enum.auto()


FLAWS = (*[Flaw.NONE] * 8, *Flaw, Flaw.TOO_HEAVY)
PARAMETERS = (*[Parameters.NONE] * 5, Parameters.SYMBOLS, Parameters.SYMBOLS, Parameters.VALUES)


def random_potential(seed):
    return _Writer(random.Random(f"potential {seed}")).potential()


class _Writer:
    """The choices that make one potential, and the conditions and parameters that they need."""

    def __init__(self, rng):
        self._rng = rng
        self._coords = None if rng.random() < SHARE_OF_VECTORS else rng.choice(COORDINATES)
        self._alpha = rng.choice(ALPHAS)
        self._alpha_is_positive = self._alpha == SYMBOLIC_ALPHA or Fraction(self._alpha) > 0
        self._flaw = rng.choice(FLAWS)
        self._style = rng.choice(PARAMETERS)
        if self._flaw is Flaw.WIDE_RANGE:
            self._style = Parameters.SYMBOLS
        mirrored = rng.random() < SHARE_MIRRORED
        self._entries = [f"(-{x})" if mirrored else x for x in (self._coords or "theta").split()]
        self._conditions, self._parameters = [], {}

    def potential(self):
        rng = self._rng
        if self._flaw in (Flaw.ONLY_ON_A_LINE, Flaw.NOT_CONVEX):
            on_a_line = self._flaw is Flaw.ONLY_ON_A_LINE
            text, region = rng.choice(
                terms.CONCAVE_ONLY_ON_A_LINE if on_a_line else terms.NOT_CONVEX
            )
            formula = _scaled(rng.choice(SMALL_WEIGHTS) if self._alpha_is_positive else "1", text)
            regions = [region] if region else []
        else:
            formula, regions = self._sum_of_terms()
        if not self._coords and rng.random() < SHARE_WITH_CONDITION_ON_LENGTH:
            self._conditions.append(rng.choice(LENGTH_CONDITIONS))
        conditions = [self._spelled(c) for region in regions for c in self._for_each_entry(region)]
        formula = self._spelled(formula)
        domain = ", ".join(dict.fromkeys([*conditions, *self._conditions]))
        parameters = self._parameters
        if self._style is Parameters.SYMBOLS:
            parameters = " ".join(parameters)
        return Potential(formula, self._coords, self._alpha, domain, parameters or None)

    def _sum_of_terms(self):
        rng = self._rng
        setting = rng.choice([s for s in terms.SETTINGS if self._suitable(s, s.strict)])
        strict, weak = (self._suitable(setting, pool) for pool in (setting.strict, setting.weak))
        chosen = [rng.choice(weak if self._flaw is Flaw.SINGULAR else strict)]
        if self._flaw is not Flaw.SINGULAR:
            extra = rng.choice((0, 0, 1, 1, 2))
            chosen += [rng.choice(rng.choice((strict, weak, weak))) for _ in range(extra)]
        load = Fraction(rng.choice(EXCESSIVE_LOADS if self._flaw is Flaw.TOO_HEAVY else SAFE_LOADS))
        written = [self._weighted(term, load / len(chosen)) for term in chosen]
        if self._flaw is Flaw.WRONG_SIGN:
            written[-1] = f"-({written[-1]})"
        if self._flaw is Flaw.CONVEX_TERM:
            written.append(rng.choice(("S[t^2]/100", "(L)^2/4", "S[t^3]/1000", "S[sin(3*t)]/5")))
        # Without the stated conditions, the domain is wherever the formula is real.
        has_edge = "log(t)" in chosen[0].text or "log(1 - S[t^2])" in chosen[0].text
        unstated = has_edge and rng.random() < SHARE_WITH_UNSTATED_DOMAIN
        return " + ".join(written).replace("+ -", "- "), [] if unstated else setting.conditions

    def _suitable(self, setting, pool):
        """At α > 0, an unbounded region admits only exponentially concave terms."""
        return [t for t in pool if t.mass or setting.bounded or not self._alpha_is_positive]

    def _weighted(self, term, load):
        rng = self._rng
        numbers = {name: self._number(name) for name in NUMBERS if f"{{{name}}}" in term.text}
        text = term.text.format(**numbers)
        if text == "S[log(t)]" and not self._coords and self._style is not Parameters.NONE:
            return self._weighted_logarithms(load)
        if not self._alpha_is_positive:
            weight = rng.choice(WEIGHTS)
        elif term.mass:
            weight = self._weight_for(term.mass.format(**numbers), load)
        else:
            weight = self._over_alpha(Fraction(rng.choice(SMALL_WEIGHTS)))
        if self._style is Parameters.SYMBOLS and not self._parameters:
            self._parameters["a"] = None
            wide = self._flaw is Flaw.WIDE_RANGE
            self._conditions.append(rng.choice(("-1 < a < 1", "a > 0")) if wide else "0 < a < 1")
            text = _scaled("a", text)
        return _scaled(weight, text)

    def _weight_for(self, mass, load):
        if self._coords:
            mass = mass.replace("n", str(len(self._entries)))
        elif "n" in mass and self._rng.random() < 1 / 3:
            # A weight that ignores d is sound only up to some length.
            longest = self._rng.choice((3, 4, 8, 20))
            mass = mass.replace("n", str(longest))
            if self._flaw is Flaw.NONE:
                self._conditions.append(f"d <= {longest}")
        if mass.isdigit():
            return self._over_alpha(load / int(mass))
        return f"{self._over_alpha(load)}/({mass})"

    def _over_alpha(self, number):
        if self._alpha == SYMBOLIC_ALPHA:
            return f"{number}/alpha"
        return str(number / Fraction(self._alpha))

    def _weighted_logarithms(self, load):
        if self._style is Parameters.VALUES:
            entries = [self._rng.choice((0.05, 0.1, 0.2, 0.3)) for _ in range(3)]
            self._parameters.setdefault("w", entries)
        else:
            self._parameters["w[]"] = None
            self._conditions.append("w > -1" if self._flaw is Flaw.WIDE_RANGE else "w > 0")
            if self._alpha_is_positive:
                self._conditions.append(f"sum(w) < {self._over_alpha(load)}")
        return "S[w*log(t)]"

    def _number(self, name):
        if self._style is Parameters.NONE:
            return self._rng.choice(NUMBERS[name])
        if self._style is Parameters.VALUES:
            self._parameters.setdefault(name, self._rng.choice(VALUES[name]))
        else:
            self._parameters[name] = None
            ranges = EXCESSIVE_RANGES if self._flaw is Flaw.WIDE_RANGE else SYMBOLIC_RANGES
            self._conditions.append(ranges[name])
        return name

    def _for_each_entry(self, text):
        return [text] if "S[" in text else [re.sub(r"\bt\b", x, text) for x in self._entries]

    def _spelled(self, text):
        """Write sums, linear forms and n for these coordinates."""
        if not self._coords:
            text = re.sub(r"\bn\b", "d", text.replace("L", "S[t]"))
            return re.sub(r"S\[(.*?)\]", lambda m: f"sum({self._for_each_entry(m[1])[0]})", text)
        form = " + ".join(self._rng.choice(("", "", "2*", "3*")) + x for x in self._entries)
        text = re.sub(r"\bn\b", str(len(self._entries)), text.replace("L", form))
        return re.sub(r"S\[(.*?)\]", lambda m: f"({' + '.join(self._for_each_entry(m[1]))})", text)


def _scaled(weight, text):
    return text if weight == "1" else f"{weight}*({text})"
